"""The columns of a sale in users' logs, and the buyer's target where they lack it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import nan
from typing import Any, ClassVar, Self

import numpy as np

from ...core.bargaining import NO_OFFER, Act
from ...core.corpus import NOBODY, Dialogue, Facts, Layout, Setup, Unusable, shared_fact
from ...core.game import Array
from .brief import HIGHEST_PRICE, LOWEST_PRICE
from .costs import unknown_limit_notes, with_assumed_cost
from .demand import Runs, fit_shop
from .game import LISTING, SELLER, SHARES, TARGET, PriceGame
from .schema import Column
from .shop import HISTORY

MAX_MARKUP = 10  # beyond it, a price is in other units or mistyped
USUAL_OFFERS = 0.1, 3  # times the listing price. A digit too few or too many puts an offer outside
QUANTILES = np.linspace(0.01, 0.99, 9)  # at which a game stores the logged minimums
TARGETS = np.linspace(0.2, 0.95, 31)  # a buyer's possible targets, as shares of the listing price
BLUFF, SLACK = 0.07, 0.03  # how far from its target a buyer opens, and how softly other prices bound that
_CHUNK = 50_000  # dialogues
_SPELLINGS = {
    "buyer": "buyer customer client shopper bidder purchaser",
    "seller": "seller shop store merchant vendor dealer supplier",
}


class SaleLayout(Layout):
    needs = "role and listing_price for a sale"
    money, takes_context, history = True, True, HISTORY[:2]
    roles: ClassVar = {word: role for role, words in _SPELLINGS.items() for word in words.split()}
    hints: ClassVar = {
        "listing_price": "(list|ask|start).*price|^list$|asking",
        "final_price": "final|sold|sale_price|agreed",
        "offer": "amount|off.*price|bid",
        "minimum": "cost|floor|reserve",
    }
    columns = "listing_price", "target", "final_price", "minimum", "budget"
    required, deal_columns, offer_columns = ("listing_price",), ("final_price",), ("offer",)
    amounts = "final_price", "listing_price", "target", "minimum", "budget"

    @classmethod
    def find(cls, columns: Sequence[str]) -> Self | None:
        return cls() if {"listing_price", "final_price"} & set(columns) else None

    def value(self, column: str, cell: str, read_number: Callable[[str], float]) -> float:
        return read_number(cell)

    def read(self, sides: Sequence[Facts]) -> Setup:
        roles = sides[0].get("role"), sides[1].get("role")
        if roles not in (("buyer", "seller"), ("seller", "buyer")):
            raise Unusable("the speakers are not a buyer and a seller")
        seat = roles.index("seller")
        seller, buyer = sides[seat], sides[1 - seat]
        listing, deal = shared_fact(sides, "listing_price"), shared_fact(sides, "final_price")
        # A listing's cells repeat on every row, and a side that never answered has no row of its own.
        cost, budget = (buyer | seller).get("minimum", nan), (seller | buyer).get("budget", nan)
        stated = nan if deal is None else deal, listing or 0, buyer.get("target", nan), cost, budget
        for flaw, found in _flaws(*stated):
            if found:
                raise Unusable(flaw)
        target = buyer.get("target", listing)
        limits = (-budget / listing, cost / listing) if seat else (cost / listing, -budget / listing)
        inferred = NOBODY if "target" in buyer else 1 - seat
        return Setup(np.array([listing, target, seat], float), deal, inferred, limits, listing)

    def offer(self, cells: Facts, listing: float, before: float | None) -> float:
        return cells["offer"]

    def fault(self, offer: float, listing: float) -> str:
        if not _is_impossible(offer, listing):
            return ""
        return f"an offer that is not above 0, or over {MAX_MARKUP} times the listing"

    def is_far_off(self, offer: Any, listing: Any) -> Any:
        return (offer / listing < USUAL_OFFERS[0]) | (offer / listing > USUAL_OFFERS[1])

    def traits(self, facts: Mapping[str, Array], amounts: Array, thread: Array) -> tuple[Array, Array]:
        flaws = np.column_stack([found for _, found in _flaws(*(facts[name] for name in self.amounts))])
        listing = np.nan_to_num(facts["listing_price"]).clip(LOWEST_PRICE, HIGHEST_PRICE)
        odd = _is_impossible(amounts, listing[thread]), self.is_far_off(amounts, listing[thread])
        distinct, places = np.unique(listing, return_inverse=True)
        edges = PriceGame().edges(distinct[:, None])
        return np.column_stack([flaws[thread], *odd]), (edges[places[thread]] < amounts[:, None]).sum(axis=1)

    def copied(self, models: Mapping[str, Array], facts: Mapping[str, Array]) -> dict[str, Array]:
        listing, seats = facts["listing_price"], models["scenario"][:, SELLER]
        targets = np.where(models["inferred"] == NOBODY, facts["target"], listing)
        limits = np.where(seats[:, None] == (0, 1), facts["minimum"][:, None], -facts["budget"][:, None])
        limits = np.where(np.isnan(models["limits"]), models["limits"], limits / listing[:, None])
        return {"scenario": np.column_stack([listing, targets, seats]), "limits": limits}

    def assemble(self, dialogues: list[Dialogue]) -> tuple[PriceGame, list[Dialogue]]:
        return PriceGame(), dialogues

    def suit(self, game: Any, logged: Mapping[str, Array]) -> PriceGame:
        """If all the logs are from one role, return the game for that role, with its logged minimums."""
        owners, selling = logged["owner"], logged["owner"] == logged["scenario"][:, SELLER]
        if (owners == NOBODY).any() or selling.any() != selling.all():
            return game
        limits = np.abs(logged["limits"][np.arange(len(owners)), owners])
        known = limits[~np.isnan(limits)].clip(max=1)
        spread = tuple(np.quantile(known, QUANTILES).round(3).tolist()) if len(known) else ()
        for_profit = bool(selling.all() and len(known))
        side = "seller" if selling.all() else "buyer"
        return with_assumed_cost(replace(game, side=side, limits=spread, for_profit=for_profit), logged)

    def limit_notes(self, game: Any, logged: Mapping[str, Array]) -> list[str]:
        return unknown_limit_notes(game, logged)

    def infer(self, game: Any, logged: Mapping[str, Array], rng: np.random.Generator) -> Array:
        """Draw each buyer's target from its posterior. The prior is fitted to all of them, by EM."""
        scenarios = logged["scenario"].copy()
        parts = (slice(start, start + _CHUNK) for start in range(0, len(scenarios), _CHUNK))
        shown = np.concatenate(
            [_shown_by_buyers(game, logged["moves"][rows], scenarios[rows, SELLER]) for rows in parts]
        )
        keys = np.ravel_multi_index(tuple(shown.T), [len(SHARES) + 1] * 3, mode="wrap")
        _, firsts, kind, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        opening, paid, refused = np.r_[SHARES, nan][shown[firsts]].T[:, :, None] - TARGETS
        # A buyer opens near its target, and neither pays nor turns down much less than that.
        under = np.logaddexp(0, -np.nan_to_num([paid, refused], nan=1) / SLACK).sum(axis=0)
        likelihood = np.exp(-np.nan_to_num(np.abs(opening)) / BLUFF - under) + 1e-30
        prior = TARGETS / TARGETS.sum()
        for _ in range(10):
            posterior = prior * likelihood / (likelihood @ prior)[:, None]
            prior = counts @ posterior / counts.sum()
        places = np.searchsorted(
            (posterior.cumsum(axis=1) + np.arange(len(counts))[:, None]).ravel(), kind + rng.random(len(kind))
        )
        budgets = np.nan_to_num(-logged["limits"][np.arange(len(kind)), logged["inferred"]], nan=1)
        targets = np.minimum(TARGETS[places % len(TARGETS)], budgets) * scenarios[:, LISTING]
        scenarios[:, TARGET] = targets.round(2).clip(LOWEST_PRICE, scenarios[:, LISTING])
        return scenarios

    def in_context(
        self, game: Any, logged: Mapping[str, Array], names: Sequence[str]
    ) -> tuple[Any, Array, Array]:
        cells, runs = dict(zip(names, logged["context"].T, strict=True)), None
        listing, stock, time = (cells.pop(name, None) for name in HISTORY)
        columns = [Column.fit(*each) for each in cells.items()]
        numbers = [list(map(each.number, cells[each.name])) for each in columns]
        context = np.array(numbers).reshape(len(columns), len(logged["moves"])).T
        if listing is not None and game.side == "seller":
            history = _history(listing, stock, time)
            runs = Runs.of(history, logged["agreed"])
        shop = fit_shop(game, columns, {**logged, "context": context}, runs)
        if not (columns or shop.has_stock):
            return game, logged["scenario"], context
        if shop.has_stock:
            context = np.hstack([context, history])
        outlook = shop.outlook(context, runs.stock if runs else np.full(len(context), nan))
        return replace(game, fitted=shop.text), np.hstack([logged["scenario"], outlook]), context

    def context_notes(self, game: Any) -> list[str]:
        told = [
            f"{each.name} is a number from about {each.knots[0]:g} to {each.knots[-1]:g}"
            if each.knots
            else f"{each.name} has categories, of which {len(each.categories)} are common enough to learn"
            for each in (game.shop.columns if game.shop else ())
        ]
        notes = [f"Context: {'; '.join(told)}."] * bool(told)
        if game.shop and game.shop.has_stock:
            return [*notes, "What a unit is worth unsold is learned from listing and stock."]
        return [
            *notes,
            "The stock is taken to be endless: no listing and stock show a seller's unsold units.",
        ]


