"""The one step of a talk: a request comes in, and events come out. No I/O, no clock and no mutation."""

from dataclasses import dataclass
from typing import Any

from ..core.turn import Move, Turn
from ..errors import Untimely
from . import owner
from .agent import ACCEPT, QUIT, Decision, respond, say
from .events import AGENT, PARTNER, AgentSpoke, Event, HandedBack, PartnerSpoke, Reason, TookOver
from .hearing import Message, hear
from .parts import Parts
from .state import State, apply


@dataclass(frozen=True)
class FromPartner(Event):
    """The partner's words or move. None has the agent open, or later is a pass."""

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


Request = FromPartner | FromOwner | Verdict | TookOver | HandedBack


def step(state: State, request: Request, parts: Parts) -> tuple[State, tuple[Event, ...]]:
    """The state after a request, and the events that it added to the log. A bad request raises NegoError."""
    if state.done:
        raise Untimely("This conversation is finished.")
    after = state
    if event := _event_of(state, request, parts):
        after = apply(state, event)
    if answer := _answer(state, after, request, parts):
        after = apply(after, answer)
    return after, after.events[len(state.events) :]


def _event_of(state: State, request: Request, parts: Parts) -> Event | None:
    """What a request itself adds to the log."""
    time: Any = request.time
    match request:
        case FromPartner(message=None) if state.status != "open":
            raise Untimely("The agent cannot speak now: the conversation waits for its owner.")
        case FromPartner():
            opens = request.message is None and not state.spoken
            return None if opens else hear(state, request.message, parts, time)
        case FromOwner():
            return owner.speak(state, request.text, request.move, request.past_minimum, parts, time)
        case Verdict():
            return owner.settle(state, request.approved, request.deal, parts, time)
    return request if isinstance(request, TookOver) != state.taken_over else None


def _answer(before: State, state: State, request: Request, parts: Parts) -> AgentSpoke | None:
    """What the agent says to a request, if it is for the agent to speak."""
    time: Any = request.time
    last = state.context.last
    if isinstance(request, HandedBack) and before.taken_over:
        if state.pending is not None:
            return None if state.setup.approval else say(state, Decision(ACCEPT, Reason.AGREED), parts, time)
        return respond(state, parts, time) if last and last.speaker == PARTNER else None
    if not isinstance(request, FromPartner):
        return None
    if last and last.act == "quit" and not last.in_doubt:
        return say(state, Decision(QUIT, Reason.PARTNER_LEFT), parts, time)
    if state.taken_over:
        return None
    if before.pending is None or (last and last.offer is not None):
        return respond(state, parts, time)
    return _about_pending(before.pending, state, parts, time)


def _about_pending(deal: Any, state: State, parts: Parts, time: str) -> AgentSpoke | None:
    """The answer to a message without an offer, while a deal waited. Mere thanks need none."""
    heard = state.last(PartnerSpoke)
    if heard.withdraws and not heard.binds:
        return say(state, Decision(Move("propose", deal), Reason.MAY_WITHDRAW, handshake=True), parts, time)
    if heard.withdraws:
        text, reason = "Understood: that is withdrawn. What would you like to do instead?", Reason.WITHDRAWN
    elif heard.binds:
        return None
    else:
        terms = state.setup.brief.describe(state.context.mirror(deal), "you ")
        text = f'A person will read this. The deal waits for approval: {terms}. Say "cancel" to withdraw.'
        reason = Reason.WAITING
    return AgentSpoke(time, Turn(AGENT, text, "talk", "inform"), reason)
