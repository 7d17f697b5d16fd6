"""The yardstick: boosted trees that are fitted to people's moves. No agent trains against it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..core.game import Array
from ..core.player import PLAIN
from ..core.view import View
from .decisions import QUESTIONS, Decisions, Situation, drawn_moves, move_probabilities
from .regression import sigmoid

ENOUGH = 10  # the fewest logged decisions at this turn and repeat count or beyond, to trust the trees fully
MOST_OFFERS = 200_000


@dataclass(frozen=True)
class Trees:
    """Predicts the log odds of a yes: with boosted trees, or a constant if either answer is too rare."""

    usual: float
    trees: Any = None

    @classmethod
    def fit(cls, terms: Array, yes: Array, rounds: int, leaves: int) -> Self:
        from sklearn.ensemble import HistGradientBoostingClassifier  # slow to import

        usual = float(np.log((yes.sum() + 0.5) / ((~yes).sum() + 0.5)))
        if min(yes.sum(), (~yes).sum()) < 10:
            return cls(usual)
        shape = {"max_iter": rounds, "max_leaf_nodes": leaves, "learning_rate": 4 / rounds}
        trees = HistGradientBoostingClassifier(
            **shape, l2_regularization=5, early_stopping=False, random_state=0
        )
        return cls(usual, trees.fit(terms, yes))

    def __call__(self, terms: Array) -> Array:
        return (
            self.trees.decision_function(terms)
            if self.trees and len(terms)
            else np.full(len(terms), self.usual)
        )


def _terms(now: Situation) -> Array:
    more = now.at.asked, now.at.role, now.flag("has_asked"), now.turn, now.repeats
    return np.column_stack([*now.amounts.values(), *now.events.values(), *more])


def _offer_terms(now: Situation, terms: Array, games: Array, slots: Array) -> Array:
    amounts, _ = now.about_offers(games, slots)
    return np.column_stack([*amounts.values(), terms[games], now.offerable.sum(axis=1)[games]])


@dataclass(frozen=True)
class PeopleModel:
    """A boosted-tree model of people, unlike the partner model. It quits in situations that the logs lack.

    Attributes:
        logged: [turns, repeats]: the count of logged decisions with at least that many turns and repeats.
    """

    observer = PLAIN

    answers: dict[str, Trees]
    offers: Trees
    logged: Array

    @classmethod
    def fit(cls, logged: Decisions) -> Self:
        terms, (games, slots, made) = _terms(logged), logged.offers(MOST_OFFERS)
        leaves = int(np.clip(len(terms) ** 0.5 / 8, 4, 16))
        answers = {
            name: Trees.fit(terms[at], yes[at], 60, leaves) for name, (at, yes) in logged.answers.items()
        }
        offers = Trees.fit(_offer_terms(logged, terms, games, slots), made, 30, 2 * leaves)
        counts = np.zeros((logged.view.game.rounds + 2,) * 2)
        np.add.at(counts, (logged.turn.astype(int), logged.repeats.astype(int)), 1)
        return cls(answers, offers, counts[::-1, ::-1].cumsum(axis=0).cumsum(axis=1)[::-1, ::-1])

    def probabilities(self, view: View) -> Array:
        """[games, slots]: the chance of each move."""
        terms, odds = _terms(now := Situation(view)), np.zeros(view.actions.shape)
        chances = {question: sigmoid(self.answers[question](terms)) for question in QUESTIONS}
        alike = self.logged[tuple(np.minimum([now.turn, now.repeats], len(self.logged) - 1).astype(int))]
        trust = np.minimum(alike / ENOUGH, 1)
        chances |= {"accepts": trust * chances["accepts"], "leaves": 1 - trust * (1 - chances["leaves"])}
        odds[now.offerable] = self.offers(_offer_terms(now, terms, *now.offerable.nonzero()))
        return move_probabilities(now, chances, odds)

    def act(self, view: View, rng: np.random.Generator) -> Array:
        return drawn_moves(view, self.probabilities(view), rng)
