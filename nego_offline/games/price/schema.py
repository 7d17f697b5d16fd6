"""A shop's context columns: encodes their cells as numbers, and those as the terms of a regression."""

from collections import Counter
from collections.abc import Sequence
from math import nan
from typing import Any, NamedTuple, Self

import numpy as np

from ...core.game import Array
from ...errors import BadField

MOST_CATEGORIES, FEWEST_DIALOGUES = 60, 10  # per column; a rarer category counts as the average
KNOTS = np.linspace(0.01, 0.99, 5)  # as quantiles
MOST_CROSSED, CROSSED = 2, 0.5  # numeric columns crossed with the categories, and those terms' scale


class Column(NamedTuple):
    """One column of context.

    Attributes:
        categories: The commonest categories, if it has any. A cell is stored as its index in this list.
        knots: For a numeric column, the points between which its effect is linear.
        usual: The mean of the column's terms, which stands in for a cell that is missing or unseen.
    """

    name: str
    categories: Sequence[str] = ()
    knots: Sequence[float] = ()
    usual: Sequence[float] = ()

    @classmethod
    def fit(cls, name: str, cells: Sequence[Any]) -> Self:
        if (known := [cell for cell in cells if cell is not None]) and set(map(type, known)) == {float}:
            column = cls(name, knots=np.unique(np.quantile(known, KNOTS).round(6)).tolist())
        else:
            common = Counter(map(category_of, known)).most_common(MOST_CATEGORIES)
            column = cls(name, [each for each, count in common if count >= FEWEST_DIALOGUES])
        numbers = np.array(list(map(column.number, cells)))
        seen = numbers[~np.isnan(numbers)]
        return column._replace(usual=column._spread(seen).mean(axis=0).round(4).tolist() if len(seen) else [])

    def number(self, cell: Any) -> float:
        if cell is None or cell == "":
            return nan
        if not self.knots:
            return self.categories.index(name) if (name := category_of(cell)) in self.categories else nan
        try:
            return float(cell)
        except ValueError:
            raise BadField(f"The context's {self.name} must be a number, not {cell!r}.", "context") from None

    def terms(self, numbers: Array) -> Array:
        return np.where(np.isnan(numbers)[:, None], self.usual, self._spread(numbers))

    def _spread(self, numbers: Array) -> Array:
        """[rows, terms]: a 1 at the category, or one that is shared between the two nearest knots."""
        if not self.knots:
            return numbers[:, None] == np.arange(len(self.categories))
        return np.column_stack([np.interp(numbers, self.knots, hat) for hat in np.eye(len(self.knots))])


def category_of(cell: Any) -> str:
    return " ".join(str(cell).casefold().split()).removesuffix(".0")


def terms_of(columns: Sequence[Column], context: Array) -> Array:
    """[rows, terms]: a constant, each column's terms, and those of the first category by some numbers."""
    own = [(column, column.terms(numbers)) for column, numbers in zip(columns, context.T, strict=False)]
    kinds, numbers = ([terms for each, terms in own if bool(each.knots) == knots] for knots in (False, True))
    crossed = (
        kind[:, [n]] * each
        for kind in kinds[:1]
        for each in numbers[:MOST_CROSSED]
        for n in range(kind.shape[1])
    )
    parts = [np.ones((len(context), 1)), *kinds, *numbers, *(CROSSED * each for each in crossed)]
    return np.hstack(parts, dtype=np.float32)
