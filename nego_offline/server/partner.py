"""The partner's routes. `PartnersView` lists all that they give, and holds nothing of the agent's secrets."""

from typing import Any, Literal, Self

from fastapi import APIRouter, Depends, Request
from fastapi.responses import FileResponse
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from pydantic import BaseModel, Field

from ..talk.events import PARTNER
from ..talk.state import Status
from .board import Board, Said, as_score, board, messages
from .listings import Listing
from .record import Record, Sale, form_of
from .refusals import Invalid, NotFound, TooMany, documented
from .requests import Id, Nothing, PartnersMessage, Rating, Visit
from .shop import Shop
from .starts import StartKey
from .study import Study, rate
from .watching import Watcher
from .web import Once, Seen, in_turn, page, require_known_parameters, work

# The first two are counted for each link, and the rest for each address.
PER_MINUTE = {"messages": 60, "reads": 300, "visits": 120, "look-ups": 120, "new conversations": 20}


class Purchase(BaseModel):
    conversation: str = Field(description="By this the shop's server looks the deal up.")
    listing: str
    sale: Sale
    held_until: str | None


class PartnersView(Board):
    title: str
    turns: list[Said]
    status: Status
    done: bool
    introduction: str | None = Field(description="In a study, your own brief.")
    payoff: float | None = Field(description="In a study, yours out of ten, once it is finished.")
    code: str | None = Field(description="In a study, the completion code, once you have given a rating.")
    purchase: Purchase | None = Field(description="After a deal about a listing.")

    @classmethod
    def of(cls, record: Record) -> Self:
        state = record.state
        visitors = form_of(state, record.partner) if record.partner else None
        purchase = None
        if record.listing and record.sale:
            purchase = Purchase(
                conversation=record.id, listing=record.listing, sale=record.sale, held_until=record.due
            )
        return cls(
            purchase=purchase,
            **board(state, PARTNER, as_score(visitors)),
            revision=record.revision,
            title=form_of(state).title,
            turns=messages(state, PARTNER),
            status=record.status,
            done=record.done,
            introduction=visitors.goal() if visitors else None,
            payoff=record.partner_payoff,
            code=record.code if record.rating else None,
        )


class Enrolment(BaseModel):
    link: str


class PublicListing(BaseModel):
    id: str
    heading: str
    availability: Literal["available", "reserved", "sold"]


def _address(request: Request) -> str:
    return request.client.host if request.client else ""


def partner_routes(shop: Shop, watcher: Watcher, study: Study | None) -> APIRouter:
    checks, errors = [Depends(require_known_parameters)], documented(404, 413, 422, 429, 503)
    routes = APIRouter(tags=["partner"], dependencies=checks, responses=errors)
    service, limiter = shop.service, FixedWindowRateLimiter(MemoryStorage())

    def count(kind: str, whose: str) -> None:
        if not limiter.hit(RateLimitItemPerMinute(PER_MINUTE[kind]), kind, whose[:64]):
            raise TooMany(f"That is over {PER_MINUTE[kind]} {kind} in a minute. Wait, and try again.")

    def view(secret: str) -> PartnersView:
        return PartnersView.of(service.store.find("secret", secret))

    def public(id: str) -> Listing:
        if not (listing := shop.listings.find(id)).terms.public:
            raise NotFound("There is no such listing.")
        return listing

    @routes.get("/public/listings/{id:path}")
    async def read_public_listing(id: Id, request: Request) -> PublicListing:
        count("look-ups", _address(request))
        listing = await work(public, id)
        heading = shop.brief(listing).first_context().heading(PARTNER)
        availability: Any = listing.shortage.value if listing.shortage else "available"
        return PublicListing(id=id, heading=heading, availability=availability)

    @routes.post("/public/conversations", status_code=201, responses=documented(409))
    async def start_as_visitor(visit: Visit, request: Request, once: Once = None) -> Enrolment:
        """Start a conversation about a public listing, as a visitor without a customer's id."""
        count("new conversations", _address(request))
        key = StartKey.of(_address(request), once, visit)
        started, _ = await work(lambda: shop.start(public(visit.listing), None, None, key))
        return Enrolment(link=started.link)

    @routes.get("/talk/{secret}", include_in_schema=False)
    async def partners_page(secret: str) -> FileResponse:
        count("reads", secret)
        await work(service.store.id_of, "secret", secret)
        return page("partner")

    @routes.get("/talk/{secret}/state")
    async def read_as_partner(secret: str, seen: Seen = None) -> PartnersView:
        count("reads", secret)
        await watcher.until_changed("secret", secret, seen)
        return await work(view, secret)

    @routes.post("/talk/{secret}/messages", responses=documented(409))
    async def write_as_partner(secret: str, message: PartnersMessage, once: Once = None) -> PartnersView:
        count("messages", secret)
        if not (message.text or message.move):
            raise Invalid("Give text or a move.", "text")
        id = await work(service.store.id_of, "secret", secret)
        async with in_turn(id):
            await work(service.send, ("secret", secret), message, once)
            return await work(view, secret)

    @routes.post("/talk/{secret}/rating", responses=documented(409))
    async def rate_conversation(secret: str, rating: Rating) -> PartnersView:
        """Rate a study's finished conversation, for the completion code."""
        count("messages", secret)
        return await work(lambda: PartnersView.of(rate(service, secret, rating)))

    if study:

        @routes.get("/study", include_in_schema=False)
        async def study_page() -> FileResponse:
            return page("study")

        @routes.post("/study", status_code=201)
        async def join_study(request: Request, _: Nothing | None = None, once: Once = None) -> Enrolment:
            """Be dealt an agent, a scenario and a side."""
            count("visits", _address(request))
            key = StartKey.of(_address(request), once, Nothing())
            return Enrolment(link=(await work(study.enrol, key)).link)

    return routes
