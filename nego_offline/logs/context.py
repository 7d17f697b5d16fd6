"""The columns of context that a user names, and those of a layout's history."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..core.corpus import Layout
from ..core.game import Array
from ..errors import NegoError
from .columns import EMPTY, Column, number_reader
from .mapping import ColumnMap, key_of
from .rows import Source, column_name

Context = str | Sequence[str] | None  # as users give it: "category,days_listed", or a list
MOST_COLUMNS = 12
_OF_A_ROW = "dialogue speaker role text act answer time split offer final_price minimum budget target".split()
_NAMES = re.compile(r"(^|_)(id|sku|code|category|type|kind|listing)$")  # their numbers are only names


def context_names(given: Context) -> list[str]:
    parts = [given] if isinstance(given, str) else given or ()
    names = list(dict.fromkeys(filter(None, (column_name(n) for part in parts for n in part.split(",")))))
    if len(names) > MOST_COLUMNS:
        raise NegoError(f"--context takes at most {MOST_COLUMNS} columns, not {len(names)}.")
    return names


def context_headings(
    names: Sequence[str], layout: Layout, mapping: ColumnMap, *sources: Source | None
) -> list[dict[str, str]]:
    """For each source, its heading for each of these columns and of the history, if they have all of that."""
    if names and not layout.takes_context:
        raise NegoError("--context is for the logs of sales.")
    if taken := [
        name for name in names if name in (*_OF_A_ROW, *layout.history, *map(mapping.names.get, _OF_A_ROW))
    ]:
        raise NegoError(f"{taken[0]} has a meaning of its own in logs, and cannot be --context.")
    columns = [source.columns if source else [] for source in sources]
    known = {
        name: heading for name in (*names, *layout.history) if (heading := mapping.names.get(name, name))
    }
    known = {name: heading for name, heading in known.items() if any(heading in each for each in columns)}
    whose = " with ".join(source.name for source in sources if source)
    if missing := [name for name in names if name not in known]:
        held = ", ".join(filter(None, dict.fromkeys(name for each in columns for name in each)))[:600]
        raise NegoError(f"{whose} has no column {missing[0]} for --context. Its columns are: {held}.")
    wanted = known if known.keys() >= {*layout.history} else names
    return [{name: known[name] for name in wanted if known[name] in each} for each in columns]


def read_context(
    columns: Mapping[str, Column], headings: Mapping[str, str], mapping: ColumnMap
) -> dict[str, Array]:
    named = {
        name: columns[heading].renamed(mapping.values.get(name, {})) for name, heading in headings.items()
    }
    return {name: _cells(name, column) for name, column in named.items()}


def _cells(name: str, column: Column) -> Array:
    """Numbers, if most of its cells begin as one does, and else categories."""
    cells = [cell for cell in column.cells if cell.lower() not in EMPTY]
    numbers = sum(bool(re.fullmatch(r"\W{0,2}\d[\d\W]*", cell)) for cell in cells)
    if name != "stock" and (_NAMES.search(name) or 2 * numbers <= len(cells)):
        return column.read(key_of)
    read = number_reader(column.source, [column], money=name != "stock")

    def count(cell: str) -> Any:
        if cell.lower() == "unlimited":
            return None
        if not ((number := read(cell)) >= 0 and number.is_integer()):
            raise ValueError("is no count of units; add stock= to --columns to leave the column unread")
        return number

    return column.read(count if name == "stock" else read)
