"""Scripted bargainers, which play any game of alternating offers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from ...core.bargaining import Act
from ...core.game import Array
from ...core.mandate import turns_of
from ...core.player import PLAIN, Player, Scripts, Wrapper, sometimes
from ...core.rule_filter import TOLERANCE, RuleFilter
from ...core.view import View
from .bullies import draw_bully, pressure_panel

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
    """A script that asks for, and accepts, whatever meets an aspiration that falls from `start` to `floor`.

    It falls as (time / horizon) ** (1 / haste), and by `reciprocity` times the partner's concessions.
    """

    observer = PLAIN

    haste: float = 1.0  # 0 never concedes with time, below 1 is Boulware, above 1 a conceder
    floor: float = 0.3
    start: float = 1.0
    horizon: float = 1.0  # the share of the deadline by which it reaches the floor
    reciprocity: float = 0.0
    taste: str = "tidy"
    noise: float = 0.0  # the spread of its aspiration from turn to turn
    give: float = 0.0  # how far towards the floor a final offer pushes it
    ultimatum: float = np.inf  # from this share of the deadline on, its offers are final

    def __str__(self) -> str:
        path = f"from {self.start:.0%} of its best to {self.floor:.0%}, by {self.horizon:.0%} of the deadline"
        return f"concedes {path}, with haste {self.haste:g} and a {self.taste} taste in offers"

    def act(self, view: View, rng: np.random.Generator) -> Array:
        aspiration = self._aspiration(view, rng)[:, None]
        good_enough = view.move_feature("own_payoff") >= aspiration - TOLERANCE
        final = view.feature("progress")[:, None] >= self.ultimatum
        offers = np.where(final, view.move_feature("final"), view.move_feature("propose"))
        liking = 1e-4 * rng.random(offers.shape)
        for feature, weight in TASTES[self.taste].items():
            liking += weight * view.move_feature(feature)
        # Accept if it can, else offer, else (facing a final offer) quit.
        rank = good_enough * (3 * view.move_feature("accept") + 2 * offers) + view.move_feature("quit")
        return view.best(100 * rank + liking)

    def _aspiration(self, view: View, rng: np.random.Generator) -> Array:
        last_turn = view.deadline - 1
        own_turn = np.rint(view.feature("progress") * last_turn) // 2
        time = np.minimum(own_turn / np.maximum(last_turn // 2, 1) / self.horizon, 1)
        aspiration = self.start - (self.start - self.floor) * (time ** (1 / self.haste) if self.haste else 0)
        aspiration -= self.reciprocity * (view.feature("offered_best") - view.feature("offered_first"))
        aspiration += self.noise * rng.standard_normal(len(time))
        aspiration -= self.give * view.feature("partner_final") * (aspiration - self.floor)
        return aspiration.clip(self.floor, 1)


@dataclass(frozen=True)
class RandomPlayer:
    """A script that picks a kind of move at random, then a move of that kind."""

    observer = PLAIN

    def act(self, view: View, rng: np.random.Generator) -> Array:
        odds = {"propose": 12.0, "accept": 4.0, "reject": 1.0, "talk": 1.0, "final": 1.0, "quit": 1.0}
        weight = np.full(view.actions.shape, 1e-12)
        for act, share in odds.items():
            of_kind = view.move_feature(act) * view.allowed
            weight += share * of_kind / np.maximum(of_kind.sum(axis=1, keepdims=True), 1)
        return view.best(np.log(weight) + rng.gumbel(size=weight.shape))


@dataclass(frozen=True)
class Impatient(Wrapper):
    """A player that walks away, unless it accepts, once the partner has not moved for `patience` turns."""

    patience: int
    watches: str = "partner_stalls"  # turns without a better offer; "partner_repeats": without a new one

    def act(self, view: View, rng: np.random.Generator) -> Array:
        actions = self.player.act(view, rng)
        fed_up = turns_of(view, self.watches) >= self.patience
        return np.where(fed_up & (actions != Act.ACCEPT), Act.QUIT, actions)


@dataclass(frozen=True)
class Touchy(Wrapper):
    """A player that walks away, unless it accepts, from an offer `slack` or more below the best so far."""

    slack: float

    def act(self, view: View, rng: np.random.Generator) -> Array:
        actions = self.player.act(view, rng)
        slighted = view.feature("offered_best") - view.feature("offered_last") >= self.slack
        return np.where(slighted & (actions != Act.ACCEPT), Act.QUIT, actions)


class BargainingScripts(Scripts):
    baselines: Mapping[str, Player] = {
        "hardliner": Script(haste=0),
        "boulware": Script(haste=0.2),
        "linear": Script(haste=1),
        "conceder": Script(haste=3),
        "tit-for-tat": Script(haste=0, reciprocity=1),
        "random": RandomPlayer(),
    }
    panel: Mapping[str, Player] = {
        "slow": Script(haste=0.4, floor=0.45, taste="careless"),
        "steady": Script(haste=1.1, floor=0.35, start=0.9, horizon=0.7, give=0.5),
        "eager": Script(haste=2.2, floor=0.4, taste="responsive"),
        "mirror": Script(haste=0.3, floor=0.5, reciprocity=0.7),
        "impatient": Impatient(Script(haste=1.4, floor=0.4), patience=3),
        "proud": Impatient(Script(haste=0.7, floor=0.5, start=0.95, taste="generous"), 3, "partner_repeats"),
    }
    impatience = 0.4  # the share of the league's scripts that leave a partner who stands still
    pressure = pressure_panel(0.7, 0.8, 0.9, 1)
    demo = "boulware", "linear"  # no model is shipped, since one would rest on a corpus

    def draw(self, rng: np.random.Generator) -> Player:
        script = Script(
            haste=float(np.exp(rng.uniform(np.log(0.15), np.log(4)))),
            floor=rng.uniform(0.15, 0.7),
            start=sometimes(rng, 0.4, 0.75, 1, otherwise=1),
            horizon=sometimes(rng, 0.4, 0.35, 1, otherwise=1),
            reciprocity=sometimes(rng, 0.3, 0.3, 1.2),
            taste=rng.choice(list(TASTES)),
            noise=sometimes(rng, 0.25, 0, 0.1),
            give=sometimes(rng, 0.3, 0, 1),
            ultimatum=sometimes(rng, 0.1, 0.3, 1, otherwise=np.inf),
        )
        return self.vary_clone(script, rng)

    def draw_bully(self, rng: np.random.Generator) -> Player:
        return draw_bully(rng)

    def tunable(self) -> Iterator[Player]:
        """Every opening, floor and pace on a grid, choosing among equal offers in two ways."""
        paces = (1, 0.3), (1, 0.6), (1, 1), (0.4, 1)  # haste and horizon
        grid = product((1, 0.85, 0.7), (0.1, 0.3, 0.45, 0.6, 0.7), paces, ("tidy", "generous"))
        return (
            Script(haste, floor, start, horizon, taste=taste)
            for start, floor, (haste, horizon), taste in grid
        )

    def vary_clone(self, clone: Player, rng: np.random.Generator) -> Player:
        """Sometimes wrap the player so that it leaves a partner who stalls or takes concessions back."""
        if rng.random() < self.impatience / 2:
            clone = Touchy(clone, rng.uniform(0.25, 0.6))
        if rng.random() >= self.impatience:
            return clone
        return Impatient(clone, int(rng.integers(2, 6)), rng.choice(["partner_stalls", "partner_repeats"]))

    def vary_self(self, learner: Player, rng: np.random.Generator) -> Player:
        """Give the learner a private minimum, or it would take any final offer and so learn to bully."""
        return self.vary_clone(RuleFilter(learner, rng.uniform(0.3, 0.7), conduct=False), rng)
