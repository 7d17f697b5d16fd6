"""A source's cells by columns, some rows at a time, as Arrow's strings."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..core.game import Array
from ..files import reading, storable
from .formats import Frames, cells_of
from .numbers import TypedNumber
from .rows import MAX_LINE, MAX_ROW, CsvFile, Rows, Source, cell_text

TYPED = "\0"  # before a fraction that its format stores as a number. No other cell has one
_ROWS = 50_000  # that are taken one by one
_BLOCK = 2**20  # characters of CSV that are split at once
_TIMES = [f"datetime64[{unit}]" for unit in ("s", "ms", "us", "ns")]  # without a zone
_BATCH = 2**23  # bytes of cells, at least


class Batch(NamedTuple):
    lines: Array
    cells: dict[str, Any]  # by heading. `text_of` reads one


def text_of(source: Source, cell: str) -> str:
    return TypedNumber(cell[1:]) if cell[:1] == TYPED else source.text(cell)


def read_batches(
    source: Source, wanted: Sequence[str], is_read: Callable[[str], bool] = lambda name: False
) -> Iterator[Batch]:
    """As `Source.rows`, without the rows whose `wanted` cells are all blank."""
    if isinstance(source, CsvFile):
        batches = _csv_batches(source, wanted, is_read)
    elif isinstance(source, Frames):
        batches = _frame_batches(source, wanted)
    else:
        batches = _gathered(source.rows(wanted, is_read), wanted)
    return map(_filled, _merged(batches))


def _merged(batches: Iterator[Batch]) -> Iterator[Batch]:
    for first in batches:
        some, size = [first], 0
        while size < _BATCH and (batch := next(batches, None)):
            some.append(batch)
            size += sum(cells.nbytes for cells in batch.cells.values())
        cells = {name: pa.concat_arrays([each.cells[name] for each in some]) for name in first.cells}
        yield Batch(np.concatenate([each.lines for each in some]), cells)


def _filled(batch: Batch) -> Batch:
    filled = np.zeros(len(batch.lines), bool)
    for cells in batch.cells.values():
        filled |= pc.binary_length(pc.utf8_trim_whitespace(cells)).to_numpy() > 0
        if filled.all():
            return batch
    return Batch(batch.lines[filled], {name: cells.filter(filled) for name, cells in batch.cells.items()})


def _gathered(rows: Rows, wanted: Sequence[str]) -> Iterator[Batch]:
    while some := list(islice(rows, _ROWS)):
        lines, cells = zip(*some, strict=True)
        columns = map(_strings, zip(*cells, strict=True))
        yield Batch(np.array(lines, np.int32), dict(zip(wanted, columns, strict=True)))


def _strings(cells: Iterable[Any]) -> Any:
    return pa.array(map(_string, cells), pa.string())


def _string(cell: Any) -> str:
    if isinstance(cell, str):
        return cell if cell.isascii() and TYPED not in cell else storable(cell)
    text = cell_text(cell)
    return TYPED + text if isinstance(text, TypedNumber) and not text.isdecimal() else text


def _frame_batches(source: Frames, wanted: Sequence[str]) -> Iterator[Batch]:
    done = 0
    for columns in source.series(wanted):
        lines = np.arange(done + 1, (done := done + len(columns[0])) + 1, dtype=np.int32)
        yield Batch(lines, dict(zip(wanted, map(_series_strings, columns), strict=True)))


def _series_strings(column: Any) -> Any:
    """Ids and times seldom repeat, so Arrow writes those. Of other typed cells, each is written once."""
    if column.dtype == object:
        return _strings(cells_of(column))
    if column.dtype.kind in "iu" or str(column.dtype) in _TIMES:
        return pa.table({"cells": column})[0].combine_chunks().cast(pa.string()).fill_null("")
    codes, distinct = column.factorize(use_na_sentinel=False)
    return _strings(cells_of(distinct.to_series())).take(codes)


def _csv_batches(source: CsvFile, wanted: Sequence[str], is_read: Callable[[str], bool]) -> Iterator[Batch]:
    """Arrow splits the lines while each is one whole row. `CsvFile` knows what to make of any others."""
    done = source.header_line
    with reading(source.path) as file:
        for _ in range(done):
            file.readline(MAX_ROW)
        while block := file.read(_BLOCK):
            block += (end := file.readline(MAX_ROW))
            if len(end) == MAX_ROW or not (cells := _split(block, source, wanted)):
                yield from _gathered(source.rows_among(source.below(done), wanted, is_read), wanted)
                return
            count = len(cells[wanted[0]])
            yield Batch(np.arange(done + 1, done + 1 + count, dtype=np.int32), cells)
            done += count


def _split(block: str, source: CsvFile, wanted: Sequence[str]) -> dict[str, Any] | None:
    """The wanted columns, unless a line has an odd quote, a header, or too few cells or too many."""
    if TYPED in block or block[0] == "\ufeff" or _may_have_header(block, wanted[:2]):
        return None
    if '"' in block:
        ends = rf"\r\n\x{ord(source.separator):02x}"
        cell = rf'(?:"(?:[^"\r\n]|"")*"|[^"{ends}]*)'
        if not pc.match_substring_regex(block, rf"^(?:{cell}[{ends}])*{cell}$").as_py():
            return None
    places = [str(source.columns.index(name)) for name in wanted]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block.encode()),
            pyarrow.csv.ReadOptions(
                use_threads=False, column_names=list(map(str, range(len(source.columns))))
            ),
            pyarrow.csv.ParseOptions(delimiter=source.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(places, pa.string()), include_columns=places
            ),
        )
    except pa.ArrowInvalid:
        return None
    if any(pc.max(pc.binary_length(column)).as_py() > MAX_LINE for column in table.columns):
        return None
    return {name: column.combine_chunks() for name, column in zip(wanted, table.columns, strict=True)}


def _may_have_header(block: str, headings: Sequence[str]) -> bool:
    text, names = unicodedata.normalize("NFC", block).lower(), [heading.split("_") for heading in headings]
    patterns = (r"[\s_-]+".join(map(re.escape, words)) + r'[\s"]*[,;\t|\r\n]' for words in names)
    return all(max(words, key=len) in text for words in names) and all(
        re.search(pattern, text + "\n") for pattern in patterns
    )
