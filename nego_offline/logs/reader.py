"""Reads users' logs into a corpus."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..core.corpus import Copies, Corpus, Dialogue, Layout
from ..core.game import Array
from ..display import plural
from ..errors import NegoError
from ..files import GZIP
from . import copies
from .context import Context, context_names
from .folders import checksum_of, find_logs, name_of, open_logs
from .formats import Logs
from .garbage import seldom_collected
from .kinds import Kind, sort_into_kinds
from .mapping import ColumnMap, Columns
from .tables import SPLITS, LogTable, read_table
from .threads import Threads, speaker_name

EXPORTED = {"dialogue", "speaker", "model", "by_owner"}  # among the columns of a server's export


class _File(NamedTuple):
    """What is kept of a table once its threads are sorted into kinds, which are the models of its copies."""

    source: str
    layout: Layout
    side: str
    has_offers: bool
    context: list[str]
    joined: list[str]
    names: Any
    lots: Array
    kinds: list[Kind]
    threads: list[Copies]


@seldom_collected()
def read_logs(
    logs: Logs | Sequence[Logs],
    seed: int = 0,
    columns: Columns = None,
    facts: Logs | None = None,
    side: str | None = None,
    brief: object = None,
    context: Context = None,
) -> Corpus:
    """Read one or more logs. Where they name no splits, `seed` picks a tenth of them for validation."""
    mapping, names = ColumnMap.of(columns), context_names(context)
    given: list[Any] = list(logs) if isinstance(logs, list | tuple) else [logs]
    inputs, notes = find_logs(given, facts)
    titles = list(map(name_of, inputs))
    prefixes = [f"{file} ({number + 1}): " * bool(number) for number, file in enumerate(titles)]
    currencies: dict[str, str] = {}

    def table_of(number: int) -> LogTable:
        each, salt = inputs[number], f"{seed}:{prefixes[number]}"
        if len(inputs) > 1 and (own := set(open_logs(each, EXPORTED).columns)) >= EXPORTED:
            known = [name for name in names if name in own or not number]  # a brief may have had none
            return read_table(each, ColumnMap(), None, brief, known, salt, currencies)
        return read_table(each, mapping, facts, brief, names, salt, currencies)

    files, checksums = list[_File](), list[str]()
    for number, file in enumerate(titles):
        files.append(_sorted(table_of(number), file, side, files[0] if files else None))
        if (checksum := checksum_of(inputs[number])) in checksums:
            raise NegoError(f"{files[-1].source} is given twice, and its dialogues would count twice.")
        checksums.append(checksum)
    names = list(dict.fromkeys([*names, *(name for each in files for name in each.context)]))
    layout, side, kinds = files[0].layout, files[0].side, [kind for each in files for kind in each.kinds]
    threads = copies.join([each.threads for each in files], [len(each.kinds) for each in files], names)
    threads = threads._replace(files=titles)
    for each in files:
        each.threads.clear()

    kind = threads.columns["model"]
    prefixed = (
        pc.binary_join_element_wise(p, each.names, "") for p, each in zip(prefixes, files, strict=True)
    )
    ids = pa.chunked_array([chunk for each in prefixed for chunk in each.chunks], pa.string())
    dropped = _ids_by_reason(ids, kind, [[each.flaw] * bool(each.flaw) for each in kinds])
    whose, models = " and ".join(each.source for each in files), [k.dialogue for k in kinds if k.dialogue]
    if not models:
        causes = "; ".join(f"{why}: {len(ids):,}, such as {ids[0]}" for why, ids in dropped.items())
        raise NegoError(f"{whose} holds no usable dialogue ({causes or 'it has no rows'}).")

    game, models = layout.assemble(models)
    stem, credit = Path(name_of(given[0]).removesuffix(GZIP)).stem, ", ".join(map(name_of, given))
    corpus = Corpus(stem, "logs", f"from {credit}", "on its owner's terms", game, layout=layout, seed=seed)
    corpus.has_offers, corpus.context = all(each.has_offers for each in files), tuple(names)
    repairs = [each.dialogue.repairs if each.dialogue else () for each in kinds]
    corpus.dropped_ids, corpus.repaired_ids, corpus.notes = dropped, _ids_by_reason(ids, kind, repairs), notes
    for number, (file, checksum) in enumerate(zip(titles, checksums, strict=True)):
        corpus.checksums[f"{file} ({number + 1})" if number else file] = checksum
    if facts is not None:
        corpus.checksums[f"{name_of(facts)} (facts)"] = checksum_of(facts)
    if layout.owners:
        corpus.checksums["the brief"] = hashlib.sha256(repr(layout.owners).encode()).hexdigest()
    if columns or side or context:  # so that a resumed run notices other ones
        chosen = (mapping, side, *context_names(context))
        corpus.checksums["the mapping"] = hashlib.sha256(repr(chosen).encode()).hexdigest()
    if joined := [name for each in files for name in each.joined]:
        corpus.notes.append(
            f"Rows with one id are one dialogue, even under different headers: {plural(len(joined), 'id')} "
            f"here, such as {joined[0]!r}. If each export numbers its dialogues afresh, make the ids differ."
        )
    if len(inputs) > 1:
        corpus.notes += _recurring(files)
    _fill_splits(corpus, kinds, models, threads, np.concatenate([each.lots for each in files]))
    if "train" not in corpus.splits:
        raise NegoError(f"{whose} has no usable dialogue whose split is train.")
    return corpus


def _sorted(table: LogTable, file: str, side: str | None, first: _File | None) -> _File:
    if first and not table.layout.is_like(first.layout):
        raise NegoError(f"{table.source.name} is of another game, or other items, than {first.source}.")
    side, threads = first.side if first else _side(side, table), Threads(table)
    kinds, groups = sort_into_kinds(threads, file, side)
    context = [*table.context, *["time"] * table.has_history]
    about = table.source.name, table.layout, side, bool(threads.offer_columns), context, threads.joined()
    return _File(*about, table.order.names, table.order.lots, kinds, groups)


def _ids_by_reason(ids: Any, kind: Array, reasons: Sequence[Sequence[str]]) -> dict[str, list[str]]:
    """The ids of the threads that have each reason, given each one's `kind` and the `reasons` of those."""
    having = defaultdict(list)
    for number, own in enumerate(reasons):
        for reason in own:
            having[reason].append(number)
    return {reason: ids.filter(np.isin(kind, kinds)).to_pylist() for reason, kinds in having.items()}


