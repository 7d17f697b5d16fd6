"""Finds the amounts and units in a message about a contract, and converts them to a term's unit."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import NamedTuple

from ....language.amounts import exact
from ....language.phrases import AMOUNTS
from ....language.pipeline import Message
from ....language.units import MONEY, PERIODS, ratio, unit_named

_UNIT = re.compile(
    r" {0,3}(?:(?:more|extra|additional|further|fewer|business|working|calendar|full|whole|paid|clear) )*"
    r"(%|per ?cent|[^\W\d_]+[23]?)",
    re.IGNORECASE,
)
_ADVERBS = "annually|yearly|quarterly|monthly|weekly|daily|hourly|pcm|pm|pw|pa|ph"
_RATE = re.compile(
    r" {0,3}(?:(?!and|for|with|on|in|is|plus)[a-z]+ ){0,2}?"
    r"(?:(?:/|\b(?:per|an?|at(?= (?:month|year))|for the(?= (?:year|month))|(?:for )?(?:each|every))\b) ?"
    rf"(?P<lot>1[,.]?000|100|thousand|hundred)? ?(?P<per>[a-z]+)?|\b(?P<adverb>{_ADVERBS})\b|p\.a\.|apiece)",
    re.IGNORECASE,
)
_AND_A_HALF = re.compile(r" and a half\b", re.IGNORECASE)
_PERIOD = re.compile(rf"\b({_ADVERBS}|annual|(?<=per )\w+|(?<=each )\w+|(?<=\ba )\w+)\b", re.IGNORECASE)
_LOTS = {"100": 100, "hundred": 100}
WORKING_DAYS = 5
_WORKING_HOURS = {"hour": 1, "day": 8, "week": 40, "year": 2080}


class Measure(NamedTuple):
    """What a term's number counts, and for which period. Either may be unknown."""

    unit: str
    period: str = ""


class Quantity(NamedTuple):
    """An amount in a message.

    Attributes:
        span: The places of its words, with its unit.
        numbers: Its value, and any others that its digits could have.
        unit: The unit's name from `unit_named`; empty for a bare number.
        noun: The word after a bare number, which the number may count.
        period: The period that the amount is said to be for, as in "a month".
        hint: A period that is only named nearby, as in "the monthly fee is".
        lot: How many things it is the price of, as in "per 1,000" or "each"; 0 if that is not said.
    """

    span: range
    numbers: tuple[float, ...]
    unit: str
    noun: str = ""
    period: str = ""
    hint: str = ""
    lot: int = 0


def find_quantities(message: Message, units: Iterable[str]) -> list[Quantity]:
    """A message's quantities. `units` are those of the contract, beside money, time and per cent."""
    text, words, found, end = message.text, message.words, list[Quantity](), 0
    measures = [unit for unit in units if unit and unit not in PERIODS]
    for at, word in enumerate(words):
        if word.start < end or not (word.tag in AMOUNTS or word.text in ("a", "an", "another")):
            continue
        after = None if word.tag == "MONEY" else _UNIT.match(text, word.end)
        is_noun = after and not re.fullmatch(_ADVERBS, after[1].lower())
        noun = unit_named(after[1].replace(" ", "")) if after and is_noun else ""
        is_unit = noun in (*PERIODS, "%") or (noun and any(ratio(noun, n) for n in measures))
        if word.tag not in AMOUNTS and noun not in PERIODS:
            continue
        unit = MONEY if word.tag == "MONEY" else noun * bool(is_unit)
        end = after.end() if after and is_unit else word.end
        numbers = (word.number, *word.others) if word.tag in AMOUNTS else (1.0,)
        if at and words[at - 1].text == "half" and word.tag not in AMOUNTS:
            numbers = (0.5,)
        if half := _AND_A_HALF.match(text, end):
            numbers, end = (numbers[0] + 0.5,), half.end()
        if not unit and at and words[at - 1].text == "net":
            unit = "day"
        last = max(n for n in range(at, min(at + 5, len(words))) if words[n].start < end)
        quantity = Quantity(range(at, last + 1), numbers, unit, noun * (not unit))
        for _ in range(2):  # "per seat per month"
            if rate := _RATE.match(text, end):
                quantity = _with_rate(quantity, rate)
                end = rate.end() if rate["per"] and not rate["lot"] else end
        before = text[words[max(at - 6, 0)].start : word.start].rpartition("\n")[2]
        hints = [unit for unit in map(unit_named, _PERIOD.findall(before)) if unit in PERIODS]
        quantity = quantity._replace(hint=quantity.hint or "".join(hints[-1:]))
        found[-1:] = _joined(found[-1], quantity, message) if found else [quantity]
    return found


