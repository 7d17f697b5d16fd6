"""The times in a file's cells. What 01/02/2024 means is settled once, from all of them."""

import re
import warnings
from typing import NamedTuple

import numpy as np

from ..core.game import Array
from .columns import EMPTY, Column

DAY = 86_400  # seconds
_NUMBER = re.compile(r"\d{1,20}(\.\d+)?")
_CLOCK = re.compile(
    r"(?<!\d)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:\s*[ap]m)?\s*(z\b|(?:utc|gmt)\b|[+-]\d\d(?::?\d\d)?\b)?",
    re.IGNORECASE,
)
_DAY_AND_MONTH = re.compile(r"(?<![\d./-])(\d\d?)([./-]) ?(\d\d?)\2 ?\d\d")
_ROUND_A_DATE = "Tt:, "
_EPOCH = "1970-01-01"


class Times(NamedTuple):
    seconds: Array  # by row, or the column's own numbers; NaN where it is empty
    zones: Array  # by row: "" without one
    exact: bool  # whether they tell one message from the next, as bare dates do not


def read_times(column: Column, day_first: bool | None) -> Times:
    cells = ["" if cell.lower() in EMPTY else cell for cell in column.cells]
    if all(_NUMBER.fullmatch(cell) for cell in cells if cell):
        numbers = np.array([float(cell or "nan") for cell in cells])
        return Times(numbers[column.codes], np.full(len(column.codes), "", object), True)

    # pandas reads an unknown form slowly, but a million times have only so many dates, and times of day.
    dates: dict[str, int] = {}
    clocks: dict[tuple[str, str], int] = {}

    def parts(cell: str) -> tuple[int, int]:
        day, clock = cell, ("0:00", "")
        if found := _CLOCK.search(cell):
            day = f"{cell[: found.start()].rstrip(_ROUND_A_DATE)} {cell[found.end() :]}".strip() or _EPOCH
            clock = found[0], found[1] or ""
        return dates.setdefault(day, len(dates)), clocks.setdefault(clock, len(clocks))

    date, clock = np.fromiter(map(parts, cells), (np.int32, 2), len(cells)).T
    first_cells = np.unique(date, return_index=True)[1].tolist()
    days = _read_dates(list(dates), first_cells, column, day_first)
    of_day = _seconds([f"{_EPOCH} {text}" for text, _ in clocks])
    seconds = days[date] + of_day[clock]
    if len(unread := np.flatnonzero(np.isnan(seconds) & np.fromiter(map(bool, cells), bool))):
        raise column.error(unread[0], "is not a time; write it as 2024-05-31 14:05, or with +02:00 after it")
    zones = np.array([_zone(zone) for _, zone in clocks], object)
    return Times(seconds[column.codes], zones[clock][column.codes], bool((of_day % DAY).any()))


def _read_dates(dates: list[str], codes: list[int], column: Column, day_first: bool | None) -> Array:
    """Each date in seconds. `codes` are the column's cells that first have them."""
    numeric = {at: found for at, date in enumerate(dates) if (found := _DAY_AND_MONTH.search(date))}
    pairs = {at: (int(found[1]), int(found[3])) for at, found in numeric.items()}
    shown = {first > 12: at for at, (first, second) in reversed(pairs.items()) if max(first, second) > 12}
    if day_first is None and shown:
        day_first = min(shown, key=shown.__getitem__)
    if day_first is not None and (odd := shown.get(not day_first)) is not None:
        usual, other = ("day", "month") if day_first else ("month", "day")
        raise column.error(codes[odd], f"has the {other} first, but the file's dates have the {usual} first")
    if day_first is None and (doubtful := [at for at, (first, second) in pairs.items() if first != second]):
        hint = "add dates=day-first or dates=month-first to --columns"
        raise column.error(codes[doubtful[0]], f"could have the day or the month first; {hint}")
    seconds = _seconds([date if re.search(r"\d", date) else "" for date in dates])  # pandas would take "now"
    seconds[list(numeric)] = _seconds([dates[at] for at in numeric], bool(day_first))
    return seconds


def _seconds(texts: list[str], day_first: bool = False) -> Array:
    import pandas  # slow to import

    with warnings.catch_warnings(action="ignore"):
        times = pandas.to_datetime(texts, format="mixed", dayfirst=day_first, utc=True, errors="coerce")
    return np.array((times - pandas.Timestamp(0, tz="UTC")).total_seconds())


def _zone(text: str) -> str:
    """One spelling for each offset."""
    return text.replace(":", "").ljust(5, "0") if text[1:2].isdecimal() else text and "+0000"
