"""Checks that the amounts of some logs are all in one currency."""

from collections.abc import Iterable

from ..language.currencies import CURRENCIES
from .columns import EMPTY, Column
from .numbers import currency_marks

CURRENCY = "currency"  # the heading of a column that names it


def require_one_currency(columns: Iterable[Column], seen: dict[str, str]) -> None:
    """Refuse the first cell, of amounts or of a `CURRENCY` column, that cannot be in an earlier one's.

    `seen` says where each currency's mark was first found. It is added to, so that files can share it.
    """
    for column in columns:
        for code, cell in enumerate(column.cells):
            for mark in {cell.lower()} - EMPTY if column.heading == CURRENCY else currency_marks(cell):
                if mark in seen:
                    continue
                if other := next((each for each in seen if not _may_be_one(mark, each)), None):
                    advice = "convert every amount to one currency"
                    raise column.error(code, f"is in another currency than {seen[other]}; {advice}")
                place = f"{column.source.name}, {column.source.unit} {column.first_lines()[code]}"
                seen[mark] = f"the {column.heading} {cell[:40]!r} ({place})"


def _may_be_one(mark: str, other: str) -> bool:
    return mark == other or any({mark, other} <= marks for marks in CURRENCIES.values())
