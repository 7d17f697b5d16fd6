"""The language of dividing items."""
