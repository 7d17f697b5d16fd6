"""Reads and writes conversations. Each change is one statement, so it is stored wholly or not at all."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import sqlalchemy as sql

from ..files import Place
from .database import CONVERSATIONS, MODEL_FILES, address, connect, shown
from .record import Record, fields_of
from .refusals import NotFound

_COLUMNS = CONVERSATIONS.c
_FIND = {key: CONVERSATIONS.select().where(_COLUMNS[key] == sql.bindparam("key")) for key in ("id", "secret")}
_FIND_ID = _FIND["secret"].with_only_columns(_COLUMNS.id)
_REPLACE = CONVERSATIONS.update().where(
    _COLUMNS.number == sql.bindparam("which"), _COLUMNS.revision == sql.bindparam("seen")
)
_CHANGING = "revision", "status", "updated", "payoff", "partner_payoff", "rating", "contents"
_BATCH = 500


class Store:
    """The conversations in an SQLite file or a PostgreSQL database. Threads and processes may share one."""

    def __init__(self, place: Place, create: bool = True) -> None:
        self.name = shown(url := address(place))
        self._engine = connect(url, create)

    def close(self) -> None:
        self._engine.dispose()

    def add(self, record: Record) -> None:
        row = {name: cell for name, cell in _row(record).items() if name != "number"}
        with self._engine.connect() as db:
            db.execute(CONVERSATIONS.insert(), row)

    def find(self, column: str, key: str) -> Record:
        """The conversation with that "id" or "secret"."""
        return _record(self._one(_FIND[column], key))

    def id_of(self, secret: str) -> str:
        return self._one(_FIND_ID, secret)["id"]

    def _one(self, query: sql.Select[Any], key: str) -> sql.RowMapping:
        if not (re.fullmatch(r"[\w-]{1,64}", key, re.ASCII) and (rows := self.select(query, key=key))):
            raise NotFound("There is no such conversation.")
        return rows[0]

    def replace(self, record: Record) -> bool:
        """Store a record's next revision. False means that another change came first."""
        row = _row(record)
        seen = {"which": record.number, "seen": record.revision - 1}
        with self._engine.connect() as db:
            return db.execute(_REPLACE, {name: row[name] for name in _CHANGING} | seen).rowcount == 1

    def newest(self, limit: int, before: int | None = None, **equal: Any) -> Sequence[sql.RowMapping]:
        """A page of rows without their contents. A filter that is None is left out."""
        query = sql.select(*(column for column in _COLUMNS if column.name != "contents"))
        query = query.filter_by(**{name: value for name, value in equal.items() if value is not None})
        query = query if before is None else query.where(_COLUMNS.number < before)
        return self.select(query.order_by(_COLUMNS.number.desc()).limit(limit))

    def records(self, *conditions: Any) -> Iterator[Record]:
        """Every conversation that meets the conditions, the oldest first, with few in memory at a time."""
        query, last = CONVERSATIONS.select().where(*conditions).order_by(_COLUMNS.number).limit(_BATCH), 0
        while rows := self.select(query.where(_COLUMNS.number > last)):
            yield from map(_record, rows)
            last = rows[-1]["number"]

    def keep_model(self, checksum: str, files: Mapping[str, bytes]) -> None:
        rows = [{"checksum": checksum, "name": name, "content": content} for name, content in files.items()]
        with suppress(sql.exc.IntegrityError), self._engine.connect() as db:  # it is there already
            db.execute(MODEL_FILES.insert().values(rows))

    def model_files(self, checksum: str) -> dict[str, bytes]:
        rows = self.select(MODEL_FILES.select().filter_by(checksum=checksum))
        return {row["name"]: row["content"] for row in rows}

    def select(self, query: sql.Select[Any], **values: Any) -> Sequence[sql.RowMapping]:
        with self._engine.connect() as db:
            return db.execute(query, values).mappings().all()


def _row(record: Record) -> dict[str, Any]:
    return fields_of(record) | {"contents": json.dumps(record.contents, separators=(",", ":"))}


def _record(row: sql.RowMapping) -> Record:
    return Record(**{**row, "contents": json.loads(row["contents"])})
