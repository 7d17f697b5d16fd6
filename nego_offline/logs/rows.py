"""Reads and appends to a logs file, CSV or JSON Lines, as rows of named cells."""

import csv
import json
import re
import shutil
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Any, Self

from ..core.corpus import Facts, Unusable
from ..display import FORMULA, csv_cell
from ..errors import NegoError
from ..files import json_objects, opening, other_format, read_lines, reading, replacing, storable
from .numbers import TypedNumber

REQUIRED = ("dialogue", "speaker", "text")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
SEPARATORS = ",;\t|"
HEADER_WITHIN = 20  # lines
MAX_LINE = csv.field_size_limit()  # characters, of a cell or a line of JSON
MAX_ROW = 1_000_000  # characters
FORMATS = "Logs are read from CSV and from JSON Lines, which has one object on each line."
_TEXT_SUFFIXES = ("", ".csv", ".tsv", ".txt", *JSON_SUFFIXES)
_ESCAPED = re.compile(f"^'(?={FORMULA})")
_CUT_OFF = "Is a quote missing, or the file cut off?"
_JOINT = '\ufeff"'  # what the BOM of a second file leaves round its first heading

Row = dict[str, str]
OnHeader = Callable[[int, list[str]], None]


def column_name(heading: str) -> str:
    name = re.sub(r"[\s_]+", "_", _text(heading.strip(_JOINT)).lower())
    return name.replace("listing-", "listing_").replace("final-", "final_")


