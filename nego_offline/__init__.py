"""Turn negotiation logs into a negotiating agent."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .agents.model import load_agent
    from .agents.multi_issue.agent import Agent, RandomAgent
    from .buffer.file import load_buffer
    from .corpora.genius import load_domain
    from .errors import NegoError
    from .games.brief import DivisionBrief, PriceBrief
    from .games.multi_issue.generator import generate_domain
    from .language.parser import parse_dialogue
    from .language.turn import Turn
    from .negotiation import Negotiation

__all__ = [
    "Agent",
    "DivisionBrief",
    "NegoError",
    "Negotiation",
    "PriceBrief",
    "RandomAgent",
    "Turn",
    "generate_domain",
    "load_agent",
    "load_buffer",
    "load_domain",
    "parse_dialogue",
]

# Names load on first use, because torch and spaCy take seconds to import.
_HOMES = {
    "Agent": ".agents.multi_issue.agent",
    "DivisionBrief": ".games.brief",
    "NegoError": ".errors",
    "Negotiation": ".negotiation",
    "PriceBrief": ".games.brief",
    "RandomAgent": ".agents.multi_issue.agent",
    "Turn": ".language.turn",
    "generate_domain": ".games.multi_issue.generator",
    "load_agent": ".agents.model",
    "load_buffer": ".buffer.file",
    "load_domain": ".corpora.genius",
    "parse_dialogue": ".language.parser",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
