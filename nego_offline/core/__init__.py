"""The interfaces that a game implements and shared code relies on, and the registry that joins them."""
