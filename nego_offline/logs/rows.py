"""Reads and appends to a logs file, CSV or JSON Lines, as rows of named cells."""

import csv
import json
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Any, Self

from ..core.corpus import Facts, Unusable
from ..display import FORMULA, csv_cell
from ..errors import NegoError
from ..files import reading, replacing, storable

REQUIRED = ("dialogue", "speaker", "text")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
SEPARATORS = ",;\t|"
HEADER_WITHIN = 20  # lines
MAX_LINE = csv.field_size_limit()  # characters

Row = dict[str, str]


def column_name(heading: str) -> str:
    name = re.sub(r"[\s_]+", "_", heading.strip().lower())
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
        with reading(path) as file:
            top = list(islice(iter(lambda: file.readline(MAX_LINE), ""), HEADER_WITHIN))
        start = "".join(top).lstrip()
        if not start:
            raise NegoError(f"{path} is empty.")
        if "\0" in start:
            raise NegoError(f"{path} is not UTF-8 text. Save it as CSV or JSON Lines, in UTF-8.")
        if start.startswith("{") or path.suffix.lower() in JSON_SUFFIXES:
            log = cls(path, list({name: None for _, row in cls(path, []).rows() for name in row}))
        else:
            log = max(cls._possible_headers(path, top), key=cls._header_score)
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

    def rows(self) -> Iterator[tuple[int, Row]]:
        """Each row that is not blank, with its line number. Its cells are trimmed."""
        with reading(self.path) as file:
            for line, row in self._csv_rows(file) if self.separator else self._json_rows(file):
                if any(row.values()):
                    yield line, row

    def _csv_rows(self, lines: Iterator[str]) -> Iterator[tuple[int, Row]]:
        body = islice(lines, self.header_line, None)
        reader = csv.reader(body, delimiter=self.separator, strict=True, skipinitialspace=True)
        line = self.header_line + 1
        named = max(at for at, name in enumerate(self.columns) if name) + 1
        try:
            for cells in reader:
                cells = [re.sub(f"^'(?={FORMULA})", "", storable(cell.strip())) for cell in cells]
                if any(cells) and (len(cells) < named or any(cells[len(self.columns) :])):
                    raise csv.Error(f"it has {len(cells)} cells, but the header has {named}")
                if [column_name(cell) for cell in cells[:3]] != self.columns[:3]:  # files joined end to end
                    yield line, dict(zip(self.columns, cells, strict=False))
                line = self.header_line + reader.line_num + 1
        except csv.Error as error:
            raise self.error(line, f"{error}. Is a quote missing, or the file cut off?") from error

    def _json_rows(self, lines: Iterator[str]) -> Iterator[tuple[int, Row]]:
        for line, text in enumerate(lines, start=1):
            if len(text) > MAX_LINE:
                raise self.error(line, f"it is over the limit of {MAX_LINE:,} characters.")
            try:
                row = json.loads(text) if text.strip() else {}
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise self.error(line, "it is not one whole JSON object, as JSON Lines needs.")
            yield line, {column_name(storable(name)): _json_cell(value) for name, value in row.items()}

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
            with draft.open("a", encoding="utf-8", errors="replace", newline="") as file:
                if not self.separator:
                    file.writelines(json.dumps(row) + "\n" for row in rows)
                    return
                writer = csv.writer(file, delimiter=self.separator)
                writer.writerows([] if earlier else [self.columns])
                writer.writerows([csv_cell(row.get(name)) for name in self.columns] for row in rows)


def _json_cell(value: object) -> str:
    if value is None or value != value:  # pandas writes an empty cell as NaN
        return ""
    return storable(str(int(value) if isinstance(value, float) and value.is_integer() else value).strip())


def shared_fact(sides: Sequence[Facts], column: str) -> Any:
    """The value in a column that both speakers share, or None. Raises Unusable if they disagree."""
    values = {side[column] for side in sides if column in side}
    if len(values) > 1:
        raise Unusable(f"its rows disagree on {column}")
    return values.pop() if values else None


def read_number(cell: str) -> float:
    """Read a number, with or without thousands marks, and with a decimal point or comma."""
    digits = re.sub(r"[\s'\u2019]", "", cell)
    if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", digits):
        digits = digits.replace(",", "")
    elif re.fullmatch(r"-?(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+", digits):
        digits = digits.replace(".", "").replace(",", ".")
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", digits) or len(digits) > 40:
        raise ValueError("is not a number")
    return float(digits)
