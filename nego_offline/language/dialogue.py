"""Reads a dialogue's messages in turn, with the questions that check a reading and their answers."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from ..core.context import Context
from ..core.language import FullReader, Reader
from ..core.turn import CONFIRM, UNCLEAR, Reading, Turn
from ..errors import NegoError
from .phrases import MAX_MESSAGE

_CHECKS = re.compile(
    r"\b(d(o|id) you mean|what you mean|to (be sure|check|confirm)|without that)\b[^?]*\?", re.IGNORECASE
)
_MEANS = re.compile(r"[\w ,.]{0,60}\bd(o|id) you mean\b[^?!]{0,300}\?\s*", re.IGNORECASE)
_WHICH = re.compile(r"\bdo you mean that for\b", re.IGNORECASE)


def read_dialogue(
    messages: Iterable[tuple[int, str] | Turn],
    context: Context,
    reader: Reader,
    worth: Callable[[Any], float] | None = None,
) -> list[Reading]:
    """Read each message. If speaker 1 makes several offers, `worth` picks the best for speaker 0."""
    readings = []
    for message in messages:
        reading = Reading(message) if isinstance(message, Turn) else read_text(reader, *message, context)
        chooses = reading.alternatives and reading.turn.speaker
        readings.append(reading.chosen(worth) if worth and chooses else reading)
        context = context.after(readings[-1].turn)
    return readings


def read_text(reader: Reader, speaker: int, text: str, context: Context) -> Reading:
    if speaker not in (0, 1) or not isinstance(text, str):
        given = f"{speaker!r} and {type(text).__name__}"
        raise NegoError(f"A message is a speaker (0 or 1) and a text, not {given}.")
    last = context.last if context.last and context.last.speaker != speaker else None
    if last and last.in_doubt and not last.maybe_yes and _CHECKS.search(text[:MAX_MESSAGE]):
        return Reading(Turn(speaker, text, "talk", CONFIRM))
    if _MEANS.fullmatch(text):
        return Reading(Turn(speaker, text, "talk", "ask"))
    asked = context.in_question
    if asked and asked.speaker == speaker and (answer := _answer(reader, asked, text, context)):
        return answer
    if last and len(context.recent) > 1 and len(text.split()) < 5 and _WHICH.search(last.text):
        # "The notice" says which term the number before was for.
        whole = read_with(reader, speaker, f"{context.recent[-2].text.rstrip('.?! ')} for {text}", context)
        if whole.turn.offer is not None:
            return replace(whole, turn=replace(whole.turn, text=text))
    return read_with(reader, speaker, text, context)


def read_with(reader: Reader, speaker: int, text: str, context: Context) -> Reading:
    if isinstance(reader, FullReader):
        return reader.read(speaker, text, context)
    if not isinstance(turn := reader(speaker, text, context), Turn) or turn.speaker != speaker:
        raise NegoError(f"A reader must give a Turn of the speaker that it was given, not {turn!r}.")
    return Reading(turn)


def _answer(reader: Reader, asked: Turn, text: str, context: Context) -> Reading | None:
    """Read a yes or a no as the answer to a question about `asked`, never about any other offer."""
    speaker, move, as_if = asked.speaker, asked.move, context
    if move.offer is not None:  # "yes, 140" then reads as it would after an offer of 140
        offered = Turn(1 - speaker, "", "propose", "propose", context.mirror(move.offer))
        as_if = replace(context.after(offered), recent=context.recent)
    said = (reading := read_with(reader, speaker, text, as_if)).turn
    if said.act == "reject":
        return replace(reading, turn=replace(said, act="talk"))
    repeats = move.act != "accept" and said.move.offer == move.offer and said.act not in ("talk", "accept")
    if not (repeats or said.move.act == "accept" or said.intent == "agree"):
        return None
    intent = context.intent_of_move(speaker, move)
    settled = Turn(speaker, text, move.act, intent, move.offer, None, said.confidence)
    doubted = said.condition or (said.intent == UNCLEAR and not repeats)
    return replace(reading, turn=settled.doubted(said.condition) if doubted else settled)
