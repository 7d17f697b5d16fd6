"""The rules of a sale, and the context in which its messages are read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from ...core.bargaining import BargainingGame, BargainingState
from ...core.context import Context
from ...core.game import Array, Game
from ...core.language import is_amount
from ...core.turn import Notes, Turn
from ...errors import NegoError
from ...language.currencies import marks_of, money, usual_currency
from .shop import HISTORY, OUTLOOK, Shop

LISTING, TARGET, SELLER = range(3)  # a scenario's columns: the target is the buyer's, SELLER is a seat
STATED = SELLER + 1  # in a shop's scenario, the OUTLOOK columns start here

# The offers, as shares of the listing price. Both sides know that price, so an offer gives no target away.
SHARES = np.r_[10, 20, 30, 35, 40:101:2, 110, 125] / 100
_BOUNDS = np.r_[0, (SHARES[1:] + SHARES[:-1]) / 2, np.inf]  # of the shares that are nearest to each offer
# Round amounts that people use. Prices are multiples of the largest within a twentieth of the listing.
STEPS = np.r_[0.01, 0.05, 0.1, 0.25, 1, 5, np.outer(10.0 ** np.arange(1, 12), [1, 2.5, 5]).ravel()]
WHOLE_FROM = 8  # the listing price from which nobody haggles in cents
FAR = 0.5  # a price is far off under this share of both sides' positions, or over them by its inverse


def seller_payoff(price: Array, target: Array, listing: Array | float = 1.0) -> Array:
    """The seller's payoff at a price. The buyer's is 1 less this."""
    return ((price - target) / np.maximum(listing - target, 1e-9)).clip(0, 1)


def listing_shares(deals: Mapping[str, Array]) -> Array:
    """Each deal's price as a share of its listing price."""
    return deals["price"] / deals["scenario"][:, LISTING]


def _step(scenarios: Array) -> Array:
    listing = scenarios[:, LISTING, None]
    step = STEPS[np.maximum(np.searchsorted(STEPS, listing / 20, side="right") - 1, 0)]
    return np.where(listing >= WHOLE_FROM, np.maximum(step, 1), step)


def relative_step(scenarios: Array) -> Array:
    """The price step as a share of the listing. It is float32, so that observers round as the rules do."""
    return (_step(scenarios) / scenarios[:, LISTING, None]).astype(np.float32)


def _round_prices(scenarios: Array, shares: Array) -> Array:
    steps = np.rint(shares / relative_step(scenarios))
    return np.where(shares == 1, scenarios[:, LISTING, None], (steps * _step(scenarios)).round(2))


