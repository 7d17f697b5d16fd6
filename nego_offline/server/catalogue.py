"""Reads a table of listings. Every row is checked before any is stored."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ..errors import NegoError
from ..files import Place
from ..logs.batches import read_batches
from ..logs.columns import Column, number_reader, read_columns
from ..logs.formats import open_source
from ..logs.garbage import seldom_collected
from ..logs.numbers import NumberReader
from ..logs.rows import Source
from .listings import USUAL_STOCK, Row
from .requests import MOST_STOCK, Id, ListingTerms
from .search import listing_words
from .shop import Shop

REQUIRED = "id", "listing_price", "minimum"
BRIEF = "role", "listing_price", "target", "title", "currency"
AMOUNTS = "listing_price", "target", "minimum"
FACT = "fact_"
SETTINGS = set(ListingTerms.model_fields) - {"brief"}
KNOWN = {"id", "stock", *BRIEF, *SETTINGS}
UNLIMITED = "unlimited"
_CODE = re.compile(r"0\d+|\d{13,}")  # such as a postcode or a barcode
_OTHER_CURRENCY = re.compile(r"[\u20ac\u00a3]|EUR|GBP")
_ID, _YES_OR_NO = TypeAdapter[str](Id), TypeAdapter(bool)


@seldom_collected()
def load_catalogue(shop: Shop, file: Place) -> str:
    """Store a file's listings, and return a line that says what was read."""
    if not Path(file).is_file():
        raise NegoError(f"There is no catalogue at {file}.")
    source = open_source(file, KNOWN)
    if missing := [name for name in REQUIRED if name not in source.columns]:
        held = ", ".join(filter(None, source.columns))[:600]
        raise NegoError(f"{source.name} has no column {' and no '.join(missing)}. Its columns are: {held}.")
    rows: dict[str, Row] = {}
    reader = _RowReader(shop, source.columns)
    for line, cells in _cells(source):
        try:
            if (id := _ID.validate_python(cells.get("id", ""))) in rows:
                raise NegoError(f"the id {id!r} is there twice.")
            if id.lower() in ("total", "totals", "grand total", "sum"):
                raise NegoError("it seems to be a row of sums. Delete it.")
            rows[id] = reader(cells)
        except ValidationError as error:
            first = error.errors()[0]
            raise source.error(
                line, f"its {next(iter(first['loc']), 'id')} is wrong. {first['msg']}."
            ) from None
        except NegoError as error:
            raise source.error(line, str(error)) from None
    if not rows:
        raise NegoError(f"{source.name} has no listing below its header.")
    shop.listings.load(rows)
    return f"Listings in {source.name}: {len(rows):,}. Their context: {', '.join(reader.context) or 'none'}."


class _RowReader:
    """Turns a row into a listing. Beginning a talk is slow, so rows that are alike share that check."""

    def __init__(self, shop: Shop, headings: list[str]) -> None:
        self._shop, self._agents = shop, shop.service.roster.agents
        self._kinds: dict[tuple[Any, ...], Any] = {}  # of the briefs of the rows that were checked
        self._facts = {
            name: name.removeprefix(FACT).replace("_", " ") for name in headings if name.startswith(FACT)
        }
        self._settings = SETTINGS.intersection(headings)
        self.context = [name for name in headings if name and name not in KNOWN and name not in self._facts]

    @cached_property
    def _only_model(self) -> str:
        able = [
            name
            for name, agent in self._agents.items()
            if {each.name for each in fields(agent.kind)} >= set(BRIEF)
        ]
        if len(able) != 1:
            served = ", ".join(able) or "none of those that are served"
            raise NegoError(
                f"it names no model. Add a column named model, or models, for one that sells: {served}."
            )
        return able[0]

    def __call__(self, cells: dict[str, Any]) -> Row:
        if empty := [name for name in REQUIRED if name not in cells]:
            raise NegoError(f"its {empty[0]} is empty.")
        given = {name: cells[name] for name in self._settings if name in cells}
        if "model" not in given and "models" not in given:
            given["model"] = self._only_model
        brief = {"role": "seller"} | {name: cells[name] for name in BRIEF if name in cells}
        if self.context:
            brief["context"] = {name: cells.get(name) for name in self.context}
        if facts := {topic: cells[name] for name, topic in self._facts.items() if name in cells}:
            brief["facts"] = facts
        terms = ListingTerms(brief={}, **given)
        terms.brief = brief  # a table's cells are plain, and walking them would take a fifth of the load
        self._check(terms)
        stock = cells.get("stock", USUAL_STOCK)
        stored, words = terms.model_dump_json(exclude_unset=True), listing_words(cells["id"], brief)
        return Row(stored, None if stock == UNLIMITED else stock, words)

    def _check(self, terms: ListingTerms) -> None:
        likeness = terms.model, *(terms.models or ()), terms.style, bool(terms.firmness), terms.brief["role"]
        if kind := self._kinds.get(likeness):
            brief = kind(**terms.brief)
            if brief.floor(terms.minimum) <= brief.ceiling(math.inf, -math.inf) < math.inf:
                return
        self._shop.check(terms)
        self._kinds[likeness] = self._agents[next(iter(terms.shares))].kind


