"""Online learning with sb3-contrib's MaskablePPO. Only `learner` and `adapters` need that extra."""
