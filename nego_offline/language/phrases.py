"""Tagged words, and the patterns in which phrases are listed."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

MAX_MESSAGE = 5_000  # characters; a longer message is not read
MOST_TOKENS = 1_000  # words, numbers and marks; nor is a message with more
UP_TO_TWELVE = "zero one two three four five six seven eight nine ten eleven twelve".split()
AMOUNTS = "NUMBER", "MONEY"  # their tags


class Word(NamedTuple):
    """A word, a known phrase or an amount in a message."""

    tag: str  # a vocabulary's, or NUMBER, MONEY, QUESTION, COMMA, STOP or UNKNOWN
    text: str = ""  # in lower case, with typos corrected
    start: int = 0  # offsets in the message
    end: int = 0
    item: str = ""  # the item that it names, or the marks of its currency
    plural: bool = False
    number: float = 0
    others: tuple[float, ...] = ()  # what else it could be: "two fifty" is 250 or 2.5


def expand(patterns: str) -> Iterator[str]:
    """Expand comma-separated patterns, where a/b is either word and a trailing ? makes a word optional."""
    for pattern in patterns.split(","):
        choices = [re.split(r"/|\?$", word) for word in pattern.split()]  # the ? leaves an empty choice
        yield from (" ".join(filter(None, words)) for words in product(*choices))


def tagged(patterns: dict[str, str]) -> dict[str, Word]:
    """Each phrase of the patterns with its tag. Where two tags list a phrase, the later one has it."""
    return {phrase: Word(tag) for tag, own in patterns.items() for phrase in expand(own) if phrase}


def listed(phrases: Iterable[str], joint: str = "and") -> str:
    *first, last = list(phrases) or [""]
    return f"{', '.join(first)} {joint} {last}" if first else last


def tags_of(words: Iterable[Word]) -> set[str]:
    return {word.tag for word in words}


@lru_cache(20_000)
def stem(word: str) -> str:
    """A word without its commonest endings, so that "ships", "shipped" and "shipping" are one."""
    return re.sub(r"(?<=...)((?<=(.))\2(ed|ing)|ies|es|ed|ing|ly|e|y|(?<!s)s)$", "", word.lower())
