"""The web application: the routes, the pages, and how errors are answered."""

import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from functools import partial
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from sqlalchemy.exc import SQLAlchemyError
from starlette.exceptions import HTTPException

from ..errors import NegoError
from ..release import package_version
from .chores import Chore, doing, log_failure, repeat
from .erasure import erase_old
from .health import require_writable
from .metrics import Measured, registry_of
from .owner import owner_routes
from .partner import partner_routes
from .refusals import Invalid, Refusal, TooMany, documented
from .requests import MAX_BODY
from .service import Service
from .shop import Shop
from .study import Study
from .watching import Watcher
from .web import PAGES, notice_page, page, require_known_parameters, wants_page
from .webhook import Courier, Receiver

SWEEP_EVERY, ERASE_EVERY = 1, 3600  # seconds


def create_app(
    service: Service,
    token: str,
    study: Study | None = None,
    lifespan: Any = None,
    *,
    origins: Sequence[str] = (),
    webhook: Receiver | None = None,
    keep_days: float | None = None,
) -> FastAPI:
    shop, store = Shop(service), service.store
    chores: list[Chore] = [partial(repeat, shop.sweep, SWEEP_EVERY)]
    if keep_days:
        chores.append(partial(repeat, lambda: erase_old(store, service.clock(), keep_days), ERASE_EVERY))
    if webhook:
        chores.append(Courier(webhook, store, service.clock).run)

    @asynccontextmanager
    async def living(app: FastAPI) -> AsyncIterator[None]:
        async with lifespan(app) if lifespan else nullcontext(), doing(chores):
            yield

    app = FastAPIOffline(  # FastAPI's own page of routes loads its scripts from another site
        title="nego-offline",
        version=package_version(),
        redoc_url=None,
        max_body_size=MAX_BODY,
        lifespan=living,
        exception_handlers=dict.fromkeys(
            (HTTPException, RequestValidationError, NegoError, SQLAlchemyError), _refuse
        ),
    )
    if origins:  # Authorization is not among the headers, so no other site's page reaches the owner's routes
        app.add_middleware(CORSMiddleware, origins, ["GET", "POST"], ["Idempotency-Key"])
    watcher, metrics = Watcher(store), registry_of(store)
    app.add_middleware(Measured, metrics)
    app.include_router(owner_routes(shop, watcher, metrics, token))
    app.include_router(partner_routes(shop, watcher, study))
    app.mount("/pages", StaticFiles(directory=PAGES))

    checked = [Depends(require_known_parameters)]

    @app.head("/health", dependencies=checked, responses=documented(422, 503))
    @app.get("/health", dependencies=checked, responses=documented(422, 503))
    async def health() -> dict[str, str]:
        """It fails when the store cannot be written."""
        await require_writable(store)
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def owners_page() -> FileResponse:
        return page("owner")

    return app


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        is_lost = wants_page(request) and error.status_code in (404, 405)
        return notice_page(request, 404) if is_lost else await http_exception_handler(request, error)
    detail: Any = str(error)
    status = error.status if isinstance(error, Refusal) else 503
    if isinstance(error, RequestValidationError):  # without the input, which may be long or no JSON
        status, detail = 422, [{key: each[key] for key in ("type", "loc", "msg")} for each in error.errors()]
    elif isinstance(error, Invalid):
        detail = [{"type": "value_error", "loc": ["body", *error.place], "msg": detail}]
    elif not isinstance(error, Refusal):  # its words may quote what is private
        detail = "The store failed. Send the request again, with the same Idempotency-Key."
    if status == 503:
        log_failure("A request", error)
    if wants_page(request):
        return notice_page(request, status)
    headers = {"Retry-After": "60"} if isinstance(error, TooMany) else None
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")
