"""Turns a message into tagged words with spaCy, mending slips of the keyboard on the way."""

import re
from functools import lru_cache
from typing import NamedTuple

import spacy
from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc
from spacy.util import filter_spans

from .lexicon import NUMBERS, PHRASES, REAL_WORDS, SYNONYMS

MAX_MESSAGE = 5_000  # characters; a longer message is not read
_TOKEN = re.compile(r"[^\W\d_]+(?:['`\u2019][^\W\d_]+)?|(?<![\w-])-\d+|\d+(?:[./]\d+)?|[.!?;,&+\n-]")
# Bullets, "book(s)" and the x of "2x hats" say nothing.
_ORNAMENT = re.compile(r"^[ \t]*(\d[.)]|-) |\(s\)|(?<![a-z])x(?![a-z])", re.IGNORECASE | re.MULTILINE)
_APOSTROPHES = str.maketrans("", "", "'`\u2019")
_MARKS = (
    dict.fromkeys(".!;", "STOP") | dict.fromkeys(",-\n", "COMMA") | {"?": "QUESTION", "&": "AND", "+": "AND"}
)
# Besides items, only words that decide an offer are worth a guess. A slip never makes a yes.
_MENDABLE = "take have give keep want need everything rest both three else you the".split()


class Word(NamedTuple):
    tag: str  # a key of PHRASES, or ITEM, NUMBER, QUESTION, COMMA, STOP or UNKNOWN
    text: str = ""  # in lower case, mended
    start: int = 0  # offsets in the message
    end: int = 0
    item: str = ""
    plural: bool = False
    number: float = 0


def plural(item: str) -> str:
    if re.search(r"[^aeiou]y$", item):
        return item[:-1] + "ies"
    return item + ("es" if item.endswith(("s", "x", "ch", "sh")) else "s")


def one_slip_apart(typed: str, word: str) -> bool:
    """One letter added, dropped or changed, or two neighbours swapped."""
    if abs(len(typed) - len(word)) > 1:
        return False
    same = next(
        (i for i, (a, b) in enumerate(zip(typed, word, strict=False)) if a != b), min(len(typed), len(word))
    )
    a, b = typed[same:], word[same:]
    return a[1:] in (b, b[1:]) or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])


class Tagger:
    """Tags messages about one set of items."""

    def __init__(self, items: tuple[str, ...]) -> None:
        self._vocab = spacy.blank("en").vocab
        self._meanings = {phrase: Word(tag) for tag, phrases in PHRASES.items() for phrase in phrases}
        self._meanings |= {mark: Word(tag) for mark, tag in _MARKS.items()}
        self._meanings |= {phrase: Word("NUMBER", number=n) for phrase, n in NUMBERS.items()}
        # An item's own name comes last, so that it wins over another item's synonym.
        names = [(name, item) for item in items for name in SYNONYMS.get(item, ())]
        names += [(" ".join(_TOKEN.findall(item.lower())), item) for item in items]
        self._item_words = []
        for name, item in names:
            for form in (plural(name), name):
                self._meanings[form] = Word("ITEM", item=item, plural=form != name)
                self._item_words.append(form)
        self._known = {word for phrase in self._meanings for word in phrase.split(" ")} | REAL_WORDS
        self._matcher = PhraseMatcher(self._vocab)
        self._matcher.add("phrase", [Doc(self._vocab, words=phrase.split(" ")) for phrase in self._meanings])
        self._mend = lru_cache(maxsize=50_000)(self._mend_word)

    def __call__(self, text: str) -> list[Word]:
        found = [
            (word, token.span())
            for token in _TOKEN.finditer(_ORNAMENT.sub(lambda ornament: " " * len(ornament[0]), text))
            for word in self._mend(token[0].lower().translate(_APOSTROPHES))
        ]
        doc = Doc(self._vocab, words=[word for word, _ in found])
        phrase_ends = {span.start: span.end for span in filter_spans(self._matcher(doc, as_spans=True))}
        words, at = [], 0
        while at < len(found):
            end = phrase_ends.get(at, at + 1)
            phrase = " ".join(word for word, _ in found[at:end])
            meaning = self._meanings.get(phrase) or _unlisted(phrase)
            words.append(meaning._replace(text=phrase, start=found[at][1][0], end=found[end - 1][1][1]))
            at = end
        return words

    def _mend_word(self, typed: str) -> tuple[str, ...]:
        if typed in self._known or not typed.isalpha() or not 2 < len(typed) < 30:
            return (typed,)
        if (undrawn := re.sub(r"(.)\1{2,}", r"\1", typed)) in self._known:  # "yesss"
            return (undrawn,)
        for cut in range(1, len(typed) - 2):
            lead, name = typed[:cut], typed[cut:]
            if name in self._item_words and lead in ("a", "the", "and", "all", "no", *NUMBERS):
                return lead, name
        near = [word for word in (*self._item_words, *_MENDABLE) if one_slip_apart(typed, word)]
        # Short words have too many neighbours for a changed first letter to be a slip.
        near = [word for word in near if len(word) > 4 or typed[0] == word[0] or set(typed) <= set(word)]
        return (min(near, key=lambda word: word.endswith("s") != typed.endswith(("s", "z")), default=typed),)


def _unlisted(word: str) -> Word:
    if not word[-1].isdecimal():
        return Word("UNKNOWN")
    return Word("NUMBER", number=int(word) if word.isdecimal() and len(word) < 9 else float("inf"))


_tagger_for = lru_cache(maxsize=32)(Tagger)


@lru_cache(maxsize=64)  # a message is tagged again as the context of its reply
def tag_words(text: str, items: tuple[str, ...]) -> list[Word]:
    return _tagger_for(items)(text) if len(text) <= MAX_MESSAGE else []
