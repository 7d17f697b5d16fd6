"""What the routes share: the threads that do the work, the checks of a request, and the pages."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar
from weakref import WeakValueDictionary

import anyio
from fastapi import Header, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse

PAGES = Path(__file__).with_name("pages")
# Replies take turns at the interpreter. A few threads hide the waits for the disk, and more would only
# answer out of order.
THREADS = anyio.CapacityLimiter(3)
THREADS_WITH_LLM = 40  # which mostly wait for it
_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
_QUEUES = WeakValueDictionary[str, anyio.Lock]()  # by conversation
Result = TypeVar("Result")
Once = Annotated[
    str | None,
    Header(alias="Idempotency-Key", max_length=200, description="A repeat gets the first answer again."),
]


async def work(function: Callable[..., Result], *arguments: Any) -> Result:
    return await anyio.to_thread.run_sync(function, *arguments, limiter=THREADS)


def in_turn(id: str) -> anyio.Lock:
    """The lock of a conversation. Messages that wait for it hold no thread, and so delay nobody else."""
    return _QUEUES.setdefault(id, anyio.Lock())


def require_token(given: str, token: str) -> None:
    if not secrets.compare_digest(given.encode(), token.encode()):
        hint = "This needs the owner's token, as `Authorization: Bearer TOKEN`."
        raise HTTPException(401, hint, {"WWW-Authenticate": "Bearer"})


async def require_known_parameters(request: Request) -> None:
    """Refuse a query parameter that the route does not take. A page takes any, as links gather them."""
    route = request.scope["route"]
    known = [each.alias for each in route.dependant.query_params]
    if route.include_in_schema and (unknown := [name for name in request.query_params if name not in known]):
        hint = f"This route has no such parameter. It has {', '.join(known) or 'none'}."
        raise RequestValidationError(
            [{"type": "extra_forbidden", "loc": ["query", name], "msg": hint} for name in unknown]
        )


def page(name: str) -> FileResponse:
    return FileResponse(PAGES / f"{name}.html", headers={"Content-Security-Policy": _POLICY})
