"""A partner that is fitted to logs: when it accepts, when it goes silent, and how far it moves.

Each is a regression on what both sides could see. Unlike a clone it knows how sure it is, and where the logs
show nothing it falls back on a prior: the further apart the sides, the rarer a yes and the likelier silence.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..buffer.split import Split
from ..core.bargaining import Act
from ..core.game import Array
from ..core.mandate import Positions
from ..core.observer import Observer
from ..core.player import PLAIN
from ..core.rule_filter import TOLERANCE
from ..core.view import View
from .regression import Regression, sigmoid

WAVES, WAVE_SPREAD = 96, 0.7  # random Fourier features, which bend the regressions by about so many log odds
MOST_DECISIONS = 20_000
FEWEST_ALIKE, NEAR = 5, 0.25  # so many logged positions, within this much of the usual gap, cover one
# Each straight term's prior: its mean in the log odds of accepting and of leaving, and its spread.
_PRIORS = {
    "constant": (0, -1, 3),
    "gap": (-2, 0.5, 2),
    "asked": (0, 0, 1),
    "conceded": (0, 0, 1),
    "improved": (0, 0, 1),
    "refused": (-2, 1, 1.5),
    "unanswered": (-2, 1, 1.5),
    "repeated": (-1.5, 0.5, 1),
    "not offered": (0, 0, 1.5),
    **{f"turn {turn} or later": (-0.3, 0.5, 1.2) for turn in (2, 3, 4, 6)},
}
_PLACING = [at for at, name in enumerate(_PRIORS) if name not in ("constant", "conceded", "improved")]
_ACCEPTING, _LEAVING, _SPREADS = np.c_[
    np.array(list(_PRIORS.values())).T, np.outer([0, 0, WAVE_SPREAD], np.ones(WAVES))
]


@dataclass(frozen=True)
class Habits:
    """What a side does before its first offer, or after it. Each regression is given a no before.

    Attributes:
        steps: Its concession, in units of `noise`: as a share of the gap, or at its first offer as it is.
        residuals: Of the logged concessions.
    """

    accepts: Regression
    leaves: Regression
    waits: Regression
    steps: Regression
    noise: float
    residuals: Array

    @classmethod
    def fit(cls, features: Array, acts: Array, can_accept: Array, forced: Array, steps: Array) -> Self:
        free, offers = (acts != Act.ACCEPT) & ~forced, acts >= Act.PROPOSE
        stays, noise = free & (acts != Act.QUIT), float(steps[offers].std() + 0.02) if offers.any() else 0.02
        fitted = Regression.linear(features[offers], steps[offers] / noise, 0 * _SPREADS, _SPREADS)
        return cls(
            Regression.logistic(features[can_accept], acts[can_accept] == Act.ACCEPT, _ACCEPTING, _SPREADS),
            Regression.logistic(features[free], acts[free] == Act.QUIT, _LEAVING, _SPREADS),
            Regression.logistic(features[stays], ~offers[stays], -2 * np.eye(len(_SPREADS))[0], _SPREADS),
            fitted,
            noise,
            steps[offers] / noise - fitted.predict(features[offers]) if offers.any() else np.zeros(1),
        )

    def drawn(self, rng: np.random.Generator) -> Self:
        drawn = (each.drawn(rng) for each in (self.accepts, self.leaves, self.waits, self.steps))
        return replace(self, accepts=next(drawn), leaves=next(drawn), waits=next(drawn), steps=next(drawn))

    def choose(self, features: Array, caution: float, rng: np.random.Generator) -> Array:
        """[4, games]: whether it would accept, leave and wait, and its concession."""
        odds = (
            self.accepts.predict(features, -caution),
            self.leaves.predict(features, caution),
            self.waits.predict(features),
        )
        step = (self.steps.predict(features) + rng.choice(self.residuals, len(features))) * self.noise
        return np.vstack([rng.random((3, len(features))) < sigmoid(np.array(odds)), step])


@dataclass(frozen=True)
class Features:
    """The terms of the regressions. Positions count from the logs' usual demand, in their usual gap."""

    centre: float
    unit: float
    waves: Array
    phases: Array

    def __call__(self, view: View, at: Positions) -> Array:
        refused, unanswered, offered = (
            view.feature(name) > 0 for name in ("partner_reject", "partner_talk", "was_offered")
        )
        turn = np.rint(view.feature("progress") * (view.game.deadline - 1)) // 2
        places = (
            np.array([at.asked - at.offered, at.asked - self.centre, at.conceded, at.improved]) / self.unit
        )
        repeated = (view.feature("partner_repeats") > 0) & ~refused & ~unanswered
        terms = np.vstack(
            [places, refused, unanswered, repeated, ~offered, *(turn >= n for n in (2, 3, 4, 6))]
        ).T
        bends = np.sqrt(2 / WAVES) * np.cos(terms @ self.waves + self.phases)
        return np.column_stack([np.ones(len(terms)), terms, bends])


