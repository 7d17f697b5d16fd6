"""A talk as a log of events, and the one pure step that adds to it."""
