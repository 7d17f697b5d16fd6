"""The readings that a message in a sale might have, each with its features."""

import math
import re
from collections.abc import Iterable, Iterator

from ....core.turn import UNCLEAR, Turn
from ....language.clauses import Clause, add_stances, find_clauses, grams, occasion, surroundings
from ....language.conditions import find_condition
from ....language.learned import Analysis
from ....language.phrases import Word, tags_of
from ....language.scorer import Candidates, encoded, offering
from ..game import PriceContext
from .amounts import Use, find_uses, implied, in_full
from .currencies import marks_of
from .rules import read_by_rules
from .stance import find_stance
from .words import tag_words

_NUMBERS = ("NUMBER", "MONEY")
_REACH = 7  # words
_PRICE = r"#(new|theirs|own|listing)"
_MOVING = re.compile(
    r"%|\b(off|less|lower|under|below|cheaper|down|drop|knock|shave|cut|reduce|discount|percent|per cent|more|up|extra"
    r"|another|add|raise|bump|increase|top|higher|above|over|by)\b"
)
_THING = r"(?!(\w+ ){0,2}(deal|effort|flexib|willing|position|counter|heart|thank|gratitude|pleasure|smile|price|offer|cash|profit|margin|cost|hope|understanding|intent|goal|aim|belief|promise))\w"
_EXTRAS = re.compile(
    rf"({_PRICE}|^(ok )?deal|take it|^but) (with|w|plus|\+|and|including) (the|an?|your|my|some|all|new) {_THING}"
    rf"|{_PRICE} (w|\+|including|with) (?!me|you|that|this|no|pleasure|#){_THING}"
    rf"|{_PRICE} for (it|the \w+) (and|with|plus) (the|an?|your) {_THING}"
    rf"|(^|you |also )(add|include) (in |on )?(the|an?|some|your) {_THING}|(must|has to|should|to) come with"
    rf"|{_PRICE} (for|on) (both(?! (of us|parties|sides|our))|the (pair|lot|set|two)|(all )?#(count|small) (?!(am|pm)))"
    rf"|{_PRICE} (for|on) (all )?#(count|small)$|{_PRICE} (each|apiece|a piece|per (piece|pair))"
    rf"|(take|buy|want|get) (both|#count) (of them |\w+ )?(for|at) #|#count \w+s (for|at) #"
    r"|#\w+ (an? |per |every |each )?(week|month|mo)(ly)? (for #|over|until)|#small (an?|per|every|each) (week|month)"
    r"|over #count (weeks|months)|#(count|small) (\w+ )?payments|#\w+ (now|down|today) .*#\w+ (later|next|on|in|after)"
)


def analyse(speaker: int, text: str, context: PriceContext) -> Analysis:
    words = tag_words(text, context.listing, context.currency)
    stance = find_stance(words, context.last)
    ruled = read_by_rules(speaker, text, words, stance, context)
    clauses = find_clauses(text, words, lambda word: _placeholder(word, speaker, context))
    candidates, around = Candidates(), surroundings(clauses)
    uses = find_uses(words, context)
    amounts = [f"has:{use.name} {_relation(price, speaker, context)}" for use, price in uses.values()]
    add_stances(candidates, clauses, around, ruled, context, context.position(speaker), amounts)
    _add_prices(candidates, words, uses, zip(clauses, around, strict=True), ruled, context)

    def has_terms(clause: Clause, said: str) -> object:
        foreign = any(set(word.item.split()) - marks_of(context.currency) for word in clause.words)
        return (
            foreign or _EXTRAS.search(said) or ("CURRENCY" in clause.tags and _names_other(clause, context))
        )

    condition = find_condition(text, clauses, _names_price, has_terms)
    small_talk = UNCLEAR if ruled.intent == UNCLEAR else stance.small_talk
    return Analysis(ruled, candidates, stance.final, small_talk, condition, _is_garbled(words, context))


def _placeholder(word: Word, speaker: int, context: PriceContext) -> str:
    if word.tag not in _NUMBERS:
        return ""
    if word.tag == "NUMBER" and word.number < min(10, 0.2 * context.listing):
        return "#one" if word.number == 1 else "#count"
    return _relation(word.number, speaker, context)


def _relation(price: float, speaker: int, context: PriceContext) -> str:
    known = {
        context.listing: "#listing",
        context.offers[speaker]: "#own",
        context.acceptable(speaker): "#theirs",
    }
    if price in known:
        return known[price]
    return "#small" if price < 0.35 * context.listing else "#new" if price < 2 * context.listing else "#large"


def _names_price(clause: Clause) -> bool:
    return any(word.tag in (*_NUMBERS, "MIDDLE", "FULL", "HALF") for word in clause.words) and not (
        {"#one", "#count"} & set(clause.tags)
        and "OFFER" not in clause.tags
        and not re.search(_PRICE, " ".join(clause.tags))
    )


def _names_other(clause: Clause, context: PriceContext) -> bool:
    """Whether a clause has another currency apart from its number: "180 in pesos"."""
    return any(
        word.tag == "CURRENCY" and word.text not in marks_of(context.currency) for word in clause.words
    )


