"""Reads users' logs into a corpus."""

import hashlib
from collections import Counter, defaultdict
from pathlib import Path

from ..core.corpus import Corpus, Dialogue, Unusable
from ..display import plural
from ..errors import NegoError
from ..files import GZIP
from .formats import Logs, identity
from .garbage import seldom_collected
from .mapping import ColumnMap, Columns
from .tables import SPLITS, LogTable, read_table
from .threads import Threads, speaker_name


@seldom_collected()
def read_logs(
    logs: Logs,
    seed: int = 0,
    columns: Columns = None,
    facts: Logs | None = None,
    side: str | None = None,
    brief: object = None,
) -> Corpus:
    """Read logs. Where they name no splits, `seed` picks a tenth of them for validation."""
    mapping = ColumnMap.of(columns)
    table = read_table(logs, mapping, facts, brief)
    side, threads, (file, checksum) = _side(side, table), Threads(table), identity(logs)
    kept: dict[str, Dialogue] = {}
    splits: dict[str, str] = {}
    dropped_ids, repaired_ids = defaultdict(list), defaultdict(list)
    for thread in threads:
        if thread.split:
            splits[thread.name] = thread.split
        try:
            kept[thread.name] = dialogue = threads.dialogue(thread, f"{file}:{thread.line}", side)
        except Unusable as reason:
            dropped_ids[str(reason)].append(thread.name)
        else:
            for repair in dialogue.repairs:
                repaired_ids[repair].append(thread.name)
    if not kept:
        causes = "; ".join(f"{reason}: {len(ids):,}, such as {ids[0]}" for reason, ids in dropped_ids.items())
        raise NegoError(f"{table.source.name} holds no usable dialogue ({causes or 'it has no rows'}).")

    game, dialogues = table.layout.assemble(list(kept.values()))
    corpus = Corpus(Path(file.removesuffix(GZIP)).stem, "logs", f"from {file}", "on its owner's terms", game)
    corpus.layout, corpus.has_offers, corpus.seed = table.layout, bool(threads.offer_columns), seed
    corpus.dropped_ids, corpus.repaired_ids = dict(dropped_ids), dict(repaired_ids)
    corpus.checksums[file] = checksum
    if facts is not None:
        second, checksum = identity(facts)
        corpus.checksums[f"{second} (facts)"] = checksum
    if table.layout.owners:
        corpus.checksums["the brief"] = hashlib.sha256(repr(table.layout.owners).encode()).hexdigest()
    if columns or side:  # so that a resumed run notices other ones
        corpus.checksums["the mapping"] = hashlib.sha256(repr((mapping, side)).encode()).hexdigest()
    if len(joined := threads.joined()):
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
        raise NegoError(f"{table.source.name} has no usable dialogue whose split is train.")
    for reason_text, ids in dropped_ids.items():
        for name in ids:
            corpus.dropped.get(splits.get(name, "train"), corpus.dropped["train"])[reason_text] += 1
    return corpus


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
