"""Records multi-issue opponents to the deadline: each turn's bid, and the least that they would accept."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from negmas import ResponseType, SAOState

from nego_offline.arena.play import advance
from nego_offline.core.game import Array
from nego_offline.core.player import AnyPlayer, fresh_memory
from nego_offline.core.view import View
from nego_offline.games.multi_issue.agent import AgentPlayer
from nego_offline.games.multi_issue.bidding import ladder_of
from nego_offline.games.multi_issue.game import MultiIssueGame
from nego_offline.games.multi_issue.scripts import Tactic
from nego_offline.games.multi_issue.side import Side
from nego_offline.interop.anac import NegmasAgent

PROBES = 127  # offers among which the least acceptable one is sought
LAST_ROUNDS = 7  # are all probed, and as many of the earlier ones


@dataclass(frozen=True)
class Recording:
    """Games in which nobody accepts. The opponents sit opposite `seat`."""

    game: MultiIssueGame
    seat: int
    scenarios: Array
    moves: Array
    least: Array  # [games, rounds]: the opponent's utility of the worst offer that it would have accepted


@dataclass(frozen=True)
class Unyielding:
    """A script that never accepts, and notes what it would have."""

    script: Tactic

    def act(self, view: View, rng: np.random.Generator) -> Array:
        assert view.memory is not None
        for notes, least in zip(view.memory, self.script.demands(view, rng)[1], strict=True):
            notes.setdefault("least", []).append(least)
        bids = view.allowed & (view.move_feature("accept") == 0)
        return self.script.act(replace(view, allowed=bids), rng)


class Probed(NegmasAgent):
    """An ANAC agent that never accepts. Copies of it are asked what it would have."""

    def _start(self, side: Side, state: SAOState) -> Any:
        negotiator, ladder = super()._start(side, state), ladder_of(side.profile)
        levels = np.linspace(ladder.worth[0], ladder.worth[-1], PROBES)
        rungs = np.unique(np.searchsorted(ladder.worth, levels).clip(max=len(ladder.worth) - 1))
        worth, respond = np.r_[ladder.worth[rungs], np.inf], type(negotiator).respond
        least = side.notes["least"] = [np.inf] * side.first  # an opener has nothing to accept

        def accepts(state: SAOState, rung: int) -> bool:
            twin = object.__new__(type(negotiator))
            vars(twin).update(_copied(vars(negotiator)))
            offer = tuple(side.profile.bid(ladder.choices[:, rung]).values())
            asked = SAOState(
                running=True, step=state.step, relative_time=state.relative_time, current_offer=offer
            )
            return bool(respond(twin, asked) == ResponseType.ACCEPT_OFFER)

        def refuse(state: SAOState, source: str | None = None) -> ResponseType:
            if side.rounds - side.round <= LAST_ROUNDS or side.round % (side.rounds // LAST_ROUNDS) == 0:
                least.append(worth[bisect_left(rungs, True, key=lambda rung: accepts(state, rung))])
            else:
                least.append(least[-1])
            answer = respond(negotiator, state)  # it still learns from the offer
            return ResponseType.REJECT_OFFER if answer == ResponseType.ACCEPT_OFFER else answer

        negotiator.respond = refuse
        return negotiator


def _copied(value: Any) -> Any:
    """A copy of the containers in an agent's memory. `deepcopy` would take longer than the game."""
    kind = type(value)
    if isinstance(value, dict):
        copy = value.copy()
        copy.update(
            {key: _copied(each) for key, each in value.items() if isinstance(each, dict | list | set)}
        )
        return copy
    if kind is list and value and isinstance(value[0], dict | list):
        return list(map(_copied, value))
    return value.copy() if kind in (list, set) else value


def record(
    game: MultiIssueGame,
    scenarios: Array,
    seat: int,
    ours: Tactic,
    opponents: list[Any],
    rng: np.random.Generator,
) -> Recording:
    """Play a game on each scenario against its opponent, which is a `Tactic` or a `NegmasAgent`."""
    players: list[AnyPlayer] = [
        Unyielding(each) if isinstance(each, Tactic) else AgentPlayer(Probed(each.make))
        for each in (ours, *opponents)
    ]
    seating, memory = np.zeros((len(scenarios), 2), int), fresh_memory(len(scenarios), 2)
    seating[:, 1 - seat] = 1 + np.arange(len(scenarios))
    moves = advance(game, game.init(scenarios), players, seating, memory, rng).moves
    least = np.full((len(scenarios), game.rounds), np.inf)
    for row, notes in zip(least, memory[:, 1 - seat], strict=True):
        noted = (notes["side"].notes if "side" in notes else notes).get("least", [])
        row[: len(noted)] = noted
    return Recording(game, seat, scenarios, moves, least)
