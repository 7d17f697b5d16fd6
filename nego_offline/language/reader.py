"""Reads a dialogue's messages in turn, with the questions that check a reading and their answers."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ..core.context import Context
from ..core.language import Reader
from ..core.turn import CONFIRM, UNCLEAR, Turn
from ..errors import NegoError
from .phrases import MAX_MESSAGE

_CHECKS = re.compile(r"\b(d(o|id) you mean|to (be sure|check|confirm)|without that)\b[^?]*\?", re.IGNORECASE)
_MEANS = re.compile(r"[\w ,.]{0,60}\bd(o|id) you mean\b[^?!]{0,300}\?\s*", re.IGNORECASE)


def read_dialogue(messages: Iterable[tuple[int, str] | Turn], context: Context, reader: Reader) -> list[Turn]:
    turns = []
    for message in messages:
        turns.append(message if isinstance(message, Turn) else read_text(reader, *message, context))
        context = context.after(turns[-1])
    return turns


def read_text(reader: Reader, speaker: int, text: str, context: Context) -> Turn:
    if speaker not in (0, 1) or not isinstance(text, str):
        given = f"{speaker!r} and {type(text).__name__}"
        raise NegoError(f"A message is a speaker (0 or 1) and a text, not {given}.")
    if (
        context.last
        and context.last.in_doubt
        and context.last.speaker != speaker
        and _CHECKS.search(text[:MAX_MESSAGE])
    ):
        return Turn(speaker, text, "talk", CONFIRM)
    if _MEANS.fullmatch(text):
        return Turn(speaker, text, "talk", "ask")
    asked = context.in_question
    if asked and asked.speaker == speaker and (answer := _answer(reader, asked, text, context)):
        return answer
    return reader(speaker, text, context)


def _answer(reader: Reader, asked: Turn, text: str, context: Context) -> Turn | None:
    """The turn that a yes or a no to a question about `asked` makes. Neither is about any other offer."""
    speaker, move, as_if = asked.speaker, asked.move, context
    if move.offer is not None:  # "yes, 140" then reads as it would after an offer of 140
        offered = Turn(1 - speaker, "", "propose", "propose", context.mirror(move.offer))
        as_if = replace(context.after(offered), recent=context.recent)
    said = reader(speaker, text, as_if)
    if said.act == "reject":
        return replace(said, act="talk")
    repeats = move.act != "accept" and said.move.offer == move.offer and said.act not in ("talk", "accept")
    if not (repeats or said.move.act == "accept" or said.intent == "agree"):
        return None
    settled = Turn(
        speaker, text, move.act, context.intent_of_move(speaker, move), move.offer, None, said.confidence
    )
    if said.condition or (said.intent == UNCLEAR and not repeats):
        return settled.doubted(said.condition)
    return settled
