"""The rules' own reading of a message in a division."""

from dataclasses import replace

from ....core.turn import Turn
from ....language.phrases import Word
from ..game import DivisionContext
from .bundles import lists_unknown_item
from .claims import Claim
from .lexicon import is_mass
from .shares import ImpossibleShare, find_share
from .stance import Stance

CHATTY = 8  # words: a longer message that only mentions water, say, tells of its speaker


def read_by_rules(
    speaker: int, text: str, words: list[Word], stance: Stance, claims: list[Claim], context: DivisionContext
) -> Turn:
    if lists_unknown_item(words):
        return Turn(speaker, text, "talk", "unclear")
    try:
        share = find_share(claims, stance, speaker, context)
    except ImpossibleShare:
        return Turn(speaker, text, "talk", "unclear")
    if share is None and stance.recalls and (opening := context.openings[1 - speaker]):
        share = context.mirror(opening)
    if share is None:
        turn = _without_offer(speaker, text, stance, context)
        chats = turn.intent == "unclear" and len(words) > CHATTY and any(is_mass(word.item) for word in words)
        return replace(turn, intent="inform") if chats else turn

    if stance.confirms and share == context.acceptable(speaker):
        return Turn(speaker, text, "accept", "agree")
    act = "final" if stance.final else "propose"
    return Turn(speaker, text, act, context.intent_of(speaker, share), share)


def _without_offer(speaker: int, text: str, stance: Stance, context: DivisionContext) -> Turn:
    if stance.final and context.offers[speaker]:
        return Turn(speaker, text, "final", "insist", context.offers[speaker])
    if stance.leaves:
        return Turn(speaker, text, "quit", "quit")
    if stance.refuses:
        return Turn(speaker, text, "reject", "refuse")
    return context.assent(speaker, text) if stance.agrees else Turn(speaker, text, "talk", stance.small_talk)
