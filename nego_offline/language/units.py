"""Units of measure, from Pint, with the calendar of trade: a month is 30 days or 4 weeks, a year 52 weeks."""

from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from .amounts import exact
from .currencies import ALL_MARKS
from .phrases import stem

MONEY = "money"
_SHORT, _LONG = ("minute", "hour", "day", "week", "fortnight"), ("month", "trimester", "year")
PERIODS = _SHORT + _LONG
_ALIASES = {
    alias: unit
    for unit, aliases in {
        "hour": "hourly ph",
        "day": "daily night nights",
        "week": "wk wks weekly pw",
        "month": "mo mos mth mths monthly pcm pm",
        "trimester": "quarter quarters qtr quarterly",
        "year": "yearly annual annually annum pa",
        "%": "% percent pct",
    }.items()
    for alias in aliases.split()
}


@cache
def _registry() -> Any:
    import pint  # a third of a second, which only contracts need

    registry: Any = pint.UnitRegistry()
    registry.define("trimester = 3 * month")
    return registry


@lru_cache(4096)
def unit_named(word: str) -> str:
    """Return the standard name of a word's unit: MONEY, a unit of measure, or else the word's stem."""
    if (word := word.lower()) in ALL_MARKS:
        return MONEY
    if word in _ALIASES:
        return _ALIASES[word]
    with suppress(AttributeError, TypeError):  # Pint's errors for what is no unit
        name = _registry().get_name(word) if word.isalpha() and word != "a" else ""
        if name and (name in PERIODS or not _registry().is_compatible_with(name, "day")):  # "as", "us"
            return name
    return stem(word)


@lru_cache(4096)
def ratio(source: str, target: str, as_rates: bool = False) -> float | None:
    """How many of the `target` unit make one of the `source`; None if they measure different things."""
    if source == target:
        return 1.0
    with suppress(AttributeError, TypeError, ValueError):
        factor = _registry().Quantity(1, source).m_as(target)
        if _registry().Quantity(1, source).dimensionless:
            return None
        in_weeks = {source, target} & {"week", "fortnight"}
        days = (364 if as_rates or "year" in (source, target) else 336) if in_weeks else 360
        return exact(factor * (days / 365.25) ** ((source in _LONG) - (target in _LONG)))
    return None
