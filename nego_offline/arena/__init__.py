"""Playing games: the one play loop, a batched environment, and logging games into a buffer."""
