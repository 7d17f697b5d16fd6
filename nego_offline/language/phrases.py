"""Tags the known phrases in a run of words."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

MAX_MESSAGE = 5_000  # characters; a longer message is not read
MOST_TOKENS = 1_000  # words, numbers and marks; nor is a message with more
APOSTROPHES = str.maketrans("", "", "'`\u2019")  # dropped before matching, so that "i'll" is "ill"
UP_TO_TWELVE = "zero one two three four five six seven eight nine ten eleven twelve".split()
LETTERS = r"[^\W\d_]+(?:['`\u2019][^\W\d_]+)?"
# Full-width forms and odd spaces, one character for one, so that offsets hold.
PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | dict.fromkeys(b"\xa0", 32)
PLAIN |= dict.fromkeys([0x2007, 0x2009, 0x202F, 0x3000], 32) | dict.fromkeys([0x2013, 0x2014], ord(","))
_SHORTHAND = dict(
    pair.split("=")
    for pair in "tht=that r=are urs=yours wit=with wiv=with n=and dat=that taht=that thts=thats hw=how "
    "abt=about wud=would wld=would cud=could "
    "cld=could pls=please plz=please wat=what wht=what gud=good gd=good wrks=works wrk=work tak=take "
    "tke=take "
    "ur=your wil=will fr=for snds=sounds souns=sounds soundz=sounds oki=ok okie=ok okies=ok oky=ok okai=ok "
    "aight=alright ight=alright alrite=alright allright=alright yah=yeah yeh=yeah yas=yes yess=yes "
    "dealio=deal deel=deal acept=accept accpt=accept accep=accept agre=agree agred=agreed thnx=thanks "
    "thanx=thanks tmrw=tomorrow dnt=dont cnt=cant".split()
)
_HELD_KEY = re.compile(r"(.)\1{2,}")
# Words that decide a reading, each with a letter missing.
_CUT_SHORT = {
    word[:at] + word[at + 1 :]: word
    for word in "accept accepted agreed sounds happy would could offer perfect alright about works "
    "thanks".split()
    for at in range(1, len(word) - 1)
    if word[:at] + word[at + 1 :]
    not in (
        "cold",
        "woks",
        "abut",
        "tanks",
    )
}


class Word(NamedTuple):
    """A word or a known phrase in a message, with its tag."""

    tag: str  # a lexicon's, or ITEM, NUMBER, QUESTION, COMMA, STOP or UNKNOWN
    text: str = ""  # in lower case, mended
    start: int = 0  # offsets in the message
    end: int = 0
    item: str = ""
    plural: bool = False
    number: float = 0


UNKNOWN = Word("UNKNOWN")
_MARKS_BY_TAG = {"STOP": ".!;", "COMMA": ",-\n", "QUESTION": "?"}
MARKS = {mark: Word(tag) for tag, marks in _MARKS_BY_TAG.items() for mark in marks}


def expand(patterns: str) -> Iterator[str]:
    """Expand comma-separated patterns, where a/b is either word and a trailing ? makes a word optional."""
    for pattern in patterns.split(","):
        choices = [re.split(r"/|\?$", word) for word in pattern.split()]  # the ? leaves an empty choice
        yield from (" ".join(filter(None, words)) for words in product(*choices))


def listed(phrases: Iterable[str], joint: str = "and") -> str:
    *first, last = list(phrases) or [""]
    return f"{', '.join(first)} {joint} {last}" if first else last


def tags_of(words: Iterable[Word]) -> set[str]:
    return {word.tag for word in words}


def after_last_but(words: list[Word]) -> list[Word]:
    """The words that give a message's answer, as in "not great, but fine" or "good, but no"."""
    return words[max((at + 1 for at, word in enumerate(words) if word.tag == "BUT"), default=0) :]


def split_at(breaks: set[str], words: Iterable[Word]) -> list[list[Word]]:
    runs: list[list[Word]] = [[]]
    for word in words:
        if word.tag in breaks:
            runs.append([])
        else:
            runs[-1].append(word)
    return list(filter(None, runs))


class PhraseTagger:
    """A tagger of the phrases in `meanings`. `unlisted` tags any other word."""

    def __init__(self, meanings: Mapping[str, Word], unlisted: Callable[[str], Word]) -> None:
        self._meanings, self._unlisted = meanings, unlisted
        split = [phrase.split(" ") for phrase in meanings]
        self._beginnings = {" ".join(words[:n]) for words in split for n in range(1, len(words))}
        self.vocabulary = frozenset(word for words in split for word in words)

    def __call__(self, found: Sequence[tuple[str, tuple[int, int]]]) -> list[Word]:
        """Tag words, each given with its span. Of phrases that overlap, the longest wins."""
        ends = self._phrase_ends([word for word, _ in found])
        words, read = [], 0
        for at, (phrase, (start, end)) in enumerate(found):
            if at < read:
                continue
            if at in ends:
                read = ends[at]
                phrase, end = " ".join([word for word, _ in found[at:read]]), found[read - 1][1][1]
            tag, _, _, _, item, plural, number = self._meanings.get(phrase) or self._unlisted(phrase)
            words.append(Word(tag, phrase, start, end, item, plural, number))
        return words

    def _phrase_ends(self, words: list[str]) -> dict[int, int]:
        """Where each phrase of several words ends, by its start."""
        spans = []
        for start, phrase in enumerate(words):
            end = start + 1
            while phrase in self._beginnings and end < len(words):
                phrase, end = f"{phrase} {words[end]}", end + 1
                if phrase in self._meanings:
                    spans.append((start, end))
        ends, taken = {}, set[int]()
        for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
            if taken.isdisjoint(range(start, end)):
                ends[start] = end
                taken.update(range(start, end))
        return ends


def one_slip_apart(typed: str, word: str) -> bool:
    """Whether two words differ by one letter added, dropped or changed, or two neighbours swapped."""
    if abs(len(typed) - len(word)) > 1:
        return False
    slips = (at for at, (a, b) in enumerate(zip(typed, word, strict=False)) if a != b)
    same = next(slips, min(len(typed), len(word)))
    a, b = typed[same:], word[same:]
    return a[1:] in (b, b[1:]) or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])


def unslipped(typed: str, known: Container[str]) -> str:
    """The known word behind a shorthand, two swapped letters or a key held down: "tht", "tkae", "okk"."""
    if typed in known or not (typed.isalpha() and len(typed) < 20):
        return typed
    if typed in _SHORTHAND:
        return _SHORTHAND[typed]
    drawn_out = [_HELD_KEY.sub(kept, typed) for kept in (r"\1", r"\1\1")] if _HELD_KEY.search(typed) else []
    drawn_out.append(typed[:-1] if typed[-2:-1] == typed[-1] not in "sl" else typed)
    swaps = [typed[:at] + typed[at + 1] + typed[at] + typed[at + 2 :] for at in range(1, len(typed) - 1)]
    near = (word for word in drawn_out + swaps * (len(typed) > 3) if word in known)
    return next(near, _CUT_SHORT.get(typed, typed))
