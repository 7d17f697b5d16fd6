"""The observer, presenter and scripts that the division and price games share. It is no game itself."""
