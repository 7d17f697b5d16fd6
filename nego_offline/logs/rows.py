"""Sources of rows, and the one that most users have: a grid of cells under a header, such as CSV."""

import csv
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import date, time
from functools import lru_cache
from itertools import islice, product
from pathlib import Path
from typing import Any

from ..display import FORMULA
from ..errors import NegoError
from ..files import read_lines, storable
from .mending import mended
from .numbers import TypedNumber

SEPARATORS = ",;\t|"
HEADER_WITHIN = 20  # lines
MAX_LINE = csv.field_size_limit()  # characters, of a cell or a line of JSON
MAX_ROW = 1_000_000  # characters
_ESCAPED = re.compile(f"^'(?={FORMULA})")
_CUT_OFF = "Is a quote missing, or the file cut off?"
_JOINT = '\ufeff"'  # what the BOM of a second file leaves round its first heading

Rows = Iterator[tuple[int, Sequence[Any]]]  # each row's line, and its cells as they are stored
Body = Iterable[tuple[int, list[Any]]]  # the same, with all of a grid's cells


@lru_cache(4096)
def column_name(heading: str) -> str:
    name = re.sub(r"[\s_]+", "_", cell_text(heading.strip(_JOINT)).lower())
    return name.replace("listing-", "listing_").replace("final-", "final_")


def cell_text(cell: Any) -> str:
    """A cell as it is compared and stored. An accent is one character or two, by the system that saved it."""
    if isinstance(cell, str):
        text = mended(cell).strip()
        return text if text.isascii() and "\0" not in text else storable(text)
    if cell is None or cell != cell:  # pandas writes an empty cell as NaN
        return ""
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return TypedNumber(cell) if hasattr(cell, "as_integer_ratio") else cell_text(str(cell))


class Source(ABC):
    """A table of logs or of facts.

    Attributes:
        name: What messages call it.
        unit: What they call a place in it.
        decimal_commas: Whether its form is one that users of decimal commas choose.
        headers: The lines of any later headers, once its rows are read. Joined files each bring one.
    """

    name: str
    columns: list[str]
    unit = "line"
    decimal_commas = False
    headers: Sequence[int] = ()

    @abstractmethod
    def rows(self, wanted: Sequence[str], is_read: Callable[[str], bool] = lambda name: False) -> Rows:
        """The `wanted` columns of each row. `is_read` says which others it would be wrong to pass over."""

    def text(self, cell: Any) -> str:
        return cell_text(cell)

    def error(self, line: int, cause: str) -> NegoError:
        return NegoError(f"{self.name}, {self.unit} {line}: {cause}")


def header_score(cells: Sequence[Any], line: int, expected: Collection[str]) -> tuple[int, int, int, int]:
    """How much a row looks like the header: by the headings that we know, and else by its width."""
    names = {column_name(cell_text(cell)) for cell in cells} - {""}
    known = len(names.intersection(expected))
    return known, -line * (known > 0), len(names), -line


class Grid(Source):
    """Rows of cells under a header, which may have a title above it."""

    def __init__(self, name: str, header: Sequence[Any], line: int) -> None:
        self.name, self.header_line = name, line
        self.columns = self.last_columns = [column_name(cell_text(cell)) for cell in header]
        if twice := [name for name, count in Counter(self.columns).items() if name and count > 1]:
            raise self.error(line, f"the column {twice[0]} is there twice.")

    @abstractmethod
    def _body(self) -> Body:
        """The cells of each row below the header, with the line on which it starts."""

    def rows(self, wanted: Sequence[str], is_read: Callable[[str], bool] = lambda name: False) -> Rows:
        return self.rows_among(self._body(), wanted, is_read)

    def rows_among(self, body: Body, wanted: Sequence[str], is_read: Callable[[str], bool]) -> Rows:
        """As `rows`, for a part of the body that no second header comes before."""
        columns, keys = self.columns, set(wanted[:2])
        places, self.headers = [columns.index(name) for name in wanted], []
        word = max(wanted[0].split("_"), key=len)
        for line, cells in body:
            # Two quick tests spare most rows the full one. Ids tend to end in a digit, and headings not.
            numbered = len(cells) > places[0] and str(cells[places[0]])[-1:].isdecimal()
            if (
                not numbered
                and word in "".join(map(str, cells)).lower()
                and keys <= set(names := self._names(cells))
            ):
                odd = {name for name, _ in set(Counter(names).items()) ^ set(Counter(self.columns).items())}
                if read := sorted(name for name in odd if name in wanted or is_read(name)):
                    cause = f"a second header differs from the first in the column {read[0]}"
                    raise self.error(line, f"{cause}. Join only files that have the same columns.")
                columns = self.last_columns = names
                places = [columns.index(name) for name in wanted]
                self.headers.append(line)
            elif len(cells) == len(columns) or self._holds_cells(line, cells, columns):
                yield line, [cells[place] for place in places]

    @staticmethod
    def _names(cells: Sequence[Any]) -> list[str]:
        return [column_name(cell_text(cell)) for cell in cells]

    def _holds_cells(self, line: int, cells: list[Any], columns: list[str]) -> bool:
        """Whether a row of another length than the header's is no blank one. Only empty ends may differ."""
        filled = [bool(cell_text(cell)) for cell in cells]
        if any(filled) and (any(columns[len(cells) :]) or any(filled[len(columns) :])):
            named = max(at for at, name in enumerate(columns, 1) if name)
            hint = "Is it a title or a note, or is the file cut off?" if len(cells) == 1 else _CUT_OFF
            raise self.error(line, f"it has {len(cells)} cells, but the header has {named}. {hint}")
        return any(filled)


class CsvFile(Grid):
    def __init__(self, path: Path, top: Sequence[str], expected: Collection[str]) -> None:
        """Find the header and the separator among the `top` lines."""
        readings = (
            (next(csv.reader([text], delimiter=separator)), line, separator)
            for (line, text), separator in product(enumerate(top, start=1), SEPARATORS)
        )
        header, line, self.separator = max(
            readings, key=lambda each: header_score(each[0], each[1], expected)
        )
        self.path, self.decimal_commas = path, self.separator != ","
        super().__init__(str(path), header, line)

    def text(self, cell: Any) -> str:
        text = cell_text(cell)
        return _ESCAPED.sub("", text) if text[:1] == "'" else text

    def _body(self) -> Body:
        return self.below(self.header_line)

    def below(self, above: int) -> Body:
        """The rows that follow so many lines."""
        line, length = above + 1, 0

        def lines() -> Iterator[str]:
            nonlocal length
            for text in islice(read_lines(self.path, MAX_ROW), above, None):
                if (length := length + len(text)) > MAX_ROW:  # quoted cells may span lines
                    raise csv.Error(f"it is over the limit of {MAX_ROW:,} characters")
                yield text

        reader = csv.reader(lines(), delimiter=self.separator, strict=True, skipinitialspace=True)
        try:
            for cells in reader:
                yield line, cells
                line, length = above + reader.line_num + 1, 0
        except csv.Error as error:
            raise self.error(line, f"{error}. {_CUT_OFF}") from error
