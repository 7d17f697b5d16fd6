"""A Bayesian guess at the partner's values in a division, from what it asked for, refused and said."""

from functools import cache, lru_cache

import numpy as np

from ...core.game import Array
from .game import POINTS, value_spreads

# The [games, turns, kinds] fractions that would have gone to the partner, and the [games, turns] that count.
Offers = tuple[Array, Array]

UNUSUAL = -6.0  # log prior of fractional points for an item, or of an item that nobody wants

# The log odds that a side asks for an item are ASK_BASE + ASK_SLOPE * sqrt(the share of its total).
ASK_BASE, ASK_SLOPE = -2.6, 8.0
ASK_FADE = 0.8  # later offers echo earlier ones and bend to the other side, so each counts for less


# The log odds that a partner concedes steadily under given values, and not loosely as people do. They were
# fitted by maximum likelihood to the league's scripts: a constant, and then a weight for each signal.
STEADY, NEW_OFFER = 0.4, 1.1
MODEST_OPENING, GOES_BACK, LEAPS, GIVES_TOO_MUCH, REFUSES_BETTER, ASKS_FOR_NOTHING = (
    -14.5,
    -6,
    -9,
    -7.6,
    -5.8,
    -1.1,
)
LOOSE = 0.6  # tempers the evidence of a loose partner, whose offers are not independent


@cache
def spread_shares(kinds: int) -> Array:
    """[spreads, kinds]: the hypotheses, as each kind's share of the partner's total."""
    return (value_spreads(kinds) / POINTS).astype(np.float32)


def log_prior(counts: Array, own_shares: Array, ten_points: bool) -> Array:
    """[games, spreads]: the log prior of each spread of the partner's values."""
    rows = zip(map(tuple, counts.tolist()), map(tuple, (own_shares == 0).tolist()), strict=True)
    return np.array([_log_prior(pool, unwanted, ten_points) for pool, unwanted in rows])


@lru_cache(4096)
def _log_prior(counts: tuple[float, ...], unwanted: tuple[bool, ...], ten_points: bool) -> Array:
    points, present = value_spreads(len(counts)), np.array(counts) > 0
    unusual = ten_points & (points % np.maximum(counts, 1) != 0) | (present & (points == 0) & unwanted)
    return np.where((~present & (points > 0)).any(axis=1), -np.inf, UNUSUAL * unusual.any(axis=1))


def after_offers(log_weight: Array, counts: Array, asks: Offers, refusals: Offers) -> Array:
    """Update the log weights, for a partner that asks for what it values and seldom refuses a good offer."""
    (asked, asked_new), (refused, refused_new) = asks, refusals
    shares, log_weight = spread_shares(counts.shape[1]), log_weight.copy()
    odds = ASK_BASE + ASK_SLOPE * np.sqrt(shares)
    evidence = asked_new * ASK_FADE ** (asked_new.cumsum(axis=1) - 1)
    log_weight += np.einsum("gt,gtk->gk", evidence, asked) @ odds.T
    log_weight -= (evidence.sum(axis=1, keepdims=True) * (counts > 0)) @ np.logaddexp(0, odds).T

    # An offer worth more than about 0.8 to the partner is seldom turned down.
    surprise = refused @ shares.T
    surprise[refused_new] = np.log1p(np.exp((surprise[refused_new] - 0.8) * 10))
    log_weight -= np.einsum("gt,gth->gh", refused_new.astype(np.float32), surprise)
    return log_weight


def of_remarks(remarks: Array) -> Array:
    """The log odds of each remark, as people make them in DealOrNoDeal's training split.

    `remarks` is [games, kinds]: 1 where the partner said that it cares, -1 that it does not, else 0.
    """
    shares = spread_shares(remarks.shape[1])
    return (remarks > 0) @ (4 * shares.clip(max=0.6)).T + (remarks < 0) @ (2.4 * (shares == 0)).T


def of_acceptance(given: Array) -> Array:
    """The log odds that the partner accepts these [games, kinds] fractions, as it seldom does under 0.4."""
    return -np.logaddexp(0, (0.4 - given @ spread_shares(given.shape[1]).T) * 10)


def of_steady_conceder(asks: Offers, new_offers: Array, refusals: Offers, moved_first: Array) -> Array:
    """The log odds of a partner that opens high, concedes in steps, and takes what beats its next demand."""
    (asked, made), (refused, was_refused) = asks, refusals
    shares, turns = spread_shares(asked.shape[2]), np.arange(asked.shape[1])
    # [turns, games, spreads]: the partner's standing demand after each of its turns, and 1 before the first.
    latest, so_far = np.maximum.accumulate(made * turns, axis=1), made.cumsum(axis=1).T[:, :, None]
    demands = np.where(so_far > 0, asked[np.arange(len(made)), latest.T] @ shares.T, 1)
    steps = np.diff(demands, axis=0, prepend=np.float32(1))
    opening = np.where(so_far == 1, steps, 0).sum(axis=0)
    answers = np.where(moved_first[:, None], demands, np.roll(demands, -1, axis=0))
    passed_up = (refused.swapaxes(0, 1) @ shares.T > answers - 1e-5) & was_refused.T[:, :, None]
    ever_asked = (asked * made[:, :, None]).max(axis=1)
    return (
        STEADY
        + NEW_OFFER * new_offers[:, None]
        - MODEST_OPENING * opening
        + GOES_BACK * steps.clip(min=0).sum(axis=0)
        + LEAPS * (np.square(steps.clip(max=0)).sum(axis=0) - opening**2)
        + GIVES_TOO_MUCH * (0.5 - demands.min(axis=0)).clip(min=0)
        + REFUSES_BETTER * passed_up.sum(axis=0)
        + ASKS_FOR_NOTHING * (ever_asked @ (shares == 0).T > 0)
    )


def normalised(log_weight: Array) -> Array:
    weight = np.exp(log_weight - log_weight.max(axis=1, keepdims=True))
    return weight / weight.sum(axis=1, keepdims=True)


def likely_partners(weight: Array, count: int) -> Array:
    """[games, count]: spreads that represent the belief with equal weights, the likeliest first."""
    order = np.argsort(-weight.round(3), axis=1, kind="stable")  # rounded, so that ties stay ties
    reached = np.take_along_axis(weight, order, axis=1).cumsum(axis=1)
    rows = np.arange(len(weight))[:, None]  # added, so that one search serves every game
    places = (
        np.searchsorted((reached + rows).ravel(), rows + (np.arange(count) + 0.5) / count) % weight.shape[1]
    )
    return np.take_along_axis(order, places, axis=1)


def moments(weight: Array, kinds: int) -> tuple[Array, Array, Array]:
    """The mean and covariance of each kind's share of the partner's total, and the chance that it is nil."""
    shares = spread_shares(kinds)
    mean = weight @ shares
    second_moment = np.tensordot(weight, shares[:, :, None] * shares[:, None, :], axes=1)
    return mean, second_moment - mean[:, :, None] * mean[:, None, :], weight @ (shares == 0)
