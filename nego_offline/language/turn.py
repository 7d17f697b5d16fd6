"""One message, and the move that it makes."""

from dataclasses import dataclass
from typing import Any

FORMAL = "formal"  # the intent of a button pressed, as opposed to words


@dataclass(frozen=True)
class Turn:
    speaker: int
    text: str
    act: str  # "propose", "final", "accept", "reject", "talk" or "quit"
    intent: str  # a finer label: see docs/language.md
    offer: Any = None  # with "propose" and "final": a price, or {item: count that the speaker keeps}
