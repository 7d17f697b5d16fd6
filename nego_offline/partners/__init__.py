"""Models of the people in the logs: the one that an agent trains against, and the one that measures it."""
