"""Appends a finished conversation to a logs file."""

import csv
import json
import shutil
import uuid
from collections import deque
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from ..core.language import Brief
from ..core.turn import Turn
from ..display import csv_cell
from ..errors import NegoError
from ..files import GZIP, replacing
from .formats import JSON_SUFFIXES, open_source
from .rows import CsvFile

REQUIRED = ("dialogue", "speaker", "text")


class LogFile:
    """A CSV or JSON Lines file to add rows to: a new one with these columns, or one that has them."""

    def __init__(self, path: Path, columns: Sequence[str], optional: Collection[str] = ()) -> None:
        if path.is_dir():
            raise NegoError(f"{path} is a folder. Name a file to write.")
        self._path, self._columns = path, list(columns)
        self._separator = "" if path.suffix.lower() in JSON_SUFFIXES else ","
        source = open_source(path, REQUIRED) if path.exists() and path.stat().st_size else None
        if path.suffix.lower() in (GZIP, ".parquet", ".xlsx") or (source and source.unit != "line"):
            raise NegoError(f"Rows are added only to CSV and JSON Lines, and {path} is neither.")
        if source is None:
            return
        if missing := [name for name in columns if name not in (*optional, *source.columns)]:
            held = ", ".join(filter(None, source.columns))[:300]
            raise NegoError(f"{path} has no column {' and no '.join(missing)}. Its columns are: {held}.")
        self._separator = ""
        if isinstance(source, CsvFile):
            deque(source.rows(REQUIRED), maxlen=0)  # rows that are added must follow the last header
            self._separator, self._columns = source.separator, source.last_columns

    def append(self, rows: Sequence[dict[str, Any]]) -> None:
        with replacing(self._path) as draft:
            earlier = self._path.read_bytes() if self._path.exists() else b""
            draft.write_bytes(earlier + (b"" if earlier[-1:] in (b"", b"\n", b"\r") else b"\n"))
            if earlier:
                shutil.copymode(self._path, draft)
            with draft.open("a", encoding="utf-8", errors="replace", newline="") as file:
                if not self._separator:
                    file.writelines(json.dumps(row) + "\n" for row in rows)
                    return
                writer = csv.writer(file, delimiter=self._separator)
                writer.writerows([] if earlier else [self._columns])
                writer.writerows([csv_cell(row.get(name)) for name in self._columns] for row in rows)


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
        return LogFile(self._path, [*REQUIRED, *self._briefs[0].cells(None)], {"title"})
