"""Reads each message of a division as an act and an offer, using the dialogue so far."""

from collections.abc import Iterable

from ..errors import NegoError
from ..games.brief import DivisionBrief
from .bundles import lists_unknown_item
from .claims import find_claims
from .context import Context
from .notation import in_spoken_order
from .shares import ImpossibleShare, resolve_share
from .stance import Stance, find_stance
from .turn import Turn
from .words import tag_words


def parse_dialogue(messages: Iterable[tuple[int, str]], brief: DivisionBrief) -> list[Turn]:
    """One Turn for each (speaker, text), where a speaker is 0 or 1. The brief is speaker 0's."""
    if not isinstance(brief, DivisionBrief):
        raise NegoError(f"The brief must be a DivisionBrief, not a {type(brief).__name__}.")
    context = Context(brief.counts)
    turns = []
    for speaker, text in messages:
        turns.append(parse_message(speaker, text, context))
        context = context.after(turns[-1])
    return turns


def parse_message(speaker: int, text: str, context: Context) -> Turn:
    if speaker not in (0, 1) or not isinstance(text, str):
        raise NegoError(
            f"A message is a speaker (0 or 1) and a text, not {speaker!r} and {type(text).__name__}."
        )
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
        share = context.rest(opening)
    if share is None:
        return _without_offer(speaker, text, stance, context)

    if stance.confirms and share == context.acceptable(speaker):
        return Turn(speaker, text, "accept", "agree")
    return Turn(
        speaker, text, "final" if stance.final else "propose", context.intent_of(speaker, share), share
    )


def _without_offer(speaker: int, text: str, stance: Stance, context: Context) -> Turn:
    if stance.final and context.offers[speaker]:
        return Turn(speaker, text, "final", "insist", context.offers[speaker])
    if stance.leaves:
        return Turn(speaker, text, "quit", "quit")
    if stance.refuses:
        return Turn(speaker, text, "reject", "refuse")
    if not stance.agrees:
        return Turn(speaker, text, "talk", stance.small_talk)
    if context.acceptable(speaker):
        return Turn(speaker, text, "accept", "agree")
    # "Fine, then", once one's own offer has been turned down, gives in to the other side's.
    last, theirs = context.last, context.offered_to(speaker)
    if theirs and last and last.act == "reject" and last.speaker != speaker:
        return Turn(speaker, text, "propose", "agree", theirs)
    return Turn(speaker, text, "talk", "agree")
