"""Fits a `Shop` to logs: the effects of the context on the partners, and the worth of an unsold unit.

That worth comes from fitted value iteration over each listing's own run of buyers. So it needs no model of
when they come, or of how long a listing runs.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from ...buffer.split import AMOUNT, thinned
from ...core.bargaining import NO_OFFER, Act
from ...core.game import NO_MOVE, Array
from ...partners.regression import Regression, sigmoid
from .game import LISTING, SELLER, SHARES, PriceGame
from .schema import Column, terms_of
from .shop import COSTS, STOCKS, Shop

MOST_DIALOGUES = 40_000  # that are fitted to
RIDGE, SPREAD = 4.0, 0.5  # a term's prior: as this many dialogues with no effect, and as a spread in log odds
SWEEPS = 50  # of value iteration, each of which looks one buyer further ahead
OVERSOLD = 0.05  # if more than this share of listings sold over their stock, it was counted after the sales
LAST, UNKNOWN = -1, -2  # in place of a listing's next dialogue
_RESERVES = np.linspace(0, 1, 41)  # as shares of the listing price


class Runs(NamedTuple):
    """The dialogues of each listing in their order. A restocked listing begins a new run.

    Attributes:
        order: The dialogues, run by run.
        run: Each dialogue's run. The other fields are by dialogue too.
        stock: The units that were left when it began.
        following: The next dialogue; LAST; or UNKNOWN, where it sold out or was restocked.
        is_cut_off: Whether a restocking or the end of the logs may hide its next buyer.
    """

    order: Array
    run: Array
    stock: Array
    following: Array
    is_cut_off: Array

    @classmethod
    def of(cls, history: Array, agreed: Array) -> Self:
        listing, stock, time = history[order := np.lexsort(history.T[[2, 0]])].T
        sold, begins = agreed[order].astype(int), np.r_[True, (np.diff(listing) != 0) | (np.diff(stock) > 0)]
        run, firsts = begins.cumsum() - 1, np.flatnonzero(begins)
        before, lasts = sold.cumsum() - sold, np.r_[firsts[1:], len(sold)] - 1
        before -= before[firsts][run]
        # A column may hold what is left, what there was at first, or what there was at the export.
        units, all_sold = np.minimum(stock[firsts], (stock + before)[lasts]), (before + sold)[lasts]
        is_present = not (stock[lasts] < stock[firsts]).any() and (units < all_sold).mean() > OVERSOLD
        units = units + all_sold if is_present else np.maximum(units, all_sold)
        stock = units[run] - before
        ends, recent = np.r_[begins[1:], True], time > _end_of_knowledge(time, begins)
        restocked = ends & (listing == np.r_[listing[1:], -1])
        following = np.where(ends, LAST, np.roll(order, -1))
        following[ends & (restocked | ~(stock > sold))] = UNKNOWN
        columns = run, np.maximum(stock, 1), following, recent | restocked | np.isnan(stock)
        return cls(order, *(column[order.argsort()] for column in columns))

    @property
    def telling(self) -> Array:
        """The dialogues that show how likely a next buyer is."""
        return np.flatnonzero((self.following != UNKNOWN) & ~self.is_cut_off)


def _end_of_knowledge(time: Array, begins: Array) -> float:
    """Return the time after which a listing's next buyer may be missing from the logs; inf if none."""
    if not len(gaps := np.diff(time)[~begins[1:]]):
        return np.inf
    last = time.max() - (wait := np.quantile(gaps, 0.9))
    share = wait / max(np.ptp(time), 1)
    return last if share < 0.25 and (time[begins] > last).mean() > share / 2 else np.inf


class Answers(NamedTuple):
    """The partners' answers to offers. Prices are shares of the listing price.

    Attributes:
        dialogue: Each answer's dialogue. `terms` and `acts` are by answer too.
        openings: By dialogue: the partner's first offer, or NaN.
        step: By how much a partner's offer usually differs from its last.
    """

    dialogue: Array
    terms: Array
    acts: Array
    openings: Array
    step: float

    @classmethod
    def of(cls, game: PriceGame, scenarios: Array, moves: Array) -> Self:
        acts, offers = game.acts_and_offers(moves)
        turns, rows = np.arange(moves.shape[1]), np.arange(len(moves))[:, None]
        theirs = (turns % 2 == scenarios[:, SELLER, None]) == (game.side == "buyer")
        prices = np.where((offers == NO_OFFER) | (moves == NO_MOVE), np.nan, SHARES[offers])
        bids = np.where(theirs, prices, np.nan)
        latest = bids[rows, np.maximum.accumulate(np.where(np.isnan(bids), 0, turns), axis=1)]
        dialogue, turn = np.nonzero((~theirs & ~np.isnan(prices))[:, :-1] & (moves != NO_MOVE)[:, 1:])
        terms = _about_offer(prices[dialogue, turn], latest[dialogue, turn], turn > 1)
        steps = (steps := bids[:, 1:] - latest[:, :-1])[~np.isnan(steps)]
        openings = bids[rows[:, 0], np.isnan(bids).argmin(axis=1)]
        return cls(dialogue, terms, acts[dialogue, turn + 1], openings, steps.sum() / max(len(steps), 1))

    def fit(self, terms: Array, asked: Array, yes: Array) -> tuple[Array, Array]:
        """The weights of an offer's terms and of a context's, for the log odds of an answer."""
        both, own = np.hstack([self.terms, terms[self.dialogue]])[asked], self.terms.shape[1]
        spread = np.r_[np.full(own + 1, 3), np.full(terms.shape[1] - 1, SPREAD)]
        prior, one_type = (0 * spread, np.diag(spread**2)), (np.zeros(1), np.ones((len(both), 1)))
        weights = Regression.logistic(both, yes[asked], *one_type, prior, None).weights
        return weights[:own], weights[own:]


