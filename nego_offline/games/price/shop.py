"""What a sale's context tells a shop: how its buyers behave, and what a unit is worth unsold."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from ...core.game import Array
from .schema import Column, terms_of

# How the partners differ from the usual ones: in their first offer, as a share of the listing price, and in
# the log odds of accepting and of leaving.
EFFECTS = "opening", "keenness", "flightiness"
SCALES = np.array([10, 1, 1])  # a scenario stores the effects times these, to be near 1
COSTS = np.array([0, 0.35, 0.55, 0.75])  # as shares of the listing price
STOCKS = np.array([1, 2, 3, 4, 6, 9, 14, 20, 30])
UNSOLD = tuple(f"unsold_at_{cost:.0%}" for cost in COSTS)  # what a unit would still earn, at each cost
OUTLOOK = *EFFECTS, *UNSOLD  # the columns that a scenario gains
HISTORY = "listing", "stock", "time"  # a buffer's columns after the context, if the logs have stock
_CHUNK = 20_000  # rows


@dataclass(frozen=True, eq=False)
class Shop:
    """Regressions on the terms of a context.

    Attributes:
        effects: [terms, EFFECTS].
        unsold: [terms, COSTS, STOCKS]; empty for logs without stock.
        usual_price: The median price of the logged deals, as a share of the listing price.
    """

    columns: list[Column]
    effects: Array
    unsold: Array
    usual_price: float

    @classmethod
    @lru_cache(16)
    def of_text(cls, text: str) -> Self:
        stored = json.loads(text)
        columns = [Column(**each) for each in stored["columns"]]
        return cls(columns, np.array(stored["effects"]), np.array(stored["unsold"]), stored["usual_price"])

    @property
    def text(self) -> str:
        """The shop as JSON, in the form that a game stores."""
        weights = {
            name: getattr(self, name).astype(float).round(4).tolist() for name in ("effects", "unsold")
        }
        columns = [each._asdict() for each in self.columns]
        return json.dumps(
            {"columns": columns, **weights, "usual_price": self.usual_price}, separators=(",", ":")
        )

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def has_stock(self) -> bool:
        return bool(self.unsold.size)

    def numbers(self, context: Mapping[str, Any]) -> Array:
        """One sale's context, as a buffer stores it."""
        return np.array([column.number(context.get(column.name)) for column in self.columns])

    def outlook(self, context: Array, stock: Array) -> Array:
        """[sales, OUTLOOK], given the units left in `stock`. NaN means unlimited stock."""
        rows = np.split(np.arange(len(stock)), range(_CHUNK, len(stock), _CHUNK))
        return np.vstack([self._outlook(terms_of(self.columns, context[each]), stock[each]) for each in rows])

    def _outlook(self, terms: Array, stock: Array) -> Array:
        unsold = np.zeros((len(stock), len(COSTS)))
        if self.has_stock:
            knots, stock = np.r_[STOCKS, 2 * STOCKS[-1]], np.nan_to_num(stock, nan=np.inf)
            shares = np.column_stack([np.interp(stock, knots, hat) for hat in np.eye(len(knots))[:-1]])
            unsold = (np.tensordot(terms, self.unsold, 1) * shares[:, None]).sum(axis=2)
        return np.hstack([terms @ self.effects * SCALES, unsold.clip(0, 0.95 * (1 - COSTS))]).round(4)


def unsold_worth(unsold: Array, costs: Array) -> Array:
    """What each sale's unit would still earn over its cost, from its UNSOLD columns."""
    hats = np.eye(len(COSTS) + 1)[:-1]  # at a cost of the whole listing price it earns nothing
    return (unsold * np.column_stack([np.interp(costs, [*COSTS, 1], hat) for hat in hats])).sum(axis=1)
