"""Estimates the partner's points, and finds for each target the package that is best for the partner."""

from typing import NamedTuple

import numpy as np

from ...core.game import PADDING, Array
from ..multi_issue.bidding import TARGETS, TOLERANCE, band

STEPS = 50  # the knapsack search divides the mover's utility into this many steps
AGEING = 0.75  # the weight of an offer against the one before: a partner starts from what it likes best
UNSEEN = 0.45  # the most that an option the partner never named is worth to it, as a share of the issue
WISH = 1.0  # the weight of a stated wish against an opening offer
MATTERS = 2.5  # how much more an issue weighs when the partner says that it matters
Offers = tuple[Array, Array]  # the choices [games, turns, issues], and which turns had an offer


class Menu(NamedTuple):
    choices: Array  # [games, targets, issues]
    worth: Array  # [games, targets]: to the mover
    guess: Array  # [games, issues, values]: what each value seems to add to the partner's utility


def worth_of(tables: Array, choices: Array) -> Array:
    """[games, n]: the sum of `tables` [games, issues, values] over `choices` [games, n, issues]."""
    return np.take_along_axis(tables, choices.swapaxes(1, 2), axis=2).sum(axis=1)


def make_menu(tables: Array, sent: Offers, received: Offers, wishes: Array, cares: Array) -> Menu:
    """The menu of a mover with these `tables` [games, issues, values]."""
    real, own = tables != PADDING, tables.clip(min=0)
    guess = guess_points(own, real, received, wishes, cares)
    found = _efficient(own, real, guess)
    meets = worth_of(own, found)[:, None] >= TARGETS[:, None] - 10 * TOLERANCE
    best = np.where(meets, worth_of(guess, found)[:, None], -1).argmax(axis=2)
    choices, rows = np.take_along_axis(found, best[:, :, None], axis=1), np.arange(len(own))
    # No guess beats an offer of the partner's own, and the mover can always say its last one again.
    theirs = np.where(received[1], worth_of(own, received[0]), -1).argmax(axis=1)
    last = (sent[1] * np.arange(sent[1].shape[1])).argmax(axis=1)
    for (offers, made), turn in ((received, theirs), (sent, last)):
        has, offer = made.any(axis=1), offers[rows, turn]
        choices[rows[has], band(worth_of(own, offer[:, None])[has, 0])] = offer[has]
    return Menu(choices, worth_of(own, choices).clip(max=1), guess)


def guess_points(own: Array, real: Array, received: Offers, wishes: Array, cares: Array) -> Array:
    """Estimate the partner's points: values it asks for are worth most, and issues it moves on weigh less.

    Values count as ordered if the mover's points rise or fall with them: a near one is nearly as good.
    """
    (offers, made), places = received, np.arange(own.shape[2], dtype=np.float32)
    ages = np.where(made, AGEING ** (made.cumsum(axis=1) - 1), 0).astype(np.float32)
    counts = np.einsum("gt,gtiv->giv", ages, offers[..., None] == places) + WISH * (wishes > 0)
    total, span = counts.sum(axis=2, keepdims=True), np.maximum(real.sum(axis=2, keepdims=True) - 1, 1)
    shares, opposed = (
        counts / np.maximum(total, TOLERANCE),
        1 - own / np.maximum(own.max(axis=2, keepdims=True), TOLERANCE),
    )

    rises = np.diff(own, axis=2) * real[..., 1:]
    ordered = (span > 2) & ((rises >= 0).all(axis=2, keepdims=True) | (rises <= 0).all(axis=2, keepdims=True))
    favourite = (counts + TOLERANCE * opposed).argmax(axis=2)[..., None]
    distance = np.abs(places - favourite) / span
    often = np.sqrt(counts / np.maximum(counts.max(axis=2, keepdims=True), TOLERANCE))
    named = np.where(counts > 0, UNSEEN + (1 - UNSEEN) * often, UNSEEN * (1 + opposed) / 2)
    liking = np.where(total > 0, np.where(ordered, 1 - distance * (0.8 + 0.2 * distance), named), opposed)

    moved = (shares * np.where(ordered, 1.5 * distance, places != favourite)).sum(axis=2)
    weights = (1.1 - moved).clip(min=0.15) ** 2 * MATTERS ** cares.astype(np.float32) * real[..., 0]
    liking = np.where(wishes < 0, -0.5, liking) * real
    return (liking * (weights / weights.sum(axis=1, keepdims=True))[..., None]).astype(np.float32)


def _efficient(own: Array, real: Array, guess: Array) -> Array:
    """[games, budgets, issues]: for each loss of own utility, the partner's best package: a knapsack."""
    games, issues, _ = own.shape
    budgets, rows = np.arange(STEPS + issues + 1, dtype=np.int16), np.arange(games)[:, None]
    costs = np.ceil((own.max(axis=2, keepdims=True) - own) * STEPS - 1e-4).astype(np.int16)
    costs[~real & (np.arange(own.shape[2]) > 0)] = len(budgets)
    best, picks = np.zeros((games, len(budgets)), np.float32), []
    for issue in range(issues):
        cost, gain = (
            each[:, issue, : max(real[:, issue].sum(axis=1).max(), 1), None]
            for each in (costs, guess + own / 100)
        )
        within = np.hstack(
            [best, np.full((games, 1), -np.inf, np.float32)]
        )  # the last is for a cost beyond it
        totals = within[rows[..., None], np.maximum(budgets - cost, -1)] + gain
        best = totals.max(axis=1)
        picks.append(totals.argmax(axis=1))
    choices, left = np.zeros((games, len(budgets), issues), int), np.tile(budgets, (games, 1))
    for issue in reversed(range(issues)):
        choices[..., issue] = picks[issue][rows, left]
        left = left - costs[rows, issue, choices[..., issue]]
    return choices
