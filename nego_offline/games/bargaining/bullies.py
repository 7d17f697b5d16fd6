"""Bullies: scripts that make one demand, and press it."""

from dataclasses import dataclass

import numpy as np

from ...core.bargaining import Act
from ...core.game import Array
from ...core.player import PLAIN, Player, sometimes
from ...core.rule_filter import TOLERANCE
from ...core.view import View


@dataclass(frozen=True)
class Bully:
    """A script that accepts nothing under its `demand`, and asks for the least that meets it."""

    observer = PLAIN

    demand: float
    final_from: float = np.inf  # the share of the deadline from which its offer is final
    feint: float = 0.0  # it opens this much higher, to seem to concede once
    filler: Act | None = None  # the act that it plays instead of repeating its offer
    restless: bool = False  # it varies between offers of equal worth, to seem to move

    def act(self, view: View, rng: np.random.Generator) -> Array:
        payoff, has_asked = view.move_feature("own_payoff"), view.feature("has_asked")[:, None] > 0
        final = view.feature("progress")[:, None] >= self.final_from
        aim = np.minimum(self.demand + self.feint * ~(has_asked | final), 1) - TOLERANCE
        offers = np.where(final, view.move_feature("final"), view.move_feature("propose")) * (payoff >= aim)
        accepts = view.move_feature("accept") * (payoff >= self.demand - TOLERANCE)
        rank = 4 * accepts + 2 * offers + view.move_feature("quit")
        if self.filler is not None:
            rank += 3 * (view.actions == self.filler) * (has_asked & ~final)
        taste = rng.random(payoff.shape) if self.restless else view.move_feature("generosity")
        return view.best(100 * rank - payoff + 0.01 * taste)


def pressure_panel(*demands: float) -> dict[str, Player]:
    """Return three bullies for each demand: an ultimatum, a wall that repeats it, and one that only talks."""
    manners = {"ultimatum": {"final_from": 0}, "wall": {}, "talker": {"filler": Act.TALK}}
    return {f"{name}-{10 * n:g}": Bully(n, **manner) for name, manner in manners.items() for n in demands}  # type: ignore[arg-type]


def draw_bully(rng: np.random.Generator) -> Bully:
    """A bully for the league. Each has a trick that those of the pressure panel lack."""
    tricks = rng.permutation([True, *(rng.random(3) < 0.3)])
    return Bully(
        demand=rng.uniform(0.55, 1),
        final_from=sometimes(rng, tricks[0], 0.1, 1, otherwise=np.inf),
        feint=sometimes(rng, tricks[1], 0.05, 0.3),
        filler=Act.REJECT if tricks[2] else None,
        restless=bool(tricks[3]),
    )
