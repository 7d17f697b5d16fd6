"""Explains a table whose first lines hold no header."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from ..errors import NegoError
from .rows import HEADER_WITHIN, header_score

LOOKED_AT = 1000  # lines, to say where a header is that lies too low
_CHAT_LINE = re.compile(
    r"\W{0,2}(\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4},? )?\d\d?[:.]\d\d(?:[:.]\d\d)?[^,;|\t\]]{0,8}?"
    r"(, [\d./-]{6,10})?(\]| -|\t) ?[^:\t]{1,80}: "
)


def refuse_low_header(
    name: str, rows: Iterable[tuple[int, Sequence[Any]]], expected: Collection[str]
) -> None:
    """Refuse a table whose numbered `rows` have only a title or notes within the limit, and then a header."""
    top = low = 0, 0, 0, 0
    for line, cells in rows:
        if line <= HEADER_WITHIN:
            top = max(top, header_score(cells, line, expected))
        elif top[0] < 2:  # or else that is the header
            low = max(low, header_score(cells, line, expected))
    (known, _, width, _), (low_known, _, low_width, low_line) = top, low
    if low_width > width and (low_known > known or width < 2):
        raise NegoError(
            f"{name}: its header seems to be on line {-low_line}, and must be within the first "
            f"{HEADER_WITHIN} lines. Delete the lines above it."
        )


def refuse_chat_export(name: str, lines: Sequence[str]) -> None:
    """Refuse a file whose first lines read as "3/14/26, 7:00 PM - Ann: Hello"."""
    if any(map(_CHAT_LINE.match, lines)):
        raise NegoError(
            f"{name} is a chat app's text export, which is not read: it has no columns, and does not say who "
            "sells or what was agreed. Logs are a table with a row for each message. For a sale, save a CSV "
            "file with the columns dialogue, role, text, listing_price and final_price."
        )
