"""One message, and the move that it makes."""

from dataclasses import dataclass

Share = dict[str, int]


@dataclass(frozen=True)
class Turn:
    speaker: int
    text: str
    act: str  # "propose", "final", "accept", "reject", "talk" or "quit"
    intent: str  # a finer label: see docs/language.md
    offer: Share | None = None  # with "propose" and "final": what the speaker keeps, zeros included
