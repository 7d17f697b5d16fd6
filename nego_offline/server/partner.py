"""The partner's routes. `PartnersView` lists all that they give, and holds nothing of the agent's secrets."""

from typing import Any, Literal, Self

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from pydantic import BaseModel, Field

from ..talk.events import PARTNER, OwnerSpoke
from ..talk.state import Status
from .record import Record
from .refusals import Invalid, TooMany
from .requests import PartnersMessage, Rating
from .responses import Standing
from .service import Service
from .study import Study, rate
from .web import Once, in_turn, page, work

PER_MINUTE = {"messages": 60, "reads": 300, "visits": 120}  # of a link, of a link, and of an address


class Said(BaseModel):
    by: Literal["you", "agent", "owner"]
    text: str
    act: str
    offer: str = Field(description="In words, from your side; empty without one.")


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
        return cls(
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


def partner_routes(service: Service, study: Study | None) -> APIRouter:
    routes, limiter = APIRouter(tags=["partner"]), FixedWindowRateLimiter(MemoryStorage())

    def count(kind: str, whose: str) -> None:
        if not limiter.hit(RateLimitItemPerMinute(PER_MINUTE[kind]), kind, whose[:64]):
            raise TooMany(f"That is over {PER_MINUTE[kind]} {kind} in a minute. Wait, and try again.")

    def view(secret: str) -> PartnersView:
        return PartnersView.of(service.store.find("secret", secret))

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
        async def join_study(request: Request) -> Enrolment:
            """Be dealt an agent, a scenario and a side."""
            count("visits", request.client.host if request.client else "")
            return Enrolment(link=(await work(study.enrol)).link)

    return routes
