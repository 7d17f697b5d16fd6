"""A source's columns in memory. Most cells repeat, so each distinct one is kept, and read, once."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np

from ..core.game import Array
from ..errors import NegoError
from .batches import Batch, text_of
from .mapping import ANY_OTHER, key_of
from .numbers import NumberReader
from .rows import Source

EMPTY = {"", "na", "n/a", "nan", "nat", "null", "none", "-"}  # how other tools write an empty cell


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
        return _firsts(self.codes, self.lines, len(self.cells)).tolist()

    def distinct(self) -> Self:
        """The column with one row for each of its cells."""
        return replace(self, codes=np.arange(len(self.cells)), lines=np.array(self.first_lines(), int))

    def error(self, code: int, cause: str) -> NegoError:
        said = f"the {self.heading} {self.cells[code][:40]!r} {cause}."
        return self.source.error(self.first_lines()[code], said)

    def renamed(self, meanings: Mapping[str, str]) -> "Column":
        if not meanings:
            return self
        other = meanings.get(ANY_OTHER)
        return replace(
            self, cells=[meanings.get(key_of(cell), cell and (other or cell)) for cell in self.cells]
        )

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


class Values(NamedTuple):
    """What a column's cells mean. Rows with equal values have one code, which is 0 for an empty cell."""

    distinct: Array
    codes: Array

    @classmethod
    def of(cls, values: Iterable[Any], codes: Array, empty: Any = None) -> Self:
        """The rows that have these `codes` among some `values`, which may repeat."""
        known = defaultdict(count(1).__next__, {empty: 0})
        numbers = np.fromiter(map(known.__getitem__, values), int).astype(np.min_scalar_type(len(known)))
        return cls(np.fromiter(known, object, len(known)), numbers[codes])

    def at(self, rows: Array) -> Array:
        return self.distinct[self.codes[rows]]

    def filled_from(self, other: Self) -> Self:
        """The values, with the other's in the rows that have none."""
        codes = np.where(self.codes, self.codes, other.codes.astype(np.int32) + len(self.distinct))
        return self.of([*self.distinct, *other.distinct], codes, self.distinct[0])


class ColumnReader:
    """Gathers a column from its batches."""

    def __init__(self, source: Source, heading: str) -> None:
        self._source, self._heading = source, heading
        self._known = defaultdict[str, int](count().__next__)
        self._cells: list[str] = []
        self._codes = [np.zeros(0, np.uint8)]

    def add(self, cells: Any, kinds: Any = None) -> Array:
        """Add Arrow's strings, and return the rows that bring a new cell. Of each of `kinds`, one is kept."""
        coded = (cells if kinds is None else kinds).dictionary_encode()
        places = coded.indices.to_numpy()
        codes = np.fromiter(map(self._known.__getitem__, coded.dictionary.to_pylist()), int)
        new = _firsts(places, np.arange(len(places)), len(codes))[codes >= len(self._cells)]
        self._cells += [text_of(self._source, cell) for cell in cells.take(new).to_pylist()]
        self._codes.append(codes.astype(np.min_scalar_type(len(self._cells)))[places])
        return new

    def column(self, lines: Array) -> Column:
        return Column(self._source, self._heading, self._cells, np.concatenate(self._codes), lines)


def read_columns(source: Source, headings: Iterable[str], batches: Iterable[Batch]) -> dict[str, Column]:
    readers, lines = {heading: ColumnReader(source, heading) for heading in headings}, [np.zeros(0, np.int32)]
    for batch in batches:
        lines.append(batch.lines)
        for heading, reader in readers.items():
            reader.add(batch.cells[heading])
    joined = np.concatenate(lines)
    return {heading: reader.column(joined) for heading, reader in readers.items()}


def _firsts(codes: Array, labels: Array, distinct: int) -> Array:
    """The label of the first row with each code."""
    firsts = np.zeros(distinct, int)
    firsts[codes[::-1]] = labels[::-1]
    return firsts


def number_reader(source: Source, columns: Sequence[Column], money: bool) -> NumberReader:
    """The reader of the numbers in these columns, which all settle what 1.750 means."""

    def cells() -> list[tuple[int, str]]:
        placed = (pair for each in columns for pair in zip(each.first_lines(), each.cells, strict=True))
        return sorted(placed, key=lambda pair: pair[0])

    return NumberReader(cells, money, source.decimal_commas)
