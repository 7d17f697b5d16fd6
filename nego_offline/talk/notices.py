"""Messages outside the bargaining: no unit is free, the talk is over, and follow-ups after a deal."""

from dataclasses import replace

from ..core.turn import Turn
from ..errors import Untimely
from .events import AGENT, AgentSpoke, OwnerSpoke, PartnerSpoke, Reason
from .state import State

FOLLOW_UP = "follow_up"  # the intent of words after a deal
NOTICES = {
    Reason.RESERVED: "Sorry, this is reserved for another customer. It may become free, so ask again later.",
    Reason.SOLD: "Sorry, this has been sold.",
    Reason.EXPIRED: "This conversation has expired. You are welcome to start another.",
    Reason.REPLACED: "This listing has changed, so I have to stop here. You are welcome to start again.",
}


def notice(state: State, reason: Reason, time: str | None) -> AgentSpoke:
    """Return the agent's notice for a reason. Every notice except a reservation ends the talk."""
    act, intent = ("talk", "inform") if reason == Reason.RESERVED else ("quit", "quit")
    return AgentSpoke(time, Turn(AGENT, NOTICES[reason], act, intent), reason, state.takes)


def set_aside(state: State, heard: PartnerSpoke) -> PartnerSpoke:
    """While no unit is free, make the partner's message non-binding and cost no turn."""
    if not state.shortage or state.status != "open" or heard.turn.act == "quit":
        return heard
    names_deal = heard.turn.act in ("accept", "propose", "final")
    return replace(heard, turn=heard.turn.doubted() if names_deal else heard.turn, binds=False, aside=True)


def in_shortage(state: State, answer: AgentSpoke) -> AgentSpoke:
    """Return the agent's answer, or a shortage notice in its place while no unit is free."""
    if not state.shortage or answer.reason in (Reason.PARTNER_LEFT, Reason.PERSON, Reason.WITHDRAWN):
        return answer
    return notice(state, state.shortage, answer.time)


def follow_up(state: State, speaker: int, text: str, time: str) -> PartnerSpoke | OwnerSpoke:
    if state.deal is None:
        raise Untimely("Only a deal can be followed up.")
    return (OwnerSpoke if speaker == AGENT else PartnerSpoke)(time, Turn(speaker, text, "talk", FOLLOW_UP))
