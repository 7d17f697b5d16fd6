"""What the games' readers and speakers share."""
