"""The listings in the store, and the count of their units."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sql

from ..core.language import Brief
from ..talk.events import Reason
from .record import Sale
from .refusals import NotFound
from .requests import ListingTerms, PutListing
from .search import listing_words, matching
from .store import Store
from .tables import LISTINGS

_COLUMNS = LISTINGS.c
_ALL = sql.select(*_COLUMNS["id", "terms", "unsold", "held", "sold"])
_FIND = _ALL.where(_COLUMNS.id == sql.bindparam("key"))
_UPDATE = LISTINGS.update().where(_COLUMNS.id == sql.bindparam("key"))
_COUNTS: dict[Sale, dict[str, Any]] = {
    "held": {"held": _COLUMNS.held + 1},
    "released": {"held": _COLUMNS.held - 1},
    "sold": {
        "held": _COLUMNS.held - 1,
        "sold": _COLUMNS.sold + 1,
        "unsold": sql.case((_COLUMNS.unsold == 0, 0), else_=_COLUMNS.unsold - 1),
    },
}
USUAL_STOCK = 1


@dataclass(frozen=True)
class Listing:
    """One listing.

    Attributes:
        stored: Its terms, as JSON.
        unsold: The units on hand, held ones included; None for no limit.
    """

    id: str
    stored: str
    unsold: int | None
    held: int
    sold: int

    @cached_property
    def terms(self) -> ListingTerms:
        return ListingTerms.model_validate_json(self.stored)

    @property
    def stock(self) -> int | None:
        """The units that are neither sold nor held."""
        return None if self.unsold is None else max(self.unsold - self.held, 0)

    @property
    def shortage(self) -> Reason | None:
        return None if self.stock != 0 else Reason.RESERVED if self.unsold else Reason.SOLD

    def brief(self, kind: Any) -> Brief:
        """The brief of its talks, with the free stock if that kind of brief has a stock."""
        counts = any(each.name == "stock" for each in fields(kind)) and self.stock is not None
        return kind(**self.terms.brief, **{"stock": self.stock or 1} if counts else {})


class Row(NamedTuple):
    """A catalogue's row. Its terms are JSON, and a stock of None has no limit."""

    terms: str
    stock: int | None
    searched: str


class Listings:
    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, id: str) -> Listing | None:
        rows = self._store.select(_FIND, key=id)
        return Listing(*rows[0].values()) if rows else None

    def find(self, id: str) -> Listing:
        if not (listing := self.get(id)):
            raise NotFound("There is no such listing.")
        return listing

    def page(self, search: str, after: str, limit: int) -> list[Listing]:
        """The listings that follow an id, and have the searched words in their id, title or context."""
        wanted = matching(_COLUMNS.searched, search)
        query = _ALL.where(_COLUMNS.id > after, *wanted).order_by(_COLUMNS.id).limit(limit)
        return [Listing(*row.values()) for row in self._store.select(query)]

    def put(self, id: str, given: PutListing) -> Listing:
        row: dict[str, Any] = {"terms": given.model_dump_json(include=set(ListingTerms.model_fields))}
        row["searched"] = listing_words(id, given.brief)
        with self._store.transaction():
            listing = self.get(id)
            if "stock" in given.model_fields_set:
                since = listing.sold - given.sold if listing and given.sold is not None else 0
                row["unsold"] = None if given.stock is None else max(given.stock + given.held - since, 0)
            if listing:
                self._store.execute(_UPDATE, row | {"key": id})
            else:
                self._store.execute(
                    LISTINGS.insert(),
                    _new(id, Row(row["terms"], row.get("unsold", USUAL_STOCK), row["searched"])),
                )
            return self.find(id)

    def load(self, rows: Mapping[str, Row]) -> None:
        """Store a catalogue. Only what differs from its last load counts, so sales and later puts stay."""
        marks = {id: hashlib.sha256(row.terms.encode()).hexdigest()[:16] for id, row in rows.items()}
        with self._store.transaction():
            query = sql.select(*_COLUMNS["id", "loaded_terms", "loaded_stock"])
            known = {each["id"]: each for each in self._store.select(query)}
            new, changed, restocked = [], [], []
            for id, row in rows.items():
                terms, stock, searched = row
                if not (last := known.get(id)):
                    new.append(_new(id, row) | {"loaded_terms": marks[id]})
                    continue
                if last["loaded_terms"] != marks[id]:
                    changed.append(
                        {"key": id, "terms": terms, "searched": searched, "loaded_terms": marks[id]}
                    )
                if last["loaded_stock"] != stock:
                    restocked.append({"key": id, "unsold": stock, "loaded_stock": stock})
            self._store.execute(LISTINGS.insert(), new)
            self._store.execute(_UPDATE, changed)
            self._store.execute(_UPDATE, restocked)

    def count(self, id: str, sale: Sale) -> None:
        """Count a unit as held, or a held one as sold or released."""
        self._store.execute(LISTINGS.update().filter_by(id=id).values(_COUNTS[sale]))


def _new(id: str, row: Row) -> dict[str, Any]:
    counts = {"unsold": row.stock, "held": 0, "sold": 0, "loaded_stock": row.stock}
    return {"id": id, "terms": row.terms, "searched": row.searched, **counts}
