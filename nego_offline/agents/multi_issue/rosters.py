"""The named scripts of the multi-issue game, and the supply of unnamed ones."""

import numpy as np

from ..base import Player
from .tactics import RandomTactic, Tactic

BASELINES: dict[str, Player] = {
    "hardliner": Tactic(haste=0),
    "boulware": Tactic(haste=0.2),
    "linear": Tactic(haste=1),
    "conceder": Tactic(haste=3),
    "tit-for-tat": Tactic(haste=0.05, reciprocity=1),
    "closer": Tactic(haste=0.1, floor=0.5, closes=True),
    "random": RandomTactic(),
}

# For evaluation alone: nothing trains against these, and no setting is chosen on them.
PANEL_SCRIPTS: dict[str, Player] = {
    "slow": Tactic(haste=0.35, floor=0.5),
    "steady": Tactic(haste=1.1, floor=0.4, start=0.9, horizon=0.7),
    "eager": Tactic(haste=2.2, floor=0.45, closes=True),
    "mirror": Tactic(haste=0.3, floor=0.5, reciprocity=0.7, mirrors="offered_1"),
    "erratic": Tactic(haste=0.6, floor=0.55, noise=0.06),
    "tough": Tactic(haste=0.07, floor=0.7, closes=True),
}


def draw_tactic(rng: np.random.Generator) -> Player:
    """From stubborn to hasty, and now and then tit for tat."""

    def sometimes(chance: float, low: float, high: float, otherwise: float = 0.0) -> float:
        return rng.uniform(low, high) if rng.random() < chance else otherwise

    return Tactic(
        haste=float(np.exp(rng.uniform(np.log(0.03), np.log(4)))),
        floor=sometimes(0.75, 0.2, 0.85),
        start=sometimes(0.3, 0.75, 1, otherwise=1),
        horizon=sometimes(0.2, 0.5, 1, otherwise=1),
        reciprocity=sometimes(0.25, 0.3, 1.2),
        mirrors=rng.choice(["offered_best", "offered_1", "offered_lately"]),
        noise=sometimes(0.5, 0, 0.1),
        closes=rng.random() < 0.5,
    )
