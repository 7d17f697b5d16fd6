"""Batches of games, and their metrics with intervals."""
