"""The connection to SQLite or PostgreSQL, its transactions, and the upgrade of an earlier store."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import sqlalchemy as sql
from filelock import FileLock

from ..errors import NegoError, check_format_version
from ..files import Place, names_database
from .tables import SCHEMA, TABLES, VERSION

PATIENCE = 30  # seconds for which a writer waits for its turn, and a statement may run
ROW_PATIENCE = 1  # for a row that somebody else has locked. Meanwhile a thread waits, which others need
# Transactions take turns on both databases. So one may check and then write, and events are numbered in the
# order in which they commit. The number is "nego", among PostgreSQL's advisory locks.
_BEGIN = {
    "sqlite": "BEGIN IMMEDIATE",
    "postgresql": f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{PATIENCE}s';"
    f"SELECT pg_advisory_xact_lock({0x6E65676F}); SET LOCAL lock_timeout = '{ROW_PATIENCE}s'",
}
_SESSION = {
    "sqlite": "PRAGMA synchronous = FULL",  # or a power cut could undo a commit
    "postgresql": f"SET lock_timeout = '{ROW_PATIENCE}s'; SET statement_timeout = '{PATIENCE}s';"
    f"SET idle_in_transaction_session_timeout = '{2 * PATIENCE}s'",
}
_FORMS = "Write postgresql://USER@HOST/DATABASE, or host=HOST user=USER dbname=DATABASE."


def address(store: Place) -> sql.URL:
    """The URL of a store, given that, PostgreSQL's keywords, or an SQLite file."""
    if not names_database(store):
        return sql.URL.create("sqlite", database=_expanded(str(store)))
    try:
        if re.match(r"\s*\w+\s*=", text := str(store)):
            from psycopg.conninfo import conninfo_to_dict  # slow to import

            keywords = {name: str(value) for name, value in conninfo_to_dict(text).items()}
            return sql.URL.create("postgresql+psycopg", query=keywords)
        url = sql.make_url(text)
    except Exception:  # the errors of both libraries may quote the password
        raise NegoError(f"The store's address is malformed. {_FORMS}") from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername != "sqlite":
        raise NegoError(f"A store is an SQLite file or a postgresql:// URL, not {url.drivername}://.")
    return url.set(database=_expanded(url.database or ""))


def _expanded(name: str) -> str:
    """A file's name as a shell would give it. An assistant's settings start the server without one."""
    if (name := os.path.expanduser(os.path.expandvars(name))).startswith(("~", "$", "%")):
        raise NegoError(f"The store's name, {name}, begins with a user or a variable that is not known here.")
    return name


def shown(url: sql.URL) -> str:
    """A store's name, without its password."""
    if url.drivername == "sqlite":
        return str(url.database)
    return (
        url.set(drivername="postgresql")
        .difference_update_query(["password", "sslpassword"])
        .render_as_string()
    )


def connect(url: sql.URL, create: bool, after_upgrade: Callable[[sql.Connection], None]) -> sql.Engine:
    """An engine on a store. Outside a `transaction`, each statement commits by itself."""
    in_file = url.drivername == "sqlite"
    if in_file:
        _prepare_file(url.database or "", create)
    waits = {"timeout": PATIENCE} if in_file else {"connect_timeout": 5, "tcp_user_timeout": 1000 * PATIENCE}
    engine = sql.create_engine(
        url, isolation_level="AUTOCOMMIT", pool_pre_ping=not in_file, connect_args=waits, hide_parameters=True
    )
    sql.event.listen(engine, "connect", lambda raw, _: raw.execute(_SESSION[engine.dialect.name]))
    try:
        # Of two processes that turn on SQLite's log at once, one fails without waiting.
        with FileLock(f"{url.database}.lock") if in_file and create else nullcontext():
            if in_file and create:
                with engine.connect() as db:
                    db.exec_driver_sql("PRAGMA journal_mode = WAL")
            with transaction(engine, at_length=True) as db:
                if _migrate(db, shown(url), create):
                    after_upgrade(db)
    except sql.exc.DBAPIError as error:
        cause = str(error.orig).splitlines()[0]
        raise NegoError(f"The store {shown(url)} cannot be opened: {cause}.") from error
    return engine


@contextmanager
def transaction(engine: sql.Engine, at_length: bool) -> Iterator[sql.Connection]:
    """Commit the block wholly or not at all, while no other thread or process is in such a block.

    `at_length` lifts the time limit, for statements that work on every row.
    """
    with engine.begin() as db:
        db.exec_driver_sql(_BEGIN[db.dialect.name])
        if at_length and db.dialect.name == "postgresql":
            db.exec_driver_sql("SET LOCAL statement_timeout = 0")
        yield db


def _prepare_file(name: str, create: bool) -> None:
    if name in ("", ":memory:") or (path := Path(name)).is_dir():
        raise NegoError(f"A store in SQLite needs the name of a file, not {name!r}.")
    if not path.exists():
        if not create:
            raise NegoError(f"There is no store at {path}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)  # it holds minimums and links


def _migrate(db: sql.Connection, name: str, create: bool) -> bool:
    """Make or upgrade the tables, and return whether it upgraded. A reader changes nothing."""
    if not sql.inspect(db).has_table(SCHEMA.name):
        if not create:
            raise NegoError(f"{name} is a database, but `nego serve` has stored nothing in it.")
        TABLES.create_all(db)
        db.execute(SCHEMA.insert().values(version=VERSION))
    version = db.execute(SCHEMA.select()).scalar_one()
    check_format_version(version, VERSION, f"The store {name}")
    if upgrades := create and version < VERSION:
        _upgrade(db, version)
    return upgrades


def _upgrade(db: sql.Connection, version: int) -> None:
    """Run Alembic's scripts. The version stays in our own table, where every release looks for it."""
    from alembic.migration import MigrationContext  # slow to import
    from alembic.operations import Operations
    from alembic.script import ScriptDirectory

    folder = Path(__file__).with_name("migrations")
    scripts = list(ScriptDirectory(folder, version_locations=[folder]).walk_revisions())
    with Operations.context(MigrationContext.configure(db)):
        for script in reversed(scripts):
            if int(script.revision) > version:
                script.module.upgrade()
    db.execute(SCHEMA.update().values(version=VERSION))
