"""A division's part of the closing grammar: a split that gives both sides their shares."""

import re
from collections.abc import Mapping

from ....language.closing import spaced
from ....language.phrases import UP_TO_TWELVE
from ..game import Share
from .lexicon import counted, forms, is_mass, spoken

_GETS = r"(?:(?:can|will|would) )?(?:take|get|keep|have|want|like)"
_SIDES = {"mine": (rf"(?:i|ill|id) {_GETS}", "for me"), "yours": (rf"(?:you|youll) {_GETS}", "for you")}
_JOINT = r" (?:[,.;] (?:and )?|and )"
_SPLITS = [
    re.compile(pattern)
    for first, second in (("mine", "yours"), ("yours", "mine"))
    for pattern in (
        rf"{_SIDES[first][0]} (?P<{first}>.+?)(?:{_JOINT}| ){_SIDES[second][0]} (?P<{second}>.+)",
        rf"(?P<{first}>.+?) {_SIDES[first][1]}{_JOINT}(?P<{second}>.+) {_SIDES[second][1]}",
    )
]
_COUNTS = {word: n for n, word in enumerate(UP_TO_TWELVE)} | {"a": 1, "an": 1}
LONGEST = 1000  # characters


def stated_share(words: str, counts: Mapping[str, int]) -> Share | None:
    """The writer's share. The two shares must add up to all that there is, or one be "the rest"."""
    if len(words) > LONGEST or not (split := next(filter(None, (s.fullmatch(words) for s in _SPLITS)), None)):
        return None
    mine, yours = (_share(split[side], counts) for side in _SIDES)
    rest = None if yours is None else {item: counts[item] - yours[item] for item in counts}
    if split["mine"] == "the rest":
        return rest
    return mine if split["yours"] == "the rest" or mine == rest else None


def _share(words: str, counts: Mapping[str, int]) -> Share | None:
    share = dict.fromkeys(counts, 0)
    if words in ("nothing", "everything"):
        return share if words == "nothing" else dict(counts)
    while words:
        found = [(item, *amount) for item in counts if (amount := _amount(words, item, counts[item]))]
        if not found:
            return None
        item, count, words = min(found, key=lambda each: len(each[2]))  # the longest name
        if share[item] or count > counts[item]:
            return None
        share[item] = count
    return share


def _amount(words: str, item: str, most: int) -> tuple[int, str] | None:
    """How many of the item the words begin with, and the words after that."""
    singular, plural = map(spaced, forms(spoken(item)))
    said = (spaced(counted(count, item).partition(" ")[2]) for count in (1, 2))
    names = "|".join(map(re.escape, sorted({singular, plural, *said}, key=len, reverse=True)))
    if not (found := re.match(rf"(all (?:of )?the|\S+) ({names})(?: , and | , | and |$)", words)):
        return None
    amount, rest = found[1], words[found.end() :]
    if amount.split()[0] in ("all", "the"):  # "the hat" does not say how many of two
        return (most, rest) if found[2] == plural or most == 1 or is_mass(item) else None
    if re.fullmatch(r"[0-9]{1,6}", amount):
        return int(amount), rest
    if amount == "both":
        return (2, rest) if most == 2 else None
    return (_COUNTS[amount], rest) if amount in _COUNTS else None
