"""What a limit and a concession are in a division."""

from ..bargaining.haggling import ShareHaggling


class DivisionHaggling(ShareHaggling):
    noticed = *ShareHaggling.noticed, "distance_to_own", "repeats_last", "hoarded", "kinds_shared", "evenness"
    firmness = 0.35  # the least that holds every bully to about seven points
    reciprocal = False  # a step down is how it finds what the partner values, and people leave without one
