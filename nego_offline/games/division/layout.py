"""The columns of a division in users' logs."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...core.corpus import Facts, Layout, Unusable
from ...core.game import Array
from ...errors import NegoError
from ...logs.rows import read_number, shared_fact
from .game import MOST_KINDS, MOST_SPLITS, DivisionGame

_PER_ITEM = ("count", "value", "got")


class DivisionLayout(Layout):
    needs = "count_<item>, value_<item> and got_<item> for a division"

    def __init__(self, items: Sequence[str]) -> None:
        self._items = tuple(items)
        self.columns = [f"{kind}_{item}" for kind in _PER_ITEM for item in items]
        self._most = [1] * len(items)

    @classmethod
    def find(cls, columns: Sequence[str]) -> Self | None:
        named = (name.partition("_") for name in columns)
        items = list(dict.fromkeys(item for kind, _, item in named if kind in _PER_ITEM and item))
        return cls(items) if items else None

    def check(self, path: Path) -> None:
        if not 2 <= len(self._items) <= MOST_KINDS:
            raise NegoError(f"{path} has {len(self._items)} kinds of item, but a division takes two to five.")
        if wordless := [item for item in self._items if not re.search(r"[^\W\d_]", item)]:
            raise NegoError(f"{path}: the item {wordless[0]!r} needs a name with letters, as messages have.")

    def value(self, column: str, cell: str, decimal_commas: bool) -> Any:
        if decimal_commas and re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
            raise ValueError("could have a decimal comma or a thousands mark; write it without the mark")
        number = read_number(cell)
        kind, _, item = column.partition("_")
        if kind != "value" and not number.is_integer():
            raise ValueError("is not a whole number")
        if kind == "count" and number > self._most[at := self._items.index(item)]:
            self._most[at] = int(number)
            if (splits := math.prod(most + 1 for most in self._most)) > MOST_SPLITS:
                raise ValueError(
                    f"makes at least {splits:,} possible splits, over the limit of {MOST_SPLITS:,}; "
                    "count in larger units"
                )
        return number

    def read(self, sides: Sequence[Facts]) -> tuple[Array, Any]:
        counts = [shared_fact(sides, f"count_{item}") for item in self._items]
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
