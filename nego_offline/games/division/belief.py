"""A Bayesian guess at the partner's values in a division, from what it asked for, refused and said."""

import numpy as np

from ...core.game import Array
from .game import POINTS, value_spreads

# The [games, turns, kinds] fractions that would have gone to the partner, and the [games, turns] that count.
Offers = tuple[Array, Array]

UNUSUAL = -6.0  # log prior of fractional points for an item, or of an item that nobody wants

# The log odds that a side asks for an item are ASK_BASE + ASK_SLOPE * sqrt(the share of its total).
ASK_BASE, ASK_SLOPE = -2.6, 8.0
ASK_FADE = 0.8  # later offers echo earlier ones and bend to the other side, so each counts for less


def infer_partner(
    counts: Array, own_shares: Array, remarks: Array, ten_points: bool, asks: Offers, refusals: Offers
) -> tuple[Array, Array, Array]:
    """The mean and covariance of each kind's share of the partner's total, and the chance that it is nil.

    `remarks` is [games, kinds]: 1 where the partner said that it cares, -1 that it does not, else 0.
    """
    (asked, asked_new), (refused, refused_new) = asks, refusals
    points = value_spreads(counts.shape[1])
    shares = (points / POINTS).astype(np.float32)
    present = counts[:, None, :] > 0
    units = np.maximum(counts, 1)[:, None, :]

    unusual = ten_points & (points % units != 0) | (present & (points == 0) & (own_shares[:, None, :] == 0))
    log_weight = np.where((~present & (points > 0)).any(axis=2), -np.inf, UNUSUAL * unusual.any(axis=2))

    odds = ASK_BASE + ASK_SLOPE * np.sqrt(shares)
    evidence = asked_new * ASK_FADE ** (asked_new.cumsum(axis=1) - 1)
    log_weight += np.einsum("gt,gtk->gk", evidence, asked) @ odds.T
    log_weight -= (evidence.sum(axis=1, keepdims=True) * present[:, 0]) @ np.logaddexp(0, odds).T

    # An offer worth more than about 0.8 to the partner is seldom turned down.
    surprise = np.log1p(np.exp((refused @ shares.T - 0.8) * 10))
    log_weight -= np.einsum("gt,gth->gh", refused_new.astype(np.float32), surprise)

    # Log odds of each remark, as people make them in DealOrNoDeal's training split.
    log_weight += (remarks > 0) @ (4 * shares.clip(max=0.6)).T + (remarks < 0) @ (2.4 * (points == 0)).T

    weight = np.exp(log_weight - log_weight.max(axis=1, keepdims=True))
    weight /= weight.sum(axis=1, keepdims=True)
    mean = weight @ shares
    second_moment = np.tensordot(weight, shares[:, :, None] * shares[:, None, :], axes=1)
    return mean, second_moment - mean[:, :, None] * mean[:, None, :], weight @ (points == 0)
