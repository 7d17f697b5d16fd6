"""The one step of a talk: a request comes in, and events come out. No I/O, no clock and no mutation."""

from dataclasses import dataclass
from typing import Any

from ..core.turn import Move
from ..errors import Untimely
from . import notices, owner
from .agent import ACCEPT, QUIT, Decision, respond, say
from .events import PARTNER, AgentSpoke, Amended, Event, HandedBack, Reason, TookOver
from .hearing import Message, hear
from .parts import Parts
from .pending import answer_about
from .state import State, apply


@dataclass(frozen=True)
class FromPartner(Event):
    """A message from the partner. None lets the agent open or, later, is a pass."""

    message: Message


@dataclass(frozen=True)
class FromOwner(Event):
    text: str | None
    move: Move | None
    past_minimum: bool


@dataclass(frozen=True)
class Verdict(Event):
    """The owner's yes or no to a pending deal, and that deal as the owner saw it, if given."""

    approved: bool
    deal: Any


@dataclass(frozen=True)
class End(Event):
    """An end without a deal that neither side chose."""

    reason: Reason


@dataclass(frozen=True)
class FollowUp(Event):
    """Words after a deal."""

    speaker: int
    text: str


Request = FromPartner | FromOwner | Verdict | TookOver | HandedBack | Amended | End | FollowUp


def step(state: State, request: Request, parts: Parts) -> tuple[State, tuple[Event, ...]]:
    """The state after a request, and the events that it added to the log. A bad request raises NegoError."""
    if state.done and not isinstance(request, FollowUp):
        raise Untimely("This conversation is finished.")
    after = state
    if event := _event_of(state, request, parts):
        after = apply(state, event)
    if answer := _answer(state, after, request, parts):
        after = apply(after, notices.in_shortage(after, answer))
    if after.shortage and after.deal is not None:
        raise Untimely(f"There can be no deal now. {after.shortage.sentence}")
    return after, after.events[len(state.events) :]


def _event_of(state: State, request: Request, parts: Parts) -> Event | None:
    """What a request itself adds to the log."""
    time: Any = request.time
    match request:
        case FromPartner(message=None) if state.status != "open":
            raise Untimely("The agent cannot speak now: the conversation waits for its owner.")
        case FromPartner():
            opens = request.message is None and not state.spoken
            return None if opens else notices.set_aside(state, hear(state, request.message, parts, time))
        case FromOwner():
            return owner.speak(state, request.text, request.move, request.past_minimum, parts, time)
        case Verdict():
            return owner.settle(state, request.approved, request.deal, parts, time)
        case Amended():
            given = request.brief, request.minimum, request.shortage
            return None if given == (state.setup.brief, state.setup.minimum, state.shortage) else request
        case End():
            return notices.notice(state, request.reason, time)
        case FollowUp():
            return notices.follow_up(state, request.speaker, request.text, time)
    return request if isinstance(request, TookOver) != state.taken_over else None


def _answer(before: State, state: State, request: Request, parts: Parts) -> AgentSpoke | None:
    """What the agent says to a request, if it is for the agent to speak."""
    time: Any = request.time
    last = state.context.last
    if isinstance(request, HandedBack) and before.taken_over:
        if state.pending is not None:
            # If either side has said more than a courtesy since the yes, a person must judge the deal.
            closes = state.binds and state.takes and not state.setup.approval
            return say(state, Decision(ACCEPT, Reason.AGREED), parts, time) if closes else None
        return respond(state, parts, time) if last and last.speaker == PARTNER else None
    if not isinstance(request, FromPartner):
        return None
    if last and last.act == "quit" and not last.in_doubt:
        return say(state, Decision(QUIT, Reason.PARTNER_LEFT), parts, time)
    if state.taken_over:
        return None
    if before.pending is None or (last and last.offer is not None):
        return respond(state, parts, time)
    return answer_about(before.pending, state, parts, time)
