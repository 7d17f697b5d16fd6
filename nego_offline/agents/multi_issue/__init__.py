"""Players of the multi-issue game: batched scripts, and agents that play one game at a time."""