@dataclass(frozen=True)
class PriceGame(BargainingGame):
    """The game of a sale. A scenario is the listing price, the buyer's target and the seller's seat.

    Attributes:
        side: The one role that a model plays, or "" for both.
        limits: Evenly spaced quantiles of that side's logged minimums, as shares of the listing price.
        for_profit: Whether the seller's payoff counts from its usual cost, and not from the buyer's target.
        assumed_cost: The usual cost, if a sale without a minimum closed at or below the median of `limits`.
        fitted: The `Shop.text` of logs with context or stock.
    """

    name: ClassVar[str] = "price"

    side: str = ""
    limits: tuple[float, ...] = ()
    for_profit: bool = False
    fitted: str = field(default="", repr=False)
    assumed_cost: float = 0.0

    def __post_init__(self) -> None:
        if self.side not in ("", "buyer", "seller"):
            raise NegoError(f"The side in a sale is buyer or seller, not {self.side!r}.")
        if not (isinstance(self.limits, tuple) and all(map(is_amount, self.limits))):
            raise NegoError(f"A sale's limits are shares of the listing price, not {self.limits!r}.")
        if not is_amount(self.assumed_cost):
            raise NegoError(f"A sale's cost is a share of the listing price, not {self.assumed_cost!r}.")

    def describe(self) -> dict[str, Any]:
        """Return the JSON form. Empty settings are left out, to match earlier files."""
        return {name: value for name, value in super().describe().items() if value}

    def is_like(self, other: Game) -> bool:
        alike = (other.name, other.deadline) == (self.name, self.deadline)
        return alike and bool(other.context_names) == bool(self.context_names)

    def __str__(self) -> str:
        plain = Game.__str__(replace(self, fitted=""))
        return f"{plain} with {', '.join(self.context_names)}" if self.fitted else plain

    @property
    def shop(self) -> Shop | None:
        return Shop.of_text(self.fitted) if self.fitted else None

    @property
    def context_names(self) -> tuple[str, ...]:
        return (*self.shop.names, *HISTORY * self.shop.has_stock) if self.shop else ()

    @property
    def has_one_role(self) -> bool:
        return bool(self.side)

    def own_seats(self, scenarios: Array, seats: Array) -> Array:
        return (scenarios[:, SELLER] == (self.side == "seller")).astype(int) if self.side else seats

    @property
    def usual_cost(self) -> float:
        """A seller's cost when none is stated, as a share of the listing price; 0 if no log states one."""
        if self.assumed_cost:
            return self.assumed_cost
        return float(np.median(self.limits)) if self.limits and self.side == "seller" else 0.0

    @cached_property
    def offer_names(self) -> list[str]:
        return [f"{share:.0%}" for share in SHARES]

    def prices(self, scenarios: Array) -> Array:
        """[games, offers]: the round price that each offer stands for."""
        return _round_prices(scenarios, SHARES)

    def possible_offers(self, scenarios: Array) -> Array:
        """[games, offers]: where several offers round to one price, only the nearest of them."""
        listings, places = np.unique(scenarios[:, LISTING], return_inverse=True)  # in logs, most recur
        shares = self.prices(listings[:, None]) / listings[:, None]
        return ((shares > _BOUNDS[:-1]) & (shares <= _BOUNDS[1:]))[places]

    def edges(self, scenarios: Array) -> Array:
        """[games, offers - 1]: the price up to which each offer is the nearest of the possible ones."""
        prices, possible = self.prices(scenarios), self.possible_offers(scenarios)
        below = np.maximum.accumulate(np.where(possible, prices, -1e300), axis=1)
        above = np.minimum.accumulate(np.where(possible, prices, 1e300)[:, ::-1], axis=1)[:, ::-1]
        return (below[:, :-1] + above[:, 1:]) / 2

    def deal_columns(self, state: BargainingState) -> dict[str, Array]:
        """Each deal's price, or NaN, and the scenario that gives it a scale."""
        standing = _round_prices(state.scenarios, SHARES[state.offer, None])[:, 0]
        return {"scenario": state.scenarios, "price": np.where(state.agreed, standing, np.nan)}

    def draw_scenarios(self, count: int, rng: np.random.Generator) -> Array:
        listing = np.rint(rng.uniform(10, 100, count)) * 10.0 ** rng.integers(0, 3, count)
        target = np.floor(listing * rng.uniform(0.5, 0.93, count))
        outlook = np.zeros((count, len(OUTLOOK) * bool(self.fitted)))
        return np.column_stack([listing, target, rng.integers(2, size=count), outlook])

    def swap_seats(self, scenarios: Array) -> Array:
        return np.column_stack([scenarios[:, :SELLER], 1 - scenarios[:, SELLER], scenarios[:, STATED:]])

    def conceal(self, scenarios: Array, seats: Array) -> Array:
        known = scenarios.copy()
        known[scenarios[:, SELLER] == seats, TARGET] = 0
        return known

    def deal_payoffs(self, scenarios: Array, deals: Array, limits: Array | None = None) -> Array:
        usual = self.price_payoffs(scenarios, deals[:, None])[:, 0]
        if limits is None or not self.for_profit:
            return usual
        costs = limits[np.arange(len(limits)), scenarios[:, SELLER].astype(int), None]
        return np.where(np.isnan(costs), usual, self.price_payoffs(scenarios, deals[:, None], costs)[:, 0])

    def price_payoffs(self, scenarios: Array, prices: Array, costs: Array | None = None) -> Array:
        """[games, n, 2]: what each seat would earn at `prices` [games, n]."""
        listing, target, seller = scenarios.T[:STATED, :, None]
        earned = own = seller_payoff(prices, target, listing)[:, :, None]
        if self.for_profit:
            own = seller_payoff(prices, listing * (self.usual_cost if costs is None else costs), listing)[
                :, :, None
            ]
        return np.where(seller[:, :, None] == np.arange(2), own, 1 - earned)

    def offer_payoffs(self, scenarios: Array, offers: Array, proposer: Array) -> Array:
        return self.price_payoffs(scenarios, _round_prices(scenarios, SHARES[offers]))


@dataclass(frozen=True)
class PriceContext(Context[float]):
    """The public details of a sale, and the prices named so far."""

    listing: float
    seller: int  # which speaker
    title: str = ""
    currency: str = "$"

    @property
    def asking(self) -> float:
        return self.offers[self.seller] or self.listing

    @property
    def bid(self) -> float | None:
        return self.offers[1 - self.seller]

    def as_logged(self, texts: Iterable[str]) -> Self:
        said = usual_currency("\n".join(texts))
        return replace(self, currency=said) if said and said not in marks_of(self.currency) else self

    def position(self, speaker: int) -> float | None:
        return self.asking if speaker == self.seller else self.bid

    def is_surprising(self, speaker: int, offer: float) -> bool:
        """Whether a price is better than the other side asked for, or far from where either side stands."""
        better = offer < (self.bid or 0) if speaker == self.seller else offer > self.asking
        return better or offer < FAR * (self.bid or self.asking) or FAR * offer > self.asking

    def heading(self, speaker: int) -> str:
        listed = money(self.listing, self.currency)
        return f"You are the {self.role(speaker)} of {self.title or 'an item'}, listed at {listed}."

    def setting(self, speaker: int) -> str:
        item, listed = self.title or "an item", f"{self.listing:g} {self.currency}"
        return f"The writer is the {self.role(speaker)} of {item}, listed at {listed}. An offer is a price."

    def offer_schema(self) -> dict[str, Any]:
        return {"type": "number"}

    def is_aside(self, turn: Turn, notes: Notes) -> bool:
        """A question about the item can be answered before any offer too."""
        kinds = {kind for kind, _ in notes.questions}
        return super().is_aside(turn, notes) or bool(kinds and "offer" not in kinds)

    def role(self, speaker: int) -> str:
        return "seller" if speaker == self.seller else "buyer"