def _flaws(deal: Any, listing: Any, target: Any, cost: Any, budget: Any) -> list[tuple[str, Any]]:
    """Each reason to drop a sale, and whether it holds: for numbers or arrays, which are NaN if unknown."""
    unlisted = "no listing price, or no buyer's target below it"
    limit = f"a minimum or a budget under 0, or a minimum over {MAX_MARKUP} times the listing"
    return [
        (unlisted, (listing < LOWEST_PRICE) | (listing > HIGHEST_PRICE)),
        (unlisted, (target < LOWEST_PRICE) | (target > listing)),
        (
            f"a final price that is not above 0, or over {MAX_MARKUP} times the listing",
            _is_impossible(deal, listing),
        ),
        (limit, (cost < 0) | (cost > MAX_MARKUP * listing)),
        (limit, budget < 0),
    ]


def _is_impossible(price: Any, listing: Any) -> Any:
    return (price <= 0) | (price > MAX_MARKUP * listing)


def _history(listing: Array, stock: Any, time: Any) -> Array:
    """[dialogues, HISTORY]. A dialogue without a listing, or without its stock, stands alone."""
    ids: dict[object, int] = {}
    names = (object() if None in pair else pair[0] for pair in zip(listing, stock, strict=True))
    numbers = [ids.setdefault(name, len(ids)) for name in names]
    return np.column_stack([numbers, np.array(stock, float), np.array(time, float)])


def _shown_by_buyers(game: PriceGame, moves: Array, sellers: Array) -> Array:
    """[games, 3]: the buyer's first offer, the one that it accepted, and the lowest that it turned down."""
    offers, buying = game.offers.astype(np.int8)[moves], np.arange(moves.shape[1]) % 2 != sellers[:, None]
    bids, asks = (np.where(side, offers, NO_OFFER) for side in (buying, ~buying))
    rows, accepted = np.arange(len(moves)), (buying & (moves == Act.ACCEPT)).any(axis=1)
    last = moves.shape[1] - 1 - (asks != NO_OFFER)[:, ::-1].argmax(axis=1)
    paid = np.where(accepted, asks[rows, last], NO_OFFER)
    refused = np.where((asks == NO_OFFER) | (asks == paid[:, None]), len(SHARES), asks).min(axis=1)
    return np.column_stack([bids[rows, (bids != NO_OFFER).argmax(axis=1)], paid, refused])
