"""Opens logs in any format that is read: CSV, JSON, Parquet, Excel or a DataFrame."""

import csv
import hashlib
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from ..errors import NegoError
from ..files import GZIP, Place, json_objects, opening, other_format, reading, sha256
from .headers import LOOKED_AT, refuse_chat_export, refuse_low_header
from .rows import HEADER_WITHIN, MAX_LINE, SEPARATORS, CsvFile, Grid, Rows, Source, column_name, header_score

if TYPE_CHECKING:
    from pandas import DataFrame

Logs: TypeAlias = Union[Place, "DataFrame"]
Numbered = Iterable[tuple[int, Mapping[Any, Any]]]

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
MAX_DOCUMENT = 500_000_000  # characters of a JSON file, which is read whole
FORMATS = (
    "Logs are read from CSV, JSON Lines, a JSON array or a chat in JSON, each perhaps in a .gz file, "
    "and from .parquet and .xlsx files."
)
_TEXT_SUFFIXES = ("", ".csv", ".tsv", ".txt")
_MESSAGES = "messages"
_USUAL = {"content": "text", "timestamp_ms": "time"}  # chat APIs' names. Messenger lists the newest first
_IDS = "id", "uuid", "guid"  # where a chat has one, a message's own does not replace it
_BATCH = 50_000  # rows
_DEEPEST = 5  # objects within a record, whose fields are columns too


