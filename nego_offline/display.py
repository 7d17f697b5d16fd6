"""Tables that show in a notebook and in a report, with users' text kept as text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame

SIMULATED = "[simulated] "
# A spreadsheet would run such a cell as a formula. An apostrophe in front keeps it text.
FORMULA = r"'*[=+\-@\t\r]"


def csv_cell(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and re.match(FORMULA, value.lstrip(" ")) else value


def labelled(text: str, simulated: bool) -> str:
    return SIMULATED + text if simulated else text


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def explained(names: Iterable[str], meanings: Mapping[str, str]) -> dict[str, str]:
    """A table's key: those of its names that have a meaning."""
    return {name: meanings[name] for name in names if name in meanings}


def cell(value: object) -> str:
    """A number, or a mapping of them, as a table shows it."""
    if isinstance(value, Mapping):
        return " ".join(f"{name}={cell(number)}" for name, number in value.items())
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that a terminal does not obey them."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


@dataclass(frozen=True)
class Table:
    """A titled table, which shows as HTML in a notebook and as Markdown elsewhere."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""
    simulated: bool = False
    key: Mapping[str, str] = field(default_factory=dict)  # what its columns and names mean, shown in HTML

    def frame(self) -> "DataFrame":
        """The table as a pandas DataFrame."""
        import pandas

        return pandas.DataFrame(self.rows, columns=list(self.header))

    def markdown(self) -> str:
        """The header and the rows, in Markdown."""
        cells = [[str(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)

    def text(self) -> str:
        """The title, the table in Markdown, and the note."""
        return "\n\n".join(filter(None, [self.title, self.markdown(), self.note]))

    def csv(self) -> str:
        """The header and the rows as CSV, with no cell that a spreadsheet would run."""
        csv.writer(file := io.StringIO()).writerows(map(csv_cell, row) for row in (self.header, *self.rows))
        return file.getvalue()

    def __repr__(self) -> str:
        return labelled(printable(self.text()), self.simulated)

    def _repr_html_(self) -> str:
        def row(tag: str, cells: Sequence[object]) -> str:
            texts = (str(cell).replace(" ±", "\N{NO-BREAK SPACE}±") for cell in cells)
            return "".join(f'<{tag} style="text-align:left">{escape(text)}</{tag}>' for text in texts)

        def paragraphs(kind: str, lines: Sequence[str]) -> str:
            return "".join(f'<p class="{kind}">{escape(line)}</p>' for line in lines if line)

        title, *more = labelled(self.title, self.simulated).split("\n")
        body = "".join(f"<tr>{row('td', cells)}</tr>" for cells in self.rows)
        # It takes the focus, so that a keyboard can scroll it.
        frame = f'<div style="overflow-x:auto" tabindex="0" role="group" aria-label="{escape(title)}">'
        table = f"<table><thead><tr>{row('th', self.header)}</tr></thead><tbody>{body}</tbody></table>"
        key = "".join(f"<div><dt>{escape(a)}</dt> <dd>{escape(b)}</dd></div>" for a, b in self.key.items())
        # The classes keep Jupyter from reading the words between two prices as mathematics.
        return (
            '<div class="table tex2jax_ignore mathjax_ignore">'
            f'<p class="title"><strong>{escape(title)}</strong></p>'
            + paragraphs("more", more)
            + (f"{frame}{table}</div>" if self.rows else "")
            + (key and f"<dl>{key}</dl>")
            + paragraphs("note", self.note.split("\n"))
            + "</div>"
        )


class Tables(tuple[Table, ...]):
    """Several tables that belong together."""

    def text(self) -> str:
        return "\n\n".join(table.text() for table in self)

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self))

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in self)


def markdown(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    return Table("", header, rows).markdown()
