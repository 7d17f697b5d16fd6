"""The owner's routes. Each needs the token."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from ..talk.state import Status
from . import outbox
from .erasure import erase_conversation, erase_customer
from .explanation import Explanation, explain
from .refusals import Invalid
from .requests import Approval, Id, Nothing, OwnersMessage, PartnersMessage, PutListing, Settings, Start
from .responses import Answer, Detail, ModelFacts, OwnersListing, Page, Summary
from .results import Result, results
from .shop import Shop
from .web import Once, in_turn, require_known_parameters, require_token, work

Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def owner_routes(shop: Shop, token: str) -> APIRouter:
    async def authorise(given: Credentials) -> None:
        require_token(given.credentials if given else "", token)

    routes = APIRouter(tags=["owner"], dependencies=[Depends(authorise), Depends(require_known_parameters)])
    service = shop.service

    @routes.post("/conversations/{id}/messages")
    async def send_message(id: str, message: PartnersMessage | None = None, once: Once = None) -> Answer:
        """Give the partner's words or move, and get the answer. With neither, the agent opens."""
        async with in_turn(id):
            return await work(service.send, ("id", id), message or PartnersMessage(), once)

    @routes.post("/conversations", status_code=201)
    async def start_conversation(request: Start, response: Response) -> Summary:
        """A customer who has an open conversation about the listing gets that one, with status 200."""
        if (id := request.listing) is None:
            return await work(service.start, request)
        for name in ("brief", *Settings.model_fields):
            if getattr(request, name) != Start.model_fields[name].default:
                raise Invalid("A conversation about a listing takes this from the listing.", name)
        summary, is_new = await work(
            lambda: shop.start(shop.listings.find(id), request.customer, request.metadata)
        )
        response.status_code = 201 if is_new else 200
        return summary

    @routes.get("/conversations")
    async def list_conversations(
        limit: Annotated[int, Query(ge=1, le=1000)] = 50,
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

    @routes.get("/conversations/{id}")
    async def get_conversation(id: str) -> Detail:
        return await work(lambda: Detail.of_record(service.store.find("id", id)))

    @routes.get("/conversations/{id}/turns/{turn}/why")
    async def explain_turn(id: str, turn: int) -> Explanation:
        """Why the agent made the move at that index of `turns`."""
        return await work(explain, service, id, turn)

    @routes.post("/conversations/{id}/take-over")
    async def take_over(id: str, _: Nothing | None = None) -> Answer:
        """Silence the agent. The partner's messages are then stored, and wait for you."""
        return await work(service.take_over, id)

    @routes.post("/conversations/{id}/owner-messages")
    async def write_as_owner(id: str, message: OwnersMessage, once: Once = None) -> Answer:
        """Speak in the agent's place, once you have taken over. After a sale, just write."""
        async with in_turn(id):
            return await work(service.write, id, message, once)

    @routes.post("/conversations/{id}/hand-back")
    async def hand_back(id: str, _: Nothing | None = None) -> Answer:
        """Let the agent go on from what was said. It answers at once if the partner spoke last."""
        return await work(service.hand_back, id)

    @routes.post("/conversations/{id}/approve")
    async def approve(id: str, seen: Approval | None = None) -> Answer:
        """Close the deal that waits. Once its terms have changed, it must be named."""
        return await work(service.settle, id, True, seen and seen.deal)

    @routes.post("/conversations/{id}/decline")
    async def decline(id: str, seen: Approval | None = None) -> Answer:
        """End the conversation without the deal that waits. To bargain on, take over instead."""
        return await work(service.settle, id, False, seen and seen.deal)

    @routes.post("/conversations/{id}/complete")
    async def complete(id: str, _: Nothing | None = None) -> Summary:
        """The unit that the deal holds is sold."""
        return await work(shop.close_sale, id, "sold")

    @routes.post("/conversations/{id}/release")
    async def release(id: str, _: Nothing | None = None) -> Summary:
        """The unit that the deal holds is free again."""
        return await work(shop.close_sale, id, "released")

    @routes.delete("/conversations/{id}", status_code=204)
    async def delete_conversation(id: Id) -> None:
        """Erase all but its outcome."""
        await work(erase_conversation, service.store, id)

    @routes.delete("/customers/{id:path}", status_code=204)
    async def delete_customer(id: Id) -> None:
        """Erase each of the customer's conversations."""
        await work(erase_customer, service.store, id)

    @routes.put("/listings/{id:path}")
    async def put_listing(id: Id, listing: PutListing) -> OwnersListing:
        """Add a listing, or replace its terms. Open conversations follow from their next move."""
        if listing.id not in (None, id):
            raise Invalid("This is not the id in the path.", "id")
        return OwnersListing.of(await work(shop.put, id, listing))

    @routes.get("/listings/{id:path}")
    async def get_listing(id: Id) -> OwnersListing:
        return OwnersListing.of(await work(shop.listings.find, id))

    @routes.get("/events")
    async def read_events(
        after: Annotated[str, Query(pattern=outbox.CURSOR, description="The last answer's `next`.")] = "0",
        limit: Annotated[int, Query(ge=1, le=1000)] = 1000,
    ) -> outbox.Events:
        """The oldest first."""
        return await work(outbox.read, service.store, after, limit)

    @routes.get("/models")
    async def list_models() -> list[ModelFacts]:
        return await work(service.models)

    @routes.get("/results")
    async def get_results(listing: Id | None = None) -> list[Result]:
        """Each model's deal rate, mean payoff and money, in studies and outside them."""
        return await work(results, service.store, listing)

    return routes
