"""Finds a corpus by its name: in the user's folder, or by downloading it."""

import json
import os
import re
import time
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.bargaining import BargainingGame
from ..core.corpus import Corpus, Dialogue, Unusable
from ..core.registry import games
from ..errors import NegoError
from ..files import json_objects, opening, other_format, reading

MAX_LINE = 100_000  # characters
ATTEMPTS, PAUSE = 3, 0.5  # of a download, and the seconds between them
PARQUET, ZIP = ".parquet", ".zip"
MOST_UNZIPPED = 500_000_000  # bytes
_HUB_SUFFIXES = (".jsonl", ".ndjson", ".json", PARQUET)
_HUB_FOLDERS = ("", "data", "default", "dialogues")
_BY_HAND = "Put the corpus's files in a folder, and name it with --data-dir or NEGO_DATA_DIR."


class CorpusUnavailable(NegoError):
    """The error for a corpus that is missing, as opposed to broken."""


@dataclass(frozen=True)
class SplitFile:
    names: tuple[str, ...]  # the published name, then others that people give it
    url: str
    sha256: str


@dataclass(frozen=True)
class Published:
    """A published corpus, in its authors' files or in Hugging Face's. It never falls back to other data."""

    name: str
    hub_name: str
    credit: str
    licence: str
    game: BargainingGame
    files: Mapping[str, SplitFile]
    read_split: Callable[[list[Path]], tuple[list[Dialogue], Counter[str]]]  # and those dropped, by reason

    def __call__(self, data_dir: Path | None, seed: int) -> Corpus:
        return self.read_from(named_folder(data_dir))

    def read_from(self, folder: Path | None) -> Corpus:
        corpus = Corpus(self.name, "human", self.credit, self.licence, self.game)
        for split, paths in (
            self._search(folder, corpus.notes) if folder else self._download(corpus.notes)
        ).items():
            dialogues, dropped = self.read_split(paths)
            if not dialogues:
                cause = f"{paths[0]} holds no usable dialogue ({_reasons(dropped)})."
                if split == "train":
                    raise NegoError(cause)
                corpus.notes.append(f"There is no {split} split: {cause}")
                continue
            corpus.splits[split], corpus.dropped[split] = dialogues, dropped
            for path in paths:
                name = f"{path.parent.name}/{path.name}" if path.stem.isdecimal() else path.name
                corpus.note_file(name, path, self.files[split].sha256)
        return corpus

    def _search(self, root: Path, notes: list[str]) -> dict[str, list[Path]]:
        """Find each split's files in `root`, or in its subfolder for the dataset, in any letter case."""
        own = [
            folder for folder in sorted(root.glob("*/")) if folder.name.lower() in (self.name, self.hub_name)
        ]
        unread: list[Path] = []
        for folder in (base / inner for base in (*own, root) for inner in _HUB_FOLDERS):
            held = {split: self._split_files(folder, file) for split, file in self.files.items()}
            suffixes = Path(self.files["train"].names[0]).suffix, *_HUB_SUFFIXES
            found = {s: kinds[x] for s, kinds in held.items() for x in suffixes[::-1] if x in kinds}
            others = [paths[0] for split in held if split not in found for paths in held[split].values()]
            if "train" in found:
                notes += [f"{path.name} is in a format that is not read." for path in others]
                return {split: _whole(paths) for split, paths in found.items()}
            unread += others if held["train"] else []
        formats = f"{self.files['train'].names[0]} as published, or Hugging Face's JSON Lines or Parquet"
        if unread:
            raise CorpusUnavailable(f"{unread[0]} is in a format that is not read. These are: {formats}.")
        hint = "Point --data-dir or NEGO_DATA_DIR at the corpus's folder, or leave both unset to download it."
        raise CorpusUnavailable(f"No {self.files['train'].names[0]} in {root} or {root / self.name}. {hint}")

    def _split_files(self, folder: Path, file: SplitFile) -> dict[str, list[Path]]:
        """A split's files in a folder, by suffix. Hugging Face cuts one into numbered shards."""
        for stem in (Path(name).stem for name in file.names):
            pattern = rf"(?:{self.hub_name}-)?{stem}(?:-\d+-of-\d+[^./]*|/(?:data-)?\d+[^./]*)?(\.[\w.]+)"
            kinds = defaultdict(list)
            for path in sorted([*folder.glob("*"), *folder.glob(f"{stem}/*")]):
                if match := re.fullmatch(pattern, path.relative_to(folder).as_posix().lower()):
                    kinds[match[1]].append(path)
            if kinds:
                return kinds
        return {}

    def _download(self, notes: list[str]) -> dict[str, list[Path]]:
        found = {}
        for split, file in self.files.items():
            try:
                found[split] = [download(self.name, file)]
            except CorpusUnavailable as error:
                if split == "train":
                    raise
                notes.append(f"There is no {split} split. {error}")
        return found