def _about_offer(price: Array, bid: Array, later: Array) -> Array:
    gap = np.nan_to_num(np.abs(price - bid))
    terms = np.broadcast_arrays(5 * (price - 0.8), 5 * gap, 3 * np.sqrt(gap), np.isnan(bid), later)
    return np.stack(terms, axis=-1, dtype=np.float32)


def fit_shop(
    game: PriceGame, columns: Sequence[Column], logged: Mapping[str, Any], runs: Runs | None
) -> Shop:
    """Fit a `Shop`. `logged` has the dialogues' scenario, moves, agreed, price and context."""

    def sample(rows: Array) -> tuple[Array, Answers]:
        answers = Answers.of(game, logged["scenario"][rows], logged["moves"][rows])
        return terms_of(columns, logged["context"][rows]), answers

    terms, answers = sample(thinned(np.arange(len(logged["moves"])), MOST_DIALOGUES))
    accepted, left, bid = answers.acts == Act.ACCEPT, answers.acts == Act.QUIT, ~np.isnan(answers.openings)
    accepts, leaves = answers.fit(terms, accepted | True, accepted), answers.fit(terms, ~accepted, left)
    effects = np.column_stack([_ridge(terms[bid]) @ answers.openings[bid], accepts[1], leaves[1]])
    effects[0] -= terms.mean(axis=0) @ effects
    prices = (logged[AMOUNT] / logged["scenario"][:, LISTING])[logged["agreed"]]
    unsold = np.zeros(0)
    if runs and len(known := thinned(runs.telling, MOST_DIALOGUES)):
        goes_on = runs.following[known] != LAST
        later, theirs = sample(runs.following[known[goes_on]])
        stays = (~left[~accepted]).sum() / max((~accepted).sum(), 1)
        gains = _gains(theirs.openings, later @ accepts[1], accepts[0], stays, answers.step)
        unsold = _unsold(_ridge(terms_of(columns, logged["context"][known]))[:, goes_on], later, gains)
    return Shop(list(columns), effects, unsold, round(float(np.median(prices)), 3) if len(prices) else 1)


def _ridge(terms: Array) -> Array:
    """[terms, rows]: the matrix that maps the rows' targets to the weights of a ridge regression."""
    penalty = np.diag(np.r_[1e-3, np.full(terms.shape[1] - 1, RIDGE)])
    return np.linalg.solve(terms.T.astype(float) @ terms + penalty, terms.T).astype(np.float32)


def _gains(bids: Array, keenness: Array, weights: Array, stays: float, step: float) -> Array:
    """[buyers, _RESERVES]: what a seller can expect over its reserve, from a bid or one counter-offer."""
    gains, taken = np.zeros((len(bids), len(_RESERVES))), np.nan_to_num(bids)[:, None] - _RESERVES
    for price in SHARES[SHARES <= 1]:
        yes = sigmoid(_about_offer(price, bids, np.array(False)) @ weights + keenness)[:, None]
        counters = yes * (price - _RESERVES) + (1 - yes) * stays * np.minimum(
            taken + step, price - _RESERVES
        ).clip(min=0)
        gains = np.maximum(gains, np.maximum(taken, counters))
    return gains


def _unsold(regress: Array, later: Array, gains: Array) -> Array:
    """[terms, COSTS, STOCKS]: weights for what the last unit in stock earns from future buyers."""
    weights, rows = np.zeros((len(regress), len(COSTS), STOCKS[-1])), np.arange(len(gains))[:, None, None]
    for _ in range(SWEEPS):
        worth = np.tensordot(later, weights, 1).clip(0, 1 - COSTS[:, None])
        below, part = np.divmod((COSTS[:, None] + worth).clip(max=0.999) / _RESERVES[1], 1)
        gained = gains[rows, below.astype(int)] * (1 - part) + gains[rows, below.astype(int) + 1] * part
        weights = np.tensordot(regress, worth + np.diff(gained, prepend=0), 1)
    return weights[:, :, STOCKS - 1]
