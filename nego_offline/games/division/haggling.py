"""Minimums and concessions in a division."""

from typing import Any

from ...core.game import Array
from ...core.rule_filter import TOLERANCE
from ...core.view import View
from ..bargaining.haggling import ShareHaggling


class DivisionHaggling(ShareHaggling):
    noticed = *ShareHaggling.noticed, "distance_to_own", "repeats_last", "hoarded", "kinds_shared", "evenness"
    firmness = 0.35  # the least that holds every bully to about seven points
    reciprocal = False  # conceding shows the agent what the partner values; people leave otherwise

    def insulting(self, view: View) -> Array:
        """The offers that leave the partner nothing, or take back what is worthless to the mover."""
        observer: Any = view.observer
        counts, shares, given = (
            observer.by_item(view.observations, n) for n in ("count", "own_share", "given_0_ago")
        )
        worthless = ((counts > 0) & (shares == 0)) * observer.kind_weight(view.observations)
        hoarded, payoff = view.move_feature("hoarded"), view.move_feature("own_payoff")
        everything = (payoff > 1 - TOLERANCE) & (hoarded > worthless.sum(axis=0) - TOLERANCE)
        return everything | (hoarded > (worthless * (1 - given)).sum(axis=0) + TOLERANCE)
