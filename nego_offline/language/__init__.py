"""Words to moves, and moves to words."""
