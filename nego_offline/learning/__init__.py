"""Cloning, distributional SAC, the league and the training stages."""
