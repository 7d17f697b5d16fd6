"""The readings that a message in a sale might have, each with its features."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import partial

from ....core.turn import UNCLEAR, Turn
from ....language.clauses import Clause, add_stances, find_clauses, grams, occasion, surroundings
from ....language.conditions import any_of, find_condition, says_yes
from ....language.learned import Analysis
from ....language.phrases import Word
from ....language.scorer import YES, Candidates, encoded, offering
from ...bargaining.language.stance import find_stance
from ...bargaining.language.words import tag_words
from ..game import PriceContext
from .amounts import Uses, find_uses, implied, in_full
from .rules import read_by_rules
from .terms import has_terms, names_price

_NUMBERS = ("NUMBER", "MONEY")
_REACH = 7  # words
_MOVING = any_of(
    "%|percent|per cent|off|less|lower|under|below|cheaper|down|drop|knock|shave|cut|reduce|discount|by",
    "more|up|extra|another|add|raise|bump|increase|top|higher|above|over",
)
_FRACTIONS = {"half": 1 / 2, "quarters": 3 / 4, "thirds": 2 / 3}
_CHANGE = {"less", "lower", "under", "below", "cheaper", "more", "higher", "off", "minus"}
_MEASURES = re.compile(r"\b(weighs?|measures?|live|im|i am|[hs]h?es)( (about|around|over|under|only))?$")
_NO_SALE = any_of(
    r"(its|is|been|already|was|just) sold(?! (to you|for|at|then))|take (it|that|this) up with",
    r"(deal|offer|one) (elsewhere|somewhere else|(with|from) (someone|somebody))",
)


def analyse(speaker: int, text: str, context: PriceContext) -> Analysis:
    words = tag_words(text, context.listing, context.currency)
    stance, uses = find_stance(words, context.last), find_uses(words, context)
    ruled = read_by_rules(speaker, text, words, uses, stance, context)
    clauses = find_clauses(text, words, lambda word: _placeholder(word, speaker, context))
    candidates, around = Candidates(), surroundings(clauses)
    amounts = [f"has:{use.name} {_relation(price, speaker, context)}" for use, price in uses.values()]
    add_stances(candidates, clauses, around, ruled, context, context.position(speaker), amounts)
    if uses:
        _add_prices(candidates, words, uses, zip(clauses, around, strict=True), ruled, context)

    condition = find_condition(text, clauses, names_price, partial(has_terms, currency=context.currency))
    bargains = any(says_yes(clause) or names_price(clause) for clause in clauses)
    small_talk = UNCLEAR if ruled.intent == UNCLEAR else stance.small_talk
    no_yes = (ruled.intent == UNCLEAR and bargains) or any(_NO_SALE.search(each.said) for each in clauses)
    doubtful = {*map(offering, _fragments(words, context)), *[YES] * no_yes}
    return Analysis(ruled, candidates, stance.final, small_talk, condition, bargains, doubtful)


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


def _fragments(words: list[Word], context: PriceContext) -> Iterator[float]:
    """The amounts that may be no whole price, as in "two thirds of 200", "5 less" or "i weigh 190"."""
    numbers = [at for at, word in enumerate(words) if word.tag in _NUMBERS]
    for at in numbers:
        word, before = words[at], " ".join(each.text for each in words[max(at - 3, 0) : at])
        after = words[at + 1] if at + 1 < len(words) else Word("")
        tiny = word.number < 0.3 * context.listing
        others = (words[n] for n in numbers if 0 < abs(n - at) <= 2)
        runs_on = any(
            min(abs(o.start - word.end), abs(word.start - o.end)) <= 2 and o.number < 1000 for o in others
        )
        glued = after.tag == "UNKNOWN" and after.start == word.end
        of_another = re.search(
            r"(half|quarters?|thirds?|fifths?|tenths?|%|percent) of( \w+)?$|between|minus$", before
        )
        absurd = word.number < 0.002 * context.listing
        if (
            of_another
            or after.text == "minus"
            or absurd
            or (word.tag == "NUMBER" and _MEASURES.search(before))
            or (tiny and (glued or runs_on or after.text in _CHANGE))
        ):
            yield word.number


def _add_prices(
    candidates: Candidates,
    words: list[Word],
    uses: Uses,
    clauses: Iterable[tuple[Clause, list[str]]],
    ruled: Turn,
    context: PriceContext,
) -> None:
    speaker = ruled.speaker
    amounts = [word.number for word in words if word.tag in _NUMBERS]
    rivals = {n for n in amounts if _relation(n, speaker, context) == "#new"}
    for clause, near in clauses:
        moving = bool(_MOVING.search(clause.said))
        texts = [tag if tag[0] == "#" else w.text for w, tag in zip(clause.words, clause.tags, strict=True)]
        for at, word in enumerate(clause.words):
            if word.start not in uses:
                continue
            use, ruled_price = uses[word.start]
            moves = moving and (word.text != "one" or word.tag == "MONEY")
            if not (use or moves or word.tag != "NUMBER" or 0.25 < word.number / context.listing < 2):
                continue
            wording = encoded(
                [*_wording(texts, clause.tags, at), *clause.marks, *near, word.tag, f"use:{use.name}"]
            )
            for way, price in _prices(clause, at, moves, context):
                if not 0 < (price := round(price, 2)) < 1e13:
                    continue
                relation, last = _relation(price, speaker, context), amounts[-1:] == [word.number]
                role, opens = context.role(speaker), context.offers[speaker] is None
                facts = [relation, f"{relation} {role} {opens}", _place(price, speaker, context)]
                facts += [
                    f"rules:{price == ruled.offer} {ruled.act}",
                    f"use:{price == ruled_price} {use.name}",
                ]
                facts += [
                    f"{relation} among {min(len(rivals - {price}), 2)}",
                    f"last:{last} {len(rivals) > 1}",
                ]
                facts += [f"size:{round(2 * math.log(price / context.listing))} {word.tag}"]
                facts += [f"{way} {fact}" for fact in facts] + [f"answers:{occasion(speaker, context)}"]
                parts = [candidates.part(way, wording), candidates.part("price", encoded(facts))]
                asks_listing = opens and role == "seller"
                if (
                    way != "said"
                    or relation in ("#theirs", "#own")
                    or (relation == "#listing" and not asks_listing)
                ):
                    parts.append(candidates.part(relation if way == "said" else "worked out", wording))
                candidates.add(offering(price), *parts)


def _wording(texts: list[str], tags: list[str], at: int) -> list[str]:
    """The words on each side of an amount."""
    features = []
    for kind, said in (("word", texts), ("tag", tags)):
        left = ["^", *" ".join(said[max(at - _REACH, 0) : at]).split()]
        right = [*" ".join(said[at + 1 : at + 1 + _REACH]).split(), "$"]
        features += grams("left:", left[-_REACH:]) + grams("right:", right[:_REACH])
        features += [f"{kind}<{' '.join(left[-n:])}" for n in (1, 2, 3)]
        features += [f"{kind}>{' '.join(right[:n])}" for n in (1, 2, 3)]
        features.append(f"{kind}:{left[-1]} _ {right[0]}")
    return features


def _prices(clause: Clause, at: int, moves: bool, context: PriceContext) -> Iterator[tuple[str, float]]:
    """The prices that an amount could stand for, and in which way. `moves` is whether it may be a change."""
    word, after, asking, bid = clause.words[at], clause.words[at + 1 :], context.asking, context.bid
    amount, before = word.number, " ".join(each.text for each in clause.words[max(at - 4, 0) : at])
    second = next((each.number for each in after[:4] if each.tag in _NUMBERS), 0)
    if word.tag not in _NUMBERS:
        yield word.tag, implied(word.tag, context) or 0
    elif after and after[0].tag == "PERCENT":
        yield "per cent off the listing", context.listing * (1 - amount / 100)
        yield "per cent off the ask", asking * (1 - amount / 100) * (asking != context.listing)
        yield "per cent of the listing", context.listing * amount / 100
    else:
        if not (after and after[0].text == "off" and moves and amount < 0.5 * context.listing):
            yield "said", amount
        if second and "between" in before:
            yield "between", (amount + second) / 2
        if second and after[0].text in ("minus", "less", "-"):
            yield "minus", amount - second
        for fraction, share in _FRACTIONS.items():
            if re.search(rf"\b{fraction} of( \w+)?$", before) or (
                fraction == "half" and before.endswith("half")
            ):
                yield "a part of", amount * share
        if word.tag == "NUMBER" and (whole := in_full(amount, context)) != amount:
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
