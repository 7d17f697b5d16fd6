"""Reads users' logs into a corpus."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..core.corpus import Corpus, Dialogue, Unusable
from ..display import plural
from ..errors import NegoError
from ..files import GZIP
from .context import Context, context_names
from .formats import Logs, identity, open_source
from .garbage import seldom_collected
from .mapping import ColumnMap, Columns
from .tables import SPLITS, LogTable, read_table
from .threads import Threads, speaker_name

EXPORTED = {"dialogue", "speaker", "model", "by_owner"}  # among the columns of a server's export


@dataclass
class _Sorted:
    """The dialogues of some files, by a name that is theirs alone."""

    kept: dict[str, Dialogue] = field(default_factory=dict)
    splits: dict[str, str] = field(default_factory=dict)
    dropped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by reason
    repaired: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, threads: Threads, file: str, side: str, prefix: str, context: Sequence[str]) -> None:
        places = [list(threads.context).index(name) if name in threads.context else None for name in context]
        for thread in threads:
            name = prefix + thread.name
            if thread.split:
                self.splits[name] = thread.split
            if context:
                thread = thread._replace(context=tuple(n if n is None else thread.context[n] for n in places))
            try:
                self.kept[name] = dialogue = threads.dialogue(thread, f"{file}:{thread.line}", side)
            except Unusable as reason:
                self.dropped[str(reason)].append(name)
            else:
                for repair in dialogue.repairs:
                    self.repaired[repair].append(name)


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
    files: list[Any] = list(logs) if isinstance(logs, list | tuple) else [logs]

    def table_of(logs: Logs) -> LogTable:
        if len(files) > 1 and (own := set(open_source(logs, EXPORTED).columns)) >= EXPORTED:
            known = [name for name in names if name in own or logs is files[0]]  # a brief may have had none
            return read_table(logs, ColumnMap(), None, brief, known)
        return read_table(logs, mapping, facts, brief, names)

    tables = list(map(table_of, files))
    identities, layout, found = list(map(identity, files)), tables[0].layout, _Sorted()
    _require_alike(tables, identities)
    side, parts = _side(side, tables[0]), list(map(Threads, tables))
    names = list(dict.fromkeys([*names, *(name for each in parts for name in each.context)]))
    for number, (threads, (file, _)) in enumerate(zip(parts, identities, strict=True)):
        found.add(threads, file, side, f"{file} ({number + 1}): " * bool(number), names)
    whose, kept, splits = " and ".join(table.source.name for table in tables), found.kept, found.splits
    if not kept:
        causes = "; ".join(f"{why}: {len(ids):,}, such as {ids[0]}" for why, ids in found.dropped.items())
        raise NegoError(f"{whose} holds no usable dialogue ({causes or 'it has no rows'}).")

    game, dialogues = layout.assemble(list(kept.values()))
    stem, credit = Path(identities[0][0].removesuffix(GZIP)).stem, ", ".join(name for name, _ in identities)
    corpus = Corpus(stem, "logs", f"from {credit}", "on its owner's terms", game, layout=layout, seed=seed)
    corpus.has_offers, corpus.context = all(each.offer_columns for each in parts), tuple(names)
    corpus.dropped_ids, corpus.repaired_ids = dict(found.dropped), dict(found.repaired)
    for number, (file, checksum) in enumerate(identities):
        corpus.checksums[f"{file} ({number + 1})" if number else file] = checksum
    if facts is not None:
        second, checksum = identity(facts)
        corpus.checksums[f"{second} (facts)"] = checksum
    if layout.owners:
        corpus.checksums["the brief"] = hashlib.sha256(repr(layout.owners).encode()).hexdigest()
    if columns or side or context:  # so that a resumed run notices other ones
        chosen = (mapping, side, *context_names(context))
        corpus.checksums["the mapping"] = hashlib.sha256(repr(chosen).encode()).hexdigest()
    if joined := [name for each in parts for name in each.joined()]:
        corpus.notes.append(
            f"Rows with one id are one dialogue, even under different headers: {plural(len(joined), 'id')} "
            f"here, such as {joined[0]!r}. If each export numbers its dialogues afresh, make the ids differ."
        )
    splits = splits or dict.fromkeys(_tenth(list(kept), seed), "validation")
    for split in dict.fromkeys(SPLITS.values()):
        if part := [
            each for name, each in zip(kept, dialogues, strict=True) if splits.get(name, "train") == split
        ]:
            corpus.splits[split], corpus.dropped[split] = part, Counter()
    if "train" not in corpus.splits:
        raise NegoError(f"{whose} has no usable dialogue whose split is train.")
    for reason_text, ids in found.dropped.items():
        for name in ids:
            corpus.dropped.get(splits.get(name, "train"), corpus.dropped["train"])[reason_text] += 1
    return corpus


def _require_alike(tables: Sequence[LogTable], identities: Sequence[tuple[str, str]]) -> None:
    first, checksums = tables[0], [checksum for _, checksum in identities]
    for number, table in enumerate(tables):
        if checksums[number] in checksums[:number]:
            raise NegoError(f"{table.source.name} is given twice, and its dialogues would count twice.")
        if not table.layout.is_like(first.layout):
            raise NegoError(
                f"{table.source.name} is of another game, or other items, than {first.source.name}."
            )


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


def _tenth(names: list[str], seed: int) -> set[str]:
    """A tenth of the ids, chosen by hash so that few change splits when the file grows or is sorted."""
    ranked = sorted(names, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest())
    return set(ranked[: max(round(len(names) / 10), len(names) > 1)])
