"""Numbers with their units, and the words by which people name a term."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from ...language.phrases import Word
from ..bargaining.language.currencies import ALL_MARKS
from ..bargaining.language.words import tag_words
from .outline import Term

# A unit of time in days, in weeks and in months. A month is 30 days, or 4 weeks, or a twelfth of a year.
_TIMES = {
    "day": (1, 1 / 7, 1 / 30),
    "week": (7, 1, 1 / 4),
    "fortnight": (14, 2, 1 / 2),
    "month": (30, 4, 1),
    "quarter": (90, 13, 3),
    "year": (365, 52, 12),
}
_SHORT = {
    "d": "day",
    "wk": "week",
    "mo": "month",
    "mth": "month",
    "yr": "year",
    "hr": "hour",
    "h": "hour",
    "pc": "piece",
}
_SHORT |= {"percent": "%", "per cent": "%", "pct": "%"}
# Words that point to one kind of term. A term whose name has any of a line's words is pointed to by them all.
_KINDS = [
    "price cost total budget fee",
    "salary pay wage rate compensation hourly hour hr earn",
    "delivery deliver delivered ship shipping shipped lead arrive arrival dispatch turnaround",
    "payment pay net invoice paid credit due",
    "warranty guarantee guaranteed cover coverage",
    "holiday vacation off leave pto rest",
    "quantity volume order amount units pieces",
    "deposit upfront advance down",
    "duration length term contract commitment",
    "workplace location office city place based relocate",
    "position role job title",
    "company employer firm",
    "discount rebate",
]
_EMPTY = {"of", "the", "and", "per", "a", "in", "to", "for", "time", "term", "weekly", "annual", "number"}


class Quantity(NamedTuple):
    number: float
    unit: str  # "money", a singular noun, "%", or "" for a bare number


@lru_cache(1024)
def stem(word: str) -> str:
    word = word.lower()
    word = word[:-1] if word.endswith("s") and not word.endswith("ss") and len(word) > 2 else word
    return _SHORT.get(word, word)


@lru_cache(256)
def unit_of(term: Term) -> str:
    """A term's unit, in the form that a `Quantity` has. Without one, its name may tell."""
    first = next(iter(re.findall(r"[^\W\d]+|\S", term.unit.lower())), "")
    if first:
        return "money" if first in ALL_MARKS else stem(first)
    return next((stem(word) for word in term.label.split() if stem(word) in (*_TIMES, "hour")), "")


def converted(quantity: Quantity, unit: str) -> float | None:
    """The quantity in another unit, if it is of that kind."""
    if quantity.unit == unit or not (quantity.unit and unit):
        return quantity.number
    if quantity.unit not in _TIMES or unit not in _TIMES:
        return None
    scale = {"day": 0, "week": 1, "fortnight": 1}.get(unit, 2)
    return round(quantity.number * _TIMES[quantity.unit][scale] / _TIMES[unit][scale], 6)


def quantity_at(words: list[Word], at: int, units: set[str]) -> tuple[Quantity, int] | None:
    """The quantity that starts at a word, and its last word. `units` are known beside time's."""
    word, number = words[at], words[at].number
    if word.text in ("a", "an") or word.tag == "NEGATIVE":
        digits = re.sub(r"[^\d.-]", "", word.text).rstrip(".") or "1"
        if digits.count(".") > 1:  # a date after a dash, say
            return None
        number = float(digits)
    elif word.tag not in ("NUMBER", "MONEY"):
        return None
    if word.item:
        return Quantity(number, "money"), at
    for last in range(at + 1, min(at + 3, len(words))):
        if (unit := stem(words[last].text)) in units or unit in (*_TIMES, "%"):
            half = [each.text for each in words[max(at - 1, 0) : at]] == ["half"] and word.text in ("a", "an")
            more = [each.text for each in words[last + 1 : last + 2]] == ["and a half"]
            return Quantity(number / (1 + half) + more / 2, unit), last + more
        if words[last].text not in (
            "-",
            "business",
            "working",
            "calendar",
            "full",
            "whole",
            "extra",
            "paid",
            "more",
        ):
            break
    return None if word.text in ("a", "an") else (Quantity(number, ""), at)


@lru_cache(256)
def quantities_of(term: Term) -> dict[Quantity, Any]:
    """The options that are quantities, such as "two years" or "net 30"."""
    found = {}
    for option in () if term.step else term.values:
        words = tag_words(str(option).lower(), 100)
        spans = [span for at in range(len(words)) if (span := quantity_at(words, at, {unit_of(term)}))]
        if len(spans) == 1 and (len(words) == 1 or spans[0][0].unit or words[0].text == "net"):
            unit = spans[0][0].unit or ("day" if words[0].text == "net" else unit_of(term))
            found[Quantity(spans[0][0].number, unit)] = option
    return found


@lru_cache(256)
def cues_of(term: Term) -> tuple[set[str], set[str]]:
    """The stems in a term's name, and those of other words that point to it."""
    own = {stem(word) for word in re.findall(r"[^\W\d_]+", term.label)}
    own = own - _EMPTY or own
    kinds = [set(map(stem, kind.split())) for kind in _KINDS]
    return own, {word for kind in kinds if own & kind - {"pay", "off", "hour"} for word in kind} - own
