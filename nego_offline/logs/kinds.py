"""Sorts threads into kinds, so that the rules run once for each kind and not for each thread.

Most threads without words differ only in their amounts. The rules ask little of those: which are equal, which
are the same offer in the game, and their `Layout.traits`. So threads that agree in that, and in who did what,
are of one kind. Any other thread is a kind of its own.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..buffer.split import CONTEXT, Table
from ..core.corpus import Copies, Dialogue, Unusable
from ..core.game import Array
from ..workers import on_threads
from .copies import one_each
from .tables import NOTICES
from .threads import Group, Threads

LONGEST = 100  # rows of a thread that may be like another. A byte holds the place of any of its amounts
_START = 0x9E3779B97F4A7C15  # of a hash. pandas hashes 0 to 0


class Kind(NamedTuple):
    """What the first thread of a kind came to: a dialogue, or else the flaw for which it is dropped."""

    split: str | None
    dialogue: Dialogue | None
    flaw: str = ""


def sort_into_kinds(threads: Threads, file: str, side: str) -> tuple[list[Kind], list[Copies]]:
    """The kinds, in the order of their first threads, and each group of threads as copies of those."""
    import pandas  # slow to import

    table, kinds, groups = threads.table, list[Kind](), []
    known: dict[int, int] = {}  # a kind's number by its signature
    sign = _Signer(threads, side).sign if table.layout.amounts and threads.offer_columns else _unsigned
    for group, (signatures, copies) in on_threads(lambda group: (group, sign(group)), threads.groups()):
        lines, sizes = table.lines[group.rows[group.starts]], copies.columns["size"]
        signatures[sizes == 0] = -1 - len(kinds) - np.arange((sizes == 0).sum())  # which no other has
        places, distinct = pandas.factorize(signatures)
        numbers = np.array([known.setdefault(each, len(known)) for each in distinct.tolist()], np.int32)
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(places), prepend=-1))[numbers >= len(kinds)]
        ends = sizes.cumsum(dtype=int)[firsts].tolist()
        for first, end, thread in zip(firsts, ends, threads.take(group, firsts), strict=True):
            amounts = tuple(
                n if n == n else None for n in copies.amounts[end - int(sizes[first]) : end].tolist()
            )
            try:
                kinds.append(
                    Kind(thread.split, threads.dialogue(thread, f"{file}:{lines[first]}", side, amounts))
                )
            except Unusable as reason:
                kinds.append(Kind(thread.split, None, str(reason)))
        copies.columns.update(model=numbers[places], line=lines, **_labels(threads, group, lines))
        groups.append(copies)
    return kinds, groups


def _unsigned(group: Group) -> tuple[Array, Copies]:
    return np.zeros(len(group.starts), np.int64), one_each(len(group.starts))


def _labels(threads: Threads, group: Group, lines: Array) -> Table:
    """Each thread's title, and its first cell in each column of context."""
    table = threads.table
    labels = {f"{CONTEXT} {name}": group.firsts(cells) for name, cells in table.context.items()}
    if table.has_history:  # the lines settle the order of dialogues that begin at one time, or have none
        labels[f"{CONTEXT} time"] = np.nan_to_num(group.seconds[group.starts], neginf=0) + lines / 1e6
    return labels | ({"title": group.firsts(table.values["title"])} if "title" in table.values else {})


class _Signer:
    """Gives each thread a signature, which is the same for those of one kind: a 63-bit hash."""

    def __init__(self, threads: Threads, side: str) -> None:
        self._threads, self._layout, self._values = threads, threads.table.layout, threads.table.values
        (self._offer,) = threads.offer_columns
        names = (name for name in (self._offer, *self._layout.amounts) if name in self._values)
        self._numbers = {name: self._values[name].distinct.astype(float) for name in names}
        telling = {"", side, *NOTICES}  # any other name only tells one speaker from another
        self._is_telling = np.array([name in telling for name in threads.speakers.distinct])

    def sign(self, group: Group) -> tuple[Array, Copies]:
        """The signatures, and the threads' amounts. One that is a kind of its own has none."""
        rows, thread, starts = group.rows, group.thread, group.starts
        codes = {name: each.codes[rows] for name, each in self._values.items()}
        lengths = np.diff(starts, append=len(rows))
        unlike, facts = lengths > LONGEST, {}
        for name in self._numbers.keys() - {self._offer}:
            highest = np.maximum.reduceat(codes[name], starts)
            unlike[thread[(codes[name] > 0) & (codes[name] != highest[thread])]] = True
            facts[name] = self._numbers[name][highest]
        if "text" in codes:
            unlike[thread[codes["text"] > 0]] = True

        every = {name: facts.get(name, np.full(len(starts), np.nan)) for name in self._layout.amounts}
        amounts = np.insert(
            self._numbers[self._offer][codes[self._offer]], starts, every[self._layout.amounts[0]]
        )
        whose, slots = np.repeat(np.arange(len(starts)), lengths + 1), starts + np.arange(len(starts))
        flags, offers = self._layout.traits(every, amounts, whose)
        of_amounts = (
            _bits(flags),
            *(_pattern(each, whose, slots) for each in (amounts, offers)),
        )

        speakers = self._threads.speakers.codes[rows]
        of_rows = [speakers * self._is_telling[speakers], _pattern(speakers, thread, starts)]
        of_rows += [codes[name] for name in ("role", "act", "answer", "split") if name in codes]
        of_rows.append(_bits(np.column_stack([codes[name] > 0 for name in self._numbers])))
        marks = _bits(np.column_stack(list(group.marks.values())))
        parts = _by_thread(of_rows, thread, starts), _by_thread(of_amounts, whose, slots), marks
        kept, sizes = ~unlike[whose], np.where(unlike, 0, lengths + 1).astype(np.int8)
        copies = Copies({"size": sizes, **facts}, amounts[kept], offers[kept].astype(np.int16))
        return (_hashed(parts) >> 1).astype(np.int64), copies


def _bits(flags: Array) -> Array:
    return flags @ 2 ** np.arange(flags.shape[1])


def _pattern(values: Array, thread: Array, starts: Array) -> Array:
    """Each value's number among the distinct ones of its thread."""
    import pandas

    codes, distinct = pandas.factorize(values, use_na_sentinel=False)
    numbers = pandas.factorize(thread.astype(np.int64) * len(distinct) + codes)[0]
    return numbers - numbers[starts][thread]


def _by_thread(columns: Iterable[Array], thread: Array, starts: Array) -> Array:
    """A hash of each thread's rows, in their order."""
    return np.add.reduceat(_hashed([np.arange(len(thread)) - starts[thread], *columns]), starts)


def _hashed(columns: Iterable[Array]) -> Array:
    import pandas

    hashes = np.full(1, _START, np.uint64)
    for column in columns:
        hashes = pandas.util.hash_array(hashes + column.astype(np.uint64))
    return hashes
