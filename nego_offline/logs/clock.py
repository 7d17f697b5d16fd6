"""The times of many rows. Nearly all differ, so one in each hour is read, and the rest count from it."""

import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.game import Array
from .columns import Column, ColumnReader, Values
from .engine import Order
from .rows import Source
from .times import DAY, read_times

# A time of day, and a count of seconds: what stands round their last four digits.
_FORMS = (
    r"^(?P<before>(?:[^:]*[^:\d]|[^:]*\d{4}:)?\d\d?:)(?P<high>[0-5]\d):(?P<low>[0-5]\d(?:\.\d+)?)(?P<after>(?:[^:\d].*)?)$",
    r"^(?P<before>\x00?\d{5,11})(?P<high>\d\d)(?P<low>\d\d(?:\.\d+)?)(?P<after>)$",
)
_BASES = 60, 100  # how many of the low digits' unit make one of the high
_PAST_THE_HOUR = re.compile(r"(?<=\d):[0-5]\d:[0-5]\d(?:\.\d+)?(?![:\d])")


class VagueTimes(NamedTuple):
    """A column in which some times lack their date, or their time of day."""

    column: Column  # with one cell for each hour
    slack: Array  # by cell, as in `Times`
    past: Array  # each row's seconds past its hour

    def require_no_guess(self, order: Order) -> None:
        """Refuse a row that was sorted ahead of an earlier one in its thread, though it may be the later."""
        rows, slack = order.rows, self.slack[self.column.codes[order.rows]]
        # For each row but the first: the last vague one that was sorted ahead of it.
        vague = np.maximum.accumulate(np.where(slack > 0, np.arange(len(rows)), 0))[:-1]
        moved = (order.threads[vague] == order.threads[1:]) & (rows[vague] > rows[1:])
        guessed = moved & (order.seconds[1:] < order.seconds[vague] + slack[vague])
        if len(found := np.flatnonzero(guessed)):
            column, at, passed = self.column, vague[found[0]], rows[found[0] + 1]
            raise column.source.error(
                column.lines[rows[at]],
                f"the {column.heading} {self._cell(rows[at])!r} has no "
                f"{'time of day' if slack[at] == DAY else 'date'}, so it could be before or after "
                f"{self._cell(passed)!r}. Write both as 2024-05-31 14:05, or add time= to --columns to keep "
                "the file's order.",
            )

    def _cell(self, row: int) -> str:
        """A row's cell, from the one that was kept for its hour."""
        minutes, seconds = divmod(int(self.past[row]), 60)
        kept = self.column.cells[self.column.codes[row]]
        return _PAST_THE_HOUR.sub(f":{minutes:02}:{seconds:02}", kept)[:40]


class RowTimes(NamedTuple):
    """As `Times`, with each zone kept once."""

    seconds: Array
    zones: Values
    exact: bool
    vague: VagueTimes | None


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
        vague = VagueTimes(column, read.slack, past.copy()) if exact and read.slack.any() else None
        past += (read.seconds - first_past)[column.codes]
        return RowTimes(past, Values.of(read.zones, column.codes, ""), exact, vague)


def by_hour(cells: Any) -> tuple[Any, Array]:
    """Each cell without its minutes and seconds, and those in seconds. One of another form stays whole."""
    for form, base in zip(_FORMS, _BASES, strict=True):
        if (parts := pc.extract_regex(cells, form)).null_count < len(cells):
            before, high, low, after = parts.flatten()
            past = pc.add(pc.multiply(high.cast(pa.float64()), base), low.cast(pa.float64()))
            hours = pc.coalesce(pc.binary_join_element_wise(before, after, "\0"), cells)
            return hours, past.fill_null(0).to_numpy()
    return cells, np.zeros(len(cells))
