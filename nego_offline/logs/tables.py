"""Finds the columns of users' logs, and of their table of facts, and reads them under our names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..core.corpus import Layout
from ..core.game import Array
from ..core.registry import languages
from ..errors import NegoError
from .acts import read_act
from .columns import Column, Values, number_reader
from .context import context_headings, read_context
from .currencies import CURRENCY, currency_headings, require_one_currency
from .engine import Order, running_engine
from .folders import open_logs
from .formats import Logs
from .loading import Wanted, load_logs, loading_facts, needed_facts, require_one_listing
from .mapping import SHARED, ColumnMap, id_headings
from .rows import Source

SYSTEM = "system"  # the role of whoever posts notices
NOTICES = {SYSTEM, "notice", "notification", "platform", "bot", "automated", "auto", "developer", "tool"}
SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
CONFLICTING = -2  # in place of a row of the facts
_WHO = "speaker", "role"
_TEXTS = "speaker", "text", "title"
_ID = re.compile(r"(^|_)(id|sku|key|no|number|ref)$")
_LISTING = re.compile(r"(^|_)((item|listing|product)_?(id|no|number)|sku)$")


@dataclass(frozen=True)
class LogTable:
    """A user's logs, with their facts.

    Attributes:
        values: By our name for a column. An empty cell is None, or "" in a column of text.
        timed: Whether each row has a time.
        zones: Those of the times, if there are any.
        exact: Whether the times tell one message from the next.
        listed: Each row's row of the facts, UNLISTED or CONFLICTING.
        shared: The columns that the facts give to both speakers alike.
        context: As `values`, for the columns of context and the layout's history.
    """

    source: Source
    layout: Layout
    lines: Array
    order: Order
    values: dict[str, Values]
    timed: Array
    zones: Values | None
    exact: bool
    listed: Array
    shared: set[str]
    context: dict[str, Values]

    @property
    def has_history(self) -> bool:
        return bool(self.layout.history) and set(self.layout.history) <= self.context.keys()


def read_table(
    logs: Logs,
    mapping: ColumnMap,
    facts: Logs | None,
    brief: object,
    context: Sequence[str],
    salt: str,
    currencies: dict[str, str],
) -> LogTable:
    """Read logs and their facts. `salt` is for `Order.lots`, and `currencies` are those seen so far."""
    mapped = {*mapping.names.values(), *id_headings(mapping.names.get("dialogue", "dialogue"), ())}
    source = open_logs(logs, {*SHARED, *mapped})
    second = None if facts is None else open_logs(facts, {*source.columns, *mapped, *mapping.join})
    own, more = _headings(mapping, source), _headings(mapping, second, rows=False)
    layout = _layout(own, more, mapping, [source, *filter(None, [second])], brief, context)
    chosen = context_headings(context, layout, mapping, source, second)
    own = {name: own[name] for name in (*SHARED, *layout.columns, *layout.offer_columns) if name in own}
    more = {name: more[name] for name in ("title", "split", *layout.columns) if name in more}
    ids = id_headings(own.pop("dialogue"), source.columns)
    keys = _keys(source, second, ids, own, mapping) if second else []
    by_speaker = bool({own["speaker"], own.get("role")} & set(keys))
    finds_listing = not by_speaker and not more.keys().isdisjoint(layout.required)
    listings = _listings(source, layout, mapping, keys if finds_listing else [])
    time = own.pop("time", None)

    priced = _priced(source, own, layout, mapping), _priced(second, more, layout, mapping) if second else []
    wanted = Wanted(
        ids, [*dict.fromkeys(keys + listings)], [*own.values(), *chosen[0].values(), *priced[0]], time
    )
    of_facts = Wanted([], keys, [*more.values(), *chosen[1].values(), *priced[1]])
    with running_engine() as engine:
        with loading_facts(engine, second, of_facts):
            lines, columns, times = load_logs(
                engine, source, wanted, mapping, lambda n: bool(layout.find([n]))
            )
        values, cells = _read(source, columns, own, chosen[0], layout, mapping)
        amounts, listed = [columns[heading] for heading in priced[0]], np.zeros(len(lines), np.int8)
        require_one_listing(engine, source, wanted, listings, lines)
        if second:
            columns = needed_facts(engine, second, of_facts)
            amounts += [columns[heading] for heading in priced[1]]
            found = _read(second, columns, more, chosen[1], layout, mapping)
            listed = _agreed(*engine.look_up(len(keys), len(lines)), [*found[0].values(), *found[1].values()])
            values, cells = _filled(values, found[0], listed), _filled(cells, found[1], listed)
        require_one_currency(amounts, [*own.values(), *more.values()], mapping, currencies)
        order = engine.order(times and times.seconds, len(lines), salt)
    if times and times.vague:
        times.vague.require_no_guess(order)
    shared = set() if by_speaker else more.keys() - own.keys()
    timed = ~np.isnan(times.seconds) if times else np.zeros(len(lines), bool)
    zones, exact = (times.zones, times.exact) if times else (None, False)
    return LogTable(source, layout, lines, order, values, timed, zones, exact, listed, shared, cells)


def _read(
    source: Source,
    columns: Mapping[str, Column],
    headings: dict[str, str],
    context: dict[str, str],
    layout: Layout,
    mapping: ColumnMap,
) -> tuple[dict[str, Values], dict[str, Values]]:
    """The values of our columns, and those of the context. Each distinct cell is read once."""
    distinct = {heading: column.distinct() for heading, column in columns.items()}
    values = {
        name: Values.of(read, columns[headings[name]].codes, "" if name in _TEXTS else None)
        for name, read in _values(source, distinct, headings, layout, mapping).items()
    }
    cells = read_context(distinct, context, mapping)
    return values, {name: Values.of(read, columns[context[name]].codes) for name, read in cells.items()}


def _listings(source: Source, layout: Layout, mapping: ColumnMap, keys: list[str]) -> list[str]:
    """The headings that say which listing a row is about. `keys` are those that find its price."""
    if "listing" not in layout.history or mapping.names.get("listing") == "":
        return []
    names = mapping.headings(source.columns)
    if "listing" in names:
        return [names["listing"]]
    return keys or [name for name in source.columns if _LISTING.search(name)]


def _priced(source: Source, headings: dict[str, str], layout: Layout, mapping: ColumnMap) -> list[str]:
    """The headings of a table's amounts, and of any column that names their currency."""
    amounts = [heading for name, heading in headings.items() if name not in SHARED]
    return [*amounts, *currency_headings(source.columns, mapping)] if layout.money else []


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
    if absent := {ours: lacking[0] for ours in mapping.names if (lacking := mapping.lacking(ours, headings))}:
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
    known |= dict.fromkeys([CURRENCY] * layout.money)
    if unknown := [name for name in (*mapping.names, *mapping.values) if name not in known]:
        raise NegoError(f"The mapping names {unknown[0]}, but our columns are: {', '.join(known)[:600]}.")
    layout.check(sources[0].name)
    return layout


