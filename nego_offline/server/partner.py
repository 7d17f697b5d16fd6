"""The partner's routes. `PartnersView` lists all that they give, and holds nothing of the agent's secrets."""

from typing import Any, Literal, Self

from fastapi import APIRouter, Depends, Request
from fastapi.responses import FileResponse
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from pydantic import BaseModel, Field

from ..talk.events import PARTNER, OwnerSpoke
from ..talk.state import Status
from .listings import Listing
from .record import Record, Sale
from .refusals import Invalid, NotFound, TooMany
from .requests import Id, Nothing, PartnersMessage, Rating, Visit
from .responses import Standing
from .shop import Shop
from .study import Study, rate
from .web import Once, in_turn, page, require_known_parameters, work

# The first two are counted for each link, and the rest for each address.
PER_MINUTE = {"messages": 60, "reads": 300, "visits": 120, "look-ups": 120, "new conversations": 20}


class Said(BaseModel):
    by: Literal["you", "agent", "owner"]
    text: str
    act: str
    offer: str = Field(description="In words, from your side; empty without one.")


class Purchase(BaseModel):
    conversation: str = Field(description="By this the shop's server looks the deal up.")
    listing: str
    sale: Sale
    held_until: str | None


class PartnersView(BaseModel):
    heading: str
    turns: list[Said]
    standing: Standing | None = Field(description="With a deal, it is the deal.")
    offer_schema: dict[str, Any]
    status: Status
    done: bool
    introduction: str | None = Field(description="In a study, your own brief.")
    payoff: float | None = Field(description="In a study, yours out of ten, once it is finished.")
    code: str | None = Field(description="In a study, the completion code, once you have given a rating.")
    purchase: Purchase | None = Field(description="After a deal about a listing.")

    @classmethod
    def of(cls, record: Record) -> Self:
        state, turns = record.state, []
        brief, context = state.setup.brief, state.context
        for event in state.spoken:
            turn, yours = event.turn, event.turn.speaker == PARTNER
            by: Any = "you" if yours else "owner" if isinstance(event, OwnerSpoke) else "agent"
            offer = turn.offer if yours or turn.offer is None else context.mirror(turn.offer)
            words = "" if offer is None or turn.in_doubt else brief.describe(offer, "you ")
            turns.append(Said(by=by, text=turn.text, act=turn.act, offer=words))
        purchase = None
        if record.listing and record.sale:
            purchase = Purchase(
                conversation=record.id, listing=record.listing, sale=record.sale, held_until=record.due
            )
        return cls(
            purchase=purchase,
            heading=context.heading(PARTNER),
            turns=turns,
            standing=Standing.of(state, PARTNER),
            offer_schema=context.offer_schema(),
            status=record.status,
            done=record.done,
            introduction=record.partner.introduction() if record.partner else None,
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


def partner_routes(shop: Shop, study: Study | None) -> APIRouter:
    routes = APIRouter(tags=["partner"], dependencies=[Depends(require_known_parameters)])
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

    @routes.post("/public/conversations", status_code=201)
    async def start_as_visitor(visit: Visit, request: Request) -> Enrolment:
        """Start a conversation about a public listing, as a visitor without a customer's id."""
        count("new conversations", _address(request))
        started, _ = await work(lambda: shop.start(public(visit.listing), None, None))
        return Enrolment(link=started.link)

    @routes.get("/talk/{secret}", include_in_schema=False)
    async def partners_page(secret: str) -> FileResponse:
        count("reads", secret)
        await work(service.store.find, "secret", secret)
        return page("partner")

    @routes.get("/talk/{secret}/state")
    async def read_as_partner(secret: str) -> PartnersView:
        count("reads", secret)
        return await work(view, secret)

    @routes.post("/talk/{secret}/messages")
    async def write_as_partner(secret: str, message: PartnersMessage, once: Once = None) -> PartnersView:
        count("messages", secret)
        if not (message.text or message.move):
            raise Invalid("Give text or a move.", "text")
        id = await work(service.store.id_of, secret)
        async with in_turn(id):
            await work(service.send, ("secret", secret), message, once)
            return await work(view, secret)

    @routes.post("/talk/{secret}/rating")
    async def rate_conversation(secret: str, rating: Rating) -> PartnersView:
        """Rate a study's finished conversation, for the completion code."""
        count("messages", secret)
        return await work(lambda: PartnersView.of(rate(service, secret, rating)))

    if study:

        @routes.get("/study", include_in_schema=False)
        async def study_page() -> FileResponse:
            return page("study")

        @routes.post("/study", status_code=201)
        async def join_study(request: Request, _: Nothing | None = None) -> Enrolment:
            """Be dealt an agent, a scenario and a side."""
            count("visits", _address(request))
            return Enrolment(link=(await work(study.enrol)).link)

    return routes
