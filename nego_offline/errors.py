"""The errors of bad input, and checks that raise them."""

from numbers import Integral

# What reading a damaged file raises, here or in a library.
DAMAGE = (ArithmeticError, AttributeError, LookupError, OSError, RuntimeError, TypeError, ValueError)


class NegoError(ValueError):
    """The error of any bad input. Its message names the cause and, where there is one, the remedy."""


class MissingExtra(NegoError, ImportError):
    def __init__(self, feature: str, extra: str) -> None:
        install = f'pip install "nego-offline[{extra}]"'
        super().__init__(f"{feature} will work once the {extra} extra is there: {install}.")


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
