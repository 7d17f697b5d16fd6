"""Finds the values that a message names, and the terms that each might belong to."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, takewhile
from typing import Any, NamedTuple

from ...language.clauses import AMOUNT_LOAD, MOST_LOAD
from ...language.phrases import PLAIN, Word, one_slip_apart
from ..bargaining.language.words import tag_words
from .outline import Outline, Term
from .quantities import Quantity, converted, cues_of, quantities_of, quantity_at, stem, unit_of

_NUMBER = r"-?\d[\d,]*(?:\.\d+)?"
BREAKS = {"STOP", "QUESTION", "COMMA", "BUT", "IF", "AND", "BECAUSE"}
_REACH = 8  # words
_RATE = re.compile(
    r"(?i)\s*(/|per\b|an?\b)\s*(hour|hr|h|day|week|wk|month|mo|year|yr)\b(?! (for|of)\b(?! \d))"
)
_UP = re.compile(
    r"# (more|extra|longer|later|higher)\b(?! than)|\b(add|another|extra) #|\b(up|raise|increase"
    r"|extend)\b[\w ]* by #"
)
_DOWN = re.compile(
    r"# (less|fewer|shorter|sooner|earlier|lower|cheaper)\b|\b(down|cut|reduce|lower|shorten"
    r"|drop)\b[\w ]* by #"
)
_LEAD = re.compile(
    r"(?i)\b(no|without( an?y?| the)?|zero|(skip|drop|forget|waive) the|with|including|plus) $"
)
_NOTHING = ("none", "no", "without", "excluded", "not included", 0)
_SOMETHING = ("yes", "included", "with")
_NO_NAMES = set(
    "i im id ill ive ok monday tuesday wednesday thursday friday saturday sunday january february march "
    "april "
    "may june july august september october november december".split()
)
_BEFORE_AMOUNTS = {"in", "within", "with", "for", "plus", "at", "on", "to", "or", "is", "after", "half"}


class Change(NamedTuple):
    """In place of a value: so much more than the standing one."""

    by: float


class Mention(NamedTuple):
    """A value in a message, at its offsets. With no value, it is one that its term does not have."""

    start: int
    end: int
    choices: dict[str, Any]  # by the name of each term that it might belong to


def find_values(text: str, outline: Outline) -> tuple[list[Mention], list[Word]]:
    """The values in a message, and its words, among which each value and each term's name is one."""
    for term in outline.terms:  # which is no offer of any of them
        text = text.replace(term.in_a_sentence, " " * len(term.in_a_sentence))
    text = text.translate(PLAIN)
    found = list(_spelled_out(text, outline))
    largest = max((abs(term.values[-1]) for term in outline.terms if term.step), default=100) or 100
    found += _options(_blanked(text, found), outline)
    quantities = _quantities(text, tag_words(_blanked(text, found), largest), outline)
    found += islice(quantities, MOST_LOAD // AMOUNT_LOAD)  # with so many, the message is not read
    names = list(_term_names(_blanked(text, found), outline))
    found += _absences(text, names, outline)
    found += _strangers(_blanked(text, found + names, "#"), outline, found)
    words = tag_words(_blanked(text, found + names), largest)
    words = words + [
        Word(tag, "#", m.start, m.end, next(iter(m.choices)))
        for tag, each in (("VALUE", found), ("TERM", names))
        for m in each
    ]
    return sorted(found, key=lambda m: m.start), sorted(words, key=lambda word: word.start)


def _blanked(text: str, mentions: list[Mention], blank: str = " ") -> str:
    for start, end, _ in mentions:
        text = text[:start] + blank * (end - start) + text[end:]
    return text


def _whole(phrase: str) -> str:
    """A pattern for a phrase that is no part of a longer word or number."""
    return r"(?<![\w$])(?<!\d[.,])" + r"[\s_-]+".join(map(re.escape, phrase.split())) + r"(?!\w|[.,]\d)"


@lru_cache(32)
def _spellings(outline: Outline) -> list[tuple[Term, re.Pattern[str], re.Pattern[str]]]:
    """For each term, the patterns of "name: value" and "value on name". Longer ones come first."""
    patterns = []
    for term in sorted(outline.terms, key=lambda term: -len(term.label)):
        if term.step:
            forms = {
                re.sub(r"\\?-?\d[\d,\\.]*(?<![.\\])", lambda _: _NUMBER, re.escape(term.show(n)))
                for n in (1, 2)
            }
        else:
            forms = {re.escape(term.show(value)) for value in term.values}
        value, name = "|".join(sorted(forms, key=lambda form: (-len(form), form))), _whole(term.label)
        after, before = rf"{name}: ({value})(?=[;.?!]?(?:\s|$))(?![ ]?\w)", rf"(?<!\S)({value}) on {name}"
        patterns.append((term, re.compile(after, re.IGNORECASE), re.compile(before, re.IGNORECASE)))
    return patterns


def _spelled_out(text: str, outline: Outline) -> Iterator[Mention]:
    """The values that stand beside their term's name, as the agent writes them, which nothing confuses."""
    for form in (0, 1):
        for term, *patterns in _spellings(outline):
            for match in list(patterns[form].finditer(text)):
                if term.step:
                    digits = re.search(
                        r"-?\d[\d,]*(\.\d+)?", match[1].replace(term.unit, "") if term.unit else match[1]
                    )
                    if not (digits and re.fullmatch(r"-?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?", digits[0])):
                        continue
                    value = term.value_like(float(digits[0].replace(",", "")))
                else:
                    value = next(
                        own for own in term.values if term.show(own).casefold() == match[1].casefold()
                    )
                yield (mention := Mention(*match.span(), {term.name: value}))
                text = _blanked(text, [mention])


def _options(text: str, outline: Outline) -> list[Mention]:
    """The options that are named by their own words, even with a slip or another ending."""
    named = [
        (t, v)
        for t in outline.terms
        for v in t.values[: 0 if t.step else None]
        if v not in quantities_of(t).values()
    ]
    named = [(t, v) for t, v in named if isinstance(v, str) and v.lower() not in (*_NOTHING[1:], *_SOMETHING)]
    spans: dict[tuple[int, int], dict[str, Any]] = {}
    taken: set[int] = set()

    def note(span: tuple[int, int], term: Term, value: Any) -> None:
        if span in spans or taken.isdisjoint(range(*span)):
            taken.update(range(*span))
            spans.setdefault(span, {}).setdefault(term.name, value)

    for term, value in sorted(named, key=lambda pair: -len(pair[1])):
        flags = re.IGNORECASE if len(value) > 1 else 0  # "A" is an option, and "a" is not
        for match in re.finditer(_whole(value).replace(r"(?!\w|", r"s?(?!\w|"), text, flags):
            note(match.span(), term, value)
    exact = set(spans)
    for match in re.finditer(r"[^\W\d_]{5,}", text):
        for term, value in named if match.span() not in exact else ():
            if _is_near(match[0].lower(), value.lower()):
                note(match.span(), term, value)
    return [Mention(*span, choices) for span, choices in spans.items()]


def _is_near(typed: str, option: str) -> bool:
    if typed[:1] != option[:1]:
        return False
    slipped = len(option) > 5 or sorted(typed) == sorted(option)
    root = re.sub(r"(er|or|ing|ment|ement)$", "", option)
    inflected = len(root) > 4 and re.fullmatch(
        rf"({re.escape(root)}|{re.escape(option)})(e?ment|ing|erial|e?r|s|ly|person|man)?", typed
    )
    return bool(inflected) or (slipped and one_slip_apart(typed, option))


def _quantities(text: str, words: list[Word], outline: Outline) -> Iterator[Mention]:
    """The numbers that could be a term's, by their unit and their size."""
    units = {unit_of(term) for term in outline.terms} | {
        q.unit for t in outline.terms for q in quantities_of(t)
    }
    cues = {word for term in outline.terms if term.step for each in cues_of(term) for word in each}
    end, earlier = 0, ""  # of the last one, and its unit

    def fitting(quantity: Quantity) -> dict[str, Any]:
        return {term.name: value for term in outline.terms for value in _values_for(quantity, term)}

    def any_valid(choices: dict[str, Any]) -> bool:
        return any(value is not None for value in choices.values())

    for at, first in enumerate(words):
        if first.start < end or _is_rate(words, at) or not (span := quantity_at(words, at, units - {""})):
            continue
        (quantity, last), rate = span, _RATE.match(text, first.end)
        end, after = words[last].end, [*words[last + 1 : last + 2], Word("")][0]
        if rate:
            quantity = Quantity(quantity.number, "money" if "money" in units else "")
        if rate := rate or _RATE.match(text, end):
            end = rate.end()
        if not quantity.unit and at and words[at - 1].text == "net":
            quantity = Quantity(quantity.number, "day")
        if changes := _changes(quantity, text, first.start, end, outline):
            yield Mention(first.start, end, changes)
            continue
        choices = fitting(quantity)
        may_carry = not quantity.unit and after.tag in ("", *BREAKS) and earlier
        if may_carry and any_valid(carried := fitting(Quantity(quantity.number, earlier))):
            choices = choices if any_valid(choices) else carried  # "not two weeks, but four"
        elif not quantity.unit and stem(after.text) not in cues:
            counts_another = after.tag in ("UNKNOWN", "UNIT") and after.start - first.end < 2
            if first.text == "one" or (
                counts_another and (not any_valid(choices) or after.text.endswith("s"))
            ):
                continue
        if choices:
            earlier = quantity.unit or earlier
            yield Mention(first.start, end, choices)


def _changes(quantity: Quantity, text: str, start: int, end: int, outline: Outline) -> dict[str, Change]:
    """The change that a quantity is to each term that it fits, as in "two more weeks" or "$500 off"."""
    inside = re.findall(r"\b(more|extra)\b", text[start:end])
    marked = " ".join([*text[:start].split()[-5:], "#", *inside, *text[end:].split()[:2]]).lower()
    down = _DOWN.search(marked) or (quantity.unit == "money" and "# off" in marked)
    if not (down or _UP.search(marked)):
        return {}
    sizes = ((term, converted(quantity, unit_of(term))) for term in outline.terms if term.step)
    spans = ((term, size) for term, size in sizes if size and size <= term.values[-1] - term.values[0])
    return {term.name: Change(-size if down else size) for term, size in spans if size >= term.step}


def _is_rate(words: list[Word], at: int) -> bool:
    """Whether this is the "a" of "$30 an hour" or "two days of leave a week", which counts nothing."""
    before = clause_words(words, at, -1)[:4] if words[at].text in ("a", "an") else []
    if not before or before[0].text in _BEFORE_AMOUNTS:
        return False
    return before[0].text == "off" or any(word.tag in ("MONEY", "NUMBER", "UNIT") for word in before)


def _values_for(quantity: Quantity, term: Term) -> list[Any]:
    """The term's value that a quantity is; None if it is near one, or has its unit; else nothing."""
    if not term.step:
        known = {option: converted(quantity, own.unit) for own, option in quantities_of(term).items()}
        exact = [option for own, option in quantities_of(term).items() if known[option] == own.number]
        return exact[:1] or [None] * bool(quantity.unit and any(n is not None for n in known.values()))
    unit = unit_of(term)
    guessed = not unit and quantity.unit  # a term with no unit takes any, but only for a value that it has
    if (number := converted(quantity, unit)) is None:
        return []
    low, high = term.values[0], term.values[-1]
    value, near = term.value_like(number), low / 4 - term.step <= number <= 4 * abs(high)
    return [value] if value is not None or (near and not guessed) or (quantity.unit == unit != "") else []


def _term_names(text: str, outline: Outline) -> Iterator[Mention]:
    for term in sorted(outline.terms, key=lambda term: -len(term.label)):
        for match in list(
            re.finditer(_whole(term.label).replace(r"(?!\w|", r"s?(?!\w|"), text, re.IGNORECASE)
        ):
            yield (name := Mention(*match.span(), {term.name: None}))
            text = _blanked(text, [name])
    stems = {term.name: cues_of(term)[0] for term in outline.terms}
    for match in re.finditer(r"[^\W\d_]+", text):
        word = stem(match[0])
        if len(named := [term for term, own in stems.items() if word in own]) == 1:
            yield Mention(*match.span(), {named[0]: None})


def _absences(text: str, names: list[Mention], outline: Outline) -> Iterator[Mention]:
    """The values in "no warranty" and "with installation"."""
    terms = {term.name: term for term in outline.terms}
    for start, end, (name,) in names:
        lead = _LEAD.search(text, max(start - 20, 0), start)
        tail = re.match(r":? (is )?(yes|no|(not )?included|excluded)\b(?! \w)", text[end:], re.IGNORECASE)
        if match := lead or tail:
            has = re.search(r"with\b|includ|plus|yes", match[0].lower()) and "not" not in match[0].lower()
            values = (terms[name].value_like(each) for each in (_SOMETHING if has else _NOTHING))
            value = next((each for each in values if each is not None), None)
            if value is not None or (lead and not has):
                span = match.span() if lead else (end, end + match.end())
                yield Mention(span[0], span[1] - bool(lead), {name: value})


def _strangers(text: str, outline: Outline, found: list[Mention]) -> Iterator[Mention]:
    """The names that stand where an option would, and are none: "in Paris"."""
    taken = {name for mention in found for name in mention.choices}
    proper = [
        t.name for t in outline.terms if t.name not in taken and all(str(v)[0].isupper() for v in t.values)
    ]
    for match in re.finditer(
        r"(?:\b(?:in|at|to|as an?|about|or|prefer|like|want|it|be) +|[,:] +|^)([A-Z][a-z]+)\b", text
    ):
        alone = match.start(1) or re.match(r"[\s,.?!]*($|please|would|works|instead)", text[match.end() :])
        if (
            proper
            and alone
            and (word := tag_words(match[1], 1)[0]).tag == "UNKNOWN"
            and word.text not in _NO_NAMES
        ):
            yield Mention(*match.span(1), dict.fromkeys(proper))


def clause_words(words: list[Word], at: int, way: int) -> list[Word]:
    """The words before (-1) or after (1) the one at `at`, from the nearest on, up to its clause's edge."""
    near = words[at + 1 : at + 1 + _REACH] if way > 0 else words[max(at - _REACH, 0) : at][::-1]
    anything_but = near[1:2] and near[0].tag == "BUT" and near[1].text.startswith("any")
    return near[:2] if anything_but else list(takewhile(lambda word: word.tag not in BREAKS, near))
