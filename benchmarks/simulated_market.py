"""A simulated market: listings, buyers of a kind that no training script has, and sellers to meet them.

A buyer has a private value and bids a part of it. It takes a counter-offer that is under its value, mostly.
Otherwise it goes silent, the likelier the further the price is over that, or raises its bid, twice at most.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

import nego_offline as nego
from nego_offline.core.game import Array
from nego_offline.core.player import fresh_memory, observer_of
from nego_offline.core.view import View

ROUNDS = 3
TAKES, DECLINES, LEAVES = 0.0, np.inf, np.nan  # a seller's answers, beside a price
Seller = Callable[[Array, Array], Array]  # from the threads that are still open, and their bids


@dataclass(frozen=True)
class Threads:
    """Listings with their buyers. Every seller meets the same ones, with the same luck."""

    listing: Array
    cost: Array
    value: Array
    opening: Array
    luck: Array  # [rounds, 3, threads]


@dataclass(frozen=True)
class Market:
    """Amounts are shares of the listing price. The last three fields are the logged seller's habits."""

    value: float
    value_spread: float
    shading: float  # of a buyer's value, its usual first bid
    silence: float  # its chance of leaving over a price just above its value
    cost: float
    takes: float
    counters: float  # this far from the bid to the listing
    whim: float

    @classmethod
    def numbered(cls, number: int) -> Self:
        low, high = (
            (0.75, 0.07, 0.72, 0.25, 0.35, 0.62, 0.2, 0.08),
            (0.92, 0.14, 0.88, 0.6, 0.6, 0.92, 0.85, 0.25),
        )
        return cls(*np.random.default_rng([number, *b"market"]).uniform(low, high))

    def threads(self, count: int, rng: np.random.Generator) -> Threads:
        listing = np.rint(rng.lognormal(np.log(120), 0.5, count)).clip(min=10)
        value = listing * rng.normal(self.value, self.value_spread, count).clip(0.4, 1.15)
        opening = np.rint(np.minimum(value * (self.shading + rng.uniform(-0.1, 0.1, count)), 0.97 * listing))
        cost = np.rint(listing * (self.cost + rng.uniform(-0.12, 0.12, count)))
        return Threads(listing, cost, value, opening, rng.random((ROUNDS, 3, count)))

    def trade(self, threads: Threads, seller: Seller) -> tuple[Array, list[tuple[Any, ...]]]:
        """Each thread's profit, and each turn's offers with their answers."""
        live, bids, prices, rows = np.arange(len(threads.cost)), threads.opening, threads.cost.copy(), []
        for turn, luck in enumerate(threads.luck):
            asks, (mood, patience, step) = seller(live, bids), luck[:, live]
            over = (asks - threads.value[live]) / threads.listing[live]
            taken, counters = asks == TAKES, np.isfinite(asks) & (asks != TAKES)
            accepted = counters & (mood < 0.9 / (1 + np.exp(np.clip(over / 0.02, -30, 30))))
            leaving = np.where(counters, self.silence + 1.5 * over.clip(min=0), 0.5 + self.silence / 2)
            stays = ~taken & ~accepted & ~np.isnan(asks) & (patience > leaving) & (turn < ROUNDS - 1)
            prices[live] = np.select([taken, accepted], [bids, asks], prices[live])
            answers = np.select([taken, counters], ["accepted", "countered"], "declined")
            replies = np.select([accepted, stays], ["accepted", "countered"], "expired")[counters]
            rows += [(live, 2 * turn, "buyer", bids, answers)]
            rows += [(live[counters], 2 * turn + 1, "seller", asks[counters], replies)]
            raised = np.rint(bids + (0.3 + 0.4 * step) * (np.fmin(threads.value[live], asks) - bids))
            if not stays.any():
                break
            live, bids = live[stays], raised[stays]
        return prices - threads.cost, rows

    def logged_seller(self, threads: Threads, rng: np.random.Generator) -> Seller:
        """It goes by habit and whim, and looks at its cost only to stay above it."""

        def answer(live: Array, bids: Array) -> Array:
            listing, cost, whims = (
                threads.listing[live],
                threads.cost[live],
                rng.normal(0, self.whim, (2, len(live))),
            )
            asks = np.rint(bids + (self.counters + whims[0]).clip(0.1, 1) * (listing - bids))
            takes = bids >= np.maximum(listing * (self.takes + whims[1] / 3), cost)
            declines = rng.random(len(live)) < 0.08
            return np.select(
                [takes, declines], [TAKES, DECLINES], np.maximum(asks, np.maximum(cost, bids) + 1)
            )

        return answer

    def logs(self, count: int, rng: np.random.Generator) -> pd.DataFrame:
        threads = self.threads(count, rng)
        turns, columns = (
            self.trade(threads, self.logged_seller(threads, rng))[1],
            ["dialogue", "time", "role", "offer", "answer"],
        )
        offers = pd.concat(pd.DataFrame(dict(zip(columns, turn, strict=True))) for turn in turns).sort_values(
            columns[:2]
        )
        return offers.assign(
            listing_price=threads.listing[offers.dialogue], minimum=threads.cost[offers.dialogue]
        )


