"""The errors of bad input, and checks that raise them."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral

# What reading a damaged file raises, here or in a library.
DAMAGE = (ArithmeticError, AttributeError, LookupError, OSError, RuntimeError, TypeError, ValueError)


class NegoError(ValueError):
    """Raised for any bad input. The message names the cause and, where there is one, the remedy."""


class BadField(NegoError):
    """Raised for one bad argument, or one bad field of a brief, which `field` names."""

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


class Untimely(NegoError):
    """Raised for a request that the conversation's current state does not allow."""


class MissingExtra(NegoError, ImportError):
    def __init__(self, feature: str, extra: str) -> None:
        install = f'pip install "nego-offline[{extra}]"'
        super().__init__(f"{feature} will work once the {extra} extra is there: {install}.")


@contextmanager
def checking(field: str) -> Iterator[None]:
    """Re-raise a `NegoError` as a `BadField` for `field`, unless it already names a field."""
    try:
        yield
    except BadField:
        raise
    except NegoError as error:
        raise BadField(str(error), field) from None


def require_whole(what: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        shown = f"{value:,}" if isinstance(value, int) else repr(value)
        raise NegoError(f"{what} must be from {least:,} to {most:,}, not {shown}.")


def check_format_version(found: int, supported: int, path: object) -> None:
    if found > supported:
        raise NegoError(
            f"{path} has format version {found}, newer than the version {supported} that this release reads. "
            "Upgrade nego-offline."
        )
