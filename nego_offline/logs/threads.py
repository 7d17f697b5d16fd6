"""A table's threads: what was repaired in their rows, and the dialogue that each makes."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import compress, islice, pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from ..core.corpus import DEAL, NO_AGREEMENT, NO_MESSAGES, NOBODY, Dialogue, Facts, Layout, Setup, Unusable
from ..core.game import Array
from .acts import FAR_OFF, Slip, Transcript
from .columns import Values
from .engine import UNLISTED
from .tables import CONFLICTING, NOTICES, SYSTEM, LogTable

DUPLICATES = "duplicated rows"
DISORDER = "rows out of order"
ZONES = "mixed time zones"
NOTICE = "system notices"
NO_FACTS = "missing from the second table"
DOUBTFUL_ORDER = "times with and without a zone, which leave the order in doubt"
TWO_FACTS = "its rows in the second table disagree"
_GROUP = 100_000  # threads


class Row(NamedTuple):
    speaker: str
    text: str
    act: str | None
    answer: str | None
    title: str
    offer: tuple[Any, ...]  # its cells in the layout's columns of an offer
    facts: tuple[Any, ...]


class Thread(NamedTuple):
    split: str | None
    rows: list[Row]
    marks: tuple[str, ...]  # what was repaired in its rows, and what cannot be


class Group(NamedTuple):
    """Some consecutive threads, without their duplicated rows.

    Attributes:
        rows: Of the table, in their order.
        thread: Each row's, counted from the group's first.
        seconds: Each row's time.
        starts: Where each thread's rows begin.
        marks: By reason, which threads have it.
    """

    rows: Array
    thread: Array
    seconds: Array
    starts: Array
    marks: dict[str, Array]

    def firsts(self, values: Values) -> Array:
        """Each thread's first value that is not empty, if it has one."""
        codes = np.append(values.codes[self.rows], 0)
        places = np.where(codes[:-1], np.arange(len(self.rows)), len(self.rows))
        return values.distinct[codes[np.minimum.reduceat(places, self.starts)]]


