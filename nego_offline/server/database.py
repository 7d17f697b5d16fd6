"""The store's tables and their version, and the connection to SQLite or PostgreSQL."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from filelock import FileLock

from ..errors import NegoError, check_format_version
from ..files import Place

# The step at index n brings a store of version n + 1 to the next. Add one with any change to the tables or
# to `contents`, and never edit an earlier one.
MIGRATIONS: list[Callable[[sql.Connection], Any]] = [
    lambda db: None,  # 2: a talk is a log of events. One of format 1 becomes that when it is read
]
_MIGRATION_LOCK = 0x6E65676F  # "nego", among PostgreSQL's advisory locks

TABLES = sql.MetaData()
SCHEMA = sql.Table("nego_schema", TABLES, sql.Column("version", sql.Integer, nullable=False))
MODEL_FILES = sql.Table(
    "nego_model_files",
    TABLES,
    sql.Column("checksum", sql.Text, primary_key=True),
    sql.Column("name", sql.Text, primary_key=True),
    sql.Column("content", sql.LargeBinary, nullable=False),
)
OUTCOME = "study", "game", "model", "checksum", "status", "payoff", "partner_payoff", "rating"
CONVERSATIONS = sql.Table(
    "nego_conversations",
    TABLES,
    sql.Column("number", sql.Integer, primary_key=True),
    sql.Column("id", sql.Text, nullable=False, unique=True),
    sql.Column("secret", sql.Text, nullable=False, unique=True),
    sql.Column("code", sql.Text, unique=True),
    sql.Column("revision", sql.Integer, nullable=False),
    sql.Column("study", sql.Boolean, nullable=False),
    *(
        sql.Column(name, sql.Text, nullable=False)
        for name in ("game", "model", "checksum", "title", "status", "created", "updated")
    ),
    sql.Column("payoff", sql.Double),
    sql.Column("partner_payoff", sql.Double),
    sql.Column("rating", sql.Integer),
    sql.Column("contents", sql.Text, nullable=False),  # JSON in ASCII: PostgreSQL's own type refuses a NUL
    sql.Index("nego_by_status", "status", "number"),
    sql.Index("nego_outcomes", *OUTCOME),  # the results are summed from it, and read no transcript
)


def address(store: Place) -> sql.URL:
    """The URL of a store, given that or an SQLite file."""
    if "://" not in str(store):
        return sql.URL.create("sqlite", database=str(store))
    try:
        url = sql.make_url(str(store))
    except (sql.exc.ArgumentError, ValueError):
        raise NegoError("The store's URL is malformed. Write postgresql://USER@HOST/DATABASE.") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername != "sqlite":
        raise NegoError(f"A store is an SQLite file or a postgresql:// URL, not {url.drivername}://.")
    return url


def shown(url: sql.URL) -> str:
    """A store's name, without its password."""
    if url.drivername == "sqlite":
        return str(url.database)
    return url.set(drivername="postgresql").difference_update_query(["password"]).render_as_string()


def connect(url: sql.URL, create: bool) -> sql.Engine:
    """An engine on a store of the current version. Each statement commits by itself."""
    in_file = url.drivername == "sqlite"
    if in_file:
        _prepare_file(url.database or "", create)
    waits = {"timeout": 10} if in_file else {"connect_timeout": 5}
    engine = sql.create_engine(
        url, isolation_level="AUTOCOMMIT", pool_pre_ping=not in_file, connect_args=waits, hide_parameters=True
    )
    if in_file:  # or a power cut could undo a commit
        sql.event.listen(engine, "connect", lambda raw, _: raw.execute("PRAGMA synchronous = FULL"))
    try:
        # Of two processes that turn on SQLite's log at once, one fails without waiting.
        with (
            FileLock(f"{url.database}.lock") if in_file and create else nullcontext(),
            engine.connect() as db,
        ):
            if in_file and create:
                db.exec_driver_sql("PRAGMA journal_mode = WAL")
            _migrate(db, shown(url), create)
    except sql.exc.DBAPIError as error:
        cause = str(error.orig).splitlines()[0]
        raise NegoError(f"The store {shown(url)} cannot be opened: {cause}.") from error
    return engine


def _prepare_file(name: str, create: bool) -> None:
    if name in ("", ":memory:") or (path := Path(name)).is_dir():
        raise NegoError(f"A store in SQLite needs the name of a file, not {name!r}.")
    if not path.exists():
        if not create:
            raise NegoError(f"There is no store at {path}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)  # it holds minimums and links


def _migrate(db: sql.Connection, name: str, create: bool) -> None:
    """Make or upgrade the tables, wholly or not at all, and one process at a time."""
    latest = len(MIGRATIONS) + 1
    db.exec_driver_sql("BEGIN IMMEDIATE" if db.dialect.name == "sqlite" else "BEGIN")
    try:
        if db.dialect.name == "postgresql":
            db.execute(sql.select(sql.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        if not sql.inspect(db).has_table(SCHEMA.name):
            if not create:
                raise NegoError(f"{name} is a database, but `nego serve` has stored nothing in it.")
            TABLES.create_all(db)
            db.execute(SCHEMA.insert().values(version=latest))
        version = db.execute(SCHEMA.select()).scalar_one()
        check_format_version(version, latest, f"The store {name}")
        for step in MIGRATIONS[version - 1 :] if create else ():  # a reader changes nothing
            step(db)
            db.execute(SCHEMA.update().values(version=SCHEMA.c.version + 1))
    except BaseException:
        db.invalidate()  # closing the connection undoes the transaction
        raise
    db.exec_driver_sql("COMMIT")
