"""The agent's turn: the rules and the player choose a move, and the speaker puts it into words."""

from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..core.game import Array
from ..core.player import checked_act
from ..core.turn import AGREE, CLARIFY, CONFIRM, FOREIGN, PENDING, PERSON, UNCLEAR, Move, Notes, Turn
from ..language.closing import Yes
from ..language.questions import answers_to
from .events import AGENT, PARTNER, AgentSpoke, Amended, HandedBack, PartnerSpoke, Reason
from .parts import Parts, choice_in, opening_terms, overpaid_terms, own_terms, stream_at, stream_state
from .state import FREE_HANDSHAKES, State, is_handshake

REMINDERS = 2  # how often a partner may ignore the agent's final offer before the agent leaves
ACCEPT, QUIT = Move("accept"), Move("quit")


class Decision(NamedTuple):
    """A move and its reason. With `handshake`, the move is an offer that asks for a deal."""

    move: Move
    reason: Reason
    handshake: bool = False
    warning: str = ""


def respond(state: State, parts: Parts, time: str) -> AgentSpoke:
    """The agent's answer to the partner, or its opening."""
    rng, memory = stream_at(state.rng), memory_of(state)
    said = say(state, _decide(state, parts, rng, memory), parts, time, rng)
    return (
        replace(said, memory=memory[0]) if said.reason.asked_player and (memory[0] or state.memory) else said
    )


def memory_of(state: State) -> Array:
    """A copy of the player's memory, as a view holds it."""
    return np.array([deepcopy(state.memory)], object)


def say(
    state: State, decision: Decision, parts: Parts, time: str, rng: np.random.Generator | None = None
) -> AgentSpoke:
    """Put a decision into words. An acceptance that needs approval becomes a notice that it is pending."""
    (move, reason, handshake, warning), rng = decision, rng or stream_at(state.rng)
    if move == ACCEPT and state.setup.approval:
        terms = state.setup.brief.describe(state.context.standing(PARTNER), "you ")
        text = f"That works for me: {terms}. A person has to approve it before it is a deal."
        return AgentSpoke(time, Turn(AGENT, text, "talk", PENDING), reason, rng=stream_state(rng))

    heard = state.last(PartnerSpoke)
    last_round = state.left - (not (heard and heard.aside)) <= 2
    warning = "" if handshake else "deadline" if last_round else warning
    warning = "" if reason in (Reason.PERSON, Reason.FOREIGN) else warning
    notes = heard.notes if heard and heard.turn is state.context.last else Notes()
    context = replace(state.context, warning=warning, handshake=handshake, notes=notes)
    text = parts.speaker(AGENT, move, context, rng)
    if move == CLARIFY:
        turn = Turn(AGENT, text, "talk", CONFIRM if heard.turn.in_doubt else "ask")
    else:
        turn = Turn(AGENT, text, move.act, context.intent_of_move(AGENT, move), copy(move.offer))
    if handshake:
        # After an answer, or from a hesitant partner, "ok, thanks" may be politeness and not a yes.
        hesitates = reason in (Reason.UNANSWERED, Reason.MAY_WITHDRAW)
        takes = Yes.PLAIN if hesitates or answers_to(context) else Yes.WEAK
    elif turn.intent == CONFIRM:  # the question named terms other than the agent's own
        takes = Yes.NONE
    else:
        takes = state.takes if move.offer is None else Yes.CLEAR
    after = stream_state(rng)
    return AgentSpoke(time, turn, reason, takes, bool(warning), None if after == state.rng else after)


def _decide(state: State, parts: Parts, rng: np.random.Generator, memory: Array) -> Decision:
    if not (heard := state.last(PartnerSpoke)):
        return _ask_player(state, parts, rng, memory)
    turn, brief, offered = heard.turn, state.setup.brief, state.offered
    unread = turn.in_doubt or (turn.intent == UNCLEAR and not heard.binds)
    if state.undercut and turn.act != "quit" and (reduced := _reduce(state, parts)):
        return reduced
    if state.heard_yes:
        return _agree(state, state.asked, Reason.AGREED)
    if turn.intent in (PERSON, FOREIGN) and (heard.aside or state.left > 0):
        return Decision(Move("talk"), Reason(turn.intent))
    if (turn.act, turn.intent, state.asked) == ("talk", AGREE, None) and state.context.position(AGENT):
        return _handshake(state, own_terms(state, parts), Reason.AGREED)  # "I'll take it": the posted terms
    if heard.aside and not turn.in_doubt and any(map(is_handshake, state.turns[-2:])):
        return _handshake(state, state.asked, Reason.UNANSWERED)
    if heard.aside:
        return Decision(CLARIFY, Reason.UNCLEAR) if unread else Decision(_hold(state), Reason.NO_MOVE)
    if turn.act == "quit" and not unread:
        return Decision(QUIT, Reason.PARTNER_LEFT)
    if offered is not None and not unread:
        if (own := overpaid_terms(state, parts)) is not None:
            return _offer_own_terms(state, own)
        asked = np.inf if state.asked is None else brief.worth(state.asked)
        if offered == state.asked or brief.worth(offered) >= max(asked, parts.floor):
            return _agree(state, offered, Reason.AGREED)
    if state.left <= 0:
        return Decision(QUIT, Reason.DEADLINE)
    if state.reminders is not None and (turn.act in ("reject", "final") or state.reminders > REMINDERS):
        return Decision(QUIT, Reason.FINAL_REFUSED)
    if unread or state.reminders is not None:
        if state.left <= 1:
            return Decision(QUIT, Reason.DEADLINE)
        return Decision(CLARIFY, Reason.UNCLEAR) if unread else Decision(_hold(state), Reason.FINAL)
    return _ask_player(state, parts, rng, memory)


