"""The algorithms, one to a file, and what they share: settings, the league and checkpoints."""
