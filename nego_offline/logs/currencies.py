"""Checks that the amounts of some logs are all in one currency."""

from collections.abc import Iterable

from ..language.currencies import CURRENCIES
from .columns import EMPTY, Column
from .numbers import currency_marks

CURRENCY = "currency"  # the heading of a column that names it


def require_one_currency(columns: Iterable[Column]) -> None:
    """Refuse the first cell, of amounts or of a `CURRENCY` column, that cannot be in an earlier one's."""
    seen: dict[str, tuple[Column, int]] = {}
    for column in columns:
        for code, cell in enumerate(column.cells):
            for mark in {cell.lower()} - EMPTY if column.heading == CURRENCY else currency_marks(cell):
                if mark in seen:
                    continue
                seen[mark] = column, code
                if other := next((each for each in seen if not _may_be_one(mark, each)), None):
                    first, at = seen[other]
                    place = f"{first.source.name}, {first.source.unit} {first.first_lines()[at]}"
                    cause = f"is in another currency than the {first.heading} {first.cells[at][:40]!r}"
                    raise column.error(code, f"{cause} ({place}); convert every amount to one currency")


def _may_be_one(mark: str, other: str) -> bool:
    return mark == other or any({mark, other} <= marks for marks in CURRENCIES.values())
