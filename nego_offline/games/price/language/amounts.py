"""Finds the price that a message offers among its numbers."""

import re
from enum import IntEnum
from itertools import takewhile

from ....language.phrases import Word, split_at, tags_of
from ..game import PriceContext

_SENTENCE_BREAKS = {"STOP", "QUESTION"}
_CLAUSE_BREAKS = {"COMMA", "BUT", "IF", "BECAUSE"}
_NUMBERS = {"NUMBER", "MONEY"}
_CLAUSE_EDGES = _CLAUSE_BREAKS | _NUMBERS
IMPLYING = {"MIDDLE", "FULL", "HALF"}  # tags that stand for a price
_CUES = {"OFFER", "DEAL", "CLOSE", "FINAL", "FIRM", "BOUND", "MIDDLE", "HAGGLE", "HEDGE", "YES"}
_UNDOES_IMPLIED = {"NOT", "BOUND", "WH", "OFF", "HAGGLE"}
_REACH = 8  # words
_NAMES_FEE = re.compile(
    r"(deposit|fee) (of|to|is)$|the (deposit|fee)$|(?<!with )(shipping|delivery) (is|would be|will be)$"
)


class Use(IntEnum):
    """The role of an amount in its sentence. The amount with the highest is the message's offer."""

    NONE = 0  # no price at all: a year, a size, a fee
    REFUSED = 1  # "i can't do 200"
    QUOTED = 2  # "i paid 400 for it"
    LISTED = 3  # "i'm asking 265"
    IMPLIED = 4  # "20 off", "let's split the difference"
    SAID = 5
    OFFERED = 6


Uses = dict[int, tuple[Use, float]]  # each amount's use and the price that it stands for, by where it starts


def find_uses(words: list[Word], context: PriceContext) -> Uses:
    found = {}
    for sentence in split_at(_SENTENCE_BREAKS, words):
        tags = tags_of(sentence)
        for at, word in enumerate(sentence):
            if word.tag in _NUMBERS:
                found[word.start] = _read(sentence, tags, at, context)
            elif word.tag in IMPLYING and (price := implied(word.tag, context)):
                before = tags_of(_clause(sentence[max(at - _REACH, 0) : at][::-1]))
                offered = (word.tag == "MIDDLE" or "OFFER" in before) and not before & _UNDOES_IMPLIED
                found[word.start] = Use.IMPLIED if offered else Use.NONE, price
    return found


def find_price(uses: Uses, context: PriceContext) -> tuple[Use, float]:
    """The amount that is most like an offer, and its use."""

    def likeness(candidate: tuple[Use, float]) -> tuple[bool, bool, bool, Use]:
        use, price = candidate
        plausible = use >= Use.LISTED and 0.3 <= price / context.listing <= 1.5
        said = plausible and use >= Use.SAID
        is_new = price not in (context.listing, *context.offers)
        return plausible, said and is_new, said and (context.bid or 0) <= price <= context.asking, use

    # Of equals the last counts, since people name the price that they turn down before their own.
    prices = [(use, price) for use, price in reversed(uses.values()) if use and price > 0]
    return max(prices, key=likeness, default=(Use.NONE, 0.0))


def implied(tag: str, context: PriceContext) -> float | None:
    if tag == "MIDDLE":
        return context.bid and round((context.bid + context.asking) / 2, 2)
    return context.listing if tag == "FULL" else round(context.listing / 2, 2)


def _clause(words: list[Word]) -> list[Word]:
    """The words up to the clause's edge, or up to another number."""
    return list(takewhile(lambda word: word.tag not in _CLAUSE_EDGES, words[:_REACH]))


def _read(sentence: list[Word], tags: set[str], at: int, context: PriceContext) -> tuple[Use, float]:
    """The use of the number at `at`, and the price that it stands for. `tags` are the sentence's."""
    word, amount = sentence[at], sentence[at].number
    before = _clause(sentence[max(at - _REACH, 0) : at][::-1])  # nearest first, as `after` is
    after = _clause(sentence[at + 1 : at + 1 + _REACH])
    lead, tail = [word.tag for word in before], [word.tag for word in after]
    if tail[:1] == ["PERCENT"]:
        is_discount = "NOT" not in lead and (tail[1:2] == ["OFF"] or "KNOCK" in lead[:2])
        return Use.IMPLIED if is_discount else Use.NONE, round(context.listing * (1 - amount / 100), 2)
    if word.tag == "NUMBER" and _counts_something(word, before, after, context):
        return Use.NONE, amount

    alone = len(sentence) <= 2 and "UNKNOWN" not in tags
    if word.tag == "NUMBER" and (lead[:1] == ["OFFER"] or (alone and context.last and context.last.offer)):
        amount = in_full(amount, context)
    is_change = amount < 0.5 * context.listing
    if is_change and ("OFF" in tail[:2] or "KNOCK" in lead[:2]):
        is_offer = {"OFFER", "KNOCK"} & set(lead) and not ({"NOT", "REFERENCE"} & set(lead) or "SIDE" in tail)
        is_news = context.listing - amount != context.asking
        return Use.IMPLIED if is_offer and is_news else Use.NONE, round(context.asking - amount, 2)
    is_side_cost = amount < 0.35 * context.listing and "SIDE" in tags
    if is_change and ("EXTRA" in lead[:2] + tail[:1] or is_side_cost):
        return Use.NONE, amount

    cued = bool(_CUES & {*lead[:5], *tail[:3]})
    if _is_fee(before, after) or (word.tag == "NUMBER" and not cued and _is_fact(sentence, at, before)):
        return Use.NONE, amount

    # The less a number looks like an offer, the nearer to the listing it must be.
    signs = (cued or alone) + (word.tag == "MONEY")
    low, high = ((0.3, 1.5), (0.1, 3), (0, float("inf")))[signs]
    if not low <= amount / context.listing <= high:
        return Use.NONE, amount
    return Use.REFUSED if _is_negated(before) else _use(lead, tail, cued), amount