def _recurring(files: Sequence[_File]) -> list[str]:
    """A note on ids that several files have, since they may be one export in pieces, or overlap."""
    counts = pa.chunked_array(
        [chunk for each in files for chunk in each.names.chunks], pa.string()
    ).value_counts()
    if not len(ids := counts.field("values").filter(pc.greater(counts.field("counts"), 1))):
        return []
    return [
        f"Each file has dialogues of its own, even under an id that another has: {plural(len(ids), 'id')} "
        f"here, such as {ids[0].as_py()!r}. If those are the same dialogues, make one file of them."
    ]


def _fill_splits(
    corpus: Corpus, kinds: Sequence[Kind], models: Sequence[Dialogue], threads: Copies, lots: Array
) -> None:
    """Give each split its threads, their `models`, and the counts of those that were dropped from it."""
    names, kind = list(dict.fromkeys(SPLITS.values())), threads.columns["model"]
    usable = np.array([not each.flaw for each in kinds])
    kept = usable[kind]
    split = np.array([names.index(each.split or "train") for each in kinds], np.int8)[kind]
    if not any(each.split for each in kinds):
        split[_tenth(lots, kept)] = names.index("validation")
    for number, name in enumerate(names):
        if (rows := kept & (split == number)).any():
            used, corpus.copies[name] = copies.renumbered(copies.select(threads, rows))
            corpus.splits[name] = [models[place] for place in (usable.cumsum() - 1)[used]]
            corpus.dropped[name] = Counter()
    lost = Counter(zip(kind[~kept].tolist(), split[~kept].tolist(), strict=True))
    reasons = list(corpus.dropped_ids)
    for (own, number), count in sorted(lost.items(), key=lambda each: reasons.index(kinds[each[0][0]].flaw)):
        name = names[number] if names[number] in corpus.splits else "train"
        corpus.dropped.setdefault(name, Counter())[kinds[own].flaw] += count


def _side(side: str | None, table: LogTable) -> str:
    """The role, or else the speaker's name, whose logs these are; "" where nothing says."""
    roles, name = table.layout.roles, speaker_name(side or "")
    if name and roles and name not in roles:
        raise NegoError(
            f"--side is {' or '.join(dict.fromkeys(roles.values()))} in these logs, not {side!r}."
        )
    if not name and table.layout.owners:
        raise NegoError("Name the speaker whose brief this is with --side.")
    if not name and (private := sorted(table.shared.intersection(table.layout.private))):
        hint = "Name that side with --side, or give the table a speaker column."
        raise NegoError(f"The second table does not say whose {private[0]} it holds. {hint}")
    return roles.get(name, name)


def _tenth(lots: Array, kept: Array) -> Array:
    """A tenth of the kept threads, by hash so that few change splits when the file grows or is sorted."""
    threads = np.flatnonzero(kept)
    count = max(round(len(threads) / 10), int(len(threads) > 1))
    return threads[lots[threads].argpartition(count)[:count]]