@dataclass(frozen=True)
class FittedPartner:
    """A player that answers as the logged partners did.

    Attributes:
        habits: Before its first offer, and after it.
        waiting: Its usual move when it stays without an offer.
        seen: The logged positions, by their `_PLACING` terms.
        caution: By so many standard errors it is less likely to accept, and likelier to leave.
    """

    observer = PLAIN

    features: Features
    habits: tuple[Habits, Habits]
    waiting: Act
    seen: Array
    caution: float = 0.0

    @classmethod
    def fit(cls, observer: Observer, partners: Split, rng: np.random.Generator) -> Self:
        """Fit it to the decisions of `partners`, as the scripts' `observer` saw them."""
        table = {name: column[:MOST_DECISIONS] for name, column in partners.transitions.items()}
        view = View.of(observer, table["observations"], table["action_masks"])
        at, acts = _positions(view), view.game.acts[table["actions"]]
        replies, can_accept, forced = (
            view.feature(n) > 0 for n in ("has_asked", "can_accept", "partner_final")
        )
        gaps = np.abs(at.asked - at.offered)[replies & can_accept]
        unit, waves = (
            max(gaps.mean() if len(gaps) else 0.2, 0.05),
            rng.standard_normal((len(_PRIORS) - 1, WAVES)),
        )
        terms = Features(float(at.asked.mean()), unit, waves, rng.uniform(0, 2 * np.pi, WAVES))
        features, made = terms(view, at), at.offers[np.arange(len(acts)), view.slots_of(table["actions"])]
        steps = ((at.asked - made) / _room(view, at)).clip(-1, 1)
        before, after = (
            Habits.fit(*(each[rows] for each in (features, acts, can_accept, forced, steps)))
            for rows in (~replies, replies)
        )
        waiting = max((Act.REJECT, Act.TALK), key=lambda act: int((acts == act).sum()))
        return cls(terms, (before, after), waiting, features[:, _PLACING])

    def drawn(self, rng: np.random.Generator) -> Self:
        """Another partner that the logs could as well have come from."""
        return replace(self, habits=(self.habits[0].drawn(rng), self.habits[1].drawn(rng)))

    def covers(self, view: View) -> Array:
        """Whether the logs have enough decisions like each of these."""
        from scipy.spatial import KDTree  # slow to import

        places = self.features(view, _positions(view))[:, _PLACING]
        return KDTree(self.seen).query(places, [FEWEST_ALIKE], p=np.inf)[0][:, 0] <= NEAR

    def act(self, view: View, rng: np.random.Generator) -> Array:
        at, replies, acts = _positions(view), view.feature("has_asked") > 0, view.game.acts[view.actions]
        features, chosen = self.features(view, at), np.empty((4, len(replies)))
        for habits, rows in zip(self.habits, (~replies, replies), strict=True):
            chosen[:, rows] = habits.choose(features[rows], self.caution, rng)
        accepts, leaves, waits, step = chosen[:, :, None]
        aim = at.asked[:, None] - step * _room(view, at)[:, None]
        # An offer that met the other side's would be a yes, and the chance of that has been drawn.
        apart = (at.offers > at.offered[:, None] + TOLERANCE) | (view.feature("was_offered") == 0)[:, None]
        ranks = [5 * accepts, 1 + 3 * leaves, 3 * waits * (acts == self.waiting), 2 * apart]
        rank = np.select(
            [acts == Act.ACCEPT, acts == Act.QUIT, acts < Act.PROPOSE, acts == Act.PROPOSE], ranks
        )
        taste = view.move_feature("generosity") - view.move_feature("distance_to_partner")
        return view.best(100 * rank - np.abs(at.offers - aim) + 0.01 * taste)


def _positions(view: View) -> Positions:
    return view.game.spec.haggling.positions(view)


def _room(view: View, at: Positions) -> Array:
    """What a concession is a share of: the gap, once both sides have made an offer."""
    both = (view.feature("has_asked") > 0) & (view.feature("was_offered") > 0)
    return np.where(both, np.maximum(at.asked - at.offered, 0.02), 1)
