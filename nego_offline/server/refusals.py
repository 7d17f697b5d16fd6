"""Why a request is refused. Each kind has its HTTP status."""

from typing import Any

from pydantic import BaseModel, Field

from ..errors import NegoError

MEANINGS = {
    401: "No token, or a wrong one.",
    404: "No such conversation or listing.",
    409: "The conversation is in no state for the request, or no unit is free.",
    413: "The body is over the limit.",
    422: "A bad or unknown field or parameter, which `detail[0].loc` names; an illegal move; a reused key.",
    429: "Too many requests. `Retry-After` says for how many seconds to wait.",
    503: "The store failed. Send the request again.",
}


class Fault(BaseModel):
    type: str
    loc: list[str | int]
    msg: str


class Problem(BaseModel):
    detail: str | list[Fault] = Field(description="A sentence; with status 422, a list.")


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The errors of a route, for OpenAPI."""
    return {status: {"model": Problem, "description": MEANINGS[status]} for status in statuses}


class Refusal(NegoError):
    status = 400


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    """The conversation is in no state for the request."""

    status = 409


class Invalid(Refusal):
    """A field of the request is wrong. `place` is the path to it."""

    status = 422

    def __init__(self, message: str, *place: str) -> None:
        super().__init__(message)
        self.place = place


class TooMany(Refusal):
    status = 429


class Unavailable(Refusal):
    status = 503