class Threads:
    """A table's threads, in the order of `Order`."""

    def __init__(self, table: LogTable) -> None:
        self.table, values, layout = table, table.values, table.layout
        self.offer_columns = [name for name in layout.offer_columns if name in values]
        self.fact_columns = [name for name in ("role", *layout.columns) if name in values]
        self.speakers = Values.of(map(speaker_name, values["speaker"].distinct), values["speaker"].codes, "")
        for name in values.keys() & {"text", *self.offer_columns}:
            if (blank := (values["speaker"].codes == 0) & (values[name].codes > 0)).any():
                raise table.source.error(
                    table.lines[blank.argmax()], "its speaker is empty. Every row needs one."
                )

    def groups(self) -> Iterator[Group]:
        order = self.table.order
        firsts = np.arange(0, len(order.names), _GROUP, dtype=order.threads.dtype)
        for start, end in pairwise([*order.threads.searchsorted(firsts), len(order.rows)]):
            thread = order.threads[start:end] - order.threads[start]
            yield self._group(order.rows[start:end], thread, order.seconds[start:end])

    def _group(self, rows: Array, thread: Array, seconds: Array) -> Group:
        def having(odd: Array) -> Array:
            return np.bincount(thread[odd], minlength=thread[-1] + 1) > 0

        def differing(codes: Array, among: Array) -> Array:
            highest = np.maximum.reduceat(codes * among, np.flatnonzero(~follows))
            return having(among & (codes != highest[thread]))

        follows, marks = np.diff(thread, prepend=-1) == 0, {}
        timed = self.table.timed[rows]
        if self.table.zones:
            zones = self.table.zones.codes[rows]
            marks[DISORDER] = having(follows & (np.diff(rows, prepend=0) < 0))
            marks[ZONES] = differing(zones, timed)
            marks[DOUBTFUL_ORDER] = differing(zones.clip(max=1), timed) & marks[DISORDER]
        again = self._duplicates(rows, follows & (seconds == np.roll(seconds, 1)), timed)
        listed = self.table.listed[rows]
        marks |= {DUPLICATES: having(again), NO_FACTS: having(listed == UNLISTED)}
        marks[TWO_FACTS] = having(listed == CONFLICTING)
        starts = np.flatnonzero(~follows[~again])
        return Group(rows[~again], thread[~again], seconds[~again], starts, marks)

    def _duplicates(self, rows: Array, tied: Array, timed: Array) -> Array:
        """Which rows repeat another of their thread and time. Without times, words may well be said twice."""
        import pandas  # slow to import

        again, among = np.zeros(len(rows), bool), np.flatnonzero(tied | np.roll(tied, -1))
        if len(among) and (self.table.zones or self.offer_columns):
            codes = [each.codes[rows[among]] for each in self.table.values.values()]
            cells = np.column_stack([np.cumsum(~tied[among]), *codes])
            again[among[1:]] = (cells[1:] == cells[:-1]).all(axis=1)
            if self.table.exact:
                again[among] |= pandas.DataFrame(cells).duplicated().to_numpy() & timed[among]
        return again

    def joined(self) -> list[str]:
        """The names of the threads that have rows under more than one header."""
        if not (headers := self.table.source.headers):
            return []
        firsts = []  # of each such thread: its first row in the file
        for rows, _, _, starts, _ in self.groups():
            first, last = (each.reduceat(rows, starts) for each in (np.minimum, np.maximum))
            firsts.append(
                np.where(np.ptp(np.searchsorted(headers, self.table.lines[[first, last]]), axis=0), first, -1)
            )
        threads = np.argsort(joined := np.concatenate([np.zeros(0, int), *firsts]))
        return self.table.order.names.take(threads[joined[threads] >= 0]).to_pylist()

    def take(self, group: Group, threads: Array) -> Iterator[Thread]:
        """Some of a group's threads, which are given in rising order, row by row."""
        values, rows = self.table.values, group.rows[np.isin(group.thread, threads)]

        def cells(name: str, empty: Any = None) -> Iterable[Any]:
            return values[name].at(rows) if name in values else repeat(empty)

        def tuples(names: list[str]) -> Iterable[tuple[Any, ...]]:
            return zip(*map(cells, names), strict=True) if names else repeat(())

        said = self.speakers.at(rows), cells("text", ""), cells("act"), cells("answer"), cells("title", "")
        made = map(Row, *said, tuples(self.offer_columns), tuples(self.fact_columns))
        splits, sizes = iter(cells("split")), np.diff(group.starts, append=len(group.rows))[threads].tolist()
        marked = zip(*(marks[threads].tolist() for marks in group.marks.values()), strict=True)
        for size, flags in zip(sizes, marked, strict=True):
            named = list(dict.fromkeys(filter(None, islice(splits, size))))
            marks = (*compress(group.marks, flags), *[_disagreement("split")] * (len(named) > 1))
            yield Thread(named[0] if named else None, list(islice(made, size)), marks)

    def dialogue(self, thread: Thread, origin: str, side: str, amounts: tuple[Any, ...]) -> Dialogue:
        """The thread as a dialogue, given the role or the name of the logs' owner. Raises Unusable."""
        for flaw in (DOUBTFUL_ORDER, TWO_FACTS, _disagreement("split")):
            if flaw in thread.marks:
                raise Unusable(flaw)
        layout, everyone = self.table.layout, self._facts(thread.rows)
        names = self._negotiators(thread.rows, everyone, layout)
        sides = [everyone[name] for name in names]
        if len(names) == 1:  # the other only answered, or never did
            other = {role for role in layout.roles.values() if role != sides[0].get("role")}
            sides.append({"role": other.pop()} if len(other) == 1 else {})
        for name in everyone.keys() - names:  # a notice may be what states the deal
            sides[0] = {
                key: everyone[name][key] for key in layout.deal_columns if key in everyone[name]
            } | sides[0]
        owner = _owner(side, names, sides)
        for name in self.table.shared.intersection(layout.private):  # the owner's table, of its own side
            sides[1 - owner].pop(name, None)
        if layout.owners:
            sides[owner] = {**layout.owners, **sides[owner]}
        try:
            setup = layout.read(sides)
        except Unusable:
            if NO_FACTS in thread.marks:
                raise Unusable(NO_FACTS) from None
            raise
        if owner == NOBODY and setup.inferred != NOBODY:
            owner = 1 - setup.inferred

        transcript, seats, title = Transcript(layout.money), {name: at for at, name in enumerate(names)}, ""
        before = None
        for row in thread.rows:
            offer = None
            if row.offer.count(None) < len(row.offer):
                offer = layout.offer(
                    dict(zip(self.offer_columns, row.offer, strict=True)), setup.terms, before
                )
            if offer is not None:
                before, offer = offer, _checked(offer, layout, setup)
            transcript.add(seats.get(row.speaker), row.text, row.act, offer, row.answer)
            title = title or row.title
        if not transcript.messages:
            raise Unusable(NO_MESSAGES)
        agreed = transcript.close(setup.deal is not None, partner=int(owner == 0))
        repairs = (*thread.marks, *sorted(transcript.repairs), *[NOTICE] * (len(everyone) > len(names)))
        deal, outcome = (setup.deal, DEAL) if agreed else (None, NO_AGREEMENT)
        said = origin, setup.scenario, tuple(transcript.messages), deal, outcome, title
        return Dialogue(*said, owner, setup.inferred, setup.limits, repairs, setup.terms, amounts)

    def _facts(self, rows: list[Row]) -> dict[str, Facts]:
        """Each speaker's facts. One need stand on only one of its rows."""
        everyone: dict[str, Facts] = {}
        for speaker, cells in dict.fromkeys((row.speaker, row.facts) for row in rows):
            facts = everyone.setdefault(speaker, {})
            for name, fact in zip(self.fact_columns, cells, strict=True):
                if fact is not None and facts.setdefault(name, fact) != fact:
                    raise Unusable(_disagreement(name))
        return everyone

    def _negotiators(self, rows: list[Row], everyone: dict[str, Facts], layout: Layout) -> list[str]:
        """The one or two who negotiate, the opener first. Any others only post notices."""

        def is_party(name: str) -> bool:
            own = {everyone[name].get(column) for column in ("role", *layout.private)} - {None}
            if not name or name == SYSTEM == everyone[name].get("role") or own == {SYSTEM}:
                return not layout.roles and len(own) > 1 and len(everyone) < 3
            offers = (cell is not None for row in rows if row.speaker == name for cell in row.offer)
            return len(everyone) < 3 or (name not in NOTICES and bool(own or any(offers)))

        plain = len(everyone) < 3 and all(
            facts.get("role", SYSTEM) != SYSTEM and name for name, facts in everyone.items()
        )
        names = list(everyone if plain else filter(is_party, everyone))
        if len(names) < 2 < len(everyone):  # a partner whose facts are unknown has none either
            names = [name for name in everyone if name in names or name not in ("", *NOTICES)]
        if len(names) > 2:
            raise Unusable("more than two speakers")
        if len(names) < 2 and not (names and (self.offer_columns or any(row.answer for row in rows))):
            raise Unusable("only one speaker" if names else NO_MESSAGES)
        for row in rows:
            moves = row.act in ("accept", "reject", "quit") or row.offer.count(None) < len(row.offer)
            if row.speaker in names and (moves or (row.text and row.act != "expire")):
                return names if row.speaker == names[0] else names[::-1]
        raise Unusable(NO_MESSAGES)


def _checked(offer: Any, layout: Layout, setup: Setup) -> Any:
    """The offer, or a `Slip` in its place."""
    if fault := layout.fault(offer, setup.terms):
        return Slip(fault)
    return Slip(FAR_OFF, offer) if layout.is_mistyped(offer, setup.terms, setup.deal) else offer


def _owner(side: str, names: list[str], sides: list[Facts]) -> int:
    if not side:
        return NOBODY
    for seat, facts in enumerate(sides):
        if facts.get("role") == side or names[seat : seat + 1] == [side]:
            return seat
    if len(names) == 2:
        raise Unusable("neither speaker is the --side")
    return 1


def _disagreement(column: str) -> str:
    return f"its rows disagree on {column}"


@lru_cache(4096)
def speaker_name(name: str) -> str:
    """A name without what differs between one typing of it and the next."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")