def _cells(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row's line, and the values of its cells that are not empty."""
    headings = ["id", *(name for name in source.columns if name not in ("", "id"))]
    columns = read_columns(source, headings, read_batches(source, headings, lambda _: True))
    amounts = [columns[name] for name in AMOUNTS if name in columns]
    if "currency" not in columns:
        _require_dollars(amounts)
    money = number_reader(source, amounts, money=True)

    def values(name: str, column: Column) -> Any:
        if name in ("id", "title") or name.startswith(FACT):
            return [cell or None for cell in column.texts()]
        number = number_reader(source, [column, *amounts], money=False)
        readers: dict[str, Callable[[str], Any]] = {
            **dict.fromkeys(AMOUNTS, money),
            **dict.fromkeys(("firmness", "hold_minutes", "idle_minutes"), number),
            **dict.fromkeys(("deadline", "seed"), partial(_whole, number)),
            **dict.fromkeys(("public", "approval"), _yes_or_no),
            "stock": lambda cell: UNLIMITED if cell.lower() == UNLIMITED else _whole(number, cell),
            "models": _weights,
        }
        return column.read(readers.get(name, str if name in KNOWN else partial(_number_or_text, number)))

    table = zip(*(values(name, column) for name, column in columns.items()), strict=True)
    for line, row in zip(columns["id"].lines.tolist(), table, strict=True):
        yield line, {name: cell for name, cell in zip(headings, row, strict=True) if cell is not None}


def _require_dollars(amounts: list[Column]) -> None:
    for column in amounts:
        for code, cell in enumerate(column.cells):
            if _OTHER_CURRENCY.search(cell):
                raise column.error(code, "is not in dollars; add a column named currency")


def _whole(number: NumberReader, cell: str) -> int:
    if not ((found := number(cell)).is_integer() and 0 <= found <= MOST_STOCK):
        raise ValueError(f"is not a whole number from 0 to {MOST_STOCK:,}")
    return int(found)


def _yes_or_no(cell: str) -> bool:
    try:
        return _YES_OR_NO.validate_python(str(cell))
    except ValidationError:
        raise ValueError("is neither yes nor no") from None


def _weights(cell: str) -> dict[str, float]:
    try:
        return {name: float(weight) for name, weight in (pair.rsplit("=", 1) for pair in cell.split())}
    except ValueError:
        raise ValueError("is not like shop=9 new=1") from None


def _number_or_text(number: NumberReader, cell: str) -> float | str:
    try:
        found = cell if _CODE.fullmatch(cell) else number(cell)
    except ValueError as error:
        if str(error) != "is not a number":  # it could be either of two
            raise
        return cell
    return int(found) if isinstance(found, float) and found.is_integer() else found