def _values(
    source: Source, columns: dict[str, Column], headings: dict[str, str], layout: Layout, mapping: ColumnMap
) -> dict[str, Array]:
    """Each row's values in our columns."""

    def meanings(name: str) -> dict[str, str]:
        one_column = name in _WHO and headings.get("speaker") == headings.get("role")
        names = _WHO if one_column else [name]
        return {theirs: ours for each in names for theirs, ours in mapping.values.get(each, {}).items()}

    def role(cell: str) -> str | None:
        if (
            known := SYSTEM if cell.lower() in NOTICES - {"bot"} else layout.roles.get(cell.lower())
        ) or not layout.roles:
            return known
        hint = "say who is who in a column named role, or under a mapping's [values.role], with * for others"
        raise ValueError(f"is neither {' nor '.join(dict.fromkeys(layout.roles.values()))}; {hint}")

    named = {name: columns[heading].renamed(meanings(name)) for name, heading in headings.items()}
    read_number = number_reader(source, [named[name] for name in named if name not in SHARED], layout.money)
    read_number = replace(read_number, any_currency=True)  # `require_one_currency` checks these columns
    readers = {"role": role, "split": _split, "act": read_act, "answer": read_act}
    return {
        name: column.texts()
        if name in _TEXTS
        else column.read(readers[name])
        if name in readers
        else column.read(partial(layout.value, name, read_number=read_number), layout.words)
        for name, column in named.items()
    }


def _split(cell: str) -> str:
    if cell.lower() not in SPLITS:
        raise ValueError("is not train, validation or test")
    return SPLITS[cell.lower()]


def _keys(
    source: Source, second: Source, dialogue: list[str], own: dict[str, str], mapping: ColumnMap
) -> list[str]:
    """The headings that join the tables: the dialogue's, else the ids that they share, else what is left."""
    shared = [name for name in source.columns if name and name in second.columns]
    if set(mapping.join) <= set(shared):
        who = [*dialogue, *(own[name] for name in _WHO if own.get(name) in shared)] * (
            set(dialogue) <= set(shared)
        )
        unread = [name for name in shared if name not in own.values()]
        ids, title = [name for name in unread if _ID.search(name)], {own.get("title", "")} & set(shared)
        if keys := mapping.join or who or ids or unread or title:
            return list(dict.fromkeys(keys))
    held = "; and ".join(", ".join(each.columns)[:600] for each in (source, second))
    raise NegoError(
        f"{source.name} and {second.name} share no column {', '.join(mapping.join) or 'to join them by'}. "
        f"Their columns are: {held}. Give the key one name in both, and add join=NAME to --columns."
    )


def _filled(own: dict[str, Values], facts: dict[str, Values], listed: Array) -> dict[str, Values]:
    """The logs' columns, with the facts' values in their empty cells. UNLISTED and CONFLICTING add none."""
    added = {name: Values(each.distinct, np.pad(each.codes, (0, 2))[listed]) for name, each in facts.items()}
    return own | {name: own[name].filled_from(each) if name in own else each for name, each in added.items()}


def _agreed(listed: Array, later: Array, first: Array, values: Iterable[Values]) -> Array:
    """`listed`, with CONFLICTING where a `later` row of the facts differs from the `first` of its key."""
    for codes in (each.codes for each in values):
        listed[np.isin(listed, first[codes[first] != codes[later]])] = CONFLICTING
    return listed
