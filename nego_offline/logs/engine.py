"""Joins, groups and sorts the rows of logs in DuckDB, which spills to disk what it has no room for.

It holds the ids, and answers with the numbers of rows. No heading or cell is ever part of a statement.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from ..core.game import Array
from ..errors import NegoError

UNLISTED = -1  # in place of a row of the facts
_SETTINGS: dict[str, Any] = {
    "memory_limit": "900MB",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
_MOST_THREADS = 4  # each takes its share of the memory
_BATCH = 2**18  # rows of a result


class Order(NamedTuple):
    """The rows, thread by thread: by their first times where there are times, and else as the file has them.

    Attributes:
        threads: The number of each of those rows' thread.
        seconds: Their times. A row without one stays after the one before it.
        names: Each thread's id, as Arrow's strings.
        lots: A hash of each thread's id, by which some are held out.
    """

    rows: Array
    threads: Array
    seconds: Array
    names: Any
    lots: Array


class Engine:
    """The tables `logs`, with each row's `name` and keys, and `facts`, with its `line`, keys and cells."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection

    def append(self, table: str, columns: Mapping[str, Any]) -> None:
        """Add rows to a table, or begin it with them. Each thread may add to a table of its own."""
        with self._connection.cursor() as cursor:
            cursor.register("added", pa.table(columns))
            cursor.execute(f"CREATE TABLE IF NOT EXISTS {table} AS FROM added LIMIT 0")
            cursor.execute(f"INSERT INTO {table} FROM added")

    def needed_facts(self) -> Iterator[Any]:
        """Keep only the facts whose first key the logs have, and give those in batches."""
        self._connection.execute("""
            CREATE TABLE needed AS FROM facts SEMI JOIN logs USING (key0) WHERE key0 <> '' ORDER BY line;
            DROP TABLE facts
        """)
        return self._batches("FROM needed")

    def look_up(self, keys: int, rows: int) -> tuple[Array, Array, Array]:
        """Each log row's row of the needed facts; the facts whose key recurs; and each of those's first."""
        on, listed = ", ".join(f"key{number}" for number in range(keys)), np.full(rows, UNLISTED, np.int32)
        self._connection.execute(f"""
            CREATE TABLE firsts AS SELECT {on}, min(rowid)::INT AS fact, count(*) > 1 AS recurs
            FROM needed GROUP BY ALL
        """)
        for batch in self._batches(f"SELECT logs.rowid AS row, fact FROM logs JOIN firsts USING ({on})"):
            listed[batch["row"].to_numpy()] = batch["fact"].to_numpy()
        repeats = self._connection.execute(f"""
            SELECT needed.rowid AS later, fact FROM needed JOIN firsts USING ({on}) WHERE recurs
        """).fetchnumpy()
        self._connection.execute("DROP TABLE needed; DROP TABLE firsts")
        return listed, np.asarray(repeats["later"]), np.asarray(repeats["fact"])

    def spanning(self, key: int, empty: Collection[str]) -> list[tuple[int, str, str]]:
        """The first two rows of one thread that differ in a key, each with the thread's name and that key."""
        query = f"""
            WITH keyed AS NOT MATERIALIZED (
                SELECT rowid AS row, name, key{key} AS key FROM logs WHERE key{key} NOT IN (SELECT unnest($1))
            )
            SELECT min(row) AS first, name, key FROM keyed WHERE name = (
                SELECT name FROM keyed GROUP BY name
                HAVING min(hash(key)) <> max(hash(key)) ORDER BY min(row) LIMIT 1
            ) GROUP BY ALL ORDER BY first LIMIT 2
        """
        return self._connection.execute(query, [list(empty)]).fetchall()

    def order(self, seconds: Array | None, rows: int, salt: str) -> Order:
        """`seconds` has each row's time, or NaN. `salt` goes before each id that is hashed."""
        times = pa.array(np.zeros(rows) if seconds is None else seconds, from_pandas=True)
        self._connection.register("times", pa.table({"time": times}))
        by = "min(row)" if seconds is None else "min(time) NULLS LAST, length(name), name"
        latest = "last_value(time IGNORE NULLS) OVER (PARTITION BY name ORDER BY row)"
        self._connection.execute(f"""
            CREATE TABLE timed AS SELECT logs.rowid::INT AS row, name, time FROM logs POSITIONAL JOIN times;
            DROP TABLE logs;
            CREATE TABLE threads AS SELECT name FROM timed GROUP BY name ORDER BY {by}
        """)
        ordered = f"""
            SELECT row, threads.rowid::INT AS thread,
                coalesce({latest if times.null_count else "time"}, '-inf') AS seconds
            FROM timed JOIN threads USING (name) ORDER BY thread, seconds, row
        """
        columns: tuple[Array, Array, Array] = (
            np.empty(rows, np.int32),
            np.empty(rows, np.int32),
            np.empty(rows),
        )
        done = 0
        for batch in self._batches(ordered):
            for column, part in zip(columns, batch.columns, strict=True):
                column[done : done + len(part)] = part.to_numpy()
            done += len(batch)
        hashed = "SELECT name, ('0x' || sha256(? || name)[:16])::UBIGINT AS lot FROM threads"
        threads = self._connection.sql(hashed, params=[salt]).to_arrow_table()
        return Order(*columns, threads["name"], threads["lot"].to_numpy())

    def _batches(self, query: str) -> Iterator[Any]:
        return iter(self._connection.sql(query).to_arrow_reader(_BATCH))


@contextmanager
def running_engine() -> Iterator[Engine]:
    """An engine that opens no file but those that it spills to, and so loads no extension."""
    import loky

    with TemporaryDirectory(prefix="nego-") as folder:
        own = {"temp_directory": folder, "threads": min(loky.cpu_count(), _MOST_THREADS)}
        try:
            with duckdb.connect(config=_SETTINGS | own) as connection:
                connection.execute("SET enable_external_access = false")
                yield Engine(connection.cursor())  # which draws no progress bar, in a notebook or a shell
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            cause = str(error).splitlines()[0]
            raise NegoError(
                f"Sorting the logs in {folder} failed: {cause} TMPDIR names another place."
            ) from error