def thresholds(threads: Threads, accept: float, counter: float, of_margin: bool) -> Seller:
    """It accepts from one price and else counters at another: shares of the listing, or of its margin."""
    base = threads.cost * of_margin
    least, asks = (
        np.maximum(base + share * (threads.listing - base), threads.cost) for share in (accept, counter)
    )
    return lambda live, bids: np.where(bids >= least[live], TAKES, asks[live])


def in_conversations(model: Any, threads: Threads, about: Callable[[int], Any] = lambda thread: {}) -> Seller:
    """The model as a shop would run it, with each cost as its minimum. `about` adds to a brief."""
    talks: dict[int, nego.Conversation] = {}

    def answer(thread: int, bid: float) -> float:
        if thread not in talks:
            seed = int(threads.value[thread] * 1e9) % 2**32
            brief = nego.PriceBrief("seller", threads.listing[thread], **about(thread))
            talks[thread] = model.negotiate(brief, seed, threads.cost[thread], speaker=lambda *_: "")
        turn = talks[thread].reply(nego.Move("propose", bid))
        return turn.offer or {"accept": TAKES, "quit": LEAVES}.get(turn.act, DECLINES)

    return lambda live, bids: np.array(list(map(answer, live.tolist(), bids.tolist())))


class InBatches:
    """The same, but far faster: all its threads move at once."""

    def __init__(self, model: Any, threads: Threads, rng: np.random.Generator, *outlook: Array) -> None:
        self._model, self._threads, self._rng, count = model, threads, rng, len(threads.cost)
        scenarios = np.column_stack([threads.listing, np.zeros(count), np.ones(count), *outlook])
        self._state = model.game.init(scenarios)
        self._memory = fresh_memory(count)
        for notes, limit in zip(self._memory, threads.cost / threads.listing, strict=True):
            notes["limit"] = limit

    def __call__(self, live: Array, bids: Array) -> Array:
        game, state, rows = self._model.game, self._state.take(live), np.arange(len(live))
        prices, final = game.prices(state.scenarios), state.final
        nearest = np.where(
            game.possible_offers(state.scenarios), np.abs(prices - bids[:, None]), np.inf
        ).argmin(axis=1)
        standing, state = (
            prices[rows, state.offer],
            game.step(state, game.action_names.index("propose 10%") + nearest),
        )
        view = View.of_state(observer_of(self._model, game), state, self._memory[live])
        actions = self._model.act(view, self._rng)
        self._state = self._state.put(live, game.step(state, actions))
        names, asks = np.array(game.action_names)[actions], prices[rows, game.offers[actions]]
        takes = (names == "accept") & (bids >= self._threads.cost[live])
        kinds = [final, takes, names == "quit", game.offers[actions] >= 0]
        answers = np.select(kinds, [standing, TAKES, LEAVES, asks], DECLINES)
        return np.where((names == "accept") & ~takes & ~final, LEAVES, answers)
