"""The owner's routes. Each needs the token."""

from datetime import UTC
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import PlainTextResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from ..talk.state import Status
from . import outbox
from .briefs import Preview, preview, read_brief
from .erasure import erase_conversation, erase_customer
from .explanation import Explanation, explain
from .inbox import Inbox, inbox
from .refusals import Invalid, documented
from .requests import (
    Approval,
    BriefFile,
    Draft,
    Id,
    Nothing,
    OwnersMessage,
    PartnersMessage,
    PutListing,
    Settings,
    Start,
)
from .responses import Answer, Catalogue, Detail, ModelFacts, OwnersListing, Page, Rehearsal, Summary
from .results import Result, results
from .sales import Ledger, sales
from .shop import Shop
from .starts import StartKey
from .watching import Watcher
from .web import Once, Seen, change, in_turn, require_known_parameters, require_token, work

Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
Limit = Annotated[int, Query(ge=1, le=1000)]
ABOUT_ONE, CHANGING = documented(404), documented(404, 409)
Search = Annotated[str, Query(max_length=200)]


def owner_routes(shop: Shop, watcher: Watcher, metrics: CollectorRegistry, token: str) -> APIRouter:
    async def authorise(given: Credentials) -> None:
        require_token(given.credentials if given else "", token)

    checks = [Depends(authorise), Depends(require_known_parameters)]
    routes = APIRouter(tags=["owner"], dependencies=checks, responses=documented(401, 413, 422, 503))
    service = shop.service

    @routes.post("/conversations/{id}/messages", responses=CHANGING)
    async def send_message(id: str, message: PartnersMessage | None = None, once: Once = None) -> Answer:
        """Give the partner's words or move, and get the answer. With neither, the agent opens."""
        async with in_turn(id):
            return await work(service.send, ("id", id), message or PartnersMessage(), once)

    @routes.post("/conversations", status_code=201, responses=CHANGING)
    async def start_conversation(request: Start, response: Response, once: Once = None) -> Summary:
        """A customer who has an open conversation about the listing gets that one, with status 200."""
        key = StartKey.of("owner", once, request)
        if (id := request.listing) is None:
            return await work(service.start, request, key)
        for name in ("brief", "opens", *Settings.model_fields):
            if getattr(request, name) != Start.model_fields[name].default:
                raise Invalid("A conversation about a listing takes this from the listing.", name)
        summary, is_new = await work(
            lambda: shop.start(shop.listings.find(id), request.customer, request.metadata, key)
        )
        response.status_code = 201 if is_new else 200
        return summary

    @routes.get("/inbox")
    async def read_inbox(search: Search = "", status: Status | None = None, limit: Limit = 30) -> Inbox:
        """The words of `search` are sought in titles, partners, ids, codes, offers and people's messages."""
        return await work(inbox, service.store, search, status, limit)

    @routes.get("/conversations")
    async def list_conversations(
        limit: Limit = 50,
        before: Annotated[int | None, Query(ge=0, lt=2**31, description="The last page's `next`.")] = None,
        status: Status | None = None,
        code: Annotated[str | None, Query(pattern="^[0-9A-Za-z]{1,32}$")] = None,
        listing: Id | None = None,
        customer: Id | None = None,
        needs_owner: bool | None = None,
    ) -> Page:
        """The newest first."""
        equal = {"status": status, "listing": listing, "customer": customer, "needs_owner": needs_owner}
        return await work(partial(service.page, limit, before, code=code and code.upper(), **equal))

    @routes.get("/conversations/{id}", responses=ABOUT_ONE)
    async def get_conversation(id: str, seen: Seen = None) -> Detail:
        await watcher.until_changed("id", id, seen)
        return await work(lambda: Detail.of_record(service.store.find("id", id)))

    @routes.get("/conversations/{id}/turns/{turn}/why", responses=ABOUT_ONE)
    async def explain_turn(id: str, turn: int) -> Explanation:
        """Why the agent made the move at that index of `turns`."""
        return await work(explain, service, id, turn)

    @routes.post("/conversations/{id}/take-over", responses=CHANGING)
    async def take_over(id: str, _: Nothing | None = None, once: Once = None) -> Answer:
        """Silence the agent. The partner's messages are then stored, and wait for you."""
        return await change(service.take_over, id, once)

    @routes.post("/conversations/{id}/owner-messages", responses=CHANGING)
    async def write_as_owner(id: str, message: OwnersMessage, once: Once = None) -> Answer:
        """Speak in the agent's place, once you have taken over. After a sale, just write."""
        return await change(service.write, id, message, once)

    @routes.post("/conversations/{id}/owner-messages/preview", responses=CHANGING)
    async def preview_message(id: str, message: OwnersMessage) -> Rehearsal:
        """The move that this message would make. Nothing is sent."""
        return await work(service.rehearse, id, message)

    @routes.post("/conversations/{id}/hand-back", responses=CHANGING)
    async def hand_back(id: str, _: Nothing | None = None, once: Once = None) -> Answer:
        """Let the agent go on from what was said. It answers at once if the partner spoke last."""
        return await change(service.hand_back, id, once)

    @routes.post("/conversations/{id}/approve", responses=CHANGING)
    async def approve(id: str, seen: Approval | None = None, once: Once = None) -> Answer:
        """Close the deal that waits. Once its terms have changed, it must be named."""
        return await change(service.settle, id, True, seen or Approval(), once)

    @routes.post("/conversations/{id}/decline", responses=CHANGING)
    async def decline(id: str, seen: Approval | None = None, once: Once = None) -> Answer:
        """End the conversation without the deal that waits. To bargain on, take over instead."""
        return await change(service.settle, id, False, seen or Approval(), once)

    @routes.post("/conversations/{id}/dismiss", responses=CHANGING)
    async def dismiss(id: str, _: Nothing | None = None, once: Once = None) -> Summary:
        """Clear `needs_owner` without an answer."""
        return await change(service.dismiss, id, once)

    @routes.post("/conversations/{id}/complete", responses=CHANGING)
    async def complete(id: str, _: Nothing | None = None) -> Summary:
        """The unit that the deal holds is sold."""
        return await change(shop.close_sale, id, "sold")

    @routes.post("/conversations/{id}/release", responses=CHANGING)
    async def release(id: str, _: Nothing | None = None) -> Summary:
        """The unit that the deal holds is free again."""
        return await change(shop.close_sale, id, "released")

    @routes.delete("/conversations/{id}", status_code=204, responses=ABOUT_ONE)
    async def delete_conversation(id: Id) -> None:
        """Erase all but its outcome."""
        await work(erase_conversation, service.store, id)

    @routes.delete("/customers/{id:path}", status_code=204)
    async def delete_customer(id: Id) -> None:
        """Erase each of the customer's conversations."""
        await work(erase_customer, service.store, id)

    @routes.get("/listings")
    async def list_listings(search: Search = "", after: Id | None = None, limit: Limit = 50) -> Catalogue:
        """In the order of their ids."""
        return await work(shop.page, search, after or "", limit)

    @routes.put("/listings/{id:path}")
    async def put_listing(id: Id, listing: PutListing) -> OwnersListing:
        """Add a listing, or replace its terms. Open conversations follow from their next move."""
        if listing.id not in (None, id):
            raise Invalid("This is not the id in the path.", "id")
        return OwnersListing.of(await work(shop.put, id, listing))

    @routes.get("/listings/{id:path}", responses=ABOUT_ONE)
    async def get_listing(id: Id) -> OwnersListing:
        return OwnersListing.of(await work(shop.listings.find, id))

    @routes.get("/events")
    async def read_events(
        after: Annotated[str, Query(pattern=outbox.CURSOR, description="The last answer's `next`.")] = "0",
        limit: Limit = 1000,
    ) -> outbox.Events:
        """The oldest first."""
        return await work(outbox.read, service.store, after, limit)

    @routes.get("/models")
    async def list_models() -> list[ModelFacts]:
        return await work(service.models)

    @routes.post("/briefs/preview")
    async def preview_brief(draft: Draft) -> Preview:
        """Check a brief, and give its limit, some offers to judge it by, and its form as a TOML file."""
        return await work(preview, service, draft)

    @routes.post("/briefs/read")
    async def read_brief_file(file: BriefFile) -> Draft:
        return await work(read_brief, service, file)

    @routes.get("/sales")
    async def get_sales(days: Annotated[int | None, Query(ge=1, le=36_500)] = None) -> list[Ledger]:
        """The money of the last so many days, or of all time."""
        return await work(sales, service.store, service.clock().astimezone(UTC).date(), days)

    @routes.get("/results")
    async def get_results(listing: Id | None = None) -> list[Result]:
        """Each model's deal rate, mean payoff and money, in studies and outside them."""
        return await work(results, service.store, listing)

    @routes.get("/metrics", response_class=PlainTextResponse)
    def read_metrics() -> Response:  # not async, so it takes none of the replies' threads
        """For Prometheus."""
        return Response(generate_latest(metrics), media_type=CONTENT_TYPE_LATEST)

    return routes
