"""The reader and the speaker of the division game."""