def _ask_player(state: State, parts: Parts, rng: np.random.Generator, memory: Array) -> Decision:
    choice = choice_in(state, parts, memory)
    move = choice.move(checked_act(parts.player, choice.view, rng)[0])
    if (own := move.offer) is not None:
        theirs = state.context.settled.offered_to(AGENT)
        move = replace(move, offer=state.setup.brief.matched(own, theirs, state.asked is None))
    if move == ACCEPT or own != move.offer == state.offered:
        return _agree(state, state.offered, Reason.CHOSEN)
    must_answer = bool(state.line) and (state.line[-1].speaker, state.line[-1].act) == (PARTNER, "final")
    if move == QUIT and (must_answer or state.left <= 1):
        return Decision(QUIT, Reason.CHOSEN)
    if state.left <= 1:
        return Decision(QUIT, Reason.TOO_LATE)
    if (state.committed or _is_cornered(state, parts)) and not choice.may_offer:
        return Decision(_hold(state), Reason.STANDS_BY)
    if move == QUIT and not _has_warned(state):
        return Decision(_hold(state), Reason.WARNS_FIRST, warning="patience")
    return Decision(move, Reason.CHOSEN, warning="patience" * choice.last_of_patience)


def _reduce(state: State, parts: Parts) -> Decision | None:
    """Lower the agent's ask to a new brief's terms, so that nobody pays more than is now posted."""
    own, worth = opening_terms(state, parts), state.setup.brief.worth
    if state.offered == own:
        return _agree(state, own, Reason.AGREED)
    if state.heard_yes or (state.offered is not None and worth(state.offered) > worth(own)):
        return _handshake(state, own, Reason.REDUCED)
    return Decision(Move("propose", own), Reason.REDUCED) if state.left > 1 else None


def _is_cornered(state: State, parts: Parts) -> bool:
    """Whether a new brief or minimum leaves no offer between the minimum and the agent's last offer."""
    if state.asked is None or not state.last(Amended):
        return False
    worths = parts.menu.worths
    return not ((parts.floor <= worths) & (worths <= state.setup.brief.worth(state.asked))).any()


def _agree(state: State, terms: Any, reason: Reason) -> Decision:
    """Accept these terms if the partner is bound to them; otherwise ask the partner to confirm them."""
    return Decision(ACCEPT, reason) if state.binds else _handshake(state, terms, reason)


def _offer_own_terms(state: State, own: Any) -> Decision:
    """Answer an offer that overpays. The partner may insist on one only if the agent gains nothing by it."""
    brief, earlier = state.setup.brief, state.last(AgentSpoke)
    insists = earlier and earlier.reason == Reason.OVERPAYS and state.turns[-3].offer == state.turns[-1].offer
    if insists and brief.worth(state.offered) == brief.worth(own):
        return _handshake(state, state.offered, Reason.AGREED)
    return _handshake(state, own, Reason.OVERPAYS)


def _handshake(state: State, terms: Any, reason: Reason) -> Decision:
    if state.left < 0 and state.handshakes >= FREE_HANDSHAKES:
        return Decision(QUIT, Reason.DEADLINE)
    return Decision(Move("propose", terms), reason, handshake=True)


def _hold(state: State) -> Move:
    """The agent's last offer again, or else a question."""
    if state.asked is None:
        return Move("talk")
    return Move("propose" if state.reminders is None else "final", state.asked)


def _has_warned(state: State) -> bool:
    """Whether the agent has warned that it will leave, since the owner last handed the talk back."""
    for event in reversed(state.events):
        if isinstance(event, HandedBack) or (isinstance(event, AgentSpoke) and event.warns):
            return isinstance(event, AgentSpoke)
    return False
