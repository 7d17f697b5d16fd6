"""Models of the people in the logs: one to train agents against, and another to evaluate them."""
