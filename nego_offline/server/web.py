"""What the routes share: the threads that do the work, the checks of a request, and the pages."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar
from weakref import WeakValueDictionary

import anyio
from fastapi import Header, HTTPException, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse

PAGES = Path(__file__).with_name("pages")
# Replies take turns at the interpreter. A few threads hide the waits for the disk, and more would only
# answer out of order.
THREADS = anyio.CapacityLimiter(3)
THREADS_WITH_LLM = 40  # which mostly wait for it
_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
_NOTICES = {
    404: ("This link leads nowhere", "Check that all of it was copied, or ask its sender for a new one."),
    429: ("Too many requests", "Wait a minute, and load this page again."),
    503: ("The server has a problem", "Nothing is lost. Load this page again in a moment."),
}
_QUEUES = WeakValueDictionary[str, anyio.Lock]()  # by conversation
Result = TypeVar("Result")
Once = Annotated[
    str | None,
    Header(alias="Idempotency-Key", max_length=200, description="A repeat gets the first answer again."),
]
Seen = Annotated[
    int | None,
    Query(ge=0, description="A `revision`. The answer then waits for a later one, for up to two seconds."),
]


async def work(function: Callable[..., Result], *arguments: Any) -> Result:
    return await anyio.to_thread.run_sync(function, *arguments, limiter=THREADS)


def in_turn(id: str) -> anyio.Lock:
    """The lock of a conversation. Messages that wait for it hold no thread, and so delay nobody else."""
    return _QUEUES.setdefault(id, anyio.Lock())


async def change(function: Callable[..., Result], id: str, *arguments: Any) -> Result:
    """Work on the conversation with that id, in its turn."""
    async with in_turn(id):
        return await work(function, id, *arguments)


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


def wants_page(request: Request) -> bool:
    is_page = not getattr(request.scope.get("route"), "include_in_schema", True)
    return request.method == "GET" and (is_page or "text/html" in request.headers.get("Accept", ""))


def notice_page(request: Request, status: int) -> HTMLResponse:
    """The page that a person gets in place of an error in JSON."""
    title, advice = _NOTICES.get(status, _NOTICES[503 if status >= 500 else 404])
    up = "../" * (request.url.path.count("/") - 1)  # relative, as a proxy may serve it under a prefix
    text = (PAGES / "notice.html").read_text().format(title=title, advice=advice, up=up)
    return HTMLResponse(text, status, {"Content-Security-Policy": _POLICY})
