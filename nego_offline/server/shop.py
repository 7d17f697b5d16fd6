"""A shop: its listings, each customer's conversation about one, and what becomes of a held unit."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sqlalchemy.exc import OperationalError

from ..agents.conversation import Conversation
from ..core.language import Brief
from ..core.registry import language_of
from ..errors import DAMAGE, NegoError
from ..talk.events import Reason
from . import outbox, starts
from .chores import log_failure
from .draws import draw, draw_model, key_of
from .listings import Listing
from .record import FINISHED, Record, Sale, fields_of
from .refusals import Conflict, Invalid, Unavailable
from .requests import Fields, ListingTerms, PutListing
from .responses import Catalogue, CatalogueRow, Summary
from .service import Service
from .starts import Started, StartKey

SWEPT_AT_ONCE = 200
_GONE = {
    Reason.RESERVED: "None is left: this is reserved.",
    Reason.SOLD: "This is sold.",
}


@contextmanager
def _served() -> Iterator[None]:
    """Keep an error's words for the log: they may quote the minimum, and a visitor may be asking."""
    try:
        yield
    except (NegoError, TypeError) as error:
        raise Unavailable("This listing's model is not served, or no longer suits it.") from error


class Shop:
    def __init__(self, service: Service) -> None:
        self.service, self.store, self.listings = service, service.store, service.listings
        self._key = key_of(self.store)

    def put(self, id: str, given: PutListing) -> Listing:
        if given.brief.get("stock") not in (None, given.stock):
            raise Invalid("A listing counts its own stock. Give it beside the brief.", "brief", "stock")
        given.brief.pop("stock", None)
        self.check(given)
        return self.listings.put(id, given)

    def check(self, terms: ListingTerms) -> None:
        """Refuse terms with which any of their models could not begin a conversation."""
        roster = self.service.roster
        if terms.model:
            roster.named(terms.model)
        for name in terms.models or ():
            roster.named(name, "models")
        for name in terms.shares:
            brief = self.service.talk_for(roster.named(name), terms.brief, terms).brief
            if brief.floor(terms.minimum) > brief.ceiling(math.inf, -math.inf):
                raise Invalid(
                    "The minimum is over the listing price, so it would ask more than is posted.", "minimum"
                )

    def brief(self, listing: Listing) -> Brief:
        with _served():
            return listing.brief(self.service.roster.named(next(iter(listing.terms.shares))).kind)

    def page(self, search: str, after: str, limit: int) -> Catalogue:
        found = self.listings.page(search, after, limit + 1)
        following = found[limit - 1].id if len(found) > limit else None
        return Catalogue(listings=list(map(self._row, found[:limit])), next=following)

    def _row(self, listing: Listing) -> CatalogueRow:
        terms = listing.terms
        try:
            brief = self.brief(listing)
            form = language_of(brief).form(brief)
            title, limit = form.title, form.terms_in_words(terms.minimum)
        except Unavailable as error:
            title, limit = listing.id, str(error)
        counts = {name: getattr(listing, name) for name in ("id", "stock", "held", "sold")}
        return CatalogueRow(
            title=title, limit=limit, models=list(terms.shares), public=terms.public, **counts
        )

    def start(
        self, listing: Listing, customer: str | None, metadata: Fields | None, key: StartKey | None = None
    ) -> Started:
        """The customer's open conversation about a listing, or else a new one."""
        while not (started := starts.earlier(self.store, key)):
            last = self._last(listing, customer)
            if last and last["status"] not in FINISHED:
                if metadata is None or self._relabel(last["id"], metadata):
                    with self.store.transaction():
                        found = Started(Summary.of(last), is_new=False)
                        return starts.earlier(self.store, key) or starts.remember(self.store, key, found)
            elif listing.shortage:
                raise Conflict(_GONE[listing.shortage])
            else:
                record, talk = self._begin(listing, customer, metadata, last)
                with self.store.transaction():
                    if self._last(listing, customer) == last:
                        return self.service.add(record, talk, key)
        return started

    def _last(self, listing: Listing, customer: str | None) -> Fields | None:
        rows = self.store.newest(1, listing=listing.id, customer=customer) if customer else ()
        return dict(rows[0]) if rows else None

    def _relabel(self, id: str, metadata: Fields) -> bool:
        record = self.store.find("id", id)
        relabelled = replace(record, contents=record.contents | {"metadata": metadata})
        return not record.done and self.store.replace(relabelled.revised(self.service.now()))

    def _begin(
        self, listing: Listing, customer: str | None, metadata: Fields | None, last: Fields | None
    ) -> tuple[Record, Conversation]:
        terms = listing.terms
        key = self._key if terms.seed is None else str(terms.seed)
        if last and last["shares"] and last["model"] in terms.shares:  # it stays in the trial that it entered
            model, shares = last["model"], last["shares"] if len(terms.shares) > 1 else None
        else:
            model = draw_model(key, customer, terms.shares)
            shares = json.dumps(terms.shares) if len(terms.shares) > 1 else None
        settings = terms.model_copy(update={"seed": draw(key, listing.id, customer)})
        with _served():
            agent = self.service.roster.named(model)
            talk = self.service.talk_for(agent, fields_of(listing.brief(agent.kind)), settings)
        record = self.service.record_of(agent, talk, customer=customer, metadata=metadata, listing=listing)
        return replace(record, shares=shares), talk

    def close_sale(self, id: str, sale: Sale) -> Summary:
        """Count a deal's held unit as sold, or release it. Asked again, it changes nothing."""
        while (record := self.store.find("id", id)).sale != sale:
            if record.sale != "held":
                cause = f"Its unit was {record.sale}." if record.sale else "It has no deal about a listing."
                raise Conflict(f"This conversation holds no unit. {cause}")
            self._close_sale(record, sale)
        return Summary.of(fields_of(record))

    def _close_sale(self, record: Record, sale: Sale) -> None:
        now = self.service.now()
        after = replace(record.revised(record.updated and now), sale=sale, due=None)
        if sale == "released":
            after = replace(after, revenue=record.revenue and 0.0, profit=record.profit and 0.0)
        with self.store.transaction():
            if self.store.replace(after):
                self.listings.count(record.listing or "", sale)
                deal = {"deal": record.state.deal} if record.updated else {}
                outbox.append(self.store, after, now, [("sold" if sale == "sold" else "released", deal)])

    def sweep(self) -> None:
        """Release the holds that have run out, and end the talks that have been idle for too long."""
        for record in self.store.overdue(self.service.now(), SWEPT_AT_ONCE):
            try:
                if record.sale:
                    self._close_sale(record, "released")
                else:
                    self.service.expire(record)
            except OperationalError as error:  # such as a locked row, which the next round tries again
                log_failure(f"The expiry of conversation {record.id}", error)
            except DAMAGE as error:  # a damaged one must not hold up the rest
                log_failure(f"The expiry of conversation {record.id}", error)
                self.store.replace(replace(record.revised(record.updated), due=None))
