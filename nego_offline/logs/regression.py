"""Bayesian linear and logistic regression, with a normal prior and a normal posterior."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..core.game import Array

NEWTON_STEPS = 30


def sigmoid(log_odds: Array) -> Array:
    return np.exp(-np.logaddexp(0, -log_odds))


@dataclass(frozen=True)
class Regression:
    """Weights, and a square root of their covariance."""

    weights: Array
    root: Array

    @classmethod
    def _at(cls, weights: Array, precision: Array) -> Self:
        return cls(weights, np.linalg.inv(np.linalg.cholesky(precision)).T)

    @classmethod
    def linear(cls, features: Array, outcomes: Array, mean: Array, spread: Array) -> Self:
        """For outcomes whose noise has a variance of 1. `mean` and `spread` are each weight's prior."""
        precision = features.T @ features + np.diag(spread**-2.0)
        return cls._at(
            mean + np.linalg.solve(precision, features.T @ (outcomes - features @ mean)), precision
        )

    @classmethod
    def logistic(cls, features: Array, happened: Array, mean: Array, spread: Array) -> Self:
        """By Laplace's approximation."""
        weights = np.zeros(len(mean))
        for _ in range(NEWTON_STEPS):
            chances = sigmoid(features @ weights)
            precision = (features.T * (chances * (1 - chances))) @ features + np.diag(spread**-2.0)
            step = np.linalg.solve(
                precision, features.T @ (happened - chances) + (mean - weights) / spread**2
            )
            weights = weights + step / max(np.abs(step).max() / 2, 1)  # a full step can overshoot for ever
            if np.abs(step).max() < 1e-3:
                break
        return cls._at(weights, precision)

    def doubt(self, features: Array) -> Array:
        """The standard error of each prediction."""
        return np.linalg.norm(features @ self.root, axis=1)

    def predict(self, features: Array, errors: float = 0.0) -> Array:
        """Each outcome or its log odds, plus so many standard `errors`."""
        return features @ self.weights + (errors and errors * self.doubt(features))

    def drawn(self, rng: np.random.Generator) -> Self:
        """With weights from the posterior."""
        return replace(self, weights=self.weights + self.root @ rng.standard_normal(len(self.weights)))
