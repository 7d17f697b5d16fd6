"""Appends a finished talk to a logs file."""

import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...games.brief import Brief
from ...language.turn import Turn
from .layouts import cells_of
from .rows import REQUIRED, LogFile


class TalkLog:
    def __init__(self, path: Path, speakers: Sequence[str], briefs: Sequence[Brief]) -> None:
        """Checks the file now, so that a talk is not held only to be lost."""
        self._path, self._speakers, self._briefs = path, speakers, briefs
        self._open()
        path.parent.mkdir(parents=True, exist_ok=True)

    def append(self, turns: Sequence[Turn], deals: Sequence[Any]) -> None:
        """`deals` holds each speaker's side of the deal, or None."""
        dialogue = f"chat-{uuid.uuid4().hex[:12]}"
        self._open().append(
            [
                {"dialogue": dialogue, "speaker": self._speakers[turn.speaker], "text": turn.text}
                | cells_of(self._briefs[turn.speaker], deals[turn.speaker])
                for turn in turns
            ]
        )

    def _open(self) -> LogFile:
        return LogFile.for_appending(self._path, [*REQUIRED, *cells_of(self._briefs[0], None)], {"title"})
