"""Finds the runs of items that a message names: "the book and two hats"."""

import re
from typing import NamedTuple

from ....language.phrases import Word
from .lexicon import is_mass

_DETERMINERS = {"A", "THE", "ALL", "HALF", "OF", "NUMBER", "OTHER", "MORE", "NO", "NOTHING", "REST", "LEAST"}
_DETERMINERS |= {"MOST", "SOME"}
_HEADS = {"ITEM", "EACH", "EVERYTHING", "REST", "NUMBER", "NOTHING", "ALL"}  # what a mention can end on
_JOINTS = {"AND", "COMMA", "ALSO", "ONLY"}
_VERBS = {"TAKE", "GET", "WANT", "GIVE", "GIMME", "YOU", "ME"}
_LONGEST_LEAD = 6
_UNKNOWN_IN_LIST = re.compile(
    r"ITEM AND (THE|A|NUMBER) UNKNOWN (STOP|COMMA|QUESTION)|(THE|A|NUMBER) UNKNOWN AND (THE|A|NUMBER) ITEM"
)


class Mention(NamedTuple):
    """One item that a message names, and how much of it."""

    item: str  # empty for every item: "one of each", "the rest"
    amount: float | str  # a number where one was said, else "all", "most", "half", "one" or "rest"
    first: int  # the words that it spans
    last: int
    amends: bool = False  # "at least one", "one of the": it changes the offer on the table in this item alone
    extra: bool = False  # "one more": on top of that offer
    vague: bool = False  # "water", "extra food": no amount at all
    shared: float = 0  # the number before it, which it may share: "2 food and water"

    @property
    def is_remainder(self) -> bool:
        return not self.item and self.amount in ("rest", "all")


def find_bundles(words: list[Word], topic: str) -> list[list[Mention]]:
    """Find the runs of mentions. A bare "both" or "two" refers to `topic`, until an item is named."""
    tags = [word.tag for word in words]
    bundles: list[list[Mention]] = []
    unread = 0
    for at, tag in enumerate(tags):
        if tag not in _HEADS:
            continue
        first = at
        while first > max(unread, at - _LONGEST_LEAD) and tags[first - 1] in _DETERMINERS:
            first -= 1
        mention = _item(words, first, at) if tag == "ITEM" else _stand_in(words, first, at, topic)
        if mention is None:
            continue
        named = {earlier.item for earlier in bundles[-1]} if bundles else set()
        if bundles and set(tags[unread:first]) <= _JOINTS and mention.item not in named - {""}:
            last = bundles[-1][-1]
            number = last.shared if isinstance(last.amount, str) else last.amount
            bundles[-1].append(mention._replace(shared=number) if mention.vague and first == at else mention)
        else:
            bundles.append([mention])
        unread, topic = at + 1, mention.item or topic
    return bundles


def lists_unknown_item(words: list[Word]) -> bool:
    """Whether a list has an unknown item, as "the hats and the car" has. To skip it would be a guess."""
    tags = " ".join([word.tag for word in words]) + " STOP"
    return "UNKNOWN" in tags and bool(_UNKNOWN_IN_LIST.search(tags))


def _item(words: list[Word], first: int, at: int) -> Mention:
    lead = [word.tag for word in words[first:at]]
    numbers = [word.number for word in words[first:at] if word.tag == "NUMBER"]
    amount: float | str
    if "NOTHING" in lead or lead[-1:] == ["NO"]:
        amount = 0
    elif numbers:
        amount = numbers[0]
    elif "MOST" in lead:
        amount = "most"
    elif {"MORE", "A", "SOME"} & set(lead) and "ALL" not in lead:
        amount = 1
    elif "REST" in lead or "OTHER" in lead:
        amount = "rest"
    elif "HALF" in lead:
        amount = "half"
    else:
        amount = "all" if words[at].plural or "ALL" in lead else "one"
    amends = "LEAST" in lead or (bool(numbers) and "OF" in lead)
    if not is_mass(words[at].item):
        return Mention(words[at].item, amount, first, at, amends, extra="MORE" in lead)
    # "2 extra water" is 2 water, and "careful with the water" or "there is no water" no share at all.
    extra = any(word.text in ("more", "another") for word in words[first:at])
    before = words[first - 1] if first else Word("")
    in_passing = (before.tag in ("UNKNOWN", "FILLER") or before.text == "with") and lead in (["THE"], ["NO"])
    vague = set(lead) <= {"MORE", "OF", "SOME"} or lead == ["THE", "MORE"] or in_passing
    return Mention(words[at].item, amount, first, at, amends, extra, vague)


def _stand_in(words: list[Word], first: int, at: int, topic: str) -> Mention | None:
    """A mention that names no item itself."""
    head = words[at]
    before = words[first - 1].tag if first else ""
    following = [word.tag for word in words[at + 1 : at + _LONGEST_LEAD]] + ["STOP"]
    numbers = [word.number for word in words[first:at] if word.tag == "NUMBER"]
    if head.tag == "EACH" and numbers and "WORTH" not in (before, following[0]):
        return Mention("", numbers[-1], first, at)
    if next(tag for tag in following if tag not in _DETERMINERS) in ("ITEM", "EACH"):
        return None  # it leads up to the mention proper
    if head.tag == "EVERYTHING" and following[:2] == ["FILLER", "YES"]:
        return None  # "everything looks good"
    if head.tag == "NUMBER" and following[:2] == ["OF", "NUMBER"] and following[2:3] == ["UNKNOWN"]:
        return None  # "5 out of 9 items"
    if head.tag in ("REST", "EVERYTHING"):
        return Mention("", "rest" if head.tag == "REST" else "all", first, at)
    if topic and head.tag == "NUMBER" and following[0] in ("MINE", "YOURS"):  # "2 hats for me and 1 for you"
        return Mention(topic, head.number, first, at)
    if before not in _VERBS or following[0] in ("WORTH", "UNKNOWN", "MORE", "OTHER", "EXCEPT", "BUT", "REST"):
        return None
    if head.tag == "NOTHING":
        return Mention("", 0, first, at)
    if topic and head.tag in ("NUMBER", "ALL"):
        return Mention(topic, head.number if head.tag == "NUMBER" else "all", first, at, amends=True)
    return None