def in_full(amount: float, context: PriceContext) -> float:
    """Expand a shortened amount: over a dear item, "make it 5.8" and "make it 58" both mean 5,800."""
    lowest = max(context.bid or 0.5 * context.listing, 1000)
    readings = [round(amount * scale, 2) for scale in (1000, 100) if amount > 2]
    return next((reading for reading in readings if lowest <= reading <= context.asking), amount)


def _is_fee(before: list[Word], after: list[Word]) -> bool:
    """Whether an amount is a fee, as in "a $500 deposit" or "shipping is $100"."""
    said = " ".join(word.text for word in reversed(before))
    return bool(_NAMES_FEE.search(said) or (after and after[0].text in ("deposit", "fee")))


def _is_fact(sentence: list[Word], at: int, before: list[Word]) -> bool:
    """Whether a bare number is said of something else: "my son is 9", "is it the 256?"."""
    if {"price", "rent", "cash", "for"} & {word.text for word in sentence[max(at - _REACH, 0) : at + 3]}:
        return False
    texts = [word.text for word in before if word.text not in ("about", "around")]
    asks_whether = at > 1 and sentence[0].text in ("is", "are", "does", "was") and sentence[1].text != "you"
    return asks_whether or (texts[:1] in (["is"], ["are"], ["has"]) and "UNKNOWN" in tags_of(before))


def _counts_something(word: Word, before: list[Word], after: list[Word], context: PriceContext) -> bool:
    """Whether a number with no currency is a size, a model, a year or the like."""
    lead, tail = [word.tag for word in before], [word.tag for word in after]
    before_noun = tail[:1] == ["UNKNOWN"]
    prefixed = before and before[0].end == word.start and len(before[0].text) < 3
    glued = prefixed or (before_noun and after[0].start == word.end)
    is_rent = after and after[0].text in ("month", "week") and word.number > 100  # "900/month"
    if glued or (tail[:1] == ["UNIT"] and not is_rent) or lead[:1] == ["NAMED"] or word.text == "one":
        return word.text != "one" or word.number == 1
    arrives = any(word.tag == "ARRIVE" or word.text in ("come by", "come over") for word in before[:4])
    if (arrives and before[0].text in ("at", "in", "by", "around")) or "STREET" in tail[:2]:
        return True
    if (_CUES - {"YES"}) & set(lead[:2]) and lead[0] not in ("ARTICLE", "MY"):
        return before_noun and word.number < 0.3 * context.listing
    if word.number in (context.listing, *context.offers):
        return False
    is_year = re.fullmatch(r"19[5-9]\d|20[0-3]\d", word.text)
    title = context.title
    in_title = word.text in title and re.search(rf"(?<![\d$]){re.escape(word.text)}(?!\d)", title)
    heard = context.last
    asked = heard and heard.intent == "ask" and re.search(r"\b(year|old|when)\b", heard.text, re.IGNORECASE)
    named = lead[:1] in (["ARTICLE"], ["MY"]) or asked
    is_count = before_noun and word.number < min(20, context.listing / 2)
    return bool((is_year or in_title) and (named or before_noun)) or is_count


def _is_negated(before: list[Word]) -> bool:
    """Whether an amount is refused: "i don't think i can do 200", but not "i can't go under 200"."""
    between = list(takewhile(lambda word: word.tag != "NOT", before))
    if len(between) == len(before) or tags_of(between) & {"BOUND", "AND"}:
        return False
    # A new subject ends the negation: "it's not new so i'd pay 200".
    said = " ".join(word.text for word in reversed(between)).split()
    return "think" in said or not {"i", "ill", "id", "so", "then"} & set(said)


def _use(lead: list[str], tail: list[str], cued: bool) -> Use:
    own_tail = tail[: next((at for at, tag in enumerate(tail) if tag in ("AND", "OFFER")), 5)]
    denied = [tag for tag in own_tail if tag != "FILLER"][:1] == ["NOT"] and "BOUND" not in own_tail
    if ("TOO" in own_tail or denied) and "OFFER" not in lead[:2]:
        return Use.REFUSED
    nearest = next((tag for tag in lead if tag in ("OFFER", "REFERENCE", "LISTED")), None)
    if nearest == "REFERENCE" or (nearest is None and "REFERENCE" in tail[:2]):
        return Use.QUOTED
    if nearest == "LISTED":
        return Use.LISTED
    return Use.OFFERED if cued else Use.SAID