def read_dataset(name: str, data_dir: Path | None = None, seed: int = 0) -> Corpus:
    datasets = {known: read for spec in games().values() for known, read in spec.datasets.items()}
    if name.lower() not in datasets:
        raise NegoError(f"Unknown dataset {name!r}. Choose one of {', '.join(datasets)}.")
    return datasets[name.lower()](data_dir, seed)


def named_folder(data_dir: Path | None) -> Path | None:
    named = data_dir or os.environ.get("NEGO_DATA_DIR")
    return Path(named).expanduser() if named else None


def download(dataset: str, file: SplitFile) -> Path:
    import pooch  # slow to import

    cache = Path(pooch.os_cache("nego-offline")) / dataset
    pooch.get_logger().setLevel("WARNING")
    for attempt in range(ATTEMPTS):
        time.sleep(attempt * PAUSE)
        try:
            return Path(pooch.retrieve(file.url, f"sha256:{file.sha256}", file.names[0], cache))
        except (OSError, ValueError) as error:  # pooch raises ValueError for a wrong checksum
            cause = (
                "its checksum is wrong" if type(error) is ValueError else f"{type(error).__name__}: {error}"
            )
    failure = f"Could not download {file.url} in {ATTEMPTS} tries ({cause})."
    raise CorpusUnavailable(f"{failure} {_BY_HAND} Name this one {file.names[0]}.")


def read_records(
    paths: list[Path], read: Callable[[Any, str], Dialogue], corpus: str, keys: set[str]
) -> tuple[list[Dialogue], Counter[str]]:
    """Read a corpus that is published as a JSON list, and count the dropped dialogues by reason.

    `read` is given a record and its origin. A record of Hugging Face's has at least one of the `keys`.
    """
    dialogues, dropped = [], Counter[str]()
    for path, number, record in ((shard, *each) for shard in paths for each in _records(shard, corpus, keys)):
        try:
            dialogues.append(read(record, f"{path.name}:{number}"))
        except Unusable as reason:
            dropped[str(reason)] += 1
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            raise NegoError(f"{path}, dialogue {number}: {cause}. Mend or remove it.") from error
    return dialogues, dropped


def _records(path: Path, corpus: str, keys: set[str]) -> Iterator[tuple[int, Any]]:
    formats = f"{corpus} is read as published, a JSON list, and from Hugging Face's JSON Lines and Parquet."
    if path.suffix.lower() == ZIP:
        yield from _listed(path, _unzipped(path), corpus)
        return
    if path.suffix.lower() == PARQUET or (first := opening(path, formats)) in ("{", ""):
        for number, row in hub_records(path):
            if not row.keys() & keys:
                raise NegoError(f"{path} holds no list of dialogues, and its row {number} is none. {formats}")
            yield number, row
        return
    if first != "[":
        raise other_format(path, "text that is no JSON", formats)
    with reading(path) as file:
        yield from _listed(path, file.read(), corpus)


def _unzipped(path: Path) -> bytes:
    """The one JSON file in an archive. Those that macOS hides beside it do not count."""
    try:
        with zipfile.ZipFile(path) as archive:
            held = [
                each for each in archive.infolist() if re.search(r"(^|/)[^./][^/]*\.json$", each.filename)
            ]
            if len(held) != 1 or held[0].file_size > MOST_UNZIPPED:
                raise NegoError(f"{path} must hold one JSON file, of at most {MOST_UNZIPPED:,} bytes.")
            return archive.read(held[0])
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise NegoError(f"{path} is not a whole ZIP archive: {error}. Fetch the corpus again.") from error


def _listed(path: Path, text: str | bytes, corpus: str) -> Iterator[tuple[int, Any]]:
    try:
        records = json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise NegoError(
            f"{path} is not whole JSON ({where}: {error.msg}). Fetch the corpus again."
        ) from error
    except (RecursionError, ValueError) as error:
        raise NegoError(f"{path} is not {corpus}: {error}.") from error
    if not isinstance(records, list):
        raise NegoError(f"{path} is not {corpus}: it holds no list of dialogues.")
    return enumerate(records, 1)


def hub_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The numbered rows of a file that Hugging Face's `datasets` wrote, as Parquet or as JSON Lines."""
    if path.suffix.lower() != PARQUET:
        yield from json_objects(path, MAX_LINE)
        return
    import pyarrow.parquet  # slow to import

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            yield from enumerate((row for batch in file.iter_batches(1024) for row in batch.to_pylist()), 1)
    except (pyarrow.ArrowException, OSError) as error:
        raise NegoError(f"{path} is not a whole Parquet file: {error}") from error


def _whole(paths: list[Path]) -> list[Path]:
    """A split's files, if they are one set of shards with none missing, so that each row is read once."""
    counts = {int(match[1]) if (match := re.search(r"-of-(\d+)", path.name)) else None for path in paths}
    if counts not in ({len(paths)}, {None}):
        names = ", ".join(path.name for path in paths[:10])
        raise NegoError(f"{paths[0].parent} lacks a shard, or has those of two downloads: {names}.")
    return paths


def _reasons(dropped: Counter[str]) -> str:
    return "; ".join(f"{reason}: {count:,}" for reason, count in dropped.items()) or "it is empty"
