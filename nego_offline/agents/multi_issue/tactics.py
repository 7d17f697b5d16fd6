"""Batched scripts: the time-dependent and tit-for-tat families."""

from dataclasses import dataclass

import numpy as np

from ...games.base import Array
from ...games.multi_issue.bidding import TOLERANCE
from ...games.view import View


@dataclass(frozen=True)
class Tactic:
    """Asks for, and accepts, whatever meets an aspiration that falls from `start` to a floor.

    It falls as (time / horizon) ** (1 / haste), and by `reciprocity` times the partner's concessions.
    """

    haste: float = 1.0  # 0 never concedes with time, below 1 is Boulware, above 1 a conceder
    floor: float = 0.0  # or the reservation value, if that is higher
    start: float = 1.0
    horizon: float = 1.0
    reciprocity: float = 0.0
    mirrors: str = "offered_best"  # the feature whose rise over the first offer counts as a concession
    noise: float = 0.0  # the spread of its aspiration from turn to turn
    closes: bool = False  # whether, on its last move, it takes anything above its reservation value

    def act(self, view: View, rng: np.random.Generator) -> Array:
        reservation, payoff = view.feature("reservation"), view.move_feature("own_payoff")
        floor = np.maximum(self.floor, reservation)
        time = np.minimum(view.feature("progress") / self.horizon, 1)
        aspiration = self.start - (self.start - floor) * (time ** (1 / self.haste) if self.haste else 0)
        aspiration -= self.reciprocity * (view.feature(self.mirrors) - view.feature("offered_first"))
        aspiration = (aspiration + self.noise * rng.standard_normal(len(time))).clip(floor, 1)
        closing = self.closes & (
            view.feature("last_turn") + view.feature("last_bid") * view.feature("moved_first") > 0
        )
        accepts = payoff >= np.where(closing, reservation, aspiration)[:, None] - TOLERANCE
        # The lowest target that meets the aspiration; if none does, the highest.
        nearness = np.where(payoff >= aspiration[:, None] - TOLERANCE, 4 - payoff, 1 + payoff)
        return view.best(9 * accepts * view.move_feature("accept") + nearness * view.move_feature("propose"))


@dataclass(frozen=True)
class RandomTactic:
    """Any target above its reservation value. It accepts such an offer one time in ten."""

    def act(self, view: View, rng: np.random.Generator) -> Array:
        whim = rng.random(view.actions.shape)
        wanted = (1 + whim) * view.move_feature("propose") + 3 * (whim < 0.1) * view.move_feature("accept")
        return view.best(
            wanted * (view.move_feature("over_reservation") >= -TOLERANCE) + view.move_feature("quit") / 2
        )
