"""Moves, and the messages that make them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

FORMAL = "formal"  # the intent of a button pressed, as opposed to words
UNCLEAR = "unclear"  # the intent of a message whose reading must be confirmed
CONFIRM = "confirm"  # the intent of the question that asks for that confirmation
AGREE = "agree"  # the intent of a yes, and of an offer that asks for one: the handshake
PERSON, FOREIGN = "person", "foreign"  # intents: a request for a person; a message in another language
PENDING = "pending"  # the intent of the turn that says that a deal waits for the owner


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
        maybe_yes: Whether the message is an unclear or conditional yes. Its act is then "talk".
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
        """The move that the message makes, or would make once confirmed."""
        return Move("accept" if self.maybe_yes else self.act, self.offer)

    @property
    def in_doubt(self) -> bool:
        """Whether the turn's move counts only after its speaker has confirmed it."""
        return bool(self.intent == UNCLEAR or self.condition) and self.move.act not in ("talk", "reject")

    def doubted(self, condition: str | None = None) -> "Turn":
        """Return a non-binding copy of the turn: conditional if `condition` is given, otherwise unclear."""
        yes, intent = self.move.act == "accept", self.intent if condition else UNCLEAR
        return replace(
            self, act="talk" if yes else self.act, intent=intent, condition=condition, maybe_yes=yes
        )


Question = tuple[str, str]  # its kind, such as "fact" or "unknown", and a fact's topic


@dataclass(frozen=True)
class Notes:
    """What a reply must take into account about a message, besides its move.

    Attributes:
        questions: The questions that the message asks.
        unsettled: The terms to ask about: one given an impossible value, or all that an ambiguous value fits.
        is_mail: Whether the message has the form of an e-mail.
        package: The writer's name for the chosen offer, if the message made several.
    """

    questions: tuple[Question, ...] = ()
    unsettled: tuple[str, ...] = ()
    is_mail: bool = False
    package: str = ""


@dataclass(frozen=True)
class Reading:
    """Everything that the reader found in a message.

    Attributes:
        turn: The message's move, with the confidence and any condition.
        alternatives: Each offer with its name, if the message makes several.
        wishes: The preferences that the writer stated, as plain JSON for `Brief.hear`.
    """

    turn: Turn
    alternatives: tuple[tuple[str, Any], ...] = ()
    wishes: list[Any] = field(default_factory=list)
    notes: Notes = Notes()

    def chosen(self, worth: Callable[[Any], float]) -> "Reading":
        """The reading with the best of its alternatives as its move."""
        if not self.alternatives:
            return self
        name, offer = max(self.alternatives, key=lambda each: worth(each[1]))
        return replace(self, turn=replace(self.turn, offer=offer), notes=replace(self.notes, package=name))


CLARIFY = Move("clarify")  # what a speaker is given to ask about the partner's last message
