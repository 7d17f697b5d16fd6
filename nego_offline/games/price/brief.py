"""One side of a sale."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ...core.corpus import Facts
from ...core.game import Array
from ...core.language import Brief, is_amount, require_amount
from ...errors import NegoError
from .game import PriceContext, PriceGame, seller_payoff
from .language.speaker import money

ROLES = ("buyer", "seller")
LOWEST_PRICE, HIGHEST_PRICE = 0.01, 1e12
LOWEST_SALE = 0.5  # of the listing price: a seller's floor, unless it is given another


@dataclass(frozen=True)
class PriceBrief(Brief):
    """One side of a sale.

    Attributes:
        role: "buyer" or "seller".
        listing_price: The advertised price.
        target: The price at which a buyer has all that it hoped for. A seller's payoff runs up to the
            listing price, so its own target is optional, and changes no move.
        title: What is for sale.
    """

    chat_terms = "role", "listing_price", "target", "title"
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
        _require_price("listing price", self.listing_price)
        if self.target is not None:
            _require_price("target", self.target)
        if not self.selling and (self.target or 0) > self.listing_price:
            raise NegoError(
                f"The buyer's target of {self.target:g} is above the listing price of {self.listing_price:g}."
            )

    @property
    def selling(self) -> bool:
        return self.role == "seller"

    @classmethod
    def of_scenario(cls, game: Any, scenario: Array, title: str = "") -> tuple[Self, Self]:
        listing, target, seller_seat = scenario.tolist()
        seller, buyer = cls("seller", listing, listing, title), cls("buyer", listing, target, title)
        return (buyer, seller) if seller_seat else (seller, buyer)

    def game(self) -> PriceGame:
        return PriceGame()

    def scenario(self, game: Any) -> Array:
        return np.array([self.listing_price, 0 if self.selling else self.target, not self.selling], float)

    def context(self) -> PriceContext:
        return PriceContext(float(self.listing_price), int(not self.selling), self.title)

    def worth(self, price: float) -> float:
        return price if self.selling else -price

    def floor(self, minimum: float | None) -> float:
        """The worst price. It has a default, since the payoff is flat outside the target and the listing."""
        if minimum is None:
            return self.worth(self.listing_price * (LOWEST_SALE if self.selling else 1))
        require_amount("minimum", minimum)
        return self.worth(minimum)

    def ceiling(self, asked: float, floor: float) -> float:
        """The best price to ask for: a side never goes back on its last, and a seller starts at the listing."""
        return min(asked, self.listing_price if self.selling and floor <= self.listing_price else math.inf)

    def checked_offer(self, offer: Any) -> float:
        _require_price("offer", offer)
        return round(float(offer), 2)

    def offer_id(self, game: Any, price: float) -> int:
        return int(np.nanargmin(np.abs(self._prices - min(price, 2 * self.listing_price))))

    def offer_at(self, game: Any, offer: int) -> float:
        return float(self._prices[offer])

    @cached_property
    def _prices(self) -> Array:
        game = PriceGame()
        scenarios = self.scenario(game)[None]
        return np.where(game.possible_offers(scenarios), game.prices(scenarios), np.nan)[0]

    def describe(self, offer: float, subject: str = "") -> str:
        return money(offer)

    def cells(self, deal: float | None) -> Facts:
        facts = {"role": self.role, "listing_price": self.listing_price, "target": self.target}
        return facts | {"final_price": deal, "title": self.title}

    def amended(self, user: Self, **terms: Any) -> tuple[Self, Self]:
        drawn: Any = user if self.selling else self
        listing = terms.get("listing_price", drawn.listing_price)
        title = terms.get("title", "" if "listing_price" in terms else drawn.title)
        seller = type(self)("seller", listing, listing, title)
        target = terms.get("target", round(listing * drawn.target / drawn.listing_price, 2))
        buyer = type(self)("buyer", listing, target, title)
        user = replace(buyer, role=terms.get("role", user.role))
        return (buyer, seller) if user.selling else (seller, buyer)

    def introduction(self) -> str:
        item = f'"{self.title}"' if self.title else "an item"
        hope = "" if self.selling or not self.target else f" You hope to pay {money(self.target)}."
        return f"You are the {self.role} of {item}, listed at {money(self.listing_price)}.{hope}"

    def deal_text(self, user: Self, deal: Any) -> str:
        buyer: Any = user if self.selling else self
        earned = float(seller_payoff(deal, buyer.target, buyer.listing_price))
        return f"Deal at {money(deal)}. The buyer's target was {money(buyer.target)}." + "".join(
            f"\n{name} ({brief.role}): payoff {earned if brief.selling else 1 - earned:.2f} of 1."
            for name, brief in (("You", user), ("The agent", self))
        )


def _require_price(name: str, price: Any) -> None:
    if not (is_amount(price) and LOWEST_PRICE <= price <= HIGHEST_PRICE):
        raise NegoError(
            f"The {name} must be a number from {LOWEST_PRICE} to {HIGHEST_PRICE:,.0f}, not {price!r}."
        )
