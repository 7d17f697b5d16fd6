"""Finds the columns of users' logs, and of their table of facts, and reads them under our names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..core.corpus import Layout
from ..core.game import Array
from ..core.registry import languages
from ..errors import NegoError
from .acts import read_act
from .columns import Column, number_reader, read_columns
from .context import context_headings, read_context
from .currencies import CURRENCY, require_one_currency
from .formats import Logs, open_source
from .mapping import SHARED, ColumnMap, key_of
from .rows import Source
from .times import Times, read_times

SYSTEM = "system"  # the role of whoever posts notices
NOTICES = {SYSTEM, "notice", "notification", "platform", "bot", "automated", "auto", "developer", "tool"}
SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
UNLISTED, CONFLICTING = -1, -2  # in place of a row of the facts
_WHO = "dialogue", "speaker", "role"
_TEXTS = "dialogue", "speaker", "text", "title"
_ID = re.compile(r"(^|_)(id|sku|key|no|number|ref)$")


@dataclass(frozen=True)
class LogTable:
    """A user's logs, with their facts.

    Attributes:
        values: By our name for a column, each row's value. An empty cell is None, or "" in a column of text.
        listed: Each row's row of the facts, UNLISTED or CONFLICTING.
        shared: The columns that the facts give to both speakers alike.
        context: As `values`, for the columns of context and the layout's history.
    """

    source: Source
    layout: Layout
    lines: Array
    values: dict[str, Array]
    times: Times | None
    listed: Array
    shared: set[str]
    context: dict[str, Array]


def read_table(
    logs: Logs,
    mapping: ColumnMap,
    facts: Logs | None = None,
    brief: object = None,
    context: Sequence[str] = (),
) -> LogTable:
    source = open_source(logs, {*SHARED, *mapping.names.values()})
    expected = {*source.columns, *mapping.names.values(), *mapping.join}
    second = None if facts is None else open_source(facts, expected)
    own, more = _headings(mapping, source), _headings(mapping, second, rows=False)
    layout = _layout(own, more, mapping, [source, *filter(None, [second])], brief, context)
    chosen = context_headings(context, layout, mapping, source, second)
    own = {name: own[name] for name in (*SHARED, *layout.columns, *layout.offer_columns) if name in own}
    keys = _keys(source, second, own, mapping) if second else []
    priced = _priced(source, own, layout)
    wanted = list(dict.fromkeys([*own.values(), *keys, *chosen[0].values(), *priced]))
    columns = read_columns(source, wanted, source.rows(wanted, lambda name: bool(layout.find([name]))))
    values, lines = _values(source, columns, own, layout, mapping), columns[wanted[0]].lines
    times = read_times(columns[own["time"]], mapping.first_in_dates) if "time" in own else None
    cells, amounts = read_context(columns, chosen[0], mapping), [columns[heading] for heading in priced]

    listed, shared = np.zeros(len(lines), int), set()
    if second:
        more = {name: more[name] for name in ("title", "split", *layout.columns) if name in more}
        own_keys = [columns[key] for key in keys]
        priced = _priced(second, more, layout)
        columns = _needed_rows(second, own_keys, [*more.values(), *chosen[1].values(), *priced])
        amounts += [columns[heading] for heading in priced]
        found = _values(second, columns, more, layout, mapping), read_context(columns, chosen[1], mapping)
        listed = _look_up(own_keys, columns, [*found[0].values(), *found[1].values()])
        for table, added in zip((values, cells), found, strict=True):
            for name, column in added.items():
                empty = "" if name in _TEXTS and table is values else None
                filled = np.r_[column, np.full(2, empty, object)][listed]
                table[name] = np.where(table[name] == empty, filled, table[name]) if name in table else filled
        shared = set() if {own["speaker"], own.get("role")} & set(keys) else more.keys() - own.keys()
    require_one_currency(amounts)
    return LogTable(source, layout, lines, values, times, listed, shared, cells)


def _priced(source: Source, headings: dict[str, str], layout: Layout) -> list[str]:
    """The headings of a table's amounts, and of any column that names their currency."""
    amounts = [heading for name, heading in headings.items() if name not in SHARED]
    return [*amounts, *{CURRENCY}.intersection(source.columns)] if layout.money else []


def _headings(mapping: ColumnMap, source: Source | None, rows: bool = True) -> dict[str, str]:
    """A table's heading for each of our columns. Among rows, a speaker and a role stand in for each other."""
    names = mapping.headings(source.columns) if source else {}
    if who := rows and (names.get("speaker") or names.get("role")):
        names = {"speaker": who, "role": who} | names
    return names


