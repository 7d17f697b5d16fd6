"""parse_dialogue."""

from collections.abc import Iterable
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from ..core.language import Brief
from ..core.registry import language_of
from ..core.turn import Turn
from ..errors import NegoError
from ..language.dialogue import read_dialogue


def parse_dialogue(
    messages: Iterable[tuple[int, str] | Turn], brief: Brief, reader: Any = None
) -> list[Turn]:
    """Read each message of a dialogue as a move, and return the turns.

    Args:
        messages: Pairs of a speaker (0 or 1) and a text. A `Turn` among them is kept as it is.
        brief: The brief of speaker 0. If speaker 1 makes several offers at once, speaker 0's best counts.
        reader: A model or a buffer, or its path. Its reader is used in place of the shipped one.
    """
    language = language_of(brief)
    if isinstance(reader, str | PathLike):
        path = Path(reader)
        files = [path, *path.glob("config.json"), *path.glob("*/config.json")]
        reader = _stored(path, tuple(file.stat().st_mtime_ns for file in files if file.exists()), Path.cwd())
    if reader is not None and not callable(reader):
        if not hasattr(reader, "reader") or reader.game.spec.language is not language:
            raise NegoError(
                f"The reader must be a model or a buffer of the game of a {type(brief).__name__}."
            )
        reader = reader.reader
    readings = read_dialogue(messages, brief.first_context(), reader or language.reader, brief.worth)
    return [reading.turn for reading in readings]


@lru_cache(4)  # parse_dialogue is often called in a loop
def _stored(path: Path, *version: object) -> Any:
    from ..agents.model import load_agent  # the shipped reader needs neither
    from ..buffer.file import load_buffer

    return load_buffer(path) if path.is_file() else load_agent(path)
