"""Tags the known phrases in a run of words, with spaCy's phrase matcher."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import groupby, product
from typing import Any, NamedTuple

MAX_MESSAGE = 5_000  # characters; a longer message is not read
APOSTROPHES = str.maketrans("", "", "'`\u2019")  # dropped before matching, so that "i'll" is "ill"
UP_TO_TWELVE = "zero one two three four five six seven eight nine ten eleven twelve".split()
LETTERS = r"[^\W\d_]+(?:['`\u2019][^\W\d_]+)?"


class Word(NamedTuple):
    """A word or a known phrase in a message, with its tag."""

    tag: str  # a lexicon's, or ITEM, NUMBER, QUESTION, COMMA, STOP or UNKNOWN
    text: str = ""  # in lower case, mended
    start: int = 0  # offsets in the message
    end: int = 0
    item: str = ""
    plural: bool = False
    number: float = 0


_MARKS_BY_TAG = {"STOP": ".!;", "COMMA": ",-\n", "QUESTION": "?"}
MARKS = {mark: Word(tag) for tag, marks in _MARKS_BY_TAG.items() for mark in marks}


def expand(patterns: str) -> Iterator[str]:
    """Expand comma-separated patterns, where a/b is either word and a trailing ? makes a word optional."""
    for pattern in patterns.split(","):
        choices = [re.split(r"/|\?$", word) for word in pattern.split()]  # the ? leaves an empty choice
        yield from (" ".join(filter(None, words)) for words in product(*choices))


def tags_of(words: Iterable[Word]) -> set[str]:
    return {word.tag for word in words}


def after_last_but(words: list[Word]) -> list[Word]:
    """The words that give a message's answer, as in "not great, but fine" or "good, but no"."""
    return words[max((at + 1 for at, word in enumerate(words) if word.tag == "BUT"), default=0) :]


def split_at(breaks: set[str], words: Iterable[Word]) -> list[list[Word]]:
    return [list(run) for is_break, run in groupby(words, lambda word: word.tag in breaks) if not is_break]


@cache
def _english() -> Any:
    import spacy  # takes seconds, and the arena does without it

    return spacy.blank("en")


class PhraseTagger:
    """A tagger of the phrases in `meanings`. `unlisted` tags any other word."""

    def __init__(self, meanings: Mapping[str, Word], unlisted: Callable[[str], Word]) -> None:
        from spacy.matcher import PhraseMatcher
        from spacy.tokens import Doc
        from spacy.util import filter_spans

        self._meanings, self._unlisted, self._longest = meanings, unlisted, filter_spans
        self._doc, self._matcher = partial(Doc, _english().vocab), PhraseMatcher(_english().vocab)
        self._matcher.add("phrase", [self._doc(words=phrase.split(" ")) for phrase in meanings])

    def __call__(self, found: Sequence[tuple[str, tuple[int, int]]]) -> list[Word]:
        """Tag words, each given with its span. Of phrases that overlap, the longest wins."""
        doc = self._doc(words=[word for word, _ in found])
        phrase_ends = {span.start: span.end for span in self._longest(self._matcher(doc, as_spans=True))}
        words, at = [], 0
        while at < len(found):
            end = phrase_ends.get(at, at + 1)
            phrase = " ".join(word for word, _ in found[at:end])
            meaning = self._meanings.get(phrase) or self._unlisted(phrase)
            words.append(meaning._replace(text=phrase, start=found[at][1][0], end=found[end - 1][1][1]))
            at = end
        return words
