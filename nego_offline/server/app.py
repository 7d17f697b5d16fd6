"""The web application: the routes, the pages, and how errors are answered."""

import json
import logging
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from sqlalchemy.exc import SQLAlchemyError

from ..errors import NegoError
from ..release import package_version
from .owner import owner_routes
from .partner import partner_routes
from .refusals import Invalid, Refusal, TooMany
from .requests import MAX_BODY
from .service import Service
from .study import Study
from .web import PAGES, page

_LOG = logging.getLogger("uvicorn.error")


def create_app(service: Service, token: str, study: Study | None = None, lifespan: Any = None) -> FastAPI:
    app = FastAPIOffline(  # FastAPI's own page of routes loads its scripts from another site
        title="nego-offline",
        version=package_version(),
        redoc_url=None,
        max_body_size=MAX_BODY,
        lifespan=lifespan,
        exception_handlers=dict.fromkeys((RequestValidationError, NegoError, SQLAlchemyError), _refuse),
    )
    app.include_router(owner_routes(service, token))
    app.include_router(partner_routes(service, study))
    app.mount("/pages", StaticFiles(directory=PAGES))

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def owners_page() -> FileResponse:
        return page("owner")

    return app


async def _refuse(request: Request, error: Exception) -> Response:
    detail: Any = str(error)
    status = error.status if isinstance(error, Refusal) else 503
    if isinstance(error, RequestValidationError):  # without the input, which may be long or no JSON
        status, detail = 422, [{key: each[key] for key in ("type", "loc", "msg")} for each in error.errors()]
    elif isinstance(error, Invalid):
        detail = [{"type": "value_error", "loc": ["body", *error.place], "msg": detail}]
    elif not isinstance(error, Refusal):  # its words may quote what is private
        detail = "The store failed. Send the request again, with the same Idempotency-Key."
    if status == 503:
        cause = str(error.__cause__ or error).partition("\n")[0]  # later lines may quote the row
        _LOG.error("A request failed: %a", cause)
    headers = {"Retry-After": "60"} if isinstance(error, TooMany) else None
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")
