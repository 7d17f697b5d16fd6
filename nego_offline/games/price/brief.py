"""The brief of a buyer or a seller, and its columns in users' logs."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from typing import Any, Self

import numpy as np

from ...core.corpus import Facts
from ...core.game import Array
from ...core.language import Brief, Setting, checked_facts, is_amount, plain, require_amount
from ...errors import BadField, NegoError, checking, require_whole
from ...language.closing import NUMBER, spaced
from ...language.currencies import marks_of, money
from ...language.numbers import read_amount
from ...logs.rows import column_name
from .game import STATED, PriceContext, PriceGame, seller_payoff

ROLES = ("buyer", "seller")
LOWEST_PRICE, HIGHEST_PRICE = 0.01, 1e12
MOST_STOCK = 1_000_000_000
LOWEST_SALE = 0.5  # of the listing price: a seller's default minimum


@dataclass(frozen=True)
class PriceBrief(Brief):
    """What a buyer or a seller knows before a sale.

    Attributes:
        role: "buyer" or "seller".
        listing_price: The advertised price.
        target: The price that a buyer hopes to pay, for its full payoff. A seller's payoff runs up to the
            listing price, so its own target is optional, and changes no move.
        title: What is for sale.
        currency: A sign or a code, such as "$" or "CHF". A price in any other is a condition.
        facts: What the agent may say when it is asked, such as `{"condition": "one scratch on the lid"}`.
        context: The sale's numbers and categories, for a model that was trained with such columns.
        stock: How many units a seller has left, this one included; None for as many as are wanted.
    """

    chat_terms = "role", "listing_price", "target", "title", "currency", "facts", "context", "stock"
    role: str
    listing_price: float
    target: float | None = None
    title: str = ""
    currency: str = "$"
    facts: Mapping[str, str] = field(default_factory=dict, hash=False)
    context: Mapping[str, str | float | None] = field(default_factory=dict, hash=False)
    stock: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.role, str) or self.role.lower() not in ROLES:
            raise BadField(f"The role must be 'buyer' or 'seller', not {self.role!r}.", "role")
        object.__setattr__(self, "role", self.role.lower())
        object.__setattr__(self, "title", "" if self.title is None else str(self.title))
        object.__setattr__(self, "listing_price", plain(self.listing_price))
        object.__setattr__(self, "target", plain(self.target))
        if not (isinstance(self.currency, str) and re.fullmatch(r"[^\s\d]{1,8}", self.currency)):
            raise BadField(
                f"The currency must be a sign or a code, such as $ or CHF, not {self.currency!r}.", "currency"
            )
        object.__setattr__(self, "facts", checked_facts(self.facts))
        object.__setattr__(self, "context", _checked_context(self.context))
        if self.stock is not None:
            whole = isinstance(self.stock, float | np.number) and self.stock % 1 == 0  # as pandas has it
            object.__setattr__(self, "stock", int(self.stock) if whole else self.stock)
            with checking("stock"):
                require_whole("The stock", self.stock, 1, MOST_STOCK)
        if self.target is None and not self.selling:
            raise BadField("A buyer's brief needs a target: the price that it hopes to pay.", "target")
        with checking("listing_price"):
            _require_price("listing price", self.listing_price)
        if self.target is not None:
            with checking("target"):
                _require_price("target", self.target)
        if not self.selling and (self.target or 0) > self.listing_price:
            listing = f"the listing price of {self.listing_price:g}"
            raise BadField(f"The buyer's target of {self.target:g} is above {listing}.", "target")

    @property
    def selling(self) -> bool:
        """Whether this side is the seller."""
        return self.role == "seller"

    @classmethod
    def of_scenario(cls, game: Any, scenario: Array, title: str = "") -> tuple[Self, Self]:
        """The briefs of a scenario's two seats."""
        listing, target, seller_seat = scenario[:STATED].tolist()
        seller, buyer = cls("seller", listing, listing, title), cls("buyer", listing, target, title)
        return (buyer, seller) if seller_seat else (seller, buyer)

    @classmethod
    def settings(cls, game: Any, scenarios: Array, titles: Iterable[str]) -> list[Setting]:
        """Return each scenario's setting. No briefs are built, which would take most of the time."""
        edges = game.edges(scenarios).tolist()
        return [
            Setting(PriceContext(listing, int(seller), title), partial(bisect_left, own), game)
            for (listing, _, seller, *_), title, own in zip(scenarios.tolist(), titles, edges, strict=True)
        ]

    def game(self) -> PriceGame:
        """The price game, with its default deadline."""
        return PriceGame()

    def scenario(self, game: Any) -> Array:
        """A scenario with this side in seat 0. A seller's has 0 for the buyer's target."""
        if game.side not in ("", self.role):
            raise BadField(
                f"This model was trained as the {game.side} alone, and cannot be the {self.role}.", "role"
            )
        stated = np.array([self.listing_price, 0 if self.selling else self.target, not self.selling], float)
        if not (shop := game.shop):
            return stated
        stock = self.stock if self.stock and self.selling else np.nan
        return np.r_[stated, shop.outlook(shop.numbers(self._known)[None], np.array([stock]))[0]]

    def lacks(self, game: Any) -> list[str]:
        """Name the context columns that a model of this game uses and this brief does not give."""
        return [name for name in (game.shop.names if game.shop else ()) if name not in self._known]

    @cached_property
    def _known(self) -> dict[str, Any]:
        own = {"listing_price": self.listing_price, "title": self.title}
        return own | {column_name(name): cell for name, cell in self.context.items()}

    def first_context(self) -> PriceContext:
        """The context before the first message, with this side as speaker 0."""
        return PriceContext(
            float(self.listing_price), int(not self.selling), self.title, self.currency, facts=self.facts
        )

    def worth(self, price: float) -> float:
        """The price, negated for a buyer so that higher is better."""
        return price if self.selling else -price

    @property
    def unit(self) -> float:
        """The listing price."""
        return self.listing_price

    def floor(self, minimum: float | None) -> float:
        """The `worth` of the minimum. The default is half the listing price, or all of it for a buyer."""
        if minimum is None:  # a default is needed, as the payoff is flat outside the target and the listing
            return self.worth(self.listing_price * (LOWEST_SALE if self.selling else 1))
        require_amount("minimum", minimum)
        return self.worth(minimum)

    def ceiling(self, asked: float, floor: float) -> float:
        """The most `worth` to ask for: no more than last time, and for a seller the listing price."""
        return min(asked, self.listing_price if self.selling and floor <= self.listing_price else math.inf)

    def checked_offer(self, offer: Any) -> float:
        """The price, rounded to cents. Raises NegoError for one that is out of range."""
        _require_price("offer", offer)
        return round(float(offer), 2)

    def stated_offer(self, words: str) -> float | None:
        """The price in words such as "150", "$ 1,200" or "1.2 k dollars"."""
        if not (said := _stated_price(self.currency).fullmatch(words)):
            return None
        price = round((read_amount(said[1]) or 0) * (1000 if said[2] else 1), 2)
        return price if LOWEST_PRICE <= price <= HIGHEST_PRICE else None

    def offer_id(self, game: Any, price: float) -> int:
        """The game's offer that is nearest to a price."""
        return int(np.nanargmin(np.abs(self._prices - min(price, 2 * self.listing_price))))

    def offer_at(self, game: Any, offer: int) -> float:
        """The price of one of the game's offers."""
        return float(self._prices[offer])

    @cached_property
    def _prices(self) -> Array:
        game = PriceGame()
        scenarios = self.scenario(game)[None]
        return np.where(game.possible_offers(scenarios), game.prices(scenarios), np.nan)[0]

    def describe(self, offer: float, subject: str = "") -> str:
        """A price in words, such as "$1,200"."""
        return money(offer, self.currency)

    def cells(self, deal: float | None) -> Facts:
        """This side's cells in a logs file, by column."""
        facts = {"role": self.role, "listing_price": self.listing_price, "target": self.target}
        stock = {"stock": self.stock} if self.stock else {}
        return {**self.context, **facts, "final_price": deal, "title": self.title, **stock}

    def amended(self, user: Self, **terms: Any) -> tuple[Self, Self]:
        """The agent's brief and the user's for a chat, with the terms that the user chose."""
        drawn: Any = user if self.selling else self
        listing = terms.get("listing_price", drawn.listing_price)
        title = terms.get("title", "" if "listing_price" in terms else drawn.title)
        more = {name: terms[name] for name in ("currency", "facts", "context", "stock") if name in terms}
        seller = type(self)("seller", listing, listing, title, **more)
        target = terms.get("target", round(listing * drawn.target / drawn.listing_price, 2))
        buyer = replace(seller, role="buyer", target=target)
        user = replace(buyer, role=terms.get("role", user.role))
        return (buyer, seller) if user.selling else (seller, buyer)

    def introduction(self) -> str:
        """The text with which a chat opens, for the user who has this brief."""
        item = f'"{self.title}"' if self.title else "an item"
        hope = "" if self.selling or not self.target else f" You hope to pay {self.describe(self.target)}."
        return f"You are the {self.role} of {item}, listed at {self.describe(self.listing_price)}.{hope}"

    def deal_text(self, user: Self, deal: Any) -> str:
        """The text with which a chat reports a deal. This brief is the agent's."""
        buyer: Any = user if self.selling else self
        earned = float(seller_payoff(deal, buyer.target, buyer.listing_price))
        return (
            f"Deal at {self.describe(deal)}. The buyer's target was {self.describe(buyer.target)}."
            + "".join(
                f"\n{name} ({brief.role}): payoff {earned if brief.selling else 1 - earned:.2f} of 1."
                for name, brief in (("You", user), ("The agent", self))
            )
        )


