"""What is said beside the bargaining: that no unit is free, that the talk is over, and words after a deal."""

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
    """The agent's notice. Each but that of a reservation ends the talk."""
    act, intent = ("talk", "inform") if reason == Reason.RESERVED else ("quit", "quit")
    return AgentSpoke(time, Turn(AGENT, NOTICES[reason], act, intent), reason, state.takes)


def set_aside(state: State, heard: PartnerSpoke) -> PartnerSpoke:
    """A message as it counts. While no unit is free it binds nobody, and costs no turn."""
    if not state.shortage or state.status != "open" or heard.turn.act == "quit":
        return heard
    names_deal = heard.turn.act in ("accept", "propose", "final")
    return replace(heard, turn=heard.turn.doubted() if names_deal else heard.turn, binds=False, aside=True)


def in_shortage(state: State, answer: AgentSpoke) -> AgentSpoke:
    """The agent's answer, or while no unit is free, the notice of that."""
    if not state.shortage or answer.reason in (Reason.PARTNER_LEFT, Reason.PERSON, Reason.WITHDRAWN):
        return answer
    return notice(state, state.shortage, answer.time)


def follow_up(state: State, speaker: int, text: str, time: str) -> PartnerSpoke | OwnerSpoke:
    if state.deal is None:
        raise Untimely("Only a deal can be followed up.")
    return (OwnerSpoke if speaker == AGENT else PartnerSpoke)(time, Turn(speaker, text, "talk", FOLLOW_UP))
