"""The numbers in a file's cells. What 1.750 means is settled once, from all of them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..language.currencies import CELL_SIGNS, codes_of
from ..language.numbers import COMMA, POINT, readings

_CURRENCY = re.compile(r"^(US|USD|EUR|GBP)? ?[$\u20ac\u00a3]?|([$\u20ac\u00a3]|USD|EUR|GBP)$")
_SIGN = "|".join(re.escape(sign) for sign in sorted(CELL_SIGNS, key=lambda sign: (-len(sign), sign)))
# Any three capitals, since trying each code in turn would be slow.
_MARK = re.compile(rf"[A-Z]{{3}}|(?:US|CA|AU|NZ|HK|SG|MX) \$|{_SIGN}")
_BESIDE = re.compile(rf"^(?:(?:{_MARK.pattern})\s?){{1,2}}|(?:\s?(?:{_MARK.pattern})){{1,2}}$")
_IN_THOUSANDTHS = re.compile("BHD|IQD|JOD|KWD|LYD|OMR|TND")  # KWD 1.250 may well be under two dinars
_SPACING = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))|(?<!\d)\s|\s$")
_WITHOUT_THOUSANDS = re.compile(r"(\d{1,40}\.?\d*|\.\d+)([eE][+-]?\d{1,2})?")  # such as .5 and 1e3
_PLAIN = re.compile(r"[0-9]{1,40}(\.[0-9]{1,2})?")  # as nearly all are: it can be read in one way only
_NAMES = {POINT: "point", COMMA: "comma"}


def currency_marks(cell: str) -> list[str]:
    """The signs and codes of a currency in an amount."""
    return [] if _PLAIN.fullmatch(cell) else [mark for mark in _MARK.findall(cell) if codes_of(mark)]


def _without_currency(cell: str) -> str:
    return _BESIDE.sub(lambda found: "" if all(map(codes_of, _MARK.findall(found[0]))) else found[0], cell)


class TypedNumber(str):
    """A cell that its format stores as a number, so that its point is a decimal one."""


class _Survey(NamedTuple):
    shown: dict[str, str]  # for each decimal mark, the first cell that can be read with no other
    fine: bool  # some fraction needs its third digit, such as 3.333
    shortest: bool  # every fraction is as a program prints it, such as 2.0 and 1.125
    three_decimals: bool  # every fraction has three digits, such as 2.000 and 0.500


@dataclass
class NumberReader:
    """Reads the cells of one file.

    Attributes:
        cells: Gives every cell that may hold a number, with its line. Only an ambiguous cell needs it.
        money: Whether they are amounts, which may have a currency and seldom a third decimal.
        decimal_commas: Whether the file's separator is one that users of decimal commas choose.
        any_currency: Whether to read more than dollars, euros and pounds. The caller must then check which.
    """

    cells: Callable[[], Iterable[tuple[int, str]]]
    money: bool
    decimal_commas: bool
    any_currency: bool = False

    def __call__(self, cell: str) -> float:
        """The cell's number. Raises ValueError, with the cause, if it has none or could be either of two."""
        if _PLAIN.fullmatch(cell):
            return float(cell)
        sign, digits = self._split(cell)
        if (found := readings(digits)) and not isinstance(cell, TypedNumber):
            ambiguous = len(set(found.values())) > 1
            return sign * (found[self._decimal_mark(cell, digits)] if ambiguous else max(found.values()))
        if not _WITHOUT_THOUSANDS.fullmatch(digits):
            raise ValueError("is not a number")
        return sign * float(digits)

    def _bare(self, cell: str) -> str:
        return _without_currency(cell) if self.any_currency else _CURRENCY.sub("", cell)

    def _split(self, cell: str) -> tuple[int, str]:
        text = _SPACING.sub("", self._bare(cell) if self.money else cell)
        return (-1, text[1:]) if text.startswith("-") else (1, text.removeprefix("+"))

    def _decimal_mark(self, cell: str, digits: str) -> str:
        """The file's decimal mark, for a cell whose one mark has three digits after it."""
        own, other = (POINT, COMMA) if POINT in digits else (COMMA, POINT)
        survey, bare = self._survey, self._bare(cell) == cell or _IN_THOUSANDTHS.search(cell)
        if own in survey.shown:
            exact = survey.shortest and own == POINT if self.money else survey.fine
            if bare and (exact or survey.three_decimals) and other not in survey.shown:
                return own
            conflict = f"seems to have a thousands mark, but {survey.shown[own]} has a decimal {_NAMES[own]}"
            raise ValueError(f"{conflict}; write the file's numbers in one style, or without thousands marks")
        if other in survey.shown or not bare or (own == COMMA and (self.money or not self.decimal_commas)):
            return other
        if own == POINT and survey.fine and not self.money:
            return own
        raise ValueError(f"could have a decimal {_NAMES[own]} or a thousands mark; write it without the mark")

    @cached_property
    def _survey(self) -> _Survey:
        shown: dict[str, str] = {}
        fine, shortest, three_decimals = False, True, True
        for line, cell in self.cells():
            digits = self._split(cell)[1]
            if isinstance(cell, TypedNumber) or digits.isdecimal() or not (found := readings(digits)):
                continue
            if len(found) == 1:
                shown.setdefault(next(iter(found)), f"{cell[:40]!r} in line {line}")
            fine |= bool(re.search(r"[.,]\d\d+[1-9]$", digits))
            shortest &= repr(min(found.values())) == digits.replace(COMMA, POINT)
            three_decimals &= digits[-4:-3] in _NAMES
        return _Survey(shown, fine, shortest, three_decimals)
