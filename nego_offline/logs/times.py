"""The times in a file's cells. What 01/02/2024 means is settled once, from all of them."""

import re
import warnings
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..core.game import Array
from .columns import EMPTY, Column

DAY = 86_400  # seconds
# Hours ahead of UTC. CST and BST are taken as the American and the British ones.
_HOURS_AHEAD = {
    **{"z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2},
    **{"eet": 2, "eest": 3, "sast": 2, "msk": 3, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9, "awst": 8},
    **{"acst": 9.5, "acdt": 10.5, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13, "brt": -3, "adt": -3},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
    **{"akst": -9, "akdt": -8, "hst": -10},
}
_VAGUE_ZONES = "ist", "ast", "et", "ct", "mt", "pt"  # each stands for several offsets
_ZONE_NAME = rf"(?:{'|'.join([*_HOURS_AHEAD, *_VAGUE_ZONES])})\b"
_HALF_DAY = r"[ap]\.?\s?m\b\.?"
_CLOCK = re.compile(
    rf"(?<!\d)(?P<time>\d\d?:\d\d(?::\d\d(?:[.,]\d+(?![./-]\d\d?[./-]))?)?"
    rf"|(?<=[\d,]\s)\d\d?\.\d\d(?:\.\d\d)?(?![\d.:])"
    rf"|(?<!\S)\d\d?(?:\.\d\d){{0,2}}(?=\s*{_HALF_DAY}))"
    rf"(?:\s*(?P<half>{_HALF_DAY}))?\s*(?:(?:utc|gmt)?(?P<offset>[+-]\d\d?(?::?\d\d)?)\b\s*)?"
    rf"(?P<zone>{_ZONE_NAME})?(?(offset)(?:\([^()]*\))?)",
    re.IGNORECASE,
)
_IN_NUMBERS = re.compile(r"(?<![\d./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?!\d)")
_NUMBER = re.compile(r"\d{1,20}(\.\d+)?")
_PADDED = re.compile(r"0\d\.\d\d")  # 00.10 is a time of day, or a date without a year
_BEFORE_A_CLOCK = re.compile(r"(?:(?<=\d)t|\bat)?[\s,:@-]*$", re.IGNORECASE)
_EPOCH = "1970-01-01"  # stands in for a missing date
_FIRST_YEAR = 1000  # pandas puts a date without a year in the year 1
_LONGEST = 200  # characters of a date
# Where the year, the month and the day stand in a date, by the part that comes first.
ORDERS = {"day": (2, 1, 0), "month": (2, 0, 1), "year": (0, 1, 2)}


class Times(NamedTuple):
    seconds: Array  # by row, or the column's own numbers; NaN where it is empty
    zones: Array  # by row: "" without one
    exact: bool  # whether they tell one message from the next, as bare dates do not
    slack: Array  # by row: how much later it may be. A day for a bare date, and any time without a date


def read_times(column: Column, first: str | None) -> Times:
    """Read a column. `first` is the key of its dates' order in `ORDERS`, if the user has named one."""
    cells = ["" if cell.lower() in EMPTY else cell for cell in column.cells]
    if all(_NUMBER.fullmatch(cell) for cell in cells if cell):
        numbers = np.array([float(cell or "nan") for cell in cells])
        undated = np.nanmax(numbers, initial=0) < 32 and any(map(_PADDED.fullmatch, cells))
        slack = np.where(undated & ~np.isnan(numbers), np.inf, 0)[column.codes]
        return Times(numbers[column.codes], np.full(len(column.codes), "", object), True, slack)

    # pandas reads an unknown form slowly, but a million times have only so many dates, and times of day.
    dates: dict[str, int] = {}
    clocks: dict[str, int] = {}
    zones: dict[str, int] = {}

    def parts(cell: str) -> tuple[int, int, int]:
        day, clock, zone = split_time(cell)
        codes = dates.setdefault(day, len(dates)), clocks.setdefault(clock, len(clocks))
        return *codes, zones.setdefault(zone, len(zones))

    day, clock, zone = np.fromiter(map(parts, cells), (np.int32, 3), len(cells)).T
    days = _read_dates(list(dates), _first_cells(day), column, first)
    of_day = _seconds([f"{_EPOCH} {text or '0:00'}" for text in clocks])
    offsets = _read_zones(list(zones), _first_cells(zone), column)
    seconds = days[day] + of_day[clock] - offsets[zone]
    if len(unread := np.flatnonzero(np.isnan(seconds) & np.fromiter(map(bool, cells), bool))):
        raise column.error(unread[0], "is not a time; write it as 2024-05-31 14:05, or with +02:00 after it")
    names = np.array([name and str(ahead) for name, ahead in zip(zones, offsets, strict=True)], object)
    bare = (clock == clocks.get("", -1)) & (days % DAY == 0)[day]
    slack = np.where(day == dates.get(_EPOCH, -1), np.inf, DAY * bare)
    exact = bool((of_day % DAY).any())
    return Times(seconds[column.codes], names[zone][column.codes], exact, slack[column.codes])


def split_time(cell: str) -> tuple[str, str, str]:
    """A cell's date, its time of day as pandas reads one, and its zone. The last two may be ""."""
    if not (found := _CLOCK.search(cell)):
        return cell, "", ""
    day = _date(cell[: found.start()], cell[found.end() :])
    time, half, offset, zone = found.groups("")
    time = time.replace(",", ".") if ":" in time else time.replace(".", ":")
    return day, f"{time} {half[0]}m" if half else time, offset or zone.lower()


@lru_cache(2**14)
def _date(before: str, after: str) -> str:
    """The date that stands round a time of day."""
    return f"{_BEFORE_A_CLOCK.sub('', before[:_LONGEST])} {after}".strip() or _EPOCH


def _first_cells(codes: Array) -> list[int]:
    return np.unique(codes, return_index=True)[1].tolist()


def _read_zones(zones: list[str], codes: list[int], column: Column) -> Array:
    """Each zone's seconds ahead of UTC. A vague one will do alone, since only the order of times counts."""
    named = {zone: code for zone, code in zip(zones, codes, strict=True) if zone}
    if len(named) > 1 and (vague := [code for zone, code in named.items() if zone in _VAGUE_ZONES]):
        raise column.error(vague[0], "has a zone with several meanings; write its offset, such as +05:30")
    return np.array(list(map(_seconds_ahead, zones)), float)


def _seconds_ahead(zone: str) -> float:
    if not (digits := zone[1:].replace(":", "")).isdecimal():
        return 3600 * _HOURS_AHEAD.get(zone, 0)
    hours, minutes = divmod(int(digits), 100) if len(digits) > 2 else (int(digits), 0)
    return int(f"{zone[0]}60") * (60 * hours + minutes) if hours < 24 and minutes < 60 else np.nan


def _read_dates(dates: list[str], codes: list[int], column: Column, first: str | None) -> Array:
    """Each date in seconds. `codes` are the column's cells that first have them."""
    found = {at: match for at, text in enumerate(dates) if (match := _IN_NUMBERS.search(text))}
    readings = {at: _readings(match[1], match[3], match[4]) for at, match in found.items()}
    possible = [first] if first else list(ORDERS)
    for at, own in readings.items():
        if own and own.keys().isdisjoint(possible):
            usual = " or ".join(f"the {part}" for part in possible)
            cause = f"has the {next(iter(own))} first, but the file's dates have {usual} first"
            raise column.error(codes[at], cause)
        possible = [part for part in possible if part in own or not own]
    written = list(dates)
    for at, own in readings.items():
        if len(meant := {own.get(part, "") for part in possible}) > 1:
            parts = " or ".join(f"the {part}" for part in possible)
            flags = " or ".join(f"dates={part}-first" for part in possible)
            raise column.error(codes[at], f"could have {parts} first; add {flags} to --columns")
        written[at] = dates[at].replace(found[at][0], meant.pop()) if own else ""
    return _seconds([text if re.search(r"\d", text) else "" for text in written])  # pandas would take "now"


def _readings(*numbers: str) -> dict[str, str]:
    """The date that three numbers make in each order in which they make one, as 2024-05-31."""
    readings = {}
    for first, places in ORDERS.items():
        year, month, day = (numbers[place] for place in places)
        # Whoever writes the year first pads the month and the day, so 14/3/26 is not of 2014.
        if len(year) < 2 or (first == "year" and len(month + day) != 4):
            continue
        century = 0 if len(year) == 4 else 2000 if year < "69" else 1900  # as in strptime
        with suppress(ValueError):
            readings[first] = date(century + int(year), int(month), int(day)).isoformat()
    return readings


def _seconds(texts: list[str]) -> Array:
    import pandas  # slow to import

    with warnings.catch_warnings(action="ignore"):
        times = pandas.to_datetime(texts, format="mixed", utc=True, errors="coerce")
    # pandas would subtract in nanoseconds, which overflow outside the years 1677 to 2262.
    seconds = (times.tz_localize(None).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return np.where(times.year >= _FIRST_YEAR, seconds, np.nan)
