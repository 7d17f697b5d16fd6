"""Turns a saved conversation of format 1, which had turns and no events, into a log."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..core.registry import language_of, make_game
from ..core.turn import CONFIRM, FORMAL, PENDING, Turn
from ..language.closing import Yes
from ..language.dialogue import read_with
from .events import PARTNER, AgentSpoke, Event, HandedBack, OwnerSpoke, PartnerSpoke, Reason, TookOver
from .hearing import is_aside
from .state import Setup, State, apply, fold

# Format 1 knew a ready model by its fingerprint alone, which retraining changes.
READY_MODELS = {"c54c1ba9eeaf8e06": "price", "1b8a7673b8fda0d5": "division", "c29b7c93665fd66c": "terms"}


def from_format_1(stored: Mapping[str, Any], turns: list[Turn]) -> State:
    """The state of the talk. Its events have no times, and its moves no reasons."""
    setup = Setup(
        game=stored["game"],
        brief=stored["brief"],
        minimum=stored["minimum"],
        mandate=stored.get("mandate"),
        deadline=stored.get("deadline") or make_game(stored["game"]).deadline,
        approval=stored.get("approval", False),
        wordings=stored.get("wordings", {}),
        rng=stored["rng"],
        parts={
            part: [name, f"ready {READY_MODELS[name]}"] if name in READY_MODELS else [name]
            for part, name in stored["parts"].items()
        },
    )
    state, manual = fold(setup), set(stored.get("manual", ()))
    for at, turn in enumerate(turns):
        if change := _change_of_charge(state, turn, at in manual):
            state = apply(state, change)
        event = _event(state, turn, at in manual)
        if isinstance(event, AgentSpoke):
            event = replace(event, warns=stored.get("warned", False), memory=stored["memory"] or None)
        state = apply(state, event)
    if state.taken_over != stored.get("taken_over", False):
        state = apply(state, HandedBack(None) if state.taken_over else TookOver(None))
    return state


def _change_of_charge(state: State, turn: Turn, manual: bool) -> Event | None:
    """Return the take-over or hand-back that must have come before this turn, if any."""
    by_agent = not manual or turn.intent == PENDING
    about_pending = state.pending is not None and (turn.speaker == PARTNER or turn.act in ("accept", "quit"))
    if state.taken_over and by_agent and turn.act != "quit":
        return HandedBack(None)
    return None if state.taken_over or by_agent or about_pending else TookOver(None)


def _event(state: State, turn: Turn, manual: bool) -> Event:
    if turn.speaker == PARTNER:
        binds = (
            turn.intent == FORMAL
            or turn.act == "accept"
            or (state.pending is not None and turn.offer is None)
        )
        withdraws = state.pending is not None and turn.offer is not None and not turn.in_doubt
        read = read_with(language_of(state.setup.brief).reader, PARTNER, turn.text, state.context.settled)
        aside = not manual and is_aside(state, turn, read.notes)
        return PartnerSpoke(None, turn, binds, aside, withdraws, read.wishes, read.notes)
    if manual and turn.intent != PENDING:
        return OwnerSpoke(None, turn)
    if turn.intent == CONFIRM:
        takes = Yes.WEAK if state.heard_yes else Yes.NONE
    else:
        takes = state.takes if turn.offer is None else Yes.CLEAR
    return AgentSpoke(None, turn, Reason.UNRECORDED, takes)
