"""The times of many rows. Nearly all differ, so one in each hour is read, and the rest count from it."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.game import Array
from .columns import ColumnReader, Values
from .rows import Source
from .times import read_times

# A time of day, and a count of seconds: what stands round their last four digits.
_FORMS = (
    r"^(?P<before>(?:[^:]*[^:\d]|[^:]*\d{4}:)?\d\d?:)(?P<high>[0-5]\d):(?P<low>[0-5]\d(?:\.\d+)?)(?P<after>(?:[^:\d].*)?)$",
    r"^(?P<before>\x00?\d{5,11})(?P<high>\d\d)(?P<low>\d\d(?:\.\d+)?)(?P<after>)$",
)
_BASES = 60, 100  # how many of the low digits' unit make one of the high


class RowTimes(NamedTuple):
    """As `Times`, with each zone kept once."""

    seconds: Array
    zones: Values
    exact: bool


class TimeReader:
    """Gathers a column of times from its batches."""

    def __init__(self, source: Source, heading: str) -> None:
        self._hours = ColumnReader(source, heading)
        self._past = [np.zeros(0)]  # each row's seconds past its hour
        self._first_past = [np.zeros(0)]  # and those of each hour's first row

    def add(self, cells: Any, hours: Any, past: Array) -> None:
        """Add some cells, with what `by_hour` makes of them."""
        self._first_past.append(past[self._hours.add(cells, hours)])
        self._past.append(past)

    def times(self, lines: Array, first_in_dates: str | None) -> RowTimes:
        column, past = self._hours.column(lines), np.concatenate(self._past)
        read, first_past = read_times(column.distinct(), first_in_dates), np.concatenate(self._first_past)
        exact = read.exact or bool(past.any())
        past += (read.seconds - first_past)[column.codes]
        return RowTimes(past, Values.of(read.zones, column.codes, ""), exact)


def by_hour(cells: Any) -> tuple[Any, Array]:
    """Each cell without its minutes and seconds, and those in seconds. One of another form stays whole."""
    for form, base in zip(_FORMS, _BASES, strict=True):
        if (parts := pc.extract_regex(cells, form)).null_count < len(cells):
            before, high, low, after = parts.flatten()
            past = pc.add(pc.multiply(high.cast(pa.float64()), base), low.cast(pa.float64()))
            hours = pc.coalesce(pc.binary_join_element_wise(before, after, "\0"), cells)
            return hours, past.fill_null(0).to_numpy()
    return cells, np.zeros(len(cells))
