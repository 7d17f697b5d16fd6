"""Bayesian regression on splines, with a normal prior and Laplace's approximation of the posterior."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..core.game import Array

NEWTON_STEPS = 30
KNOTS = np.linspace(0, 1, 9)[1:-1]  # as quantiles
Prior = tuple[Array, Array]  # the weights' mean and covariance


def sigmoid(log_odds: Array) -> Array:
    return np.exp(-np.logaddexp(0, -log_odds))


@dataclass(frozen=True)
class Splines:
    """Standardised features, each with a hinge at every knot, so that a fit can bend there."""

    centres: Array
    units: Array
    knots: Array  # [knots, amounts]

    @classmethod
    def fit(cls, amounts: Array) -> Self:
        """`amounts` is [rows, amounts]."""
        amounts = amounts if len(amounts) else np.zeros((1, amounts.shape[1]))
        centres, units = amounts.mean(axis=0), amounts.std(axis=0).clip(min=0.05)
        return cls(centres, units, np.quantile((amounts - centres) / units, KNOTS, axis=0))

    def __call__(self, amounts: Array) -> tuple[Array, Array]:
        """Return the standardised features and their hinges. Each hinge opens away from the median."""
        standard = ((amounts - self.centres) / self.units).astype(np.float32)
        sides = np.where(KNOTS < 0.5, -1, 1).astype(np.float32)[:, None]
        hinges = np.maximum((standard[:, None] - self.knots.astype(np.float32)) * sides, 0)
        return standard, hinges.reshape(len(amounts), self.knots.size)


@dataclass(frozen=True)
class Regression:
    """Weights, a square root of their covariance, and the logged rows' median standard error."""

    weights: Array
    root: Array
    usual_error: float = 0.0

    @classmethod
    def fit(
        cls, slopes: Callable[[Array], tuple[Array, Array]], prior: Prior, start: Array | None = None
    ) -> Self:
        """Fit by Newton's method. `slopes(weights)` gives the log-likelihood's gradient and curvature."""
        mean, pull = prior[0], np.linalg.inv(prior[1])
        weights = np.zeros(len(mean)) if start is None else start
        for _ in range(NEWTON_STEPS):
            gradient, curvature = slopes(weights.astype(np.float32))
            precision, gradient = curvature + pull, gradient + pull @ (mean - weights)
            step = np.linalg.solve(precision, gradient)
            weights = weights + step / max(np.abs(step).max() / 2, 1)  # a full step can overshoot for ever
            if step @ gradient < 0.1:  # twice this step's gain in the log posterior
                break
        root = np.linalg.inv(np.linalg.cholesky(precision)).T
        return cls(weights.astype(np.float32), root.astype(np.float32))

    @classmethod
    def logistic(
        cls, terms: Array, yes: Array, offsets: Array, shares: Array, prior: Prior, start: Array | None
    ) -> Self:
        """Fit a logistic regression whose rows mix types: `shares` [rows, types], `offsets` in log odds."""

        def slopes(weights: Array) -> tuple[Array, Array]:
            chances = sigmoid((terms @ weights)[:, None] + offsets)
            spread = np.sqrt((shares * chances * (1 - chances)).sum(axis=1), dtype=np.float32)
            weighted = terms * spread[:, None]
            return (yes - (shares * chances).sum(axis=1)) @ terms, weighted.T @ weighted

        fit = cls.fit(slopes, prior, start)
        return replace(fit, usual_error=float(np.median(fit.doubt(terms))) if len(terms) else 0.0)

    @classmethod
    def choice(cls, terms: Array, groups: Array, chosen: Array, prior: Prior) -> Self:
        """A conditional logit: one row of each of the `groups`, which are in order, was `chosen`."""
        _, starts, groups = np.unique(groups, return_index=True, return_inverse=True)

        def slopes(weights: Array) -> tuple[Array, Array]:
            scores = terms @ weights
            odds = np.exp(scores - np.maximum.reduceat(scores, starts)[groups])
            chances = odds / np.add.reduceat(odds, starts)[groups]
            centred = terms - np.add.reduceat(terms * chances[:, None], starts)[groups]
            weighted = centred * np.sqrt(chances)[:, None]
            return centred[chosen].sum(axis=0), weighted.T @ weighted

        return cls.fit(slopes, prior)

    def as_prior(self, spread: Array) -> Prior:
        """Return a prior for a regression whose weights differ from these by about `spread`."""
        root = self.root.astype(float)
        return self.weights, root @ root.T + np.diag(spread**2)

    def doubt(self, terms: Array) -> Array:
        """By how much the standard error of each prediction exceeds the usual one."""
        return (np.linalg.norm(terms @ self.root, axis=1) - self.usual_error).clip(min=0)

    def drawn(self, rng: np.random.Generator) -> Self:
        """Return the regression with weights sampled from the posterior."""
        noise = rng.standard_normal(len(self.weights), np.float32)
        return replace(self, weights=self.weights + self.root @ noise)