def _is_garbled(words: list[Word], context: PriceContext) -> bool:
    """Whether the only amounts are tiny, or run into other figures, as a number that was not understood does."""
    numbers = [word for word in words if word.tag in _NUMBERS]
    if any(0.3 <= word.number / context.listing <= 3 for word in numbers) or tags_of(words) & {
        "OFF",
        "KNOCK",
    }:
        return False
    return any(
        0 <= b.start - a.end <= 1
        for a in numbers
        for b in words
        if b.tag in (*_NUMBERS, "UNKNOWN") and (b.tag != "UNKNOWN" or b.start == a.end)
    ) or bool(numbers and max(word.number for word in numbers) < 0.002 * context.listing)


def _add_prices(
    candidates: Candidates,
    words: list[Word],
    uses: dict[int, tuple[Use, float]],
    clauses: Iterable[tuple[Clause, list[str]]],
    ruled: Turn,
    context: PriceContext,
) -> None:
    speaker = ruled.speaker
    amounts = [word.number for word in words if word.tag in _NUMBERS]
    rivals = {n for n in amounts if _relation(n, speaker, context) == "#new"}
    for clause, near in clauses:
        for at, word in enumerate(clause.words):
            if word.start not in uses:
                continue
            use, ruled_price = uses[word.start]
            moves = bool(_MOVING.search(" ".join(clause.tokens))) and word.text != "one"
            if not (use or moves or word.tag != "NUMBER" or 0.25 < word.number / context.listing < 2):
                continue
            wording = encoded([*_wording(clause, at), *clause.marks, *near, word.tag, f"use:{use.name}"])
            for way, price in _prices(word, clause.words[at + 1 : at + 2], moves, context):
                if not 0 < (price := round(price, 2)) < 1e13:
                    continue
                relation, last = _relation(price, speaker, context), amounts[-1:] == [word.number]
                facts = [
                    relation,
                    f"{relation} {context.role(speaker)} {context.offers[speaker] is None}",
                    _place(price, speaker, context),
                ]
                facts += [
                    f"rules:{price == ruled.offer} {ruled.act}",
                    f"ruled:{price == ruled_price} {use.name}",
                ]
                facts += [
                    f"{relation} rivals:{min(len(rivals - {price}), 2)}",
                    f"last:{last} {len(rivals) > 1}",
                ]
                facts += [f"size:{round(2 * math.log(price / context.listing))} {word.tag}"]
                facts += [f"{way} {fact}" for fact in facts] + [f"answers:{occasion(speaker, context)}"]
                parts = [candidates.part(way, wording), candidates.part("price", encoded(facts))]
                opens = speaker == context.seller and context.offers[speaker] is None
                if way != "said" or relation in ("#theirs", "#own") or (relation == "#listing" and not opens):
                    parts.append(candidates.part(relation if way == "said" else "worked out", wording))
                candidates.add(offering(price), *parts)


def _wording(clause: Clause, at: int) -> list[str]:
    """The words on each side of an amount."""
    features = []
    texts = [tag if tag[0] == "#" else word.text for word, tag in zip(clause.words, clause.tags, strict=True)]
    for kind, said in (("word", texts), ("tag", clause.tags)):
        left = ["^", *" ".join(said[max(at - _REACH, 0) : at]).split()]
        right = [*" ".join(said[at + 1 : at + 1 + _REACH]).split(), "$"]
        features += grams("left:", left[-_REACH:]) + grams("right:", right[:_REACH])
        features += [f"{kind}<{' '.join(left[-n:])}" for n in (1, 2, 3)]
        features += [f"{kind}>{' '.join(right[:n])}" for n in (1, 2, 3)]
        features.append(f"{kind}:{left[-1]} _ {right[0]}")
    return features


def _prices(word: Word, after: list[Word], moves: bool, context: PriceContext) -> Iterator[tuple[str, float]]:
    """The prices that an amount could stand for, and in which way. `moves` is whether it may be a change."""
    amount, asking, bid = word.number, context.asking, context.bid
    if word.tag not in _NUMBERS:
        yield word.tag, implied(word.tag, context) or 0
    elif after and after[0].tag == "PERCENT":
        yield "per cent off the listing", context.listing * (1 - amount / 100)
        yield "per cent off the ask", asking * (1 - amount / 100) * (asking != context.listing)
        yield "per cent of the listing", context.listing * amount / 100
    else:
        yield "said", amount
        if (whole := in_full(amount, context)) != amount:
            yield "shortened", whole
        if moves and amount < 0.5 * context.listing:
            yield "off the ask", asking - amount
            if asking != context.listing:
                yield "off the listing", context.listing - amount
            yield "on the bid", bid + amount if bid else 0


def _place(price: float, speaker: int, context: PriceContext) -> str:
    """Where a price lies among the two sides' positions."""
    place = "over" if price > context.asking else "between" if price >= (context.bid or 0) else "under"
    return f"{place} {context.role(speaker)} {context.bid is None} {context.offers[context.seller] is None}"
