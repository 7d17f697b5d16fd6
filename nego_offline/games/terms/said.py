"""What a message says of each term: the values that it wants or rules out, and whether the term matters."""

import math
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from ...language.clauses import is_too_dense
from ...language.phrases import Word
from ..bargaining.language.words import tag_words
from .mentions import BREAKS, Change, Mention, clause_words, find_values
from .outline import Outline
from .quantities import cues_of, stem

_SHORT = 100  # characters: so few may have no words, and yet name an option such as "***"
_BETWEEN_ALTERNATIVES = {"or", "nor", ",", "in", "at", "a", "an", "as"}
_REFUSED_BEFORE = re.compile(
    r"\b(not|no|never|cant|cannot|wont|dont|couldnt|wouldnt|except|than|instead of|from|anywhere but"
    r"|anything but"
    r"|hate|dislike|forget|rule out)\b(?!.*\b(mind|problem|so|i|ill|id|to #|(than|below|under|above|over"
    r"|past) *$))"
)
_LIMIT = re.compile(r"\b(not?|cant|cannot|wont|dont)\b.*\b(than|below|under|above|over|past|beyond)\s*$")
_REFUSED_AFTER = re.compile(
    r"^((is|are|was|seems|would be|\w+) ){0,2}(too|out\b|not\b|isnt|doesnt|wont|impossible|unacceptable"
    r"|a no\b|off the)"
)
_MATTERS = re.compile(
    r"\b(key|important|importance|priority|matters?|crucial|critical|essential|vital|care|must|main|concern)"
)
_INDIFFERENT = re.compile(
    r"\b(flexible|whatever|easy|indifferent|open)\b|\bdont mind|not as much|least|lowest priority"
)


@dataclass
class Said:
    """What a message says of a contract's terms, each by its name.

    Attributes:
        words: Its words, with a value tagged VALUE and a term's name TERM. Either's `item` is the term.
        wanted: The values that it asks for: one, or some alternatives.
        changes: What it adds to the standing values.
        refused: Those that it rules out.
        cares: 1 for a term that matters to its writer, and -1 for one that does not.
        impossible: The terms for which it names a value that they do not have.
        ambiguous: The terms among which one of its values could belong to any.
    """

    words: list[Word] = field(default_factory=list)
    wanted: dict[str, list[Any]] = field(default_factory=dict)
    changes: dict[str, float] = field(default_factory=dict)
    refused: dict[str, list[Any]] = field(default_factory=dict)
    cares: dict[str, int] = field(default_factory=dict)
    impossible: list[str] = field(default_factory=list)
    ambiguous: list[str] = field(default_factory=list)


@lru_cache(64)  # more long messages than this would slow the garbage collector
def said_in(text: str, outline: Outline, hint: str = "") -> Said:
    """What a message says. `hint` is the term that an ambiguous value belongs to."""
    if len(text) > _SHORT and not tag_words(text, 100):  # too long to read
        return Said()
    mentions, words = find_values(text, outline)
    if is_too_dense(words, {"VALUE"}, {"TERM"}):
        return Said()
    said = Said(words)
    _assign(said, _resolved(mentions, words, outline, hint))
    _note_cares(said)
    return said