def _layout(
    own: dict[str, str],
    more: dict[str, str],
    mapping: ColumnMap,
    sources: Sequence[Source],
    brief: object,
    context: Sequence[str],
) -> Layout:
    """The layout that has these columns. Its errors show the user's columns, and a mapping to start from."""
    names, kinds = list(own | more), [language.layout for language in languages()]
    headings = list(dict.fromkeys(name for source in sources for name in source.columns if name))

    def refusal(cause: str, missing: Iterable[str], kind: Layout | type[Layout]) -> NegoError:
        held = "; and ".join(", ".join(filter(None, source.columns))[:600] for source in sources)
        start = mapping.suggestion(headings, list(missing), {**kind.hints, **SHARED})
        whose = " with ".join(source.name for source in sources)
        return NegoError(f"{whose} {cause}. Its columns are: {held}. A mapping to start from: {start}")

    def likeness(kind: type[Layout]) -> int:
        return sum(bool(re.search(hint, name)) for hint in kind.hints.values() for name in headings)

    found = [
        layout for kind in kinds if (layout := kind.find(names) if brief is None else kind.of_brief(brief))
    ]
    found = [layout for layout in found if set(layout.required) <= set(names)] or found
    likeliest = found[0] if found else max(kinds, key=likeness)
    if absent := {ours: theirs for ours, theirs in mapping.names.items() if theirs not in ("", *headings)}:
        raise refusal(f"has no column {' and no '.join(absent.values())}", absent, likeliest)
    if missing := [name for name in ("dialogue", "speaker") if name not in own]:
        raise refusal(f"has no column {' and no '.join(missing)}", missing, likeliest)
    if len(found) != 1:
        needs = ", or ".join(kind.needs for kind in kinds)
        raise refusal(f"must have the columns of one game: {needs}", list(likeliest.hints)[:1], likeliest)

    layout = found[0]
    missing = [name for name in layout.required if name not in names]
    if offers := any(name in own for name in layout.offer_columns):
        missing += [name for name in layout.offer_columns if name not in own]
    missing += ["text"] * (not offers and "text" not in own)
    if not {"act", "answer"} & own.keys() or set(layout.deal_columns) & set(names):
        missing += [name for name in layout.deal_columns if name not in names]
    if missing:
        stands_in = {"text": layout.offer_columns[0], layout.deal_columns[0]: "act or answer"}
        named = (f"{name} (or {stands_in[name]})" if name in stands_in else name for name in missing)
        raise refusal(f"has no column {' and no '.join(named)}", missing, layout)
    known = dict.fromkeys([*SHARED, *layout.columns, *layout.offer_columns, *layout.history, *context])
    if unknown := [name for name in (*mapping.names, *mapping.values) if name not in known]:
        raise NegoError(f"The mapping names {unknown[0]}, but our columns are: {', '.join(known)[:600]}.")
    layout.check(sources[0].name)
    return layout


def _values(
    source: Source, columns: dict[str, Column], headings: dict[str, str], layout: Layout, mapping: ColumnMap
) -> dict[str, Array]:
    """Each row's values in our columns."""

    def meanings(name: str) -> dict[str, str]:
        one_column = name in _WHO[1:] and headings.get("speaker") == headings.get("role")
        names = _WHO[1:] if one_column else [name]
        return {theirs: ours for each in names for theirs, ours in mapping.values.get(each, {}).items()}

    def role(cell: str) -> str | None:
        if (
            known := SYSTEM if cell.lower() in NOTICES - {"bot"} else layout.roles.get(cell.lower())
        ) or not layout.roles:
            return known
        hint = "say who is who in a column named role, or under [values.role] in a mapping"
        raise ValueError(f"is neither {' nor '.join(dict.fromkeys(layout.roles.values()))}; {hint}")

    named = {name: columns[heading].renamed(meanings(name)) for name, heading in headings.items()}
    if ids := named.get("dialogue"):  # a column of numbers with a gap is saved as 1.0, 2.0 ...
        whole = [cell[:-2] if cell.endswith(".0") and cell[:-2].isdecimal() else cell for cell in ids.cells]
        named["dialogue"] = replace(ids, cells=whole)
    read_number = number_reader(source, [named[name] for name in named if name not in SHARED], layout.money)
    readers = {"role": role, "split": _split, "act": read_act, "answer": read_act}
    return {
        name: column.texts()
        if name in _TEXTS
        else column.read(readers[name])
        if name in readers
        else column.read(partial(layout.value, name, read_number=read_number), layout.words)
        for name, column in named.items()
        if name != "time"
    }


def _split(cell: str) -> str:
    if cell.lower() not in SPLITS:
        raise ValueError("is not train, validation or test")
    return SPLITS[cell.lower()]


def _keys(source: Source, second: Source, own: dict[str, str], mapping: ColumnMap) -> list[str]:
    """The headings that join the tables: the dialogue's, else the ids that they share, else what is left."""
    shared = [name for name in source.columns if name and name in second.columns]
    if set(mapping.join) <= set(shared):
        who = [own[name] for name in _WHO if own.get(name) in shared] if own["dialogue"] in shared else []
        unread = [name for name in shared if name not in own.values()]
        ids, title = [name for name in unread if _ID.search(name)], {own.get("title", "")} & set(shared)
        if keys := mapping.join or who or ids or unread or title:
            return list(dict.fromkeys(keys))
    held = "; and ".join(", ".join(each.columns)[:600] for each in (source, second))
    raise NegoError(
        f"{source.name} and {second.name} share no column {', '.join(mapping.join) or 'to join them by'}. "
        f"Their columns are: {held}. Give the key one name in both, and add join=NAME to --columns."
    )


def _needed_rows(second: Source, keys: Sequence[Column], headings: Iterable[str]) -> dict[str, Column]:
    """The facts that the logs need. The rest are never held in memory."""
    wanted = list(dict.fromkeys([*(key.heading for key in keys), *headings]))
    needed = set(map(key_of, keys[0].cells)) - {""}
    rows = (row for row in second.rows(wanted) if key_of(second.text(row[1][0])) in needed)
    return read_columns(second, wanted, rows)


def _look_up(keys: Sequence[Column], facts: dict[str, Column], values: Sequence[Array]) -> Array:
    """Each log row's row among the facts, whose `values` must not differ under one key."""

    def keys_of(columns: Sequence[Column]) -> Iterable[tuple[str, ...]]:
        cells = (np.array(list(map(key_of, each.cells)), object)[each.codes] for each in columns)
        return zip(*cells, strict=True)

    places: dict[tuple[str, ...], int] = {}
    for row, key in enumerate(keys_of([facts[key.heading] for key in keys])):
        first = places.setdefault(key, row)
        if first not in (row, CONFLICTING) and any(each[first] != each[row] for each in values):
            places[key] = CONFLICTING
    return np.fromiter((places.get(key, UNLISTED) for key in keys_of(keys)), int)
