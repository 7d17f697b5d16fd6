"""Why a request is refused. Each kind has its HTTP status."""

from ..errors import NegoError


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
