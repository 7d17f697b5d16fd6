"""Turn negotiation logs into a negotiating agent."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import show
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
    from .workflow.ranking import tournament
    from .workflow.reporting import assess, report
    from .workflow.training import build_buffer, finetune, train

__all__ = [
    "Agent",
    "DivisionBrief",
    "NegoError",
    "Negotiation",
    "PriceBrief",
    "RandomAgent",
    "Turn",
    "assess",
    "build_buffer",
    "finetune",
    "generate_domain",
    "load_agent",
    "load_buffer",
    "load_domain",
    "parse_dialogue",
    "report",
    "show",
    "tournament",
    "train",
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
    "tournament": ".workflow.ranking",
    **dict.fromkeys(("assess", "report"), ".workflow.reporting"),
    **dict.fromkeys(("build_buffer", "finetune", "train"), ".workflow.training"),
}


def __getattr__(name: str) -> Any:
    if name == "show":
        return import_module(".show", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
