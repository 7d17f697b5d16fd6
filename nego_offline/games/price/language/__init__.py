"""The reader and the speaker of the price game."""
