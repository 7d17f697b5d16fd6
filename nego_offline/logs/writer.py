"""Appends a finished conversation to a logs file."""

import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..core.language import Brief
from ..core.turn import Turn
from .rows import REQUIRED, LogFile


class TalkLog:
    def __init__(self, path: Path, speakers: Sequence[str], briefs: Sequence[Brief]) -> None:
        """Check the file now, so that a conversation is not held only to be lost."""
        self._path, self._speakers, self._briefs = path, speakers, briefs
        self._open()
        path.parent.mkdir(parents=True, exist_ok=True)

    def append(self, turns: Sequence[Turn], deals: Sequence[Any]) -> None:
        """Add one dialogue. `deals` holds each speaker's side of the deal, or None."""
        dialogue, rows = f"chat-{uuid.uuid4().hex[:12]}", []
        for turn in turns:
            message = {"dialogue": dialogue, "speaker": self._speakers[turn.speaker], "text": turn.text}
            rows.append(message | self._briefs[turn.speaker].cells(deals[turn.speaker]))
        self._open().append(rows)

    def _open(self) -> LogFile:
        return LogFile.for_appending(self._path, [*REQUIRED, *self._briefs[0].cells(None)], {"title"})
