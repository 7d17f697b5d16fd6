"""The partner model: the chance of each move of the logged partners, by their type.

It is a set of Bayesian regressions, so where data is thin it falls back on a prior: the further apart the
sides are, and the more often an offer is repeated, the less likely a yes and the more likely a walk-away.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from ..core.game import Array
from ..core.mandate import remembered
from ..core.observer import stacked
from ..core.player import PLAIN
from ..core.view import View
from .decisions import QUESTIONS, Decisions, Situation, drawn_moves, move_probabilities
from .regression import Prior, Regression, Splines, sigmoid

# What a type adds to the log odds of accepting and of leaving, before the logs are seen.
TYPES = {"agreeable": (1, 0), "proud": (-1, 0), "patient": (0, -1), "quick to leave": (0, 1)}
TYPE_SPREAD, EM_STEPS = 0.5, 6
WAVES = 64  # random Fourier features, which model interactions between terms
WAVE_SPREAD, HINGE_SPREAD, OFFER_SPREAD = 0.5, 0.25, 1.0  # of the priors, in log odds
STAGE_SPREAD = 0.2  # how far a stage's weight may stray from the pooled one, as a share of the prior spread
MOST_OFFERS = 150_000  # the most candidate offers that an offer-choice regression is fitted to
# A term's prior, by the first word of its name: its mean for accepting and for leaving, and its spread.
_PRIORS = {
    "constant": (0, -1, 3),
    "gap": (-1, 0.3, 1.5),
    "met": (0, 0, 3),
    "refused": (-2, 1, 1.5),
    "unanswered": (-2, 1, 1.5),
    "repeated": (-1, 0.4, 0.8),
    "stalled": (-0.5, 0.3, 0.8),
    "turn": (-0.3, 0.5, 1.2),
}
_USUAL_PRIOR = 0, 0, 1
_USUAL_OFFSETS = np.pad(np.transpose(list(TYPES.values())), ((0, len(QUESTIONS) - 2), (0, 0))).astype(float)


@dataclass(frozen=True)
class Habits:
    """What a side does in one role, before its first offer or after it."""

    splines: Splines
    waves: Array  # [terms + 1, WAVES]: the last row has the phases
    offer_splines: Splines
    regressions: dict[str, Regression]  # for each question, and for "offers"

    @classmethod
    def start(cls, logged: Decisions, waves: Array) -> Self:
        """Fit the splines and the offer-choice regression, which all types share."""
        games, slots, made = logged.offers(MOST_OFFERS)
        about, others = map(stacked, logged.about_offers(games, slots))
        habits = cls(Splines.fit(stacked(logged.amounts)), waves, Splines.fit(about), {})
        terms = np.hstack([*habits.offer_splines(about), others])
        spread = np.where(np.arange(terms.shape[1]) < terms.shape[1] - others.shape[1], 1, 4) * OFFER_SPREAD
        offers = Regression.choice(terms, games, made, (0 * spread, np.diag(spread**2)))
        return replace(habits, regressions={"offers": offers})

    def terms(self, now: Situation) -> Array:
        """[games, terms]: a constant, the amounts and the events, and then the hinges and the waves."""
        amounts, events = stacked(now.amounts), stacked(now.events)
        (standard, hinges), ones = self.splines(amounts), np.ones((len(events), 1), np.float32)
        waves = np.cos(np.hstack([standard, events, ones]) @ self.waves) * (2 / WAVES) ** 0.5
        return np.hstack([ones, standard, events, hinges, waves])

    def prior(self, now: Situation, question: str) -> tuple[Array, Array]:
        """The mean and the spread of each weight."""
        names = "constant", *now.amounts, *now.events
        straight = [_PRIORS.get(name.split()[0], _USUAL_PRIOR) for name in names]
        bends = [(0, 0, HINGE_SPREAD)] * self.splines.knots.size + [(0, 0, WAVE_SPREAD)] * WAVES
        accepts, leaves, spread = np.array(straight + bends).T
        seldom = -2 * np.eye(len(spread))[0]
        return {"accepts": accepts, "leaves": leaves}.get(question, seldom), spread

    def offer_odds(self, now: Situation) -> Array:
        """[games, slots]: the log odds of each offer."""
        odds, places = np.zeros(now.offerable.shape, np.float32), now.offerable.nonzero()
        about, others = map(stacked, now.about_offers(*places))
        odds[places] = np.hstack([*self.offer_splines(about), others]) @ self.regressions["offers"].weights
        return odds


@dataclass(frozen=True)
class PartnerModel:
    """A model of the logged partners, which plays as one of them. Each keeps its type for a whole game.

    Attributes:
        habits: The `Habits` of each stage, indexed by `stages_of`.
        shares: How common each of the `TYPES` is.
        offsets: [questions, types]: what each type adds to the log odds of a yes.
        decisions: The number of logged decisions that the model was fitted to.
        caution: Standard errors by which the model is made less likely to accept, and likelier to leave.
    """

    observer = PLAIN

    habits: list[Habits]
    shares: Array
    offsets: Array
    decisions: int
    caution: float = 0.0

    @classmethod
    def fit(cls, logged: Decisions, rng: np.random.Generator) -> Self:
        """Fit the model by expectation maximisation, since the logs do not label each partner's type."""
        stages, roles = stages_of(logged), logged.view.game.spec.haggling.roles
        parts = [logged.take(stages == stage) for stage in range(2 * roles)]
        waves = rng.normal(0, 0.6, (len(logged.amounts) + len(logged.events) + 1, WAVES)).astype(np.float32)
        waves[-1] = rng.uniform(0, 2 * np.pi, WAVES)
        habits = [Habits.start(part, waves) for part in parts]
        terms = [own.terms(part) for own, part in zip(habits, parts, strict=True)]
        offsets, shares = _USUAL_OFFSETS.copy(), np.full(len(TYPES), 1 / len(TYPES))
        belief = np.tile(shares, (logged.sides.max(initial=0) + 1, 1))  # [sides, types]
        priors = [
            _shared_prior(parts, terms, question, habits[0].prior(logged, question)) for question in QUESTIONS
        ]
        for step in range(EM_STEPS):
            evidence, slopes = np.zeros(belief.shape), np.zeros((len(QUESTIONS), *belief.shape, 2))
            for (own, part, seen), (n, question) in product(
                zip(habits, parts, terms, strict=True), enumerate(QUESTIONS[:2] if step else QUESTIONS)
            ):
                asked, yes = part.answers[question]
                seen, yes, whose = seen[asked], yes[asked], part.sides[asked]
                start = own.regressions[question].weights if step else None
                fit = Regression.logistic(seen, yes, offsets[n], belief[whose], priors[n], start)
                own.regressions[question] = fit
                chances = sigmoid((seen @ fit.weights)[:, None] + offsets[n])
                errors = yes[:, None] - chances
                np.add.at(evidence, whose, np.log(1 - np.abs(errors) + 1e-12))
                np.add.at(slopes[n], whose, np.dstack([errors, chances * (1 - chances)]))
            belief = shares * np.exp(evidence - evidence.max(axis=1, keepdims=True))
            belief /= belief.sum(axis=1, keepdims=True)
            shares = (belief.sum(axis=0) + 1) / (len(belief) + len(TYPES))
            gradient, curvature = np.einsum("st,qstd->dqt", belief, slopes)
            pull = (_USUAL_OFFSETS - offsets) / TYPE_SPREAD**2
            offsets[:2] += ((gradient + pull) / (curvature + TYPE_SPREAD**-2))[:2]
        return cls(habits, shares, offsets, len(logged.actions))

    def of_type(self, name: str) -> Self:
        """The partners of one type alone."""
        return replace(self, shares=np.eye(len(TYPES))[list(TYPES).index(name)])

    def drawn(self, rng: np.random.Generator) -> Self:
        """Return a model with weights sampled from the posterior."""
        habits = [
            replace(each, regressions={name: fit.drawn(rng) for name, fit in each.regressions.items()})
            for each in self.habits
        ]
        return replace(self, habits=habits)

    def _by_stage(self, view: View) -> Iterator[tuple[Array, Situation, Habits]]:
        stages = stages_of(Situation(view))
        for stage in np.unique(stages).tolist():
            yield stages == stage, Situation(view.take(stages == stage)), self.habits[stage]

    def doubt(self, view: View) -> Array:
        """[games]: how far the standard error of accepting exceeds its usual value, as where logs are few."""
        doubt = np.zeros(len(view.actions))
        for rows, now, habits in self._by_stage(view):
            doubt[rows] = habits.regressions["accepts"].doubt(habits.terms(now)) * now.flag("can_accept")
        return doubt

    def probabilities(self, view: View, types: Array | None = None) -> Array:
        """[games, slots]: each move's probability, for the type shares [games, types] or the model's own."""
        types = np.broadcast_to(self.shares if types is None else types, (len(view.actions), len(TYPES)))
        probabilities = np.zeros(view.actions.shape)
        for rows, now, habits in self._by_stage(view):
            terms, chances = habits.terms(now), {}
            for question, offsets, sign in zip(QUESTIONS, self.offsets, (-1, 1, 0, 0, 0), strict=True):
                fit, errors = habits.regressions[question], sign * self.caution
                log_odds = terms @ fit.weights + (errors and errors * fit.doubt(terms))
                chances[question] = (sigmoid(log_odds[:, None] + offsets) * types[rows]).sum(axis=1)
            probabilities[rows] = move_probabilities(now, chances, habits.offer_odds(now))
        return probabilities

    def act(self, view: View, rng: np.random.Generator) -> Array:
        types = remembered(view, "type", rng.choice(len(TYPES), len(view.actions), p=self.shares))
        return drawn_moves(view, self.probabilities(view, np.eye(len(TYPES))[types]), rng)


def _shared_prior(
    parts: list[Decisions], terms: list[Array], question: str, usual: tuple[Array, Array]
) -> Prior:
    """Fit all stages together, as a prior that lets a stage with few moves learn from the others."""
    asked, yes = np.hstack([part.answers[question] for part in parts])
    (mean, spread), offsets = usual, _USUAL_OFFSETS[QUESTIONS.index(question)]
    shares = np.full((asked.sum(), len(TYPES)), 1 / len(TYPES))
    fit = Regression.logistic(
        np.vstack(terms)[asked], yes[asked], offsets, shares, (mean, np.diag(spread**2)), None
    )
    return fit.as_prior(np.r_[spread[0], STAGE_SPREAD * spread[1:]])  # each has a constant of its own


def stages_of(now: Situation) -> Array:
    """[games]: twice the mover's role, and one more once it has made an offer."""
    return 2 * now.at.role + now.flag("has_asked")