@dataclass(frozen=True)
class LogFile:
    """A logs file, with its format and columns."""

    path: Path
    columns: list[str]
    separator: str = ""  # none in JSON Lines
    header_line: int = 0

    @classmethod
    def open(cls, path: Path) -> Self:
        """Find a file's format and columns, and check that it has the required ones."""
        if not path.is_file():
            raise NegoError(f"There is no logs file at {path}.")
        first, suffix = opening(path, FORMATS), path.suffix.lower()
        with reading(path) as file:
            top = list(islice(iter(lambda: file.readline(MAX_LINE), ""), HEADER_WITHIN))
        if not (start := "".join(top).lstrip()):
            raise NegoError(f"{path} is empty.")
        if "\0" in top[0]:
            raise NegoError(f"{path} is not UTF-8 text. Save it as CSV or JSON Lines, in UTF-8.")
        if re.match(r"\[\s*[{\]]|\{[ \t]*[\r\n]", start):
            raise other_format(path, "one JSON document", FORMATS)
        if first == "{" or suffix in JSON_SUFFIXES:
            log = cls(path, list({name: None for _, row in cls(path, []).rows() for name in row}))
        else:
            log = max(cls._possible_headers(path, top), key=cls._header_score)
        if suffix not in _TEXT_SUFFIXES and not set(REQUIRED) & set(log.columns):
            raise other_format(path, f"a {suffix} file", FORMATS)
        log.require(REQUIRED)
        if twice := [name for at, name in enumerate(log.columns) if name and name in log.columns[:at]]:
            raise log.error(log.header_line, f"the column {twice[0]} is there twice.")
        return log

    @classmethod
    def _possible_headers(cls, path: Path, lines: list[str]) -> Iterator[Self]:
        for (at, line), separator in product(enumerate(lines, start=1), SEPARATORS):
            cells = next(csv.reader([line], delimiter=separator))
            yield cls(path, [column_name(cell) for cell in cells], separator, at)

    def _header_score(self) -> tuple[int, int, int]:
        return len(set(REQUIRED) & set(self.columns)), -self.header_line, len(self.columns)

    def error(self, line: int, cause: str) -> NegoError:
        return NegoError(f"{self.path}, line {line}: {cause}")

    def require(self, columns: Sequence[str]) -> None:
        if missing := [name for name in columns if name not in self.columns]:
            held = ", ".join(filter(None, self.columns))[:300]
            raise NegoError(f"{self.path} has no column {' and no '.join(missing)}. Its columns are: {held}.")

    def rows(self, on_header: OnHeader = lambda line, odd: None) -> Iterator[tuple[int, Row]]:
        """Each row that is not blank, with its line number. Its cells are trimmed.

        Joined files each bring a header. `on_header` is given its line, and where it differs from the first.
        """
        rows = self._csv_rows(on_header) if self.separator else self._json_rows()
        return ((line, row) for line, row in rows if any(row.values()))

    def _csv_rows(self, on_header: OnHeader) -> Iterator[tuple[int, Row]]:
        columns = self.columns
        for line, cells in self._csv_records():
            if _is_header(cells):
                columns = [column_name(cell) for cell in cells]
                on_header(line, sorted(name for name, _ in _counted(columns) ^ _counted(self.columns)))
                continue
            if any(cells) and (any(columns[len(cells) :]) or any(cells[len(columns) :])):
                named = max(at for at, name in enumerate(columns, 1) if name)
                hint = "Is it a title or a note, or is the file cut off?" if len(cells) == 1 else _CUT_OFF
                raise self.error(line, f"it has {len(cells)} cells, but the header has {named}. {hint}")
            yield line, dict(zip(columns, cells, strict=False))

    def _csv_records(self) -> Iterator[tuple[int, list[str]]]:
        """The cells of each row below the header, with the line on which it starts."""
        line, length = self.header_line + 1, 0

        def body() -> Iterator[str]:
            nonlocal length
            for text in islice(read_lines(self.path, MAX_ROW), self.header_line, None):
                if (length := length + len(text)) > MAX_ROW:  # quoted cells may span lines
                    raise csv.Error(f"it is over the limit of {MAX_ROW:,} characters")
                yield text

        reader = csv.reader(body(), delimiter=self.separator, strict=True, skipinitialspace=True)
        try:
            for cells in reader:
                yield line, [_ESCAPED.sub("", _text(cell)) for cell in cells]
                line, length = self.header_line + reader.line_num + 1, 0
        except csv.Error as error:
            raise self.error(line, f"{error}. {_CUT_OFF}") from error

    def _json_rows(self) -> Iterator[tuple[int, Row]]:
        for line, record in json_objects(self.path, MAX_LINE):
            yield line, {column_name(name): _json_cell(value) for name, value in record.items()}

    @classmethod
    def for_appending(cls, path: Path, columns: Sequence[str], optional: set[str]) -> Self:
        """A new file with these columns, or the one that is there if it has them."""
        if path.is_dir():
            raise NegoError(f"{path} is a folder. Name a file to write.")
        if not (path.exists() and path.stat().st_size):
            return cls(path, list(columns), "" if path.suffix.lower() in JSON_SUFFIXES else ",")
        log = cls.open(path)
        log.require([name for name in columns if name not in optional])
        return log

    def append(self, rows: Sequence[dict[str, Any]]) -> None:
        with replacing(self.path) as draft:
            earlier = self.path.read_bytes() if self.path.exists() else b""
            draft.write_bytes(earlier + (b"" if earlier[-1:] in (b"", b"\n", b"\r") else b"\n"))
            if earlier:
                shutil.copymode(self.path, draft)
            columns = self._last_columns() if earlier and self.separator else self.columns
            with draft.open("a", encoding="utf-8", errors="replace", newline="") as file:
                if not self.separator:
                    file.writelines(json.dumps(row) + "\n" for row in rows)
                    return
                writer = csv.writer(file, delimiter=self.separator)
                writer.writerows([] if earlier else [self.columns])
                writer.writerows([csv_cell(row.get(name)) for name in columns] for row in rows)

    def _last_columns(self) -> list[str]:
        """The columns in the order of the last header, which rows that are added must follow."""
        headers = [cells for _, cells in self._csv_records() if _is_header(cells)]
        return list(map(column_name, headers[-1])) if headers else self.columns


def _is_header(cells: list[str]) -> bool:
    return {cell.lower().strip(_JOINT) for cell in cells}.issuperset(REQUIRED)


def _counted(columns: list[str]) -> set[tuple[str, int]]:
    return set(Counter(filter(None, columns)).items())


def _text(cell: str) -> str:
    """A cell as it is compared and stored. An accent is one character or two, by the system that saved it."""
    return unicodedata.normalize("NFC", storable(cell.strip()))


def _json_cell(value: object) -> str:
    if value is None or value != value:  # pandas writes an empty cell as NaN
        return ""
    if isinstance(value, float):
        return TypedNumber(int(value) if value.is_integer() else value)
    return _text(str(value))


def shared_fact(sides: Sequence[Facts], column: str) -> Any:
    """The value in a column that both speakers share, or None. Raises Unusable if they disagree."""
    values = {side[column] for side in sides if column in side}
    if len(values) > 1:
        raise Unusable(f"its rows disagree on {column}")
    return values.pop() if values else None
