"""Gathers the rows of a logs file into a corpus."""

import hashlib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..core.corpus import NO_AGREEMENT, NO_MESSAGES, Corpus, Dialogue, Facts, Layout, Unusable
from ..core.registry import languages
from ..display import plural
from ..errors import NegoError
from ..files import sha256
from .numbers import NumberReader
from .rows import REQUIRED, LogFile

_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_EMPTY = {"", "na", "n/a", "nan", "null", "none", "-"}  # how other tools write an empty cell


@dataclass(slots=True)
class _Gathered:
    """One dialogue's rows."""

    line: int
    speakers: dict[str, Facts] = field(default_factory=dict)
    messages: list[tuple[str, str]] = field(default_factory=list)
    split: str = ""
    title: str = ""
    flaw: str = ""
    joined: bool = False  # it has rows under more than one header


def read_logs(path: Path, seed: int = 0) -> Corpus:
    """Read a logs file. Where it names no splits, `seed` picks a tenth of it for validation."""
    log = LogFile.open(path)
    layout = layout_of(log)
    gathered = _gather(log, layout)
    kept: dict[str, Dialogue] = {}
    dropped_ids = defaultdict(list)
    for name, rows in gathered.items():
        try:
            kept[name] = _dialogue(rows, layout, f"{path.name}:{rows.line}")
        except Unusable as reason:
            dropped_ids[str(reason)].append(name)
    if not kept:
        causes = "; ".join(f"{reason}: {len(ids):,}, such as {ids[0]}" for reason, ids in dropped_ids.items())
        raise NegoError(f"{path} holds no usable dialogue ({causes or 'it has no rows'}).")

    game = layout.game(np.array([dialogue.scenario for dialogue in kept.values()]))
    corpus = Corpus(path.stem, "logs", f"from {path.name}", "on its owner's terms", game)
    corpus.checksums[path.name], corpus.dropped_ids = sha256(path), dict(dropped_ids)
    if joined := [name for name, rows in gathered.items() if rows.joined]:
        corpus.notes.append(
            f"Rows with one id are one dialogue, even under different headers: {plural(len(joined), 'id')} "
            f"here, such as {joined[0]!r}. If each export numbers its dialogues afresh, make the ids differ."
        )
    splits = {name: rows.split or "train" for name, rows in gathered.items()}
    if not any(rows.split for rows in gathered.values()):
        splits |= dict.fromkeys(_tenth(list(kept), seed), "validation")
    for split in dict.fromkeys(_SPLITS.values()):
        if dialogues := [dialogue for name, dialogue in kept.items() if splits[name] == split]:
            corpus.splits[split], corpus.dropped[split] = dialogues, Counter()
    if "train" not in corpus.splits:
        raise NegoError(f"{path} has no usable dialogue whose split is train.")
    for reason_text, ids in dropped_ids.items():
        for name in ids:
            corpus.dropped.get(splits[name], corpus.dropped["train"])[reason_text] += 1
    return corpus


def layout_of(log: LogFile) -> Layout:
    kinds = [language.layout for language in languages()]
    if len(found := [layout for kind in kinds if (layout := kind.find(log.columns))]) != 1:
        needs = ", or ".join(kind.needs for kind in kinds)
        raise NegoError(f"{log.path} must have the columns of one game: {needs}.")
    log.require(found[0].columns)
    found[0].check(log.path)
    return found[0]


def _gather(log: LogFile, layout: Layout) -> dict[str, _Gathered]:
    def cells() -> Iterator[tuple[int, str]]:
        return ((line, row.get(column, "")) for line, row in log.rows() for column in layout.columns)

    read_number = NumberReader(cells, layout.money, decimal_commas=log.separator not in ("", ","))

    @lru_cache(maxsize=4096, typed=True)  # most cells repeat
    def value(column: str, cell: str) -> object:
        if cell.lower() in _EMPTY:
            return None
        if column != "split":
            return layout.value(column, cell, read_number)
        if cell.lower() not in _SPLITS:
            raise ValueError("is not train, validation or test")
        return _SPLITS[cell.lower()]

    header = 0

    def on_header(line: int, odd: list[str]) -> None:
        nonlocal header
        header, used = line, (*REQUIRED, *layout.columns, "split")
        if odd := [column for column in odd if column in used or layout.find([column])]:
            cause = f"a second header differs from the first in the column {odd[0]}"
            raise log.error(line, f"{cause}. Join only files that have the same columns.")

    gathered: dict[str, _Gathered] = {}
    for line, row in log.rows(on_header):
        if blank := [column for column in ("dialogue", "speaker") if not row.get(column)]:
            raise log.error(line, f"its {blank[0]} is empty. Every row needs one.")
        rows, speaker = gathered.setdefault(row["dialogue"], _Gathered(line)), _speaker(row["speaker"])
        rows.joined |= rows.line < header
        facts = rows.speakers.setdefault(speaker, {})
        for column in (*layout.columns, "split"):
            try:
                fact = value(column, row.get(column, ""))
            except NegoError:  # of a later row, which was met in the search for the file's decimal mark
                raise
            except ValueError as error:
                raise log.error(line, f"the {column} {row[column][:40]!r} {error}.") from None
            if column == "split" and fact:
                known, rows.split = rows.split or fact, str(fact)
            else:
                known = fact if fact is None else facts.setdefault(column, fact)
            if known != fact:
                rows.flaw = f"its rows disagree on {column}"
        rows.title = rows.title or row.get("title", "")
        if row.get("text"):
            rows.messages.append((speaker, row["text"]))
    return gathered


def _speaker(name: str) -> str:
    """A name without what differs between one typing of it and the next."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")


def _dialogue(rows: _Gathered, layout: Layout, origin: str) -> Dialogue:
    if len(rows.speakers) != 2:
        raise Unusable("only one speaker" if len(rows.speakers) < 2 else "more than two speakers")
    if rows.flaw or not rows.messages:
        raise Unusable(rows.flaw or NO_MESSAGES)
    first = rows.messages[0][0]
    seated = sorted(rows.speakers, key=lambda speaker: speaker != first)
    scenario, deal = layout.read([rows.speakers[speaker] for speaker in seated])
    messages = tuple((int(speaker != first), text) for speaker, text in rows.messages)
    return Dialogue(origin, scenario, messages, deal, NO_AGREEMENT if deal is None else "deal", rows.title)


def _tenth(names: list[str], seed: int) -> set[str]:
    """A tenth of the ids, chosen by hash so that few change splits when the file grows or is sorted."""
    ranked = sorted(names, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest())
    return set(ranked[: max(round(len(names) / 10), len(names) > 1)])
