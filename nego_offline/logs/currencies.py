"""Checks that the amounts of some logs are all in one currency."""

import re
from collections.abc import Iterable, Sequence

from ..language.currencies import codes_of
from .columns import EMPTY, Column
from .mapping import ColumnMap
from .numbers import currency_marks

CURRENCY = "currency"  # our name for a column that names it
_HEADING = re.compile(r"(currency|ccy)([_.-]?(id|code|cd|iso|sign|symbol|name|type|unit))*$")
# Under another heading, such as fee_in_local_currency, a number is an amount.
_OF_IDS = re.compile(r"(id|code|cd|iso|(^|\.)(currency|ccy))$")
_ID = "#"  # goes before an id, which can be compared only with another


def currency_headings(columns: Sequence[str], mapping: ColumnMap) -> list[str]:
    """The headings that may name a table's currency: the mapped one, or else all that look like it."""
    if (named := mapping.names.get(CURRENCY)) == "":
        return []
    if named and named in columns:
        return [named]
    return [name for name in columns if _HEADING.search(name) and name not in mapping.names.values()]


def require_one_currency(
    columns: Iterable[Column], amounts: Iterable[str], mapping: ColumnMap, seen: dict[str, str]
) -> None:
    """Refuse the first cell that cannot be in an earlier one's currency.

    The columns are those headed by one of `amounts`, and those of `currency_headings`.
    `seen` says where each currency's mark was first found. It is added to, so that files can share it.
    """
    priced, named = set(amounts), mapping.names.get(CURRENCY, CURRENCY)
    for own in columns:
        is_amount = own.heading in priced
        column = own if is_amount else own.renamed(mapping.values.get(CURRENCY, {}))
        for code, cell in enumerate(column.cells):
            for mark in currency_marks(cell) if is_amount else _marks(cell, column.heading, named):
                if mark in seen:
                    continue
                if other := next((each for each in seen if not _may_be_one(mark, each)), None):
                    advice = "convert every amount to one currency"
                    advice += "" if is_amount else ", or if they are in one, add currency= to --columns"
                    raise column.error(code, f"is in another currency than {seen[other]}; {advice}")
                place = f"{column.source.name}, {column.source.unit} {column.first_lines()[code]}"
                seen[mark] = f"the {column.heading} {cell[:40]!r} ({place})"


def _marks(cell: str, heading: str, named: str) -> list[str]:
    """What a cell says of the currency. In the column that is `named` as the currency's, any text counts."""
    if (text := cell.lower()) in EMPTY:
        return []
    if codes_of(text) or (heading == named and not any(map(str.isdecimal, text))):
        return [text]
    return [_ID + text.removesuffix(".0")] if heading == named or _OF_IDS.search(heading) else []


def _may_be_one(mark: str, other: str) -> bool:
    return mark.startswith(_ID) != other.startswith(_ID) or bool(codes_of(mark) & codes_of(other))
