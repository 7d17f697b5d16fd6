"""The connection to SQLite or PostgreSQL, its transactions, and the upgrade of an earlier store."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import sqlalchemy as sql
from filelock import FileLock

from ..errors import NegoError, check_format_version
from ..files import Place
from .tables import SCHEMA, TABLES, VERSION

PATIENCE = 30  # seconds for which a writer waits for another
# Transactions take turns on both databases. So one may check and then write, and events are numbered in the
# order in which they commit. The number is "nego", among PostgreSQL's advisory locks.
_BEGIN = {
    "sqlite": "BEGIN IMMEDIATE",
    "postgresql": f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{PATIENCE}s';"
    f"SELECT pg_advisory_xact_lock({0x6E65676F})",
}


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
    """An engine on a store. Outside a `transaction`, each statement commits by itself."""
    in_file = url.drivername == "sqlite"
    if in_file:
        _prepare_file(url.database or "", create)
    waits = {"timeout": PATIENCE} if in_file else {"connect_timeout": 5}
    engine = sql.create_engine(
        url, isolation_level="AUTOCOMMIT", pool_pre_ping=not in_file, connect_args=waits, hide_parameters=True
    )
    if in_file:  # or a power cut could undo a commit
        sql.event.listen(engine, "connect", lambda raw, _: raw.execute("PRAGMA synchronous = FULL"))
    try:
        # Of two processes that turn on SQLite's log at once, one fails without waiting.
        with FileLock(f"{url.database}.lock") if in_file and create else nullcontext():
            if in_file and create:
                with engine.connect() as db:
                    db.exec_driver_sql("PRAGMA journal_mode = WAL")
            with transaction(engine) as db:
                _migrate(db, shown(url), create)
    except sql.exc.DBAPIError as error:
        cause = str(error.orig).splitlines()[0]
        raise NegoError(f"The store {shown(url)} cannot be opened: {cause}.") from error
    return engine


@contextmanager
def transaction(engine: sql.Engine) -> Iterator[sql.Connection]:
    """Commit the block wholly or not at all, while no other thread or process is in such a block."""
    with engine.begin() as db:
        db.exec_driver_sql(_BEGIN[db.dialect.name])
        yield db


def _prepare_file(name: str, create: bool) -> None:
    if name in ("", ":memory:") or (path := Path(name)).is_dir():
        raise NegoError(f"A store in SQLite needs the name of a file, not {name!r}.")
    if not path.exists():
        if not create:
            raise NegoError(f"There is no store at {path}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)  # it holds minimums and links


def _migrate(db: sql.Connection, name: str, create: bool) -> None:
    """Make or upgrade the tables. A reader changes nothing."""
    if not sql.inspect(db).has_table(SCHEMA.name):
        if not create:
            raise NegoError(f"{name} is a database, but `nego serve` has stored nothing in it.")
        TABLES.create_all(db)
        db.execute(SCHEMA.insert().values(version=VERSION))
    version = db.execute(SCHEMA.select()).scalar_one()
    check_format_version(version, VERSION, f"The store {name}")
    if create and version < VERSION:
        _upgrade(db, version)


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
