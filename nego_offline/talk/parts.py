"""The components that a step uses, and the agent's view of the talk as a game state."""

import json
import math
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..core.bargaining import Act, BargainingGame
from ..core.game import Array
from ..core.language import Reader, Speaker
from ..core.mandate import allowed_moves, concealed, is_last_of_patience
from ..core.player import Player, observer_of
from ..core.rule_filter import Stakes
from ..core.turn import FORMAL, Move, Turn
from ..core.view import View
from .events import AGENT, PARTNER, PartnerSpoke
from .state import State


class Menu(NamedTuple):
    """The terms and the worth of each of the game's offers: None and NaN for one that cannot be used."""

    offers: list[Any]
    worths: Array

    @classmethod
    def of(cls, brief: Any, game: BargainingGame, position: Any) -> "Menu":
        possible = game.possible_offers(position.scenarios)[0]
        offers = [
            each if ok else None for each, ok in zip(brief.offers(game, position), possible, strict=True)
        ]
        return cls(offers, np.array([np.nan if offer is None else brief.worth(offer) for offer in offers]))

    def move(self, game: BargainingGame, action: int) -> Move:
        act = Act(game.acts[action])
        return Move(act.label, copy(self.offers[game.offers[action]]) if act >= Act.PROPOSE else None)


@dataclass(frozen=True)
class Parts:
    """The components that run a talk.

    Attributes:
        trusted: Whether the reader is the user's own, so that its readings close deals.
        floor: The worth of the minimum.
        menu: The offers before the first move.
    """

    game: BargainingGame
    player: Player
    reader: Reader
    speaker: Speaker
    trusted: bool
    floor: float
    menu: Menu


class Choice(NamedTuple):
    """The moves that the player may make, and whether its patience ends after this one."""

    view: View
    menu: Menu
    last_of_patience: bool

    def move(self, action: int) -> Move:
        return self.menu.move(self.view.game, action)

    @property
    def may_offer(self) -> bool:
        return bool((self.view.allowed & (self.view.game.acts[self.view.actions] >= Act.PROPOSE)).any())


def choice_in(state: State, parts: Parts, memory: Array) -> Choice:
    """The agent's choice where it is to move."""
    brief, mandate = state.setup.brief, state.setup.mandate
    game, position = _replayed(state, parts)
    view = View.of_state(observer_of(parts.player, game), position, memory)
    menu = Menu.of(brief, game, position) if brief.offers_vary else parts.menu
    heard = state.last(PartnerSpoke)
    is_asked = state.asked is None and heard and ("offer", "") in heard.notes.questions
    if is_asked or (state.context.proposer == PARTNER and state.offered is None):
        view = view.only(view.actions != Act.TALK)  # "how much?" calls for an offer, as does a partial offer

    on_table = -math.inf if state.offered is None else brief.worth(state.offered)
    asked = math.inf if state.asked is None else brief.worth(state.asked)
    ceiling = asked if state.committed else brief.ceiling(asked, parts.floor)
    stakes = Stakes(
        offers=menu.worths[game.offers[view.actions]] / brief.unit,
        on_table=on_table / brief.unit,
        asked=asked / brief.unit,
        floor=parts.floor / brief.unit,
        ceiling=ceiling / brief.unit,
        may_leave=position.turn[0] > 1 or position.final[0],
    )
    if mandate:
        limit = math.nan if brief.minimum(state.setup.minimum) is None else stakes.floor
        mandate = concealed(replace(mandate, limit=limit), view)
    last = bool(mandate and is_last_of_patience(view, mandate, stakes))
    return Choice(allowed_moves(view, mandate, stakes), menu, last)


def own_terms(state: State, parts: Parts) -> Any:
    """What the agent's side asks: its last offer, or before that its opening terms."""
    return opening_terms(state, parts) if state.asked is None else state.asked


def overpaid_terms(state: State, parts: Parts) -> Any:
    """The side's own terms if the partner's standing offer overpays, and else None."""
    own = own_terms(state, parts)
    return own if own is not None and state.setup.brief.overpays(state.offered, own) else None


def opening_terms(state: State, parts: Parts) -> Any:
    """The best offer that the agent may ask for, or None if none meets its minimum."""
    offers, worths = parts.menu
    usual = worths <= state.setup.brief.ceiling(np.inf, -np.inf)
    if (enough := worths >= parts.floor).any():  # above its usual ceiling, the agent asks the least it can
        return offers[np.argmax(np.where(enough, np.where(usual, worths, -worths), -np.inf))]
    return None


def _replayed(state: State, parts: Parts) -> tuple[BargainingGame, Any]:
    """The game with the time that is left, and its state with the agent to move."""
    brief, turns = state.setup.brief, _alternating(state.line)
    game = _with_deadline(parts.game, len(turns) + state.left)
    scenario = brief.scenario(game)[None]
    position = game.init(game.swap_seats(scenario) if len(turns) % 2 else scenario)  # seat 0 is the opener's
    for number, turn in enumerate(turns, 1):
        if number == len(turns):
            for event in state.events:
                if isinstance(event, PartnerSpoke) and event.remarks:
                    position = brief.hear(game, position, event.remarks)
        elif turn.act == "final":  # the game allows only accept or quit after a final offer; people go on
            turn = replace(turn, act="propose")
        # A yes or a goodbye leaves the game open, and a "no" may have no offer to refuse.
        refuses = turn.act == "reject" and position.proposer[0] == 1 - position.seat[0]
        moves = (refuses or turn.offer is not None) and not turn.in_doubt
        position = game.step(position, np.array([brief.action(game, turn) if moves else Act.TALK]))
    return game, position


def _alternating(line: tuple[Turn, ...]) -> list[Turn]:
    """The turns with a pass wherever a side did not move, so that the partner's is the last."""
    turns: list[Turn] = []
    for turn in (*line, Turn(AGENT, "", "talk", FORMAL)):
        if turns and turns[-1].speaker == turn.speaker:
            turns.append(Turn(1 - turn.speaker, "", "talk", FORMAL))
        turns.append(turn)
    return turns[:-1]


@lru_cache(64)  # a game works its tables out once
def _with_deadline(game: BargainingGame, deadline: int) -> BargainingGame:
    return game if deadline == game.deadline else replace(game, deadline=deadline)


def stream_at(rng: str) -> np.random.Generator:
    """The random stream that goes on from a state that `stream_state` gave."""
    stream = np.random.default_rng(0)
    stream.bit_generator.state = json.loads(rng)
    return stream


def stream_state(stream: np.random.Generator) -> str:
    """Return the stream's state as text, since its numbers are too long for most JSON readers."""
    return json.dumps(stream.bit_generator.state, separators=(",", ":"))
