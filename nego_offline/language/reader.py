"""Reading a whole dialogue."""

from collections.abc import Iterable

from ..core.context import Context
from ..core.language import Brief, Reader
from ..core.registry import language_of
from ..core.turn import Turn
from ..errors import NegoError


def parse_dialogue(messages: Iterable[tuple[int, str] | Turn], brief: Brief) -> list[Turn]:
    """Read each (speaker, text) as a move. A speaker is 0 or 1, and the brief is speaker 0's."""
    reader, context, turns = language_of(brief).reader, brief.context(), []
    for message in messages:
        turns.append(message if isinstance(message, Turn) else read_text(reader, *message, context))
        context = context.after(turns[-1])
    return turns


def read_text(reader: Reader, speaker: int, text: str, context: Context) -> Turn:
    if speaker not in (0, 1) or not isinstance(text, str):
        raise NegoError(
            f"A message is a speaker (0 or 1) and a text, not {speaker!r} and {type(text).__name__}."
        )
    return reader(speaker, text, context)
