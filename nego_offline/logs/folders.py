"""Folders of logs. One of Parquet files is a single table, and any other stands for the files in it."""

import hashlib
import os
import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ..display import plural
from ..errors import NegoError
from ..files import GZIP, sha256
from .formats import FORMATS, JSON_SUFFIXES, Frames, Logs, identity, open_source
from .rows import Source, column_name

PARQUET = ".parquet"
_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xlsm", PARQUET, *JSON_SUFFIXES}
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


class Parts(Frames):
    """A table in many files, whose rows are counted through. A folder such as month=3 adds that column."""

    def __init__(self, folder: Path, files: Sequence[Path]) -> None:
        self._parts: list[tuple[Any, dict[str, str]]] = [
            (open_source(f, ()), _partition(folder, f)) for f in files
        ]
        self._firsts: list[int] = []  # each part's first row, once it is read
        names = [[*source.columns, *cells] for source, cells in self._parts]
        for file, own in zip(files, names, strict=True):
            if odd := sorted(set(own) ^ set(names[0])):
                cause = f"are parts of one table, but only one has the column {odd[0]}"
                raise NegoError(f"{file} and {files[0]} {cause}. Give other tables their own --logs.")
        super().__init__(str(folder), list(dict.fromkeys(names[0])), self._frames)

    def _frames(self, wanted: list[str]) -> Iterator[Any]:
        import pandas  # slow to import

        self._firsts, rows = [], 0
        for source, added in self._parts:
            self._firsts.append(rows + 1)
            stored = [name for name in wanted if name in source.columns] or source.columns[:1]
            for columns in source.series(stored):
                rows += len(columns[0])
                yield pandas.DataFrame(added | dict(zip(stored, columns, strict=True)))

    def error(self, line: int, cause: str) -> NegoError:
        part = bisect_right(self._firsts, line) - 1
        return self._parts[part][0].error(line - self._firsts[part] + 1, cause)


def _partition(folder: Path, file: Path) -> dict[str, str]:
    pairs = (name.split("=", 1) for name in file.relative_to(folder).parts[:-1] if "=" in name)
    return {column_name(unquote(name)): unquote(cell) * (cell != _NO_VALUE) for name, cell in pairs}


def find_logs(given: Sequence[Logs], facts: Logs | None) -> tuple[list[Logs], list[str]]:
    """The tables that some `--logs` stand for, and notes on any files that are passed over."""
    tables, notes = list[Logs](), []
    for logs in given:
        if not (folder := _folder(logs)):
            tables.append(logs)
            continue
        files, others = _files(folder)
        second = Path(facts).resolve() if isinstance(facts, str | os.PathLike) else None
        own = [file for file in files if second not in (file.resolve(), *file.resolve().parents)]
        if not own:
            raise NegoError(f"{folder} holds no file of logs. {FORMATS}")
        tables += [folder] if own == files and _are_parts(files) else own
        if others:
            unread = f"{plural(len(others), 'file')} of another kind, such as {others[0].name}"
            notes.append(f"Not read in {name_of(folder)}: {unread}.")
    if not tables:
        raise NegoError("The list of logs is empty.")
    return tables, notes


def open_logs(logs: Logs, expected: Collection[str]) -> Source:
    """As `open_source`, for a folder of Parquet files too."""
    if not (folder := _folder(logs)):
        return open_source(logs, expected)
    if not _are_parts(files := _files(folder)[0]):
        raise NegoError(f"{folder} must be one table: a file, or a folder of Parquet files alone.")
    return Parts(folder, files)


def name_of(logs: Logs) -> str:
    return Path(os.path.abspath(logs)).name if isinstance(logs, str | os.PathLike) else "dataframe"


def checksum_of(logs: Logs) -> str:
    if not (folder := _folder(logs)):
        return identity(logs)[1]
    parts = [(file.relative_to(folder).parent.as_posix(), sha256(file)) for file in _files(folder)[0]]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _folder(logs: Logs) -> Path | None:
    return Path(logs) if isinstance(logs, str | os.PathLike) and Path(logs).is_dir() else None


def _files(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files at any depth that may hold logs, and the others. Hidden ones, and _SUCCESS, are neither."""
    files, others = list[Path](), list[Path]()
    for path in sorted(folder.rglob("*"), key=_natural):
        hidden = any(name.startswith((".", "_", "~$")) for name in path.relative_to(folder).parts)
        if path.is_file() and not hidden:
            (files if Path(path.name.lower().removesuffix(GZIP)).suffix in _SUFFIXES else others).append(path)
    return files, others


def _natural(path: Path) -> list[str]:
    """A key that puts part-2 before part-10."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), name) for name in path.parts]


def _are_parts(files: Sequence[Path]) -> bool:
    """Whether they are Parquet files of rows. Those with a whole dialogue in each row are not."""
    if {file.suffix.lower() for file in files} != {PARQUET}:
        return False
    return all(isinstance(open_source(file, ()), Frames) for file in files)
