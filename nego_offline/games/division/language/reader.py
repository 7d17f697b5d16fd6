"""Reads one message of a division as an act and a share."""

from dataclasses import replace

from ....core.turn import Turn
from ..game import DivisionContext
from .bundles import lists_unknown_item
from .claims import SPEAKER, Basis, find_claims
from .nouns import is_mass
from .shares import ImpossibleShare, resolve_share
from .stance import Stance, find_stance
from .words import in_spoken_order, tag_words

CHATTY = 8  # words: a longer message that only mentions water, say, tells of its speaker


def read_message(speaker: int, text: str, context: DivisionContext) -> Turn:
    items = tuple(context.counts)
    words = in_spoken_order(tag_words(text, items))
    heard = tag_words(context.last.text, items) if context.last else []
    topics = {word.item for word in heard if word.item}
    stance, claims = find_stance(words, heard), find_claims(words, topics.pop() if len(topics) == 1 else "")
    if lists_unknown_item(words):
        return Turn(speaker, text, "talk", "unclear")
    try:
        share = resolve_share(claims, stance, speaker, context)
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
    return Turn(
        speaker, text, "final" if stance.final else "propose", context.intent_of(speaker, share), share
    )


def _without_offer(speaker: int, text: str, stance: Stance, context: DivisionContext) -> Turn:
    if stance.final and context.offers[speaker]:
        return Turn(speaker, text, "final", "insist", context.offers[speaker])
    if stance.leaves:
        return Turn(speaker, text, "quit", "quit")
    if stance.refuses:
        return Turn(speaker, text, "reject", "refuse")
    return context.assent(speaker, text) if stance.agrees else Turn(speaker, text, "talk", stance.small_talk)


def find_remarks(text: str, items: tuple[str, ...]) -> dict[str, bool]:
    """Whether the speaker cares for each item remarked on: "hats are useless", "i can't spare the ball"."""
    words = tag_words(text, items)
    return {
        mention.item: claim.owner == SPEAKER
        for claim in find_claims(words)
        for mention in claim.mentions
        if claim.basis is Basis.IMPLIED and mention.item
    }
