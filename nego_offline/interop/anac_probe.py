"""Finds the least that an ANAC agent would accept in each round, for a recording."""

from bisect import bisect_left
from typing import Any

import numpy as np
from negmas import ResponseType, SAOState

from ..games.multi_issue.bidding import ladder_of
from ..games.multi_issue.side import Side
from .anac import NegmasAgent

PROBES = 127  # offers among which the least acceptable one is sought
LAST_ROUNDS = 7  # this many last rounds are all probed, and about as many earlier ones


class Probed(NegmasAgent):
    """An ANAC agent that never accepts. Copies of it are asked which offers it would have accepted."""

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
