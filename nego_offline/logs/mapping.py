"""The mapping from our names for columns and values to those in a user's files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ..errors import NegoError
from ..files import Place, read_toml
from .rows import cell_text, column_name

Columns = Place | Mapping[str, Any] | None  # as users give it: "ours=theirs,...", a TOML file, or its table

MOST_CHARACTERS = 1_000_000
AND = "+"  # between the headings of an id that several columns make
ANY_OTHER = "*"  # among a column's values
DATES = {"day_first": "day", "month_first": "month", "year_first": "year"}
# The columns of every game's logs, with what their headings often look like elsewhere.
SHARED = {
    "dialogue": "thread|conversation|chat|dialog|session|negotiation|ticket",
    "speaker": "sender|author|from|who|party|user",
    "role": "role|side|(sender|author|user)_type",
    "text": "body|content|utterance|^(message|msg)(_text)?$",
    "act": "^act|event|kind|type$",
    "answer": "status|response|result",
    "time": "time|date|created|sent$|_at$",
    "title": "product|item_name",
    "split": "^set$",
}


def key_of(cell: str) -> str:
    """A cell as it is matched: whatever its letter case, and whether or not it was saved as a float."""
    return cell.casefold().removesuffix(".0")


def id_headings(mapped: str, columns: Sequence[str]) -> list[str]:
    """The headings of the dialogue's id, which may be several, as in item+buyer."""
    parts = [part.strip("_") for part in mapped.split(AND)]
    return parts if len(parts) > 1 and all(parts) and mapped not in columns else [mapped]


@dataclass(frozen=True)
class ColumnMap:
    """How to read a user's files.

    Attributes:
        names: Their heading for each of our columns. An empty one leaves that column unread.
        values: For some of our columns, what their cells stand for.
        join: The columns by which rows find their facts, if the tables' shared ones will not do.
        first_in_dates: The part that comes first in 01/02/24, if the file's own dates cannot settle it.
    """

    names: dict[str, str] = field(default_factory=dict)
    values: dict[str, dict[str, str]] = field(default_factory=dict)
    join: tuple[str, ...] = ()
    first_in_dates: str | None = None

    @classmethod
    def of(cls, given: Columns) -> Self:
        where = "--columns"
        if isinstance(given, str) and "=" in given and not given.lower().endswith(".toml"):
            pairs = [pair.partition("=") for pair in given.split(",") if pair.strip()]
            if odd := [ours for ours, sign, _ in pairs if not sign]:
                raise NegoError(f"--columns takes pairs such as dialogue=thread_id, and {odd[0]!r} is none.")
            named = [column_name(ours) for ours, _, _ in pairs]
            if twice := [ours for ours in named if named.count(ours) > 1]:
                raise NegoError(f"--columns names {twice[0]} twice. Give it once.")
            given = {ours: theirs for ours, _, theirs in pairs}
        elif given and not isinstance(given, Mapping):
            where, given = str(given), _load(Path(given))
        table = _table(given or {}, where)
        values, names = (_table(table.pop(key, {}), f"{where}: {key}") for key in ("values", "columns"))
        names |= table
        join, dates = names.pop("join", []), column_name(str(names.pop("dates", "")).replace("-", " "))
        if dates not in ("", *DATES):
            raise NegoError(f'{where}: dates is "day first", "month first" or "year first", not {dates!r}.')
        if isinstance(parts := names.get("dialogue"), list | tuple) and parts:
            names["dialogue"] = AND.join(map(str, parts))
        if odd := [ours for ours, theirs in names.items() if not isinstance(theirs, str)]:
            hint = f"A map of its values goes under [values.{odd[0]}]."
            raise NegoError(f"{where}: {odd[0]} must be the name of a column, in quotes. {hint}")
        return cls(
            {ours: column_name(theirs) for ours, theirs in names.items()},
            {ours: _meanings(cells, f"{where}: values.{ours}") for ours, cells in values.items()},
            tuple(column_name(str(name)) for name in (join if isinstance(join, list) else [join])),
            DATES.get(dates),
        )

    def headings(self, columns: Sequence[str]) -> dict[str, str]:
        """The heading of each of our columns that a table has. One that is not mapped keeps its own name."""
        taken = {"", *self.names, *self.names.values()}
        kept = {name: name for name in columns if name not in taken}
        mapped = (ours for ours, theirs in self.names.items() if theirs and not self.lacking(ours, columns))
        return kept | {ours: self.names[ours] for ours in mapped}

    def lacking(self, ours: str, columns: Sequence[str]) -> list[str]:
        """The headings that one of our names is mapped to, and that are not among these columns."""
        theirs = self.names[ours]
        wanted = id_headings(theirs, columns) if ours == "dialogue" else [theirs]
        return [heading for heading in wanted if heading and heading not in columns]

    def suggestion(self, columns: Sequence[str], missing: Sequence[str], hints: Mapping[str, str]) -> str:
        """A mapping to start from: this one, the `missing` columns, and others that the headings hint at."""
        names = {
            ours: theirs for ours, theirs in self.names.items() if theirs and not self.lacking(ours, columns)
        }
        for ours, hint in hints.items():
            free = (name for name in columns if name not in (*hints, *names.values()))
            if ours not in (*names, *columns) and (like := [name for name in free if re.search(hint, name)]):
                names[ours] = like[0]
        names |= {ours: "COLUMN" for ours in missing if ours not in names}
        return "--columns " + ",".join(f"{ours}={theirs}" for ours, theirs in names.items())


def _load(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise NegoError(f"There is no mapping at {path}. --columns takes a TOML file, or ours=theirs,...")
    return read_toml(path, MOST_CHARACTERS)


def _table(given: Any, where: str) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise NegoError(f"{where} must be a table.")
    return {column_name(str(key)): value for key, value in given.items()}


def _meanings(cells: Any, where: str) -> dict[str, str]:
    if not isinstance(cells, Mapping) or any(isinstance(each, Mapping | list) for each in cells.values()):
        raise NegoError(f'{where} must be a table of their values with ours, such as customer = "buyer".')
    return {key_of(cell_text(theirs)): cell_text(ours) for theirs, ours in cells.items()}
