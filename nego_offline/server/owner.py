"""The owner's routes. Each needs the token."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from ..talk.state import Status
from .explanation import Explanation, explain
from .requests import Approval, OwnersMessage, PartnersMessage, Start
from .responses import Answer, Detail, ModelFacts, Page, Summary
from .results import Result, results
from .service import Service
from .web import Once, in_turn, require_token, work

Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def owner_routes(service: Service, token: str) -> APIRouter:
    async def authorise(given: Credentials) -> None:
        require_token(given.credentials if given else "", token)

    routes = APIRouter(tags=["owner"], dependencies=[Depends(authorise)])

    @routes.post("/conversations/{id}/messages")
    async def send_message(id: str, message: PartnersMessage | None = None, once: Once = None) -> Answer:
        """Give the partner's words or move, and get the answer. With neither, the agent opens."""
        async with in_turn(id):
            return await work(service.send, ("id", id), message or PartnersMessage(), once)

    @routes.post("/conversations", status_code=201)
    async def start_conversation(request: Start) -> Summary:
        return await work(service.start, request)

    @routes.get("/conversations")
    async def list_conversations(
        limit: Annotated[int, Query(ge=1, le=1000)] = 50,
        before: Annotated[int | None, Query(ge=0, lt=2**31, description="The last page's `next`.")] = None,
        status: Status | None = None,
        code: Annotated[str | None, Query(pattern="^[0-9A-Za-z]{1,32}$")] = None,
    ) -> Page:
        """The newest first."""
        return await work(partial(service.page, limit, before, status=status, code=code and code.upper()))

    @routes.get("/conversations/{id}")
    async def get_conversation(id: str) -> Detail:
        return await work(lambda: Detail.of_record(service.store.find("id", id)))

    @routes.get("/conversations/{id}/turns/{turn}/why")
    async def explain_turn(id: str, turn: int) -> Explanation:
        """Why the agent made the move at that index of `turns`."""
        return await work(explain, service, id, turn)

    @routes.post("/conversations/{id}/take-over")
    async def take_over(id: str) -> Answer:
        """Silence the agent. The partner's messages are then stored, and wait for you."""
        return await work(service.take_over, id)

    @routes.post("/conversations/{id}/owner-messages")
    async def write_as_owner(id: str, message: OwnersMessage, once: Once = None) -> Answer:
        """Speak in the agent's place, once you have taken over."""
        async with in_turn(id):
            return await work(service.write, id, message, once)

    @routes.post("/conversations/{id}/hand-back")
    async def hand_back(id: str) -> Answer:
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

    @routes.get("/models")
    async def list_models() -> list[ModelFacts]:
        return await work(service.models)

    @routes.get("/results")
    async def get_results() -> list[Result]:
        """Each model's deal rate and mean payoff, in studies and outside them."""
        return await work(results, service.store)

    return routes
