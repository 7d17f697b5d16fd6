"""Moves, and the messages that make them."""

from dataclasses import dataclass
from typing import Any

FORMAL = "formal"  # the intent of a button pressed, as opposed to words


@dataclass(frozen=True)
class Move:
    """A move without words.

    Attributes:
        act: "propose", "final", "accept", "reject", "talk" or "quit".
        offer: With "propose" and "final": a price, or `{item: count that the mover keeps}`.
    """

    act: str
    offer: Any = None


@dataclass(frozen=True)
class Turn:
    """One message, and the move that it makes.

    Attributes:
        speaker: 0 or 1. In a conversation the agent is 0.
        text: The message; empty for a `Move`.
        act: As in `Move`.
        intent: A finer label, such as "counter" or "greet"; "formal" for a `Move`.
        offer: As in `Move`, zeros included; None with any other act.
    """

    speaker: int
    text: str
    act: str
    intent: str
    offer: Any = None


CLARIFY = Move("clarify")  # what a speaker is given when the partner's words could not be read
