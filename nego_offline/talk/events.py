"""The events of a talk. They form its log, from which all its other state is derived."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from ..core.language import Brief
from ..core.turn import Notes, Turn
from ..language.closing import Yes

AGENT, PARTNER = 0, 1


class Reason(StrEnum):
    """Why the agent made a move."""

    CHOSEN = "chosen"
    WARNS_FIRST = "warns_first"
    TOO_LATE = "too_late"
    STANDS_BY = "stands_by"
    AGREED = "agreed"
    OVERPAYS = "overpays"
    NO_MOVE = "no_move"
    UNCLEAR = "unclear"
    UNANSWERED = "unanswered"
    PERSON = "person"
    FOREIGN = "foreign"
    FINAL = "final"
    FINAL_REFUSED = "final_refused"
    DEADLINE = "deadline"
    PARTNER_LEFT = "partner_left"
    WAITING = "waiting"
    MAY_WITHDRAW = "may_withdraw"
    WITHDRAWN = "withdrawn"
    REDUCED = "reduced"
    RESERVED = "reserved"
    SOLD = "sold"
    EXPIRED = "expired"
    REPLACED = "replaced"
    UNRECORDED = "unrecorded"

    @property
    def asked_player(self) -> bool:
        """Whether the player was consulted, as opposed to a rule deciding alone."""
        return self in (Reason.CHOSEN, Reason.WARNS_FIRST, Reason.TOO_LATE, Reason.STANDS_BY)

    @property
    def sentence(self) -> str:
        return _SENTENCES[self]


_SENTENCES = {
    Reason.CHOSEN: "It chose this move, out of those that its limit and its firmness allowed.",
    Reason.WARNS_FIRST: "It chose to leave, and warns once before it does.",
    Reason.TOO_LATE: "It chose to go on, but the deadline left the partner no time to answer.",
    Reason.STANDS_BY: "It kept to its position: the last offer already gives more than its rules would.",
    Reason.AGREED: "The partner agreed to its offer, or offered as much.",
    Reason.OVERPAYS: "The partner offered more than it asks, perhaps by a slip, so it offered its own terms.",
    Reason.NO_MOVE: "It kept to its position: the message made no move.",
    Reason.UNCLEAR: "The message was unclear or had a condition, so it asked before anyone was bound.",
    Reason.UNANSWERED: "It had asked for a deal, and got neither a yes nor a no, so it asked again.",
    Reason.PERSON: "The message was for a person, so it said so and made no move.",
    Reason.FOREIGN: "The message was not in English, so it asked for that and made no move.",
    Reason.FINAL: "It kept to its position: its offer was final.",
    Reason.FINAL_REFUSED: "Its final offer was not taken.",
    Reason.DEADLINE: "The deadline came.",
    Reason.PARTNER_LEFT: "The partner left.",
    Reason.WAITING: "The deal waits for approval, so it said how to withdraw.",
    Reason.MAY_WITHDRAW: "The message may have withdrawn the deal that waited, so it asked.",
    Reason.WITHDRAWN: "The partner withdrew the deal that waited.",
    Reason.REDUCED: "Its brief now asks for less than its last offer did, so it offered that.",
    Reason.RESERVED: "Every unit was held for another deal.",
    Reason.SOLD: "No unit was left.",
    Reason.EXPIRED: "Nobody had written for too long.",
    Reason.REPLACED: "The listing had become one of other terms, which this talk's offers do not fit.",
    Reason.UNRECORDED: "This turn was stored without its reason.",
}


@dataclass(frozen=True)
class Event:
    """Something that happened at a `time`, in ISO 8601. A talk of format 1 has no times."""

    time: str | None


@dataclass(frozen=True)
class PartnerSpoke(Event):
    """The partner's message, with the reading that was made then.

    Attributes:
        binds: Whether a deal may close on the message: it is a `Move`, fits the closing grammar, or was read
                by the user's own reader.
            aside: Whether the message and its answer cost no turn of the deadline.
            withdraws: Whether the message takes back the pending deal.
            remarks: The preferences that the partner stated, in the form that `Brief.hear` takes.
            notes: What the reply must take into account.
    """

    turn: Turn
    binds: bool = False
    aside: bool = False
    withdraws: bool = False
    remarks: list[Any] = field(default_factory=list)
    notes: Notes = field(default_factory=Notes)


@dataclass(frozen=True)
class AgentSpoke(Event):
    """The agent's move, and why it made it.

    Attributes:
        takes: The weakest yes that closes a deal straight after this move.
        warns: Whether the agent said that it will leave.
        rng: The state of the random stream after the move, if the stream was used.
        memory: The player's memory after the move, if it keeps any.
    """

    turn: Turn
    reason: Reason
    takes: Yes = Yes.NONE
    warns: bool = False
    rng: str | None = None
    memory: dict[str, Any] | None = None


@dataclass(frozen=True)
class OwnerSpoke(Event):
    """The owner's words or move, in the agent's place. `takes` is as for the agent."""

    turn: Turn
    takes: Yes = Yes.NONE


@dataclass(frozen=True)
class TookOver(Event):
    """The owner silenced the agent."""


@dataclass(frozen=True)
class HandedBack(Event):
    """The owner put the agent in charge again."""


@dataclass(frozen=True)
class Amended(Event):
    """The brief and the minimum from here on. With a `shortage`, RESERVED or SOLD, no deal can be made."""

    brief: Brief
    minimum: float | None = None
    shortage: Reason | None = None


Spoken = PartnerSpoke | AgentSpoke | OwnerSpoke
