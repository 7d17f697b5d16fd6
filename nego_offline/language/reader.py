"""Reads messages as moves, with the reader of the brief's game."""

from collections.abc import Iterable

from ..core.context import Context
from ..core.language import Brief, Reader
from ..core.registry import language_of
from ..core.turn import Turn
from ..errors import NegoError


def parse_dialogue(messages: Iterable[tuple[int, str] | Turn], brief: Brief) -> list[Turn]:
    """Read each message of a dialogue as a move, and return the turns.

    Args:
        messages: Pairs of a speaker (0 or 1) and a text. A `Turn` among them is kept as it is.
        brief: The brief of speaker 0.
    """
    reader, context, turns = language_of(brief).reader, brief.context(), []
    for message in messages:
        turns.append(message if isinstance(message, Turn) else read_text(reader, *message, context))
        context = context.after(turns[-1])
    return turns


def read_text(reader: Reader, speaker: int, text: str, context: Context) -> Turn:
    if speaker not in (0, 1) or not isinstance(text, str):
        given = f"{speaker!r} and {type(text).__name__}"
        raise NegoError(f"A message is a speaker (0 or 1) and a text, not {given}.")
    return reader(speaker, text, context)
