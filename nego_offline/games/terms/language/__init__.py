"""The reader and the speaker of the terms game."""