def _with_rate(quantity: Quantity, rate: re.Match[str]) -> Quantity:
    if rate["adverb"]:  # "$48,000 monthly billing" is no rate
        return quantity._replace(hint=unit_named(rate["adverb"]))
    if rate["lot"]:
        return quantity._replace(lot=_LOTS.get(rate["lot"].lower(), 1000))
    period = "year" if rate[0].lower().endswith("p.a.") else unit_named(rate["per"] or "")
    return quantity._replace(period=period) if period in PERIODS else quantity._replace(lot=quantity.lot or 1)


def _joined(first: Quantity, second: Quantity, message: Message) -> list[Quantity]:
    """Merge two quantities as in "6 weeks and 2 days", or share a unit as in "not two weeks, but four"."""
    between = [word.text for word in message.words[first.span.stop : second.span.start]]
    is_short = not (second.unit or second.noun) and max(first.numbers[0], second.numbers[0]) < 10
    if is_short and first.unit in PERIODS and 2 < len(between) < 9 and not {".", "\n"} & {*between}:
        return [first, second._replace(unit=first.unit)]
    times = first.unit in PERIODS and second.unit in PERIODS and between in ([], ["and"], ["+"], ["plus"])
    if times and 1 < (factor := ratio(first.unit, second.unit) or 0) <= 12 and second.numbers[0] < factor:
        total = first.numbers[0] * factor + second.numbers[0]
        return [second._replace(span=range(first.span.start, second.span.stop), numbers=(total,))]
    return [first, second]


def in_unit(number: float, unit: str, target: str) -> float | None:
    """A number in another unit, if it measures the same. A bare one, or a term without a unit, fits any."""
    factor = ratio(unit, target) if unit and target else 1
    return None if factor is None else exact(number * factor)


def sizes(
    quantity: Quantity, measure: Measure, counts: Mapping[float, str], years: Mapping[float, str]
) -> Iterator[tuple[str, float]]:
    """What a quantity could come to in a term's measure, each with the way in which it is worked out.

    `counts` are the quantities that a price may cover, and `years` the contract's lengths, with sources.
    """
    for place, stated in enumerate(quantity.numbers):
        if (number := in_unit(stated, quantity.unit, measure.unit)) is None:
            return
        numbers = {"other digits" if place else "": number}
        if not quantity.unit and not place:
            numbers |= {"thousands": 1000 * number, "cents": number / 100}
        if (quantity.unit, measure.unit) == ("week", "day"):
            numbers["working weeks"] = WORKING_DAYS * stated
        if (quantity.unit, measure.unit) == ("month", "week"):
            numbers["whole weeks"] = round(stated * 52 / 12)
        if quantity.period == "week" and quantity.unit == "day" and number <= WORKING_DAYS:
            numbers["the other days"] = WORKING_DAYS - number  # in the office, and so not remote
        factors = [_by_period(quantity, measure, {})] if quantity.period and measure.period else []
        if measure.unit == MONEY:
            factors = [_by_period(quantity, measure, years), _by_count(quantity, counts)]
        for picks in product(numbers.items(), *(each.items() for each in factors)):
            size = math.prod(factor for _, factor in picks)
            yield " ".join(way.partition("=")[0] for way, _ in picks if way), exact(size)


def _by_period(quantity: Quantity, measure: Measure, years: Mapping[float, str]) -> dict[str, float]:
    period, kind = quantity.period or quantity.hint, "per" if quantity.period else "near"
    factors = {} if quantity.period and measure.period not in ("", period) else {"": 1.0}
    for basis in [measure.period] if measure.period else ["year", "month"]:
        if period and basis != period:
            factors[f"{kind} period={basis}"] = ratio(basis, period, True) or 0
            if {period, basis} <= _WORKING_HOURS.keys() and {period, basis} & {"hour", "day"}:
                factors[f"working period={basis}"] = _WORKING_HOURS[basis] / _WORKING_HOURS[period]
        for length, source in () if quantity.period else years.items():
            factors[f"in all {source}={basis}{length}"] = (ratio(basis, "year", True) or 0) / length
    return factors


def _by_count(quantity: Quantity, counts: Mapping[float, str]) -> dict[str, float]:
    lot = quantity.lot
    factors = {"": 1.0, "a lot": 1 / lot} if lot > 1 else {"": 1.0}
    for count, source in counts.items():
        factors[f"{'each' if lot else 'total'} {source}={count}"] = count / lot if lot else 1 / count
    return factors
