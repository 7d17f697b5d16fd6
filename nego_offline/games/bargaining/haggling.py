"""Minimums and concessions in a game where worth is a share of a side's best deal."""

import numpy as np

from ...core.game import Array
from ...core.mandate import Haggling, Positions, Standing, turns_of
from ...core.rule_filter import Stakes
from ...core.view import View
from .observer import surplus_share

LIMITED, HIGHEST_LIMIT = 0.2, 0.7  # the share of training games with a minimum, and the highest minimum


class ShareHaggling(Haggling):
    noticed: tuple[str, ...] = "generosity", "distance_to_partner"

    def insulting(self, view: View) -> Array:
        """As `Standing.insulting`."""
        return np.zeros(view.actions.shape, bool)

    def standing(self, view: View, limit: Array, stakes: Stakes | None = None) -> Standing:
        def share(worth: Array) -> Array:
            return surplus_share(worth, np.nan_to_num(limit, nan=view.game.no_deal_payoff), self.best(view))

        has_asked = view.feature("has_asked") > 0
        return Standing(
            offers=share(view.move_feature("own_payoff")),
            insulting=self.insulting(view),
            opening=np.where(has_asked, share(view.feature("asked_first")), 1),
            asked=np.where(has_asked, share(view.feature("asked_last")), 1),
            offered=share(view.feature("offered_last")),
            given=share(view.feature("offered_best")) - share(view.feature("offered_first")),
            # A partner's concession may be worth nothing to the agent, so any new offer counts as movement.
            stalls=turns_of(view, "partner_repeats"),
        )

    def positions(self, view: View) -> Positions:
        asked = np.where(view.feature("has_asked") > 0, view.feature("asked_last"), 1)
        offered, before = view.feature("offered_last"), view.feature("offered_before")
        return Positions(
            offers=view.move_feature("own_payoff"),
            asked=asked,
            offered=np.where(view.feature("was_offered") > 0, offered, asked),
            conceded=view.feature("asked_first") - view.feature("asked_last"),
            improved=(offered - before) * (before > 0),
            given=offered - view.feature("offered_first"),
            role=np.zeros(len(asked), int),
            noticed={name: view.move_feature(name) for name in self.noticed},
        )

    def draw_limits(self, view: View, draws: Array) -> Array:
        return np.where(draws < LIMITED, draws / LIMITED * HIGHEST_LIMIT, np.nan)
