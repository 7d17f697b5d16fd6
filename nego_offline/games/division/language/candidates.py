"""The readings that a message in a division might have."""

import re
from itertools import pairwise

from ....core.turn import UNCLEAR
from ....language.clauses import Clause, add_stances, find_clauses, surroundings
from ....language.conditions import find_condition, says_yes
from ....language.learned import Analysis
from ....language.phrases import Word
from ....language.scorer import YES
from ..game import DivisionContext
from .bundles import Mention, lists_unknown_item
from .claims import find_claims, find_owned_runs
from .lexicon import is_mass
from .offers import MOST_BUNDLES, NEITHER, PLACEHOLDERS, Offers
from .rules import read_by_rules
from .stance import find_stance
from .words import in_spoken_order, tag_words

_TRANSFERS = {"TAKE", "GET", "WANT", "GIVE", "GIMME", "THROW", "LET", "MINE", "YOURS", "SHARE", "IF"}
_THINGS = {"#item", "#n", "REST", "EVERYTHING"}
_MONEY = re.compile(r"\b(dollars?|bucks?|euros?|quid|(pay|owe|buy) me)\b")
_PRICE = re.compile(r"[$\u20ac\u00a3] ?\d|\d ?[$\u20ac\u00a3]")


def analyse(speaker: int, text: str, context: DivisionContext) -> Analysis:
    items = tuple(context.counts)
    words = in_spoken_order(tag_words(text, items))
    heard = tag_words(context.last.text, items) if context.last else []
    bundles = _as_corrected(find_owned_runs(words, _topic(context)), words)
    stance, claims = find_stance(words, heard), find_claims(words, bundles)
    ruled = read_by_rules(speaker, text, words, stance, claims, context)
    clauses = find_clauses(text, words, lambda word: PLACEHOLDERS.get(word.tag, ""))
    offers = Offers(words, clauses, bundles[-MOST_BUNDLES:], claims, stance, ruled, context)
    unclaimed = [parts[NEITHER] for parts in offers.bundle_parts]
    own = context.offers[speaker]
    add_stances(offers.candidates, clauses, surroundings(clauses), ruled, context, own, parts=unclaimed)
    offers.add_all()

    priced = _PRICE.search(text)
    condition = find_condition(text, clauses, _divides, lambda clause: priced or _MONEY.search(clause.said))
    bargains = any(says_yes(clause) or _divides(clause) for clause in clauses)
    if lists_unknown_item(words) or (ruled.intent == UNCLEAR and offers.names_too_many):
        doubtful = {reading for reading, _ in offers.candidates.derivations if reading[1]}
    else:
        doubtful = {YES} if any(c.tags[0] == "BUT" and "#item" in c.tags for c in clauses[1:]) else set()
    small_talk = ruled.intent if ruled.act == "talk" and ruled.intent != "agree" else stance.small_talk
    if small_talk == UNCLEAR and (ruled.act != "talk" or (not bundles and _chats(words))):
        small_talk = "inform"
    return Analysis(ruled, offers.candidates, stance.final, small_talk, condition, bargains, doubtful)


def _chats(words: list[Word]) -> bool:
    """Whether a message that is no move stalls, or tells of its speaker in everyday words."""
    everyday = sum(word.tag in ("I", "FILLER", "THE", "A") for word in words)
    return 3 < len(words) <= 3 * everyday or any(word.tag == "HEDGE" for word in words)


def _as_corrected(bundles: list[list[Mention]], words: list[Word]) -> list[list[Mention]]:
    """Without the bundles that the next one replaces, as in "one hat. actually, both hats"."""

    def replaces(later: list[Mention], earlier: list[Mention]) -> bool:
        between = [word for word in words[earlier[-1].last + 1 : later[0].first] if word.tag != "COMMA"]
        corrects = between and (between[-1].tag == "MEANT" or between[-1].text == "actually")
        return bool(corrects) and {m.item for m in earlier} <= {m.item for m in later}

    return [each for each, later in pairwise(bundles) if not replaces(later, each)] + bundles[-1:]


def _topic(context: DivisionContext) -> str:
    """The item that a bare number would be about: the one that the latest talk of items ended on."""
    for turn in context.recent[:-3:-1]:
        if named := [word.item for word in tag_words(turn.text, tuple(context.counts)) if word.item]:
            return (
                named[-1] if len(set(named)) == 1 or (is_mass(named[-1]) and turn.text.endswith("?")) else ""
            )
    return ""


def _divides(clause: Clause) -> bool:
    tags = set(clause.tags[1:] if clause.tokens[0] != "in" else clause.tags) | ({clause.tags[0]} - {"IF"})
    return bool(tags & _THINGS) and bool(
        (tags & _TRANSFERS and tags - {"#n"} & _THINGS) or "UNKNOWN" not in tags
    )
