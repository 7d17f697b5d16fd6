"""The values that the mentions in a message could give to each of a contract's terms."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any

from ....language.amounts import exact
from ....language.analysis import Analysis
from ....language.currencies import marks_of
from ....language.pipeline import parse
from ....language.units import MONEY, PERIODS
from ..outline import Package, Term
from .links import MOST_OPTIONS
from .packages import IMPOSSIBLE, LABEL
from .quantities import WORKING_DAYS, Quantity, find_quantities, in_unit, sizes
from .vocabulary import NOTHING, PLAIN, SOMETHING, measure_of, option_quantities

OWN, THEIRS = "own", "theirs"  # the two last offers, as the writer sees them
UNSURE = "unsure period"  # if the brief names no period, a price for a short period may mean another
MOST_NAMES = 16  # of one term in a message, that may give it a value
_MOVING = set("OFF EXTRA HAGGLE BOUND PERCENT down drop up by top".split())  # tags and words
_TIME_OFF = re.compile(r"(?i)\b(holidays?|vacation|leave|pto|off)\b")  # a week of it is a working week
_MULTIPLES, _SIGNS = {"HALF": 0.5, "DOUBLE": 2}, {"less": -1, "more": 1}
Way = tuple[str, str, Any]  # a mention's role, how its value is worked out, and that value
Mention = tuple[range, list[str], list[Way]]  # with the features of how it fits the term


class Values:
    """A message's quantities and names, beside the brief and the last offers.

    Attributes:
        fitting: By the place of a quantity or an option, the terms that it fits as it stands.
    """

    def __init__(self, analysis: Analysis) -> None:
        context, message = analysis.context, analysis.message
        self._analysis, self._terms = analysis, context.outline.terms
        self._words, self._names = message.words, message.names
        own, theirs = context.offers[analysis.speaker], context.offers[1 - analysis.speaker]
        # What was asked about is still what its writer has in mind, as in "net 30 then".
        said = (n.offer for n in context.recent[::-1] if n.speaker == analysis.speaker and n.offer)
        self.offers: dict[str, Package] = {OWN: (own or {}) | next(said, {}), THEIRS: theirs or {}}
        facts = tuple(context.facts.items())[:40]
        self._measures = {term: measure_of(term, facts) for term in self._terms}
        units = {each.unit for each in self._measures.values()}
        self._facts = [each for _, fact in facts for each in find_quantities(parse(fact[:200], PLAIN), units)]
        labels = [each.end() for each in LABEL.finditer(message.text)]  # "Option 1" is no amount
        found = find_quantities(message, units)
        self.quantities = [each for each in found if self._words[each.span[0]].end not in labels]
        self.fitting: dict[int, set[str]] = {}
        fits = [(span, name.term) for span, name in self._names if name.value is not None]
        fits += [(n.span, t.name) for n, t in product(self.quantities, self._terms) if self._fits(n, t)]
        for span, name in fits:
            self.fitting.setdefault(span.start, set()).add(name)

    def placeholders(self) -> dict[int, str]:
        held: dict[int, str] = {}
        for span, name in self._names:
            whose = (side for side in (THEIRS, OWN) if self.offers[side].get(name.term) == name.value)
            if name.kind in ("name", "option"):
                held |= dict.fromkeys(span, "#term" if name.value is None else f"#{next(whose, 'new')}")
        return held | {each.span.start: f"#{self._kind(each)}" for each in self.quantities}

    def _kind(self, quantity: Quantity) -> str:
        """Classify a quantity. It is "foreign" in another currency, or if it contradicts a fact's count."""
        number, marks = quantity.numbers[0], set(self._words[quantity.span.start].item.split())
        priced = (term for term, each in self._measures.items() if each.unit == MONEY)
        signs = [re.findall(r"[^\W\d]+|\S", term.unit)[0] for term in priced]
        counted = [n.numbers[0] for n in self._facts if n.noun == quantity.noun and len(n.noun) > 2]
        is_other_count = counted and min(counted) / 4 < number not in counted
        if is_other_count or (signs and not any(marks <= marks_of(sign) for sign in signs)):
            return "foreign"
        for side, term in product((THEIRS, OWN), self._terms):
            if self.offers[side].get(term.name) in self._plain(quantity, term):
                return side
        if not quantity.unit and any(number == each.numbers[0] for each in self._facts):
            return "fact"
        return "new" if quantity.span.start in self.fitting else "count"

    def _plain(self, quantity: Quantity, term: Term) -> list[Any]:
        """Return the term's values that a quantity states directly, if its unit fits the term."""
        if term.step:
            number = in_unit(quantity.numbers[0], quantity.unit, self._measures[term].unit)
            return [] if number is None else [number]
        own = option_quantities(term).items()
        numbers = {option: in_unit(quantity.numbers[0], quantity.unit, unit) for option, (_, unit) in own}
        is_alike = bool(quantity.unit) and any(each is not None for each in numbers.values())
        return [option for option, (number, _) in own if numbers[option] == number] or [IMPOSSIBLE] * is_alike

    def _fits(self, quantity: Quantity, term: Term) -> bool:
        return any(not self._remoteness(term, value) for value in self._plain(quantity, term))

    def of_quantities(self, term: Term) -> Iterator[Mention]:
        measure, scales = self._measures[term], self._scales(term)
        for number, quantity in enumerate(self.quantities):
            units = quantity.unit, measure.unit
            kinds = [n if n in (MONEY, "%", "") else "time" if n in PERIODS else "noun" for n in units]
            same = measure.period and measure.period == (quantity.period or quantity.hint)
            after = self._words[min(quantity.span.stop, len(self._words) - 1)].tag if quantity.noun else ""
            others = len(self.fitting.get(quantity.span.start, set()) - {term.name})
            link = [
                f"{quantity.period or (quantity.hint and 'hint')} {same} lot:{min(quantity.lot, 2)}",
                f"units:{kinds} {quantity.unit == measure.unit} {bool(term.step)}",
                f"{kinds} before {after}",
                f"fits others:{min(others, 2)}",
                f"{term.label} {quantity.unit} {quantity.period}",
                f"in order:{number == self._terms.index(term)} {len(self.quantities) > 2}",
                self._analysis.tags[quantity.span.start],
            ]
            as_option = (("said", "", value) for value in self._plain(quantity, term))
            if ways := list(self._numbers(quantity, term, scales) if term.step else as_option):
                yield quantity.span, link, ways

    def _numbers(self, quantity: Quantity, term: Term, scales: Any) -> Iterator[Way]:
        """A quantity as a term's number, and as a change to either side's last."""
        measure, words = self._measures[term], self._analysis.clause_of(quantity.span)
        near = (self._words[at] for at in words[max(quantity.span.start - words.start - 20, 0) :][:40])
        moves = any(_MOVING & {word.tag, *word.text.split()} for word in near)
        unsure = measure == (MONEY, "") and quantity.period not in ("", "year") and "rate" not in term.label
        changes = [(0.0, quantity.numbers[0] / 100)] * (quantity.unit == "%" != measure.unit)  # plus, times
        if (quantity.unit, measure.unit) == ("week", "day") and _TIME_OFF.search(term.label):
            quantity = quantity._replace(numbers=(WORKING_DAYS * quantity.numbers[0],), unit="day")
        for way, size in sizes(quantity, measure, *scales):
            remoteness = self._remoteness(term, size)
            if way in ("", "per period") or remoteness < 2:
                yield "said", way or UNSURE * unsure, size
            if (moves or (not way and remoteness > 1)) and "total" not in way and "in all" not in way:
                changes.append((size, 0))
        for (size, share), (side, base), role in product(changes, self._bases(term).items(), _SIGNS):
            value = base + _SIGNS[role] * (size + share * base)
            if value >= 0 and self._remoteness(term, value) < 2:
                yield role, f"on {side}", exact(value)

    def _scales(self, term: Term) -> tuple[dict[float, str], dict[float, str]]:
        """The counts that a price may be for, and the contract's lengths in years, each with its source."""
        counts = {each.numbers[0]: "fact" for each in self._facts if each.unit not in (MONEY, "%", *PERIODS)}
        years: dict[float, str] = {}
        for other in (each for each in self._terms if each.step and self._measures[term].unit == MONEY):
            said = (self._plain(each, other)[0] for each in self.quantities[:12] if self._fits(each, other))
            values = {value: side for side, value in self._bases(other).items()} | dict.fromkeys(said, "said")
            if (unit := self._measures[other].unit) in ("month", "year"):
                years |= {in_unit(n, unit, "year") or 0: source for n, source in values.items() if n > 0}
            elif unit not in (MONEY, "%", *PERIODS):
                counts |= values
        return dict([pair for pair in counts.items() if pair[0] > 1][-6:]), dict(list(years.items())[-4:])

    def of_names(self, term: Term) -> Iterator[Mention]:
        """Options by their names, and the values in "your price" and "no warranty"."""
        implied = [(f"keeps {side}", "", value) for side, value in self._bases(term).items()]
        for role, spellings in (("none", NOTHING), ("some", SOMETHING)):
            implied += [(role, "", value) for value in map(term.value_like, spellings) if value is not None]
        exact_names = [(span, name) for span, name in self._names if name.kind in ("name", "option")]
        for span, name in [each for each in self._names if each[1].term == term.name][-MOST_NAMES:]:
            around = [n[:2] for other, n in exact_names if len(other) > len(span) and span.start in other]
            link = [f"{name.kind} {name.value is None} inside:{bool(around)}"]
            if name.value is None:
                yield span, link, implied
            elif (term.name, "option") not in around:  # as "Engineer" is in "Senior Engineer"
                option, way = str(name.value), f"of {len(term.values) > 2}"
                link.append(f"as spelt:{option in self._analysis.quoted(span)} {min(len(option), 4)}")
                others = [("not", way, each) for each in term.values[:MOST_OPTIONS] if each != name.value]
                yield span, link, [("said", "option", name.value), *others]

    def of_words(self, term: Term) -> Iterator[Mention]:
        """The values in "double it", "split the difference" and "your deadline", whatever its name."""
        bases, unit = self._bases(term), self._measures[term].unit
        named = {span.start for span, name in self._names if name.value is None}
        for at, word in enumerate(self._words):
            alone, side = range(at, at + 1), {"YOUR": THEIRS, "MY": OWN}.get(word.tag)
            if side and len(set(bases.values())) == 2 and named.isdisjoint((at + 1, at + 2)):
                span = range(at, min(at + 2, self._analysis.clause_of(alone).stop))
                yield span, [f"by {word.tag}"], [(f"keeps {side}", "", bases[side])]
            if word.tag == "HALF" and unit == "%" and term.step:
                yield alone, ["half of all"], [("said", "", 50)]
            if word.tag == "MIDDLE" and len(bases) == 2 and term.step:
                middle = exact(sum(bases.values()) / 2)
                yield alone, [f"middle {unit == MONEY}"], [("implied", "middle", middle)]
            elif (times := _MULTIPLES.get(word.tag)) and term.step:
                ways = [("implied", f"on {side}", exact(n * times)) for side, n in bases.items() if n]
                yield alone, [word.tag], ways

    def features(self, term: Term, value: Any) -> list[str]:
        """Return features that compare a value with the two sides' last offers."""
        own, theirs = (self.offers[side].get(term.name) for side in (OWN, THEIRS))
        features = [f"own:{value == own} theirs:{value == theirs}"]
        if not term.step:
            return features
        between = "None None"
        if own is not None and theirs is not None:
            between = f"{min(own, theirs) <= value <= max(own, theirs)} {(value - own) * (theirs - own) > 0}"
        tidy = term.value_like(value) is not None, exact(round(value, 3)) == value
        return [*features, f"remote:{self._remoteness(term, value)}", f"between:{between}", f"tidy:{tidy}"]

    def _bases(self, term: Term) -> dict[str, Any]:
        return {side: offer[term.name] for side, offer in self.offers.items() if term.name in offer}

    def _remoteness(self, term: Term, value: Any) -> int:
        """How far a value lies outside those of the brief and of the offers: 0 for not at all, up to 4."""
        if not term.step:
            return 0
        low, *_, high = sorted([term.values[0], term.values[-1], *self._bases(term).values()])
        if low <= value <= high:
            return 0
        if value > high > 0 or low > value > 0:
            return 1 + sum(max(value / high, low / value) > bound for bound in (1.6, 4, 12))
        return 4 if value else 2
