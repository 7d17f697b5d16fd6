"""Passes once over logs and over their facts. Ids go to the engine, and other cells into columns."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, starmap, takewhile
from threading import Event
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.game import Array
from ..workers import on_threads
from . import ids
from .batches import Batch, read_batches
from .clock import RowTimes, TimeReader, by_hour
from .columns import EMPTY, Column, read_columns
from .engine import Engine
from .mapping import AND, ColumnMap
from .rows import Source


class Wanted(NamedTuple):
    """The headings to read: of the dialogue's id, of keys, of other cells, and of the time."""

    ids: list[str]
    keys: list[str]
    cells: list[str]
    time: str | None = None

    def batches(self, source: Source, is_read: Callable[[str], bool] = lambda name: False) -> Iterator[Batch]:
        """The source's batches, after an empty one, so that even no rows make a table."""
        first = self.ids or self.keys
        headings = list(dict.fromkeys([*first, *self.cells, *self.keys, *filter(None, [self.time])]))
        empty = Batch(np.zeros(0, np.int32), dict.fromkeys(headings, pa.array([], pa.string())))
        return chain([empty], read_batches(source, headings, is_read))

    def keys_of(self, source: Source, batch: Batch) -> dict[str, Any]:
        return {f"key{n}": ids.keys(source, batch.cells[heading]) for n, heading in enumerate(self.keys)}


def load_logs(
    engine: Engine, source: Source, wanted: Wanted, mapping: ColumnMap, is_read: Callable[[str], bool]
) -> tuple[Array, dict[str, Column], RowTimes | None]:
    """Each row's line, the columns of the wanted cells, and the times."""
    clock = TimeReader(source, wanted.time) if wanted.time else None

    def with_hours(batch: Batch) -> tuple[Batch, Any]:
        return batch, wanted.time and (times := batch.cells[wanted.time], *by_hour(times))

    def loaded(batch: Batch, times: Any) -> Batch:
        parts = ids.names(
            source, [batch.cells[name] for name in wanted.ids], mapping.values.get("dialogue", {})
        )
        for heading, part in zip(wanted.ids, parts, strict=True):
            if (blank := pc.index(part, "").as_py()) >= 0:
                name = heading if len(parts) > 1 else "dialogue"
                raise source.error(batch.lines[blank], f"its {name} is empty. Every row needs one.")
        engine.append("logs", {"name": ids.joined(parts), **wanted.keys_of(source, batch)})
        if clock:
            clock.add(*times)
        return batch

    batches = starmap(loaded, on_threads(with_hours, wanted.batches(source, is_read)))
    columns = read_columns(source, wanted.cells, batches)
    lines = columns[wanted.cells[0]].lines
    return lines, columns, clock.times(lines, mapping.first_in_dates) if clock else None


@contextmanager
def loading_facts(engine: Engine, source: Source | None, wanted: Wanted) -> Iterator[None]:
    """Load any facts on another core, while the block runs."""
    failed = Event()

    def load(source: Source) -> None:
        for batch in takewhile(lambda _: not failed.is_set(), wanted.batches(source)):
            cells = {f"cell{n}": batch.cells[heading] for n, heading in enumerate(wanted.cells)}
            engine.append("facts", {"line": batch.lines, **wanted.keys_of(source, batch), **cells})

    with ThreadPoolExecutor(1) as pool:
        loads = pool.map(load, filter(None, [source]))
        try:
            yield
            list(loads)
        finally:
            failed.set()


def needed_facts(engine: Engine, source: Source, wanted: Wanted) -> dict[str, Column]:
    """The facts that the logs need. The cells of the rest are never read."""
    batches = (
        Batch(rows["line"].to_numpy(), {heading: rows[f"cell{n}"] for n, heading in enumerate(wanted.cells)})
        for rows in engine.needed_facts()
    )
    return read_columns(source, wanted.cells, batches)


def require_one_listing(
    engine: Engine, source: Source, wanted: Wanted, listings: Sequence[str], lines: Array
) -> None:
    """Refuse a dialogue's id that stands beside two listings, since it would merge their negotiations."""
    for heading in (heading for heading in listings if heading not in wanted.ids):
        if rows := engine.spanning(wanted.keys.index(heading), EMPTY):
            (first, name, one), (second, _, other) = rows
            raise source.error(
                lines[second],
                f"the dialogue {name[:40]!r} has the {heading} {other[:40]!r}, but {one[:40]!r} in "
                f"{source.unit} {lines[first]}. If ids recur across listings, name the columns that tell "
                f"dialogues apart, as in --columns dialogue={AND.join([heading, *wanted.ids])}, or as a list "
                f"in TOML. If {heading} names no listing, add listing= to --columns.",
            )
