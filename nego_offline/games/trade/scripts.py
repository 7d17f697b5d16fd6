"""The scripts of the trade game: its baselines, and the random ones that the league draws."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...core.game import Array
from ...core.player import Player, Scripts, UniformPlayer, sometimes
from ...core.view import View
from .game import ACCEPT, PASS, TradeGame


@dataclass(frozen=True)
class Constant:
    """A script with one action for every turn, and a pass where that is illegal. -1 is the last action."""

    action: int

    def act(self, view: View, rng: np.random.Generator) -> Array:
        action = self.action % len(view.game.action_names)
        return view.best(2 * (view.actions == action) + (view.actions == PASS))


@dataclass(frozen=True)
class Trader:
    """A script that proposes what gains it most, weighed by the chance of a yes, and never takes a loss.

    The chance comes from the game's belief about the partner's values, which every offer and answer sharpens.
    """

    caution: float = 1.0  # the exponent of that chance; at 0 it ignores the partner and its refusals
    patience: float = 1.0  # at the start, it accepts no less than this share of its best proposal's score
    least_gain: float = 0.0  # on the scale of `own_payoff`, below which it neither proposes nor accepts
    whim: float = 0.0  # the share of its moves that are random

    def act(self, view: View, rng: np.random.Generator) -> Array:
        gain, accept = view.move_feature("own_payoff"), view.actions == ACCEPT
        worthwhile = view.allowed & (gain > self.least_gain + 1e-4)
        odds = (view.move_feature("chance") * (1 - view.move_feature("refused"))) ** self.caution
        scores = gain * odds * (worthwhile & ~accept)
        bar = self.patience * (1 - view.feature("progress")) * scores.max(axis=1)
        takes = accept & worthwhile & (gain >= bar[:, None])
        actions = view.best(np.where(takes, np.inf, scores + 1e-9 * (view.actions == PASS)))
        if not self.whim:
            return actions
        return np.where(rng.random(len(actions)) < self.whim, UniformPlayer().act(view, rng), actions)


def constant_actions(game: TradeGame) -> list[Constant]:
    """The distinct constant scripts: accept, pass, and a proposal for each count of items given and taken."""
    in_order = (np.diff(game.trades[:-1]) >= 0).all(axis=1)  # enough, as all items are drawn alike
    return [Constant(action) for action in np.flatnonzero(in_order).tolist()]


class TradeScripts(Scripts):
    baselines: Mapping[str, Player] = {
        "random": UniformPlayer(),
        "greedy": Trader(caution=0, patience=0),
        "trader": Trader(),
    }
    panel = baselines  # the league draws other scripts, so these are held out
    # Asking for one of everything is the best constant action against a random partner.
    others: Mapping[str, Player | str] = {"constant": Constant(-1), "snapshot": "trade-250k"}
    demo = "trade-firm", "trader"

    def draw(self, rng: np.random.Generator) -> Player:
        caution = sometimes(rng, 0.7, 0.3, 3)
        return Trader(
            caution=caution,
            patience=rng.uniform(0, 2) if caution else rng.uniform(0, 0.1),
            least_gain=sometimes(rng, 0.3, 0, 0.7),
            whim=sometimes(rng, 0.55, 0.98, 1) or sometimes(rng, 0.15, 0.1, 0.9),
        )
