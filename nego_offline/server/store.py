"""Reads and writes conversations, and runs the statements of the store's other tables."""

import json
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

import sqlalchemy as sql

from ..errors import NegoError
from ..files import Place
from ..talk.events import PartnerSpoke
from .database import address, connect, shown, transaction
from .digest import digest
from .record import Record, fields_of
from .refusals import NotFound, Unavailable
from .search import listing_words
from .tables import CONVERSATIONS, KEPT, LISTINGS, MODEL_FILES

_COLUMNS = CONVERSATIONS.c
_FIND = {
    key: CONVERSATIONS.select().where(_COLUMNS[key] == sql.bindparam("key"), KEPT) for key in ("id", "secret")
}
_FIND_ID = {key: query.with_only_columns(_COLUMNS.id) for key, query in _FIND.items()}
_REPLACE = CONVERSATIONS.update().where(
    _COLUMNS.number == sql.bindparam("which"), _COLUMNS.revision == sql.bindparam("seen")
)
_CHANGING = """
    revision status updated payoff partner_payoff rating contents sale due currency revenue profit needs_owner
    title standing searched day
""".split()
SUMMARIES = sql.select(*(column for column in _COLUMNS if column.name not in ("contents", "searched")))
_BATCH = 500


class Store:
    """An SQLite file or a PostgreSQL database. Threads and processes may share one.

    Attributes:
        columns: The conversations'. An earlier store that is only read has fewer.
    """

    def __init__(self, place: Place, create: bool = True) -> None:
        self.name = shown(url := address(place))
        self._engine, self._thread = connect(url, create, _derive_columns), threading.local()
        present = {each["name"] for each in sql.inspect(self._engine).get_columns(CONVERSATIONS.name)}
        self.columns = {column.name: column for column in _COLUMNS if column.name in present}

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def transaction(self, at_length: bool = False) -> Iterator[None]:
        """Make one transaction of this thread's statements. Others wait for it, so keep it short."""
        if hasattr(self._thread, "db"):  # it joins the one that it is in
            yield
            return
        with transaction(self._engine, at_length) as self._thread.db:
            try:
                yield
            finally:
                del self._thread.db

    def select(self, query: sql.Select[*tuple[Any, ...]], **values: Any) -> Sequence[sql.RowMapping]:
        with self._connection() as db:
            return db.execute(query, values).mappings().all()

    def execute(self, statement: sql.Executable, values: Any = None) -> int:
        """Run a statement, for each of the `values` if they are a list, and count the changed rows."""
        with self._connection() as db:
            return 0 if values == [] else db.execute(statement, values).rowcount

    def _connection(self) -> AbstractContextManager[sql.Connection]:
        return nullcontext(self._thread.db) if hasattr(self._thread, "db") else self._engine.connect()

    def compact(self) -> None:
        """Write an SQLite file anew and empty its log, so that neither keeps what was erased."""
        if self._engine.dialect.name == "sqlite":
            with self._engine.connect() as db:
                db.exec_driver_sql("VACUUM")  # secure_delete would miss the copies that a page split leaves
                if db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    raise Unavailable("It is erased, but a reader keeps it in the store's log. Ask again.")

    def add(self, record: Record) -> None:
        row = {name: cell for name, cell in _row(record).items() if name != "number"}
        self.execute(CONVERSATIONS.insert(), row)

    def find(self, column: str, key: str) -> Record:
        """The conversation with that "id" or "secret"."""
        return _record(self._one(_FIND[column], key))

    def id_of(self, column: str, key: str) -> str:
        return self._one(_FIND_ID[column], key)["id"]

    def _one(self, query: sql.Select[Any], key: str) -> sql.RowMapping:
        if not (re.fullmatch(r"[\w-]{1,64}", key, re.ASCII) and (rows := self.select(query, key=key))):
            raise NotFound("There is no such conversation.")
        return rows[0]

    def replace(self, record: Record) -> bool:
        """Store a record's next revision. False means that another change came first."""
        row, seen = _row(record), {"which": record.number, "seen": record.revision - 1}
        return self.execute(_REPLACE, {name: row[name] for name in _CHANGING} | seen) == 1

    def newest(self, limit: int, before: int | None = None, **equal: Any) -> Sequence[sql.RowMapping]:
        """A page of rows without their contents. A filter that is None is left out."""
        query = SUMMARIES.filter_by(**{name: value for name, value in equal.items() if value is not None})
        query = query.where(KEPT)
        query = query if before is None else query.where(_COLUMNS.number < before)
        return self.select(query.order_by(_COLUMNS.number.desc()).limit(limit))

    def records(self, *conditions: Any) -> Iterator[Record]:
        """Every conversation that meets the conditions, the oldest first, with few in memory at a time."""
        query = sql.select(*self.columns.values()).where(*conditions).order_by(_COLUMNS.number).limit(_BATCH)
        last = 0
        while rows := self.select(query.where(_COLUMNS.number > last)):
            yield from map(_record, rows)
            last = rows[-1]["number"]

    def overdue(self, time: str, limit: int) -> list[Record]:
        """The conversations whose idle time or hold has run out, the longest overdue first."""
        query = CONVERSATIONS.select().where(_COLUMNS.due <= time).order_by(_COLUMNS.due).limit(limit)
        return list(map(_record, self.select(query)))

    def keep_model(self, checksum: str, files: Mapping[str, bytes]) -> None:
        rows = [{"checksum": checksum, "name": name, "content": content} for name, content in files.items()]
        with suppress(sql.exc.IntegrityError):  # it is there already
            self.execute(MODEL_FILES.insert().values(rows))

    def model_files(self, checksum: str) -> dict[str, bytes]:
        rows = self.select(MODEL_FILES.select().filter_by(checksum=checksum))
        return {row["name"]: row["content"] for row in rows}


def _derive_columns(db: sql.Connection) -> None:
    """Fill the columns that an upgrade has added, from each listing's terms and each conversation's log."""
    for id, terms in db.execute(sql.select(*LISTINGS.c["id", "terms"])).all():
        words = listing_words(id, json.loads(terms)["brief"])
        db.execute(LISTINGS.update().filter_by(id=id), {"searched": words})
    query, last = CONVERSATIONS.select().where(KEPT).order_by(_COLUMNS.number).limit(_BATCH), 0
    while rows := db.execute(query.where(_COLUMNS.number > last)).mappings().all():
        for row in rows:
            with suppress(NegoError, json.JSONDecodeError):  # a damaged one says so when it is opened
                state = (record := _record(row)).state
                waits = record.status == "taken_over" and isinstance(state.events[-1], PartnerSpoke)
                derived = digest(record, state) | {"needs_owner": record.needs_owner or waits}
                db.execute(CONVERSATIONS.update().filter_by(number=record.number), derived)
        last = rows[-1]["number"]


def _row(record: Record) -> dict[str, Any]:
    return fields_of(record) | {"contents": json.dumps(record.contents, separators=(",", ":"))}


def _record(row: sql.RowMapping) -> Record:
    return Record(**{**row, "contents": json.loads(row["contents"])})
