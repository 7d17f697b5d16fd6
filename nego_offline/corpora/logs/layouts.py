"""The columns of each game, and what a dialogue's cells in them mean."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import NegoError
from ...games.bargaining import BargainingGame
from ...games.base import Array
from ...games.brief import ROLES, Brief, DivisionBrief, PriceBrief
from ...games.division import DivisionGame
from ...games.price import PriceGame
from ..corpus import Unusable
from .rows import LogFile, column_name

KINDS = range(2, 6)
MAX_SPLITS = 1024
MAX_MARKUP = 10  # beyond it, a final price is in other units or mistyped
_PER_ITEM = ("count", "value", "got")
_PRICES = ("listing_price", "target", "final_price")

Facts = dict[str, Any]  # one speaker's cells that are not empty, by column


class Layout(ABC):
    columns: Sequence[str]  # beside the dialogue, the speaker and the text

    @abstractmethod
    def value(self, column: str, cell: str, decimal_commas: bool) -> Any:
        """Raises ValueError, with the cause, for a cell that makes no sense."""

    @abstractmethod
    def read(self, sides: Sequence[Facts]) -> tuple[Array, Any]:
        """The scenario and the deal. Raises Unusable."""

    @abstractmethod
    def game(self, scenarios: Array) -> BargainingGame: ...


def layout_of(log: LogFile) -> Layout:
    named = (name.partition("_") for name in log.columns)
    items = list(dict.fromkeys(item for kind, _, item in named if kind in _PER_ITEM and item))
    is_sale = bool({"listing_price", "final_price"} & set(log.columns)) or (
        not items and "role" in log.columns
    )
    if is_sale == bool(items):
        raise NegoError(
            f"{log.path} must have the columns of one game: count_<item>, value_<item> and got_<item> for a "
            "division, or role, listing_price, target and final_price for a sale."
        )
    layout = SaleLayout() if is_sale else DivisionLayout(items)
    log.require(layout.columns)
    if items and len(items) not in KINDS:
        raise NegoError(f"{log.path} has {len(items)} kinds of item, but a division takes two to five.")
    if wordless := [item for item in items if not re.search(r"[^\W\d_]", item)]:
        raise NegoError(f"{log.path}: the item {wordless[0]!r} needs a name with letters, as messages have.")
    return layout


class SaleLayout(Layout):
    columns = ("role", *_PRICES)

    def value(self, column: str, cell: str, decimal_commas: bool) -> Any:
        if column != "role":
            if decimal_commas and re.fullmatch(r"\D*[1-9]\d{0,2}\.\d{3}\D*", cell):
                raise ValueError("could have a decimal point or a thousands mark; write it without the mark")
            return _number(
                re.sub(r"^(US|USD|EUR|GBP)? ?[$\u20ac\u00a3]?|([$\u20ac\u00a3]|USD|EUR|GBP)$", "", cell)
            )
        if cell.lower() not in ROLES:
            raise ValueError("is neither buyer nor seller")
        return cell.lower()

    def read(self, sides: Sequence[Facts]) -> tuple[Array, Any]:
        roles = [side.get("role") for side in sides]
        if set(roles) != set(ROLES):
            raise Unusable("the speakers are not a buyer and a seller")
        listing, deal = _shared(sides, "listing_price"), _shared(sides, "final_price")
        try:
            brief = PriceBrief("buyer", listing, sides[roles.index("buyer")].get("target"))
        except NegoError:
            raise Unusable("no listing price, or no buyer's target below it") from None
        if deal is not None and not 0 < deal <= MAX_MARKUP * listing:
            raise Unusable(f"a final price that is not above 0, or over {MAX_MARKUP} times the listing")
        return np.array([listing, brief.target, roles.index("seller")], float), deal

    def game(self, scenarios: Array) -> PriceGame:
        return PriceGame()


class DivisionLayout(Layout):
    def __init__(self, items: Sequence[str]) -> None:
        self._items = tuple(items)
        self.columns = [f"{kind}_{item}" for kind in _PER_ITEM for item in items]
        self._most = [1] * len(items)

    def value(self, column: str, cell: str, decimal_commas: bool) -> Any:
        if decimal_commas and re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
            raise ValueError("could have a decimal comma or a thousands mark; write it without the mark")
        number = _number(cell)
        kind, _, item = column.partition("_")
        if kind != "value" and not number.is_integer():
            raise ValueError("is not a whole number")
        if kind == "count" and number > self._most[at := self._items.index(item)]:
            self._most[at] = int(number)
            if (splits := math.prod(most + 1 for most in self._most)) > MAX_SPLITS:
                raise ValueError(
                    f"makes at least {splits:,} possible splits, over the limit of {MAX_SPLITS:,}; "
                    "count in larger units"
                )
        return number

    def read(self, sides: Sequence[Facts]) -> tuple[Array, Any]:
        counts = [_shared(sides, f"count_{item}") for item in self._items]
        values = [[side.get(f"value_{item}") for item in self._items] for side in sides]
        if None in (*counts, *values[0], *values[1]):
            raise Unusable("a count or a value is missing")
        scenario = np.array([counts, *values])
        if scenario.min() < 0 or scenario.max() > 1e30:
            raise Unusable("a count or a value is negative, or beyond any real one")
        scenario = scenario.astype(np.float32)
        if not (scenario[1:] @ scenario[0]).all():
            raise Unusable("nothing is worth anything to one side")

        shares = [[side.get(f"got_{item}") for item in self._items] for side in sides]
        if all(got is None for share in shares for got in share):
            return scenario, None
        own, other = ([int(got or 0) for got in share] for share in shares)
        if min(own + other) < 0 or [a + b for a, b in zip(own, other, strict=True)] != counts:
            raise Unusable("the shares do not add up to the counts")
        return scenario, dict(zip(self._items, own, strict=True))

    def game(self, scenarios: Array) -> DivisionGame:
        values = scenarios[:, 1:]
        ten_points = (values % 1 == 0).all() and ((values * scenarios[:, :1]).sum(axis=2) == 10).all()
        most = tuple(scenarios[:, 0].max(axis=0).clip(min=1).astype(int).tolist())
        return DivisionGame(items=self._items, max_counts=most, ten_points=bool(ten_points))


def cells_of(brief: Brief, deal: Any) -> Facts:
    """A speaker's cells, from its brief and its side of the deal."""
    if isinstance(brief, DivisionBrief):
        columns = zip(_PER_ITEM, (brief.counts, brief.values, deal or {}), strict=True)
        return {column_name(f"{kind}_{item}"): of.get(item) for kind, of in columns for item in brief.counts}
    cells = zip(SaleLayout.columns, (brief.role, brief.listing_price, brief.target, deal), strict=True)
    return {**dict(cells), "title": brief.title}


def _shared(sides: Sequence[Facts], column: str) -> Any:
    values = {side[column] for side in sides if column in side}
    if len(values) > 1:
        raise Unusable(f"its rows disagree on {column}")
    return values.pop() if values else None


def _number(cell: str) -> float:
    digits = re.sub(r"[\s'\u2019]", "", cell)
    if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", digits):
        digits = digits.replace(",", "")
    elif re.fullmatch(r"-?(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+", digits):
        digits = digits.replace(".", "").replace(",", ".")
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", digits) or len(digits) > 40:
        raise ValueError("is not a number")
    return float(digits)
