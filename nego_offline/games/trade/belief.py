"""What a side's moves say about its values: a Gaussian, fitted anew after each (assumed density filtering).

Values are in units of the highest possible one. Moves are public, so both sides know both beliefs.
"""

import numpy as np

from ..base import Array

_SLOPE = 1.7  # at which the logistic curve is closest to the normal distribution's
LEAST_GAIN = 0.05  # a side is taken to want the trades that gain it more than this
SURE, UNSURE = 0.07, 0.2  # the noise in a yes, and in a no, which may only be holding out


def prior(items: int, max_value: int) -> tuple[Array, Array]:
    """The mean and covariance of values drawn evenly."""
    values = np.arange(1, max_value + 1) / max_value
    return np.full(items, values.mean()), values.var() * np.eye(items)


def chance_of_wanting(gain: Array, variance: Array, noise: Array | float = SURE) -> Array:
    """From the mean and variance of what a trade gains the side."""
    return 0.5 + 0.5 * np.tanh(_SLOPE / 2 * (gain - LEAST_GAIN) / np.sqrt(variance + noise**2))


def update(mean: Array, covariance: Array, trades: Array, wanted: bool) -> tuple[Array, Array, Array]:
    """The beliefs once sides have wanted or refused `trades` [games, items], and how unlikely that was."""
    noise, along = SURE if wanted else UNSURE, np.einsum("gij,gj->gi", covariance, trades)
    variance = (along * trades).sum(axis=1, keepdims=True)
    chance = chance_of_wanting((mean * trades).sum(axis=1, keepdims=True), variance, noise)
    along = along * _SLOPE / np.sqrt(variance + noise**2)
    shrink = np.einsum("gi,gj->gij", along, along * chance * (1 - chance))
    return (mean + along * (wanted - chance)).clip(0, 1), covariance - shrink, np.abs(wanted - chance[:, 0])