class Records(Source):
    """Rows that name their own cells. One with a list of `messages` is a dialogue, with a row for each."""

    def __init__(self, name: str, unit: str, load: Callable[[], Numbered]) -> None:
        self.name, self.unit, self._load = name, unit, load
        self.columns = list({column: None for _, row in self._flat() for column in row})

    def rows(self, wanted: Sequence[str], is_read: Callable[[str], bool] = lambda name: False) -> Rows:
        return ((line, [_hashable(row.get(name)) for name in wanted]) for line, row in self._flat())

    def _flat(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for line, record in self._load():
            if not isinstance(record, Mapping):
                raise self.error(line, "it is no object of named cells.")
            if not isinstance(messages := (row := _named(record)).get(_MESSAGES), list):
                yield line, row
                continue
            if not all(isinstance(message, Mapping) for message in messages):
                raise self.error(line, "each of its messages must be an object with a role and a content.")
            del row[_MESSAGES]
            row.setdefault("dialogue", row.get("id", line))
            for message in map(_named, messages or [{}]):
                cells = {name: cell for name, cell in message.items() if cell is not None}
                cells |= {name: _words(cells[name]) for name in ("content", "text") if name in cells}
                usual = {ours: cells.get(theirs) for theirs, ours in _USUAL.items() if theirs in message}
                yield line, row | usual | cells | {name: row[name] for name in _IDS if name in row}


def _named(record: Mapping[Any, Any]) -> dict[str, Any]:
    return {column_name(heading): cell for heading, cell in _fields(record)}


def _fields(record: Mapping[Any, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """A record's cells, and those of the objects within it under names such as meta.role."""
    for heading, cell in record.items():
        yield f"{prefix}{heading}", cell
        if isinstance(cell, dict) and depth < _DEEPEST:
            yield from _fields(cell, f"{prefix}{heading}.", depth + 1)


def _words(content: Any) -> Any:
    """A message's content, which chat APIs may keep as a list of parts."""
    if not isinstance(content, list):
        return content
    return "\n".join(str(part.get("text", "") if isinstance(part, Mapping) else part) for part in content)


def _hashable(cell: Any) -> Any:
    return str(cell) if isinstance(cell, bool) or cell.__hash__ is None else cell


class Frames(Source):
    """A table that pandas or pyarrow holds by columns. `load` gives the chosen ones, some rows at a time."""

    unit = "row"

    def __init__(
        self, name: str, headings: Sequence[Any], load: Callable[[list[Any]], Iterable[Any]]
    ) -> None:
        self.name, self._load, self.columns = name, load, [column_name(str(each)) for each in headings]
        self._headings = dict(zip(self.columns, headings, strict=True))
        if len(self._headings) < len(self.columns):
            raise NegoError(f"{name}: the column {max(self.columns, key=self.columns.count)} is there twice.")

    def rows(self, wanted: Sequence[str], is_read: Callable[[str], bool] = lambda name: False) -> Rows:
        batches = (map(cells_of, columns) for columns in self.series(wanted))
        return enumerate((row for columns in batches for row in zip(*columns, strict=True)), 1)

    def series(self, wanted: Sequence[str]) -> Iterator[list[Any]]:
        """The wanted columns as pandas holds them, some rows at a time."""
        headings = [self._headings[name] for name in wanted]
        return ([frame[heading] for heading in headings] for frame in self._load(headings))


def cells_of(column: Any) -> list[Any]:
    if str(column.dtype).lower() == "float32":  # in which 19.99 is 19.98999977
        column = column.astype("float32").astype(str).astype(float)
    return list(map(_hashable, column.astype(object).where(column.notna(), None)))


class Sheet(Grid):
    """The sheet of a workbook that has the likeliest header."""

    unit = "row"

    def __init__(self, path: Path, expected: Collection[str]) -> None:
        import pandas  # slow to import

        with _reading_as("Excel workbook", path):
            sheets = pandas.read_excel(
                path, None, header=None, dtype=object, na_filter=False, engine="openpyxl"
            )
        grids = [sheet.to_numpy().tolist() for sheet in sheets.values()]
        rows = (row for grid in grids for row in enumerate(grid[:LOOKED_AT], 1))
        refuse_low_header(str(path), rows, expected)
        tops = [(cells, line, grid) for grid in grids for line, cells in enumerate(grid[:HEADER_WITHIN], 1)]
        if not tops:
            raise NegoError(f"{path} is empty.")
        header, line, self._grid = max(tops, key=lambda top: header_score(top[0], top[1], expected))
        super().__init__(str(path), header, line)

    def _body(self) -> Iterable[tuple[int, list[Any]]]:
        return islice(enumerate(self._grid, 1), self.header_line, None)


@contextmanager
def _reading_as(kind: str, path: Path) -> Iterator[None]:
    try:
        yield
    except (NegoError, MemoryError):
        raise
    except Exception as error:  # each layer of a damaged file has errors of its own
        raise NegoError(f"{path} is not a whole {kind}: {error}") from error


def open_source(logs: Logs, expected: Collection[str]) -> Source:
    """The source of a file or a DataFrame. Its header is the line with most of the `expected` headings."""
    if not isinstance(logs, str | PathLike):
        return _open_frame(logs)
    if not (path := Path(logs)).is_file():
        raise NegoError(f"There is no logs file at {path}.")
    if path.suffix.lower() == ".parquet":
        return _open_parquet(path)
    return Sheet(path, expected) if path.suffix.lower() in (".xlsx", ".xlsm") else _open_text(path, expected)


def _open_text(path: Path, expected: Collection[str]) -> Source:
    if not (packed := path.suffix.lower() == GZIP):
        opening(path, FORMATS)
    suffix = Path(path.stem if packed else path).suffix.lower()
    top = list(_first_lines(path, HEADER_WITHIN))
    if not (start := "".join(top).lstrip()):
        refuse_low_header(str(path), _split(_first_lines(path, LOOKED_AT)), expected)
        raise NegoError(f"{path} is empty.")
    if "\0" in top[0]:
        raise NegoError(f"{path} is not UTF-8 text. Save it as CSV or JSON Lines, in UTF-8.")
    if re.match(r"\[\s*[{\]]", start):
        return Records(str(path), "record", partial(enumerate, _json_document(path, "JSON array"), 1))
    is_one_long_line = suffix == ".json" and "\n" not in start.rstrip() and len(start) >= MAX_LINE
    if re.match(r"\{[ \t]*[\r\n]", start) or (start[0] == "{" and is_one_long_line):
        if not isinstance(_named(chat := _json_document(path, "JSON object")).get(_MESSAGES), list):
            raise other_format(path, "one JSON object without a list of messages", FORMATS)
        return Records(str(path), "record", partial(enumerate, [chat], 1))
    if start[0] == "{" or suffix in JSON_SUFFIXES:
        return Records(str(path), "line", partial(json_objects, path, MAX_LINE))
    if max(header_score(cells, line, expected)[0] for line, cells in _split(top)) < 2:
        refuse_chat_export(str(path), top)
        refuse_low_header(str(path), _split(_first_lines(path, LOOKED_AT)), expected)
    source = CsvFile(path, top, expected)
    if suffix not in _TEXT_SUFFIXES and not set(expected) & set(source.columns):
        raise other_format(path, f"a {suffix} file", FORMATS)
    return source


def _first_lines(path: Path, count: int) -> Iterator[str]:
    with reading(path) as file:
        yield from islice(iter(lambda: file.readline(MAX_LINE), ""), count)


def _split(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Each line's number, and its cells by each separator."""
    for line, text in enumerate(lines, 1):
        yield from ((line, next(csv.reader([text], delimiter=mark))) for mark in SEPARATORS)


def _json_document(path: Path, kind: str) -> Any:
    with reading(path) as file:
        text = "".join(islice(iter(lambda: file.read(MAX_DOCUMENT // 500), ""), 501))
    if len(text) > MAX_DOCUMENT:
        raise NegoError(f"{path} is over the limit of {MAX_DOCUMENT:,} characters. Save it as JSON Lines.")
    with _reading_as(kind, path):
        return json.loads(text)


def _open_parquet(path: Path) -> Source:
    import pyarrow.parquet  # slow to import

    def batches(headings: list[str] | None = None) -> Iterator[Any]:
        with _reading_as("Parquet file", path), pyarrow.parquet.ParquetFile(path) as file:
            yield from file.iter_batches(_BATCH, columns=headings)

    def frames(headings: list[str]) -> Iterator[Any]:
        tables = (_unnested(pyarrow.table(each)) for each in batches(headings))
        return (each.to_pandas(ignore_metadata=True, integer_object_nulls=True) for each in tables)

    with _reading_as("Parquet file", path):
        headings = _unnested(pyarrow.parquet.read_schema(path).empty_table()).column_names
    if _MESSAGES in headings:
        return Records(str(path), "row", lambda: enumerate((r for b in batches() for r in b.to_pylist()), 1))
    return Frames(str(path), headings, frames)


def _unnested(table: Any) -> Any:
    """An Arrow table with a column for each field of its structs."""
    for _ in range(_DEEPEST):
        table = table.flatten()
    return table


def _open_frame(frame: Any) -> Source:
    import pandas

    if not isinstance(frame, pandas.DataFrame):
        raise NegoError(f"Logs are a file's path or a pandas DataFrame, not a {type(frame).__name__}.")
    frame = frame.reset_index([name for name in frame.index.names if name and name not in frame.columns])
    for heading, cells in frame.items():
        if cells.dtype == object and isinstance(next(iter(cells.dropna()), None), dict):
            inner = [
                dict(_fields(cell, f"{heading}.", 1)) if isinstance(cell, dict) else {} for cell in cells
            ]
            frame = frame.assign(**pandas.DataFrame(inner, frame.index, dtype=object))
    if _MESSAGES in frame.columns:
        listed = frame[_MESSAGES].map(lambda cell: cell.tolist() if hasattr(cell, "tolist") else cell)
        records = frame.astype(object).where(frame.notna(), None).assign(messages=listed).to_dict("records")
        return Records("The DataFrame", "row", partial(enumerate, records, 1))
    starts = range(0, len(frame), _BATCH)
    return Frames("The DataFrame", list(frame), lambda _: (frame.iloc[at : at + _BATCH] for at in starts))


def identity(logs: Logs) -> tuple[str, str]:
    """The name of a file or a DataFrame, and the SHA-256 of what it holds."""
    if isinstance(logs, str | PathLike):
        return Path(logs).name, sha256(Path(logs))
    import pandas

    texts = logs.astype(dict.fromkeys(logs.columns[logs.dtypes.map(str) == "object"], str))
    return "dataframe", hashlib.sha256(pandas.util.hash_pandas_object(texts).to_numpy().tobytes()).hexdigest()
