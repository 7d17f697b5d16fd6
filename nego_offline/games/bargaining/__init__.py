"""What the division and price games share beyond their protocol. It is no game itself."""
