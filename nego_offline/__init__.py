"""Turn negotiation logs into a negotiating agent."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .agents.model import load_agent
    from .buffer.file import load_buffer
    from .errors import NegoError
    from .games.brief import DivisionBrief, PriceBrief
    from .language.parser import parse_dialogue
    from .language.turn import Turn

__all__ = ["DivisionBrief", "NegoError", "PriceBrief", "Turn", "load_agent", "load_buffer", "parse_dialogue"]

# Names load on first use, because torch and spaCy take seconds to import.
_HOMES = {
    "DivisionBrief": ".games.brief",
    "NegoError": ".errors",
    "PriceBrief": ".games.brief",
    "Turn": ".language.turn",
    "load_agent": ".agents.model",
    "load_buffer": ".buffer.file",
    "parse_dialogue": ".language.parser",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
