"""Scripted bargainers, and limits that can be put on any player."""

from dataclasses import dataclass, replace

import numpy as np

from ..games.bargaining import TURN_SCALE, Act
from ..games.base import Array
from ..games.view import View
from .base import Player

_TOLERANCE = 1e-4

# How a script chooses among the offers that meet its aspiration: weights on move features.
TASTES = {
    "generous": {"generosity": 1.0, "own_payoff": 0.01},  # leaves the partner the most
    "tidy": {"own_payoff": -1.0, "generosity": 0.01},  # asks for no more than it aims at
    "careless": {"own_payoff": -1.0},  # the same, but may keep what it has no use for
    "responsive": {"distance_to_partner": -1.0, "generosity": 0.01},
    "erratic": {},
}


@dataclass(frozen=True)
class Script:
    """Asks for, and accepts, whatever meets an aspiration that falls from `start` to `floor`.

    It falls as (time / horizon) ** (1 / haste), and by `reciprocity` times the partner's concessions.
    """

    haste: float = 1.0  # 0 never concedes with time, below 1 is Boulware, above 1 a conceder
    floor: float = 0.3
    start: float = 1.0
    horizon: float = 1.0  # the share of the deadline by which it reaches the floor
    reciprocity: float = 0.0
    taste: str = "tidy"
    noise: float = 0.0  # the spread of its aspiration from turn to turn
    give: float = 0.0  # how far towards the floor a final offer pushes it
    ultimatum: float = np.inf  # from this share of the deadline on, its offers are final

    def act(self, view: View, rng: np.random.Generator) -> Array:
        aspiration = self._aspiration(view, rng)[:, None]
        good_enough = view.move_feature("own_payoff") >= aspiration - _TOLERANCE
        final = view.feature("progress")[:, None] >= self.ultimatum
        offers = np.where(final, view.move_feature("final"), view.move_feature("propose"))
        liking = 1e-4 * rng.random(offers.shape)
        for feature, weight in TASTES[self.taste].items():
            liking += weight * view.move_feature(feature)
        # Accept if it can, else offer, else (facing a final offer) quit.
        rank = good_enough * (3 * view.move_feature("accept") + 2 * offers) + view.move_feature("quit")
        return view.best(100 * rank + liking)

    def _aspiration(self, view: View, rng: np.random.Generator) -> Array:
        last_turn = view.game.deadline - 1
        own_turn = np.rint(view.feature("progress") * last_turn) // 2
        time = np.minimum(own_turn / max(last_turn // 2, 1) / self.horizon, 1)
        aspiration = self.start - (self.start - self.floor) * (time ** (1 / self.haste) if self.haste else 0)
        aspiration -= self.reciprocity * (view.feature("offered_best") - view.feature("offered_first"))
        aspiration += self.noise * rng.standard_normal(len(time))
        aspiration -= self.give * view.feature("partner_final") * (aspiration - self.floor)
        return aspiration.clip(self.floor, 1)


@dataclass(frozen=True)
class RandomPlayer:
    """Picks a kind of move at random, then a move of that kind."""

    def act(self, view: View, rng: np.random.Generator) -> Array:
        odds = {"propose": 12.0, "accept": 4.0, "reject": 1.0, "talk": 1.0, "final": 1.0, "quit": 1.0}
        weight = np.full(view.actions.shape, 1e-12)
        for act, share in odds.items():
            of_kind = view.move_feature(act) * view.allowed
            weight += share * of_kind / np.maximum(of_kind.sum(axis=1, keepdims=True), 1)
        return view.best(np.log(weight) + rng.gumbel(size=weight.shape))


@dataclass(frozen=True)
class Floored:
    """A player that never proposes or accepts less than `floor`."""

    player: Player
    floor: float

    def act(self, view: View, rng: np.random.Generator) -> Array:
        return self.player.act(above_floor(view, self.floor), rng)


def above_floor(view: View, floor: float) -> View:
    """Without the moves that propose or accept a payoff under `floor`."""
    if not floor:
        return view
    names_deal = sum(view.move_feature(act) for act in ("accept", "propose", "final")) > 0
    too_low = names_deal & (view.move_feature("own_payoff") < floor - _TOLERANCE)
    return replace(view, allowed=view.allowed & ~too_low)


@dataclass(frozen=True)
class Impatient:
    """A player that walks away, unless it accepts, once the partner has not moved for `patience` turns."""

    player: Player
    patience: int
    watches: str = "partner_stalls"  # turns without a better offer; "partner_repeats": without a new one

    def act(self, view: View, rng: np.random.Generator) -> Array:
        actions = self.player.act(view, rng)
        fed_up = view.feature(self.watches) * TURN_SCALE >= self.patience
        return np.where(fed_up & (actions != Act.ACCEPT), Act.QUIT, actions)


@dataclass(frozen=True)
class Touchy:
    """A player that walks away, unless it accepts, from an offer `slack` or more below the best so far."""

    player: Player
    slack: float

    def act(self, view: View, rng: np.random.Generator) -> Array:
        actions = self.player.act(view, rng)
        slighted = view.feature("offered_best") - view.feature("offered_last") >= self.slack
        return np.where(slighted & (actions != Act.ACCEPT), Act.QUIT, actions)
