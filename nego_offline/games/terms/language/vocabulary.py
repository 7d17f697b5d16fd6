"""The words by which people name a contract's terms and options, and what each term is measured in."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import Any, NamedTuple

from ....language.phrases import expand, stem
from ....language.pipeline import Phrases, Vocabulary, as_phrase, parse
from ....language.units import MONEY, PERIODS, unit_named
from ...bargaining.vocabulary import PHRASES
from ..outline import Outline, Term
from .packages import IMPOSSIBLE
from .quantities import Measure, find_quantities, in_unit

PLAIN = Vocabulary(PHRASES)
# If a term's name has a word from before a colon, every word on that line can refer to the term.
_KINDS = [
    "price cost fee charge rate rent subscription: total quote figure number sum",
    "salary wage compensation: pay base comp earn number",
    "delivery lead turnaround: deliver delivered ship shipping arrive dispatch ready production",
    "payment billing: pay paid payable net invoice invoiced invoicing billed credit due",
    "warranty guarantee: guaranteed cover coverage",
    "holiday holidays vacation leave pto: off",
    "remote home wfh: hybrid office remotely",
    "quantity volume moq minimum: qty order units pieces pcs",
    "deposit advance: upfront down",
    "duration length term commitment: contract agreement lease commit sign period",
    "workplace location: office city based relocate",
    "position role title: job level",
    "start: starting join begin",
    "support: tier plan",
    "uplift increase escalation indexation: increases cap capped renewal rise freeze",
    "discount rebate: off",
    "incoterm incoterms: transport freight",
]
# Common options in trade. Each line lists the synonyms of one option.
_SAME = [
    "exw, ex works/factory/warehouse",
    "fca, free carrier",
    "fob, free on board",
    "cif, cost insurance and freight",
    "dap, delivered at place, delivered",
    "ddp, delivered duty paid, duty/duties paid",
    "upfront, up front, prepayment, prepaid, prepay, in advance, advance payment, on/with order, "
    "annual upfront",
    "on delivery, cash on delivery, cod",
    "monthly, each/every/by/per/to month",
    "quarterly, each/every/by/per quarter, every three months",
    "annual, annually, yearly, once a year, each/every year",
    "remote, remotely, from home",
    "on site, onsite, in the? office",
]
_INCOTERMS = set("exw fca fas fob cfr cif cpt cip dap dpu ddp".split())
_MONTHLY = {"rent", "retainer"}
_EMPTY = set("of the and per a an in on to for by with at time no not number".split())
NOTHING, SOMETHING = ("none", "no", "without", "excluded", "not included", 0), ("yes", "included", "with")


class Name(NamedTuple):
    """What a phrase may name: a term, or with a value one of its options."""

    term: str
    kind: str  # how closely: "name" or "option", a "word" of that, or a "synonym"
    value: Any = None


@lru_cache(64)
def vocabulary_of(outline: Outline) -> Vocabulary:
    names: dict[str, dict[tuple[str, Any], Name]] = defaultdict(dict)

    def note(phrase: str, name: Name) -> None:
        for form in (phrase, f"{phrase}s", phrase.removesuffix("s") if len(phrase) > 3 else phrase):
            names[form].setdefault((name.term, name.value), name)

    for term in outline.terms:
        note(label := as_phrase(term.label), Name(term.name, "name"))
        for word in (words := set(label.split()) - _EMPTY):
            for form in (word, re.sub(r"(?<=iv)ity$", "e", word)):  # "exclusivity", "non-exclusive"
                note(form, Name(term.name, "word"))
        for kind in (kind for kind in _KINDS if words & set(kind.partition(":")[0].split())):
            for word in kind.replace(":", "").split():
                note(word, Name(term.name, "synonym"))
        options = {} if term.step else {as_phrase(str(value)): value for value in term.values}
        for code in sorted(_INCOTERMS - options.keys()) if options and options.keys() <= _INCOTERMS else ():
            note(code, Name(term.name, "option", IMPOSSIBLE))
        for phrase, value in options.items():
            note(phrase, Name(term.name, "option", value))
            for same in (same for same in map(set, map(expand, _SAME)) if phrase in same):
                for other in sorted(same - options.keys()):
                    note(other, Name(term.name, "synonym", value))
            if value not in option_quantities(term):
                others = {word for other in options.keys() - {phrase} for word in other.split()}
                for word in sorted(set(phrase.split()) - others - _EMPTY):
                    note(word, Name(term.name, "word", value))
    closely = (phrase for phrase, own in names.items() if {"name", "option"} & {n.kind for n in own.values()})
    guessed = tuple(phrase for phrase in closely if phrase.isalpha() and len(phrase) > 5)
    meanings = {phrase: list(own.values()) for phrase, own in names.items()}
    return Vocabulary(PHRASES, names=Phrases(meanings), guessed=guessed[:200])


@lru_cache(256)
def measure_of(term: Term, facts: tuple[tuple[str, str], ...] = ()) -> Measure:
    """A term's unit, and the period that it is for. Its name or the brief's facts may tell either."""
    units = list(map(unit_named, re.findall(r"[^\W\d]+\d?|[^\w\s/]", term.unit)))
    named = [unit for unit in map(unit_named, term.label.split()) if unit in PERIODS]
    if MONEY not in units[:2]:
        return Measure(next(iter(units + named), ""), next((u for u in units[1:] if u in PERIODS), ""))
    about = {stem(word) for word in term.label.split()} | {"basi"}
    told = (f"{topic} {fact}".lower() for topic, fact in facts if about & set(map(stem, topic.split())))
    stated = [unit_named(word) for text in told for word in re.findall(r"(?:per|/|\ba) ?(\w+)|$^", text)]
    usual = ["month"] * bool(_MONTHLY & set(term.label.lower().split()))
    return Measure(MONEY, next((unit for unit in units + named + stated + usual if unit in PERIODS), ""))


@lru_cache(256)
def option_quantities(term: Term) -> dict[Any, tuple[float, str]]:
    """The number and the unit of each option that is a quantity, such as "two years" or "net 30"."""
    found, unit = {}, measure_of(term).unit
    for option in () if term.step else term.values[:200]:
        message = parse(str(option), PLAIN)
        if len(own := find_quantities(message, {unit})) == 1 and (own[0].unit or len(message.words) == 1):
            found[option] = own[0].numbers[0], own[0].unit or unit
    return found


def value_in_words(cell: str, term: Term) -> Any:
    """A term's value in a cell that has one quantity, such as "4 weeks" for 28 days; or None."""
    unit = measure_of(term).unit
    if len(found := find_quantities(parse(cell, PLAIN), {unit})) != 1:
        return None
    number, stated = found[0].numbers[0], found[0].unit
    options = option_quantities(term).items()
    same = (option for option, (size, own) in options if in_unit(number, stated, own) == size)
    return in_unit(number, stated, unit) if term.step else next(same, None)
