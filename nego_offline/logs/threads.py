"""Sorts a table's rows into threads, and makes each a dialogue."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import compress, islice, repeat
from typing import Any, NamedTuple

import numpy as np

from ..core.corpus import DEAL, NO_AGREEMENT, NO_MESSAGES, NOBODY, Dialogue, Facts, Layout, Setup, Unusable
from ..core.game import Array
from .acts import FAR_OFF, Slip, Transcript
from .tables import CONFLICTING, NOTICES, SYSTEM, UNLISTED, LogTable

DUPLICATES = "duplicated rows"
DISORDER = "rows out of order"
ZONES = "mixed time zones"
NOTICE = "system notices"
NO_FACTS = "missing from the second table"
DOUBTFUL_ORDER = "times with and without a zone, which leave the order in doubt"
TWO_FACTS = "its rows in the second table disagree"


class Row(NamedTuple):
    speaker: str
    text: str
    act: str | None
    answer: str | None
    title: str
    offer: tuple[Any, ...]  # its cells in the layout's columns of an offer
    facts: tuple[Any, ...]


class Thread(NamedTuple):
    name: str
    line: int
    split: str | None
    rows: list[Row]
    marks: tuple[str, ...]  # what was repaired in its rows, and what cannot be
    context: tuple[Any, ...]  # its first cell in each of `Threads.context`


class Threads:
    """A table's threads: by their first times where there are times, and else as the file has them."""

    def __init__(self, table: LogTable) -> None:
        import pandas  # slow to import

        self._table, values, layout = table, table.values, table.layout
        self.offer_columns = [name for name in layout.offer_columns if name in values]
        self.fact_columns = [name for name in ("role", *layout.columns) if name in values]
        self._require_names()
        self._ids, self.names = pandas.factorize(values["dialogue"])
        self._marks: dict[str, Array] = {}
        order, seconds = self._order()
        self.context = dict(table.context)
        if layout.history and set(layout.history) <= self.context.keys():
            # The lines settle the order of dialogues that begin at one time, or have none.
            self.context["time"] = np.nan_to_num(seconds, neginf=0) + table.lines / 1e6
        self._rows = order[~self._duplicates(order, seconds)]
        self._mark(NO_FACTS, self._ids[table.listed == UNLISTED])
        self._mark(TWO_FACTS, self._ids[table.listed == CONFLICTING])

    def _require_names(self) -> None:
        values = self._table.values
        says = values.get("text", np.array("")) != ""
        for name in self.offer_columns:
            says = says | np.not_equal(values[name], np.array(None))
        for name, blank in {
            "dialogue": values["dialogue"] == "",
            "speaker": (values["speaker"] == "") & says,
        }.items():
            if blank.any():
                line = self._table.lines[blank.argmax()]
                raise self._table.source.error(line, f"its {name} is empty. Every row needs one.")

    def _mark(self, reason: str, threads: Array) -> None:
        self._marks[reason] = np.bincount(threads, minlength=len(self.names)) > 0

    def _within(self, order: Array, odd: Array) -> Array:
        """The threads in which some row is `odd` beside the one before it."""
        ids = self._ids[order]
        return ids[1:][odd & (ids[1:] == ids[:-1])]

    def _order(self) -> tuple[Array, Array]:
        """The rows in their order, and each row's time. One without a time stays after the one before it."""
        import pandas

        filed = np.argsort(self._ids, kind="stable")
        if (times := self._table.times) is None:
            return filed, np.zeros(len(filed))
        seconds = pandas.Series(times.seconds).groupby(self._ids).ffill().fillna(-np.inf).to_numpy()
        timed = filed[~np.isnan(times.seconds[filed])]
        zones, naive = times.zones[timed], times.zones[timed] == ""
        self._mark(DISORDER, self._within(timed, np.diff(seconds[timed]) < 0))
        self._mark(ZONES, self._within(timed, zones[1:] != zones[:-1]))
        self._mark(DOUBTFUL_ORDER, self._within(timed, naive[1:] != naive[:-1]))
        self._marks[DOUBTFUL_ORDER] &= self._marks[DISORDER]
        starts = pandas.Series(times.seconds).groupby(self._ids).min().fillna(np.inf).tolist()
        keys = list(zip(starts, map(len, self.names), self.names, strict=True))
        ranks = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
        return np.lexsort((seconds, ranks[self._ids])), seconds

    def _duplicates(self, order: Array, seconds: Array) -> Array:
        """Which of the rows in `order` repeat another. Without times, a message may well be said twice."""
        import pandas

        values, times = self._table.values, self._table.times
        if not (times or self.offer_columns):
            return np.zeros(len(order), bool)
        kinds = pandas.factorize(seconds)[0]
        for column in (self._ids, *(column for name, column in values.items() if name != "dialogue")):
            codes, distinct = pandas.factorize(column, use_na_sentinel=False)
            kinds = pandas.factorize(kinds * len(distinct) + codes)[0]
        again = np.diff(kinds[order], prepend=-1) == 0
        if times and times.exact:
            again |= pandas.Series(kinds[order]).duplicated().to_numpy() & ~np.isnan(times.seconds[order])
        self._mark(DUPLICATES, self._ids[order[again]])
        return again

    def joined(self) -> Array:
        """The names of the threads that have rows under more than one header."""
        parts = np.searchsorted(self._table.source.headers, self._table.lines[self._rows])
        return self.names[np.unique(self._within(self._rows, np.diff(parts) != 0))]

    def __iter__(self) -> Iterator[Thread]:
        values, order = self._table.values, self._rows

        def cells(name: str, empty: Any = None) -> Iterable[Any]:
            return values[name][order] if name in values else repeat(empty)

        def tuples(names: list[str]) -> Iterable[tuple[Any, ...]]:
            return zip(*map(cells, names), strict=True) if names else repeat(())

        said = map(speaker_name, cells("speaker")), cells("text", ""), cells("act"), cells("answer")
        rows = map(Row, *said, cells("title", ""), tuples(self.offer_columns), tuples(self.fact_columns))
        splits, starts = iter(cells("split")), np.flatnonzero(np.diff(self._ids[order], prepend=-1))
        ids, sizes = self._ids[order[starts]], np.diff(starts, append=len(order)).tolist()
        marked = zip(*(marks[ids].tolist() for marks in self._marks.values()), strict=True)
        lines = self._table.lines[order[starts]].tolist()
        contexts = self._firsts(ids) if self.context else repeat(())
        for name, line, size, flags, context in zip(
            self.names[ids], lines, sizes, marked, contexts, strict=False
        ):
            named = list(dict.fromkeys(filter(None, islice(splits, size))))
            marks = (*compress(self._marks, flags), *[_disagreement("split")] * (len(named) > 1))
            yield Thread(name, line, named[0] if named else None, list(islice(rows, size)), marks, context)

    def _firsts(self, ids: Array) -> Iterable[tuple[Any, ...]]:
        import pandas

        rows = pandas.DataFrame(
            {name: cells[self._rows] for name, cells in self.context.items()}, dtype=object
        )
        firsts = rows.groupby(self._ids[self._rows]).first().loc[ids]
        return firsts.where(firsts.notna(), None).itertuples(index=False, name=None)

    def dialogue(self, thread: Thread, origin: str, side: str) -> Dialogue:
        """The thread as a dialogue, given the role or the name of the logs' owner. Raises Unusable."""
        for flaw in (DOUBTFUL_ORDER, TWO_FACTS, _disagreement("split")):
            if flaw in thread.marks:
                raise Unusable(flaw)
        layout, everyone = self._table.layout, self._facts(thread.rows)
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
        for name in self._table.shared.intersection(layout.private):  # the owner's table, of its own side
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
        return Dialogue(*said, owner, setup.inferred, setup.limits, repairs, thread.context, setup.terms)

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