@lru_cache(64)
def _stated_price(currency: str) -> re.Pattern[str]:
    mark = "|".join(re.escape(spaced(each)) for each in {*marks_of(currency), currency})
    return re.compile(rf"(?:(?:{mark}) )?({NUMBER})( k)?(?: (?:{mark}))?")


def _checked_context(context: object) -> dict[str, Any]:
    cells = {name: plain(cell) for name, cell in context.items()} if isinstance(context, Mapping) else None
    if context is not None and (cells is None or not all(map(_is_cell, cells, cells.values()))):
        example = {"category": "lighting", "days_listed": 40}
        raise BadField(f"The context must be like {example}, not {context!r:.80}.", "context")
    return {name: None if cell != cell else cell for name, cell in (cells or {}).items()}


def _is_cell(name: object, cell: object) -> bool:
    is_number = isinstance(cell, int | float) and not abs(cell) > HIGHEST_PRICE
    return isinstance(name, str) and (is_number or isinstance(cell, str | np.bool_ | None))


def _require_price(name: str, price: Any) -> None:
    if not (is_amount(price) and LOWEST_PRICE <= price <= HIGHEST_PRICE):
        bounds = f"from {LOWEST_PRICE} to {HIGHEST_PRICE:,.0f}"
        raise NegoError(f"The {name} must be a number {bounds}, not {price!r}.")
