"""Moves, and the messages that make them."""

from dataclasses import dataclass, field, replace
from typing import Any

FORMAL = "formal"  # the intent of a button pressed, as opposed to words
UNCLEAR = "unclear"  # of a reading that must be asked about
CONFIRM = "confirm"  # of the question that does so
AGREE = "agree"  # of a yes, and of an offer that asks for one: the handshake
PENDING = "pending"  # of the turn that says that a deal waits for the owner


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
        intent: A finer label, such as "counter" or "greet"; "formal" for a `Move`. With "unclear", any offer
            or goodbye is a guess, and binds nobody.
        offer: As in `Move`, zeros included; None with any other act.
        condition: The words of a condition that the game cannot grant, such as "if you deliver". An offer
            with one binds nobody.
        confidence: The chance that the reading is right, from 0 to 1.
        maybe_yes: Whether it is a yes that is unclear or has a condition. Its act is then "talk".
    """

    speaker: int
    text: str
    act: str
    intent: str
    offer: Any = None
    condition: str | None = None
    confidence: float = field(default=1.0, compare=False)
    maybe_yes: bool = False

    @property
    def move(self) -> Move:
        """The move that it makes, or would make once confirmed."""
        return Move("accept" if self.maybe_yes else self.act, self.offer)

    @property
    def in_doubt(self) -> bool:
        """Whether it has a move that counts only once its speaker has confirmed it."""
        return bool(self.intent == UNCLEAR or self.condition) and self.move.act not in ("talk", "reject")

    def doubted(self, condition: str | None = None) -> "Turn":
        """The turn as one that binds nobody: for a condition, or else because it is unclear."""
        yes, intent = self.move.act == "accept", self.intent if condition else UNCLEAR
        return replace(
            self, act="talk" if yes else self.act, intent=intent, condition=condition, maybe_yes=yes
        )


CLARIFY = Move("clarify")  # what a speaker is given to ask about the partner's last message
