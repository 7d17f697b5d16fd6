"""What one side knows before it negotiates, and how its offers map to a game's."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..errors import NegoError
from .base import Array, Game
from .division import DivisionGame
from .price import PriceGame

Share = dict[str, int]
ROLES = ("buyer", "seller")
LOWEST_PRICE, HIGHEST_PRICE = 0.01, 1e12
LOWEST_SALE = 0.5  # of the listing price: a seller's floor, unless it is given another


def _is_amount(number: object) -> bool:
    return isinstance(number, Real) and not isinstance(number, bool) and 0 <= float(number) < math.inf


def _require_amount(name: str, number: object) -> None:
    if not _is_amount(number):
        raise NegoError(f"The {name} must be a number, 0 or more, not {number!r}.")


@dataclass(frozen=True)
class DivisionBrief:
    """How many of each item are on the table, and what one of each is worth to this side."""

    counts: Mapping[str, int]
    values: Mapping[str, float]

    def __post_init__(self) -> None:
        if not (isinstance(self.counts, Mapping) and isinstance(self.values, Mapping)):
            raise NegoError(
                "A brief's counts and values must be dictionaries, such as {'book': 1, 'hat': 2}."
            )
        if set(self.counts) != set(self.values):
            raise NegoError(
                f"The brief counts {list(self.counts)} but values {list(self.values)}. "
                "Name the same items in both."
            )
        for item, count in self.counts.items():
            if not isinstance(item, str) or not item.strip():
                raise NegoError(f"An item needs a name, not {item!r}.")
            if not isinstance(count, Integral) or count < 0:
                raise NegoError(f"The count of {item!r} must be a whole number, 0 or more, not {count!r}.")
            _require_amount(f"value of {item!r}", self.values[item])
        if not self.worth(self.counts):
            raise NegoError(
                "Nothing in the brief is worth anything. Give an item a count and a value above 0."
            )
        if self.worth(self.counts) == math.inf:
            raise NegoError("The brief's values are too large to add up. Scale them down.")

    def worth(self, share: Mapping[str, int]) -> float:
        """The points that a share brings this side."""
        return sum(self.values[item] * count for item, count in share.items())

    def least_worth(self, minimum: float | None) -> float:
        if minimum is None:
            return 0
        _require_amount("minimum", minimum)
        if minimum > (total := self.worth(self.counts)):
            raise NegoError(f"No deal can bring the minimum of {minimum:g} points: all is worth {total:g}.")
        return minimum

    def scenario(self, game: Any) -> Array:
        """A scenario with these values in both seats: a side's observation never reads the other's."""
        if set(self.counts) != set(game.items):
            raise NegoError(f"This model divides {list(game.items)}, but the brief has {list(self.counts)}.")
        for item, most in zip(game.items, game.max_counts, strict=True):
            if self.counts[item] > most:
                raise NegoError(f"This model divides at most {most} of {item!r}, not {self.counts[item]}.")
        total = self.worth(self.counts)
        values = [self.values[item] / total for item in game.items]
        return np.array([[self.counts[item] for item in game.items], values, values], np.float32)

    def offer_id(self, game: Any, share: Mapping[str, int]) -> int:
        return game.offer_of([share[item] for item in game.items])

    def offer_at(self, game: Any, offer: int) -> Share:
        return game.share_of(offer)


@dataclass(frozen=True)
class PriceBrief:
    """One side of a sale. A buyer's target is the price at which it has all that it hoped for.

    A seller's payoff runs up to the listing price, so its own target is optional, and changes no move.
    """

    role: str
    listing_price: float
    target: float | None = None
    title: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.role, str) or self.role.lower() not in ROLES:
            raise NegoError(f"The role must be 'buyer' or 'seller', not {self.role!r}.")
        object.__setattr__(self, "role", self.role.lower())
        object.__setattr__(self, "title", "" if self.title is None else str(self.title))
        if self.target is None and not self.selling:
            raise NegoError("A buyer's brief needs a target: the price that it hopes to pay.")
        given = {"listing price": self.listing_price} | (
            {} if self.target is None else {"target": self.target}
        )
        for name, price in given.items():
            if not (_is_amount(price) and LOWEST_PRICE <= price <= HIGHEST_PRICE):
                raise NegoError(
                    f"The {name} must be a number from {LOWEST_PRICE} to {HIGHEST_PRICE:,.0f}, not {price!r}."
                )
        if not self.selling and given["target"] > self.listing_price:
            raise NegoError(
                f"The buyer's target of {self.target:g} is above the listing price of {self.listing_price:g}."
            )

    @property
    def selling(self) -> bool:
        return self.role == "seller"

    def worth(self, price: float) -> float:
        """Orders prices, the best for this side highest."""
        return price if self.selling else -price

    def least_worth(self, minimum: float | None) -> float:
        """The payoff is flat outside the target and the listing, so there it cannot rule out a folly."""
        if minimum is None:
            return self.worth(self.listing_price * (LOWEST_SALE if self.selling else 1))
        _require_amount("minimum", minimum)
        return self.worth(minimum)

    def scenario(self, game: Any) -> Array:
        """A scenario with this side in seat 0. A seller's observation never reads the target."""
        return np.array([self.listing_price, 0 if self.selling else self.target, not self.selling], float)

    def offer_id(self, game: Any, price: float) -> int:
        """The nearest of the game's offers."""
        prices = self._prices
        return int(np.nanargmin(np.abs(prices - min(price, 2 * self.listing_price))))

    def offer_at(self, game: Any, offer: int) -> float:
        return float(self._prices[offer])

    @cached_property
    def _prices(self) -> Array:
        game = PriceGame()
        scenarios = self.scenario(game)[None]
        return np.where(game.possible_offers(scenarios), game.prices(scenarios), np.nan)[0]


Brief = DivisionBrief | PriceBrief
BRIEFS: dict[str, type[Brief]] = {DivisionGame.name: DivisionBrief, PriceGame.name: PriceBrief}


def briefs_of(game: Game, scenario: Array, title: str = "") -> tuple[Any, Any]:
    """What seat 0 and seat 1 know of a scenario."""
    if isinstance(game, DivisionGame):
        counts = dict(zip(game.items, scenario[0].astype(int).tolist(), strict=True))
        # Through text, so that a value stored as 0.1 in single precision is 0.1 again.
        first, second = (
            DivisionBrief(counts, {item: float(str(v)) for item, v in zip(game.items, values, strict=True)})
            for values in scenario[1:].astype(np.float32)
        )
        return first, second
    listing, target, seller_seat = scenario.tolist()
    seller, buyer = PriceBrief("seller", listing, listing, title), PriceBrief("buyer", listing, target, title)
    return (buyer, seller) if seller_seat else (seller, buyer)
