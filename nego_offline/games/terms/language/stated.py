"""A contract's part of the closing grammar: a list that gives each term one value, in its own unit."""

import re
from functools import lru_cache
from typing import Any

from ....language.closing import NUMBER, spaced
from ....language.currencies import SIGNS
from ....language.numbers import POINT, readings
from ..outline import Outline, Package, Term

LONGEST = 3000  # characters
_STOP = re.compile(r"\.(?=\s|$)|$")
_BESIDE = re.compile(r"\d")
_END = r"(?:(?: [,;.\-])+ (?:and )?| and |$)"


def stated_package(words: str, outline: Outline) -> Package | None:
    """The package that the words list. A value without its term's name must fit no other term."""
    package: Package = {}
    at = 0
    while at < len(words):
        found = [
            (said.end(), term.name, _value(term, said))
            for term, patterns in _patterns(outline)
            if (said := next(filter(None, (pattern.match(words, at) for pattern in patterns)), None))
        ]
        at = max((end for end, _, _ in found), default=0)
        longest = [(name, value) for end, name, value in found if end == at]
        if len(longest) != 1 or longest[0][0] in package or longest[0][1] is None:
            return None
        package.update(longest)
    return {term.name: package[term.name] for term in outline.terms} if outline.is_whole(package) else None


def spelled_out(text: str, outline: Outline) -> Package | None:
    """The package of a message that lists it as `Outline.describe` does, and has no other amount."""
    first, last = (re.escape(term.label) for term in (outline.terms[0], outline.terms[-1]))
    if len(text) < LONGEST and (start := re.search(rf"(?<![^\s]){first}: ", text, re.IGNORECASE)):
        # A term's name, or a title in quotes, may have a digit and be no amount.
        names = "|".join([*(re.escape(f"the {term.label}") for term in outline.terms), "\u201c.*?\u201d"])
        closing = list(re.finditer(rf"{last}: ", text, re.IGNORECASE))[-1:]
        for end in [each.start() for found in closing for each in _STOP.finditer(text, found.end())][:3]:
            around = re.sub(names, "", f"{text[: start.start()]} {text[end:]}")
            if not _BESIDE.search(around) and (
                package := stated_package(spaced(text[start.start() : end]), outline)
            ):
                return package
    return None


@lru_cache(64)
def _patterns(outline: Outline) -> list[tuple[Term, list[re.Pattern[str]]]]:
    return [(term, [re.compile(form + _END) for form in _forms(term)]) for term in outline.terms]


def _forms(term: Term) -> list[str]:
    """The ways to give a term its value: after its name, before it, or alone with its unit."""
    label = re.escape(spaced(term.label))
    if not term.step:
        options = sorted((spaced(term.show(option)) for option in term.values), key=len, reverse=True)
        value = bare = f"(?P<value>{'|'.join(map(re.escape, options))})"
        more = [f"(?P<value>no) {label}"] * ("none" in options and "no" not in options)
    else:
        sign = term.unit[:1] if term.unit[:1] in SIGNS else ""
        before, after = (re.escape(spaced(part)) for part in (sign, term.unit[len(sign) :]))
        after = re.sub(r"(?<=\w)s\b", "s?", after)  # "1 day"
        bare = f"(?P<value>{NUMBER})"
        value, more = " ".join(filter(None, [before, bare, after])), []
    named = [rf"{label} (?:(?::|is|of|in) )?{each}" for each in (value, bare)]
    return [*named, f"{value} {label}", *more, *[value] * bool(term.unit or not term.step)]


def _value(term: Term, said: re.Match[str]) -> Any:
    text = said["value"]
    if term.step:
        number = readings(text.removeprefix("-")).get(POINT)
        return None if number is None else term.offered(-number if text[0] == "-" else number)
    options = [option for option in term.values if spaced(term.show(option)) == text] or [
        term.value_like("none")
    ]
    return options[0] if len(options) == 1 else None