def _resolved(found: list[Mention], words: list[Word], outline: Outline, hint: str) -> list[Mention]:
    """The mentions, each with the one term that the words round it point to, where they do."""
    places = {word.start: at for at, word in enumerate(words) if word.tag == "VALUE"}
    cues = {term.name: cues_of(term)[1] for term in outline.terms}

    def pointing(mention: Mention, name: str) -> float:
        """How near a word that points to the term is. A name counts for more than another word."""
        nearest = math.inf
        for way in (-1, 1):
            for steps in range(1, 7):
                if not 0 <= (at := places[mention.start] + way * steps) < len(words):
                    break
                word = words[at]
                if word.tag == "VALUE" or (word.tag in BREAKS and word.text not in (":", "-")):
                    break
                if (word.tag == "TERM" and word.item == name) or cues[name] & set(
                    map(stem, word.text.split())
                ):
                    nearest = min(nearest, steps + 4 * (word.tag != "TERM") + 0.5 * (way > 0 and steps > 1))
        return nearest

    narrowed = []
    for mention in found:
        near = {name: pointing(mention, name) if len(mention.choices) > 1 else 0 for name in mention.choices}
        valid = [name for name, value in mention.choices.items() if value is not None]
        # A term's own name outweighs that the value fits another. A mere related word does not.
        field = [name for name in near if name in valid or near[name] < 4] or list(near)
        kept = [name for name in field if near[name] == min(map(near.__getitem__, field))]
        narrowed.append(mention._replace(choices={name: mention.choices[name] for name in kept}))
    settled = {name for mention in narrowed if len(mention.choices) == 1 for name in mention.choices}
    resolved: list[Mention] = []
    for mention in narrowed:
        at = places[mention.start]
        beside = [
            m
            for m in narrowed
            if abs(places[m.start] - at) == 2 and words[(places[m.start] + at) // 2].text in ("or", "to")
        ]
        options = [
            [hint],
            [n for m in beside if len(m.choices) == 1 for n in m.choices],
            mention.choices.keys() - settled,
        ]
        kept = next(
            (fit for each in options if len(fit := [n for n in mention.choices if n in each]) == 1),
            list(mention.choices),
        )
        resolved.append(mention._replace(choices={name: mention.choices[name] for name in kept}))
    return resolved


def _assign(said: Said, mentions: list[Mention]) -> None:
    """Sort the values into those that are wanted and those that are refused. Of two, the later is meant."""
    words, refused = said.words, False
    places, previous = {word.start: at for at, word in enumerate(words) if word.tag == "VALUE"}, -1
    for mention in mentions:
        at, (name, value) = places[mention.start], next(iter(mention.choices.items()))
        words[at] = words[at]._replace(item=name)
        alternative = previous >= 0 and _are_alternatives(words, previous, at)
        previous, refused = at, refused if alternative else _is_refused(words, at)
        if refused:
            said.refused.setdefault(name, []).extend(
                [value] * (value is not None and len(mention.choices) == 1)
            )
        elif all(each is None for each in mention.choices.values()):
            said.impossible += [each for each in mention.choices if not (alternative and each in said.wanted)]
        elif len(mention.choices) > 1:
            said.ambiguous = list(mention.choices)
        elif isinstance(value, Change):
            said.changes[name] = value.by
        else:
            said.wanted[name] = [*said.wanted.get(name, ()), value] if alternative else [value]
            said.impossible = [each for each in said.impossible if each != name]


def _are_alternatives(words: list[Word], first: int, second: int) -> bool:
    """Whether two values are of one list, as in "Tokyo, Seoul or Sydney"."""
    listed = {word.text for word in words[first + 1 : second]} <= _BETWEEN_ALTERNATIVES
    either = any(word.text in ("or", "nor") for word in words[first : second + 5])
    return words[first].item == words[second].item and listed and either


def _is_refused(words: list[Word], at: int) -> bool:
    before, after = _clause_text(words, at, -1), _clause_text(words, at, 1)
    if before.split()[-1:] == ["from"]:
        return after.startswith("to #")
    return bool(
        (_REFUSED_BEFORE.search(before) and not _LIMIT.search(before)) or _REFUSED_AFTER.search(after)
    )


def _clause_text(words: list[Word], at: int, way: int) -> str:
    return " ".join(word.text for word in clause_words(words, at, way)[::way])


def _note_cares(said: Said) -> None:
    for at, word in enumerate(said.words):
        if word.tag == "TERM":
            clause = f"{_clause_text(said.words, at, -1)} # {_clause_text(said.words, at, 1)}"
            negated = re.search(r"\b(not|no|dont|doesnt|isnt|less|never)\b", clause)
            if _INDIFFERENT.search(clause) or _MATTERS.search(clause):
                said.cares[word.item] = -1 if _INDIFFERENT.search(clause) or negated else 1
