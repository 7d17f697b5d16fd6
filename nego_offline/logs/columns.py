"""A source's columns in memory. Most cells repeat, so each distinct one is kept, and read, once."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Any

import numpy as np

from ..core.game import Array
from ..errors import NegoError
from .mapping import key_of
from .numbers import NumberReader
from .rows import Rows, Source

EMPTY = {"", "na", "n/a", "nan", "nat", "null", "none", "-"}  # how other tools write an empty cell
_BATCH = 20_000  # rows


@dataclass(frozen=True)
class Column:
    """One column.

    Attributes:
        cells: The distinct ones, as text.
        codes: Which of those each row has.
        lines: Each row's line.
    """

    source: Source
    heading: str
    cells: list[str]
    codes: Array
    lines: Array

    def first_lines(self) -> list[int]:
        """The line on which each of the distinct cells first stands."""
        firsts = np.zeros(len(self.cells), int)
        firsts[self.codes[::-1]] = self.lines[::-1]
        return firsts.tolist()

    def error(self, code: int, cause: str) -> NegoError:
        said = f"the {self.heading} {self.cells[code][:40]!r} {cause}."
        return self.source.error(self.first_lines()[code], said)

    def renamed(self, meanings: Mapping[str, str]) -> "Column":
        cells = [meanings.get(key_of(cell), cell) for cell in self.cells] if meanings else self.cells
        return replace(self, cells=cells)

    def texts(self) -> Array:
        return np.array(self.cells, object)[self.codes]

    def read(self, value: Callable[[str], Any], words: Collection[str] = ()) -> Array:
        """Each row's value, or None for an empty cell; `words` are not. `value` may raise ValueError."""
        values, empty = np.full(len(self.cells), None, object), EMPTY.difference(words)
        for code, cell in enumerate(self.cells):
            try:
                values[code] = None if cell.lower() in empty else value(cell)
            except ValueError as error:
                raise self.error(code, str(error)) from None
        return values[self.codes]


def read_columns(source: Source, headings: Sequence[str], rows: Rows) -> dict[str, Column]:
    """The columns of some `rows`, which hold the cells of these headings. Blank rows are left out."""
    known = [defaultdict[Any, int](count().__next__) for _ in headings]
    parts: list[list[Array]] = [[np.zeros(0, np.int32)] for _ in range(len(headings) + 1)]
    while batch := list(islice(rows, _BATCH)):
        numbers, cells = zip(*batch, strict=True)
        parts[-1].append(np.array(numbers, np.int32))
        for seen, part, column in zip(known, parts, zip(*cells, strict=True), strict=False):
            part.append(np.fromiter(map(seen.__getitem__, column), np.int32, len(column)))
    *codes, lines = map(np.concatenate, parts)
    texts, filled = [list(map(source.text, seen)) for seen in known], np.zeros(len(lines), bool)
    for distinct, column_codes in zip(texts, codes, strict=True):
        filled |= np.fromiter(map(bool, distinct), bool)[column_codes]
    lines = lines[filled]
    columns = zip(headings, texts, codes, strict=True)
    return {name: Column(source, name, distinct, rows[filled], lines) for name, distinct, rows in columns}


def number_reader(source: Source, columns: Sequence[Column], money: bool) -> NumberReader:
    """The reader of the numbers in these columns, which all settle what 1.750 means."""

    def cells() -> list[tuple[int, str]]:
        placed = (pair for each in columns for pair in zip(each.first_lines(), each.cells, strict=True))
        return sorted(placed, key=lambda pair: pair[0])

    return NumberReader(cells, money, source.decimal_commas)
