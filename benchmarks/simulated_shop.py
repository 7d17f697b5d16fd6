"""A simulated shop: listings of some categories with a few units each, and buyers who come one by one.

A listing runs for so many days. Its buyers are those of simulated_market.py. How many come, and what they
would pay, depends on its category and falls with its age. A unit that is left over earns nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from simulated_market import ROUNDS, TAKES, InBatches, Market, Seller, Threads, in_conversations

from nego_offline.core.game import Array

CATEGORIES = np.array(["bikes", "phones", "lighting", "sofas", "books", "tools"])
AGES = 3  # into so many equal parts a rule cuts a listing's time
MOST_BUYERS = 24  # of a listing


class Visits(NamedTuple):
    """Buyers who come to listings that have a unit left."""

    threads: Threads
    listing: Array
    category: Array
    age: Array  # in days
    stock: Array


Policy = Callable[[Visits], Seller]


@dataclass(frozen=True)
class Listings:
    """Every policy meets the same ones, with the same buyers."""

    category: Array
    stock: Array
    ages: Array  # [buyers, listings]: when each comes; inf for one who never does
    buyers: list[Threads]


@dataclass(frozen=True)
class Shop:
    """A kind of shop. The arrays are by category."""

    market: Market
    days: int
    buyers: Array  # how many come to a listing, on average
    values: Array  # what they would pay at first, as a share of the listing price
    ageing: Array  # and how much less at the end
    most_stock: int

    @classmethod
    def numbered(cls, number: int) -> Self:
        rng = np.random.default_rng([number, *b"shop"])
        count = rng.integers(3, len(CATEGORIES) + 1)
        buyers = rng.permutation(np.geomspace(rng.uniform(0.6, 1.2), rng.uniform(4, 9), count))
        values, ageing = rng.uniform(0.68, 0.98, count), rng.uniform(0, 0.18, count)
        days, stock = int(rng.choice([30, 60, 90])), int(rng.choice([1, 2, 3, 5]))
        return cls(Market.numbered(number), days, buyers, values, ageing, stock)

    def listings(self, count: int, rng: np.random.Generator) -> Listings:
        market, category = self.market, rng.integers(len(self.buyers), size=count)
        # Buyers come twice as often at first as at the end.
        times = rng.exponential(1 / self.buyers[category], (MOST_BUYERS, count)).cumsum(axis=0)
        shares = np.where(times < 1, 2 - np.sqrt(4 - 3 * times.clip(max=1)), np.inf)
        first, buyers = market.threads(count, rng), []
        for share in shares.clip(max=1):
            usual = self.values[category] - self.ageing[category] * share
            value = first.listing * rng.normal(usual, market.value_spread).clip(0.3, 1.15)
            opening = np.minimum(
                value * (market.shading + rng.uniform(-0.1, 0.1, count)), 0.97 * first.listing
            )
            luck = rng.random((ROUNDS, 3, count))
            buyers.append(replace(first, value=value, opening=np.rint(opening), luck=luck))
        stock = rng.integers(1, self.most_stock + 1, count)
        return Listings(category, stock, np.floor(shares * self.days), buyers)

    def run(self, listings: Listings, policy: Policy) -> tuple[Array, Array, list[tuple[Visits, Any]]]:
        """Each listing's profit and units sold, and the visits with their offers."""
        stock, profit, record = listings.stock.copy(), np.zeros(len(listings.stock)), []
        for ages, buyers in zip(listings.ages, listings.buyers, strict=True):
            if not len(live := np.flatnonzero(np.isfinite(ages) & (stock > 0))):
                break
            threads = Threads(*(column[..., live] for column in vars(buyers).values()))
            visits = Visits(threads, live, listings.category[live], ages[live], stock[live])
            earned, offers = self.market.trade(threads, policy(visits))
            profit[live] += earned
            for rows, *_, answers in offers:
                stock[live[rows[answers == "accepted"]]] -= 1
            record.append((visits, offers))
        return profit, listings.stock - stock, record

    def logs(self, listings: Listings, policy: Policy, rng: np.random.Generator) -> pd.DataFrame:
        """A row for each offer. Listings begin all through a year, and every one runs to its end."""
        starts, tables = rng.integers(365, size=len(listings.stock)), []
        for number, (visits, offers) in enumerate(self.run(listings, policy)[2]):
            for rows, turn, role, amounts, answers in offers:
                listing, age = visits.listing[rows], visits.age[rows].astype(int)
                minutes = 1440 * (starts[listing] + age) + 480 + 30 * number + turn
                cells = {"dialogue": MOST_BUYERS * listing + number, "listing": listing + 1, "role": role}
                cells |= {"time": pd.Timestamp("2025-01-01") + pd.to_timedelta(minutes, "min")}
                cells |= {
                    "offer": amounts,
                    "answer": answers,
                    "stock": visits.stock[rows],
                    "days_listed": age,
                }
                cells |= {"listing_price": visits.threads.listing[rows], "minimum": visits.threads.cost[rows]}
                tables.append(pd.DataFrame(cells | {"category": CATEGORIES[visits.category[rows]]}))
        logs = pd.concat(tables).sort_values(["time", "dialogue"], ignore_index=True)
        return logs.assign(dialogue=pd.factorize(logs.dialogue)[0] + 1)

    def by_habit(self, rng: np.random.Generator) -> Policy:
        """The seller who treats every listing alike."""
        return lambda visits: self.market.logged_seller(visits.threads, rng)

    def by_rules(self, rules: Array, of_margin: bool, whim: float = 0, seed: int = 0) -> Policy:
        """`rules` [categories, AGES, 3]: the bid to take, the counter-offer, and how that follows the bid."""
        rng = np.random.default_rng(seed)

        def policy(visits: Visits) -> Seller:
            threads, base = visits.threads, visits.threads.cost * of_margin
            accept, more, follows = rules[visits.category, (AGES * visits.age / self.days).astype(int)].T
            shares = np.array([accept, accept + more]) + rng.normal(0, whim, (2, len(base)))
            least, asks = np.maximum(base + shares * (threads.listing - base), threads.cost + 1)
            asks = np.maximum(asks + follows * (threads.opening - 0.65 * threads.listing), least)
            asks = np.rint(np.minimum(asks, threads.listing))
            return lambda live, bids: np.where(bids >= np.minimum(least, asks)[live], TAKES, asks[live])

        return policy

    def best_rules(self, rng: np.random.Generator, follows: tuple[float, ...] = (0,)) -> tuple[Array, bool]:
        """Tuned against the true buyers, which no shop could do. By default they are two thresholds."""
        listings, found = self.listings(12_000, rng), []
        tries = list(product(np.linspace(0.1, 0.95, 18), (0, 0.04, 0.08, 0.14, 0.22), follows))
        for of_margin in (False, True):
            rules = np.tile([0.6, 0.1, 0], (len(self.buyers), AGES, 1))
            for age in [*reversed(range(AGES))] * 2:  # what a unit is worth depends on the later rules
                profits = []
                for tried in tries:
                    rules[:, age] = tried
                    profit = self.run(listings, self.by_rules(rules, of_margin))[0]
                    profits.append(np.bincount(listings.category, profit))
                rules[:, age] = np.array(tries)[np.argmax(profits, axis=0)]
            found.append((np.max(profits, axis=0).sum(), of_margin, rules))
        _, of_margin, rules = max(found, key=lambda each: each[0])
        return rules, of_margin


def by_agent(model: Any, rng: np.random.Generator | None = None) -> Policy:
    """The model in conversations, or with `rng` in batches, which is far faster."""

    def policy(visits: Visits) -> Seller:
        def context(n: int) -> dict[str, Any]:
            return {"category": CATEGORIES[visits.category[n]], "days_listed": visits.age[n]}

        if rng is None:
            return in_conversations(
                model, visits.threads, lambda n: {"context": context(n), "stock": visits.stock[n]}
            )
        if not (shop := model.game.shop):
            return InBatches(model, visits.threads, rng)
        numbers = np.array([shop.numbers(context(n)) for n in range(len(visits.stock))])
        return InBatches(model, visits.threads, rng, shop.outlook(numbers, visits.stock))

    return policy
