"""Cuts a message's words into clauses."""

import re
from collections.abc import Iterator
from itertools import compress, pairwise
from typing import NamedTuple

from .phrases import Word

MARKS = {"STOP", "COMMA", "QUESTION"}
_OPENERS = {"BUT", "IF", "BECAUSE"}
_TRUTHS = "asks", "in a question", "supposed", "quoted"
_PRONOUNS = set("i im ill id ive we were well weve you youve youre youll lets it its thats".split())
_AUXILIARIES = set("is are was do does did can could would will has have shall should may any".split())
_SUBJECTS = set("i you u we that it this there they the your".split())
_ASKING = {"how", "hows", "what", "whats", "where", "why"}
_QUOTATION = re.compile(
    r"""["\u201c][^"\u201c\u201d]*["\u201d]|(?<!\w)['\u2018][^'\u2018\u2019]{2,}['\u2019](?!\w)"""
)


class Clause(NamedTuple):
    """A clause of a message.

    Attributes:
        span: The positions of the clause's words, without the mark that ends it.
        sentence: The positions of its sentence or line, with punctuation.
        marks: Labels for the whole clause, such as "asks" or "quoted".
    """

    span: range
    sentence: range
    marks: list[str]


def find_clauses(text: str, words: list[Word]) -> list[Clause]:
    in_quotes = {at for found in _QUOTATION.finditer(text) for at in range(found.start() + 1, found.end())}
    ends = [at + 1 for at, word in enumerate(words) if word.tag in ("STOP", "QUESTION") or word.text == "\n"]
    clauses = []
    for sentence in (range(*pair) for pair in pairwise([0, *ends, len(words)])):
        spans = list(_spans(words, sentence))
        questioning = bool(spans) and words[sentence[-1]].tag == "QUESTION"
        supposed = any(words[span[0]].tag == "IF" for span in spans)
        for span in spans:
            first, second, third = [*" ".join(words[at].text for at in span[:3]).split(), "", "", ""][:3]
            inverted = first in _AUXILIARIES and second in _SUBJECTS and third
            asks = (questioning and span is spans[-1]) or inverted or first in _ASKING
            quoted = in_quotes and any(words[at].start in in_quotes for at in span)
            clauses.append(
                Clause(span, sentence, list(compress(_TRUTHS, (asks, questioning, supposed, quoted))))
            )
    return clauses


def _spans(words: list[Word], sentence: range) -> Iterator[range]:
    start = sentence.start
    for at in sentence:
        word, following = words[at], words[min(at + 1, len(words) - 1)].text.partition(" ")[0]
        joins = word.text in ("and", "so") and following in _PRONOUNS | _ASKING | _AUXILIARIES
        if word.tag in MARKS or word.tag in _OPENERS or joins:
            if start < at:
                yield range(start, at)
            start = at + (word.tag in MARKS)
    if start < sentence.stop:
        yield range(start, sentence.stop)
