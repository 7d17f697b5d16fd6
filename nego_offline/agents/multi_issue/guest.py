"""Seats an `Agent` in the batched arena."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from ...games.base import Array
from ...games.multi_issue import game as rules
from ...games.multi_issue.domain import encode
from ...games.multi_issue.game import MultiIssueGame, MultiIssueState, profile_of
from ..base import Guest
from .agent import Agent, take_turn
from .side import ACCEPT, Side


class AgentGuest(Guest):
    """An agent that raises, or makes a move that is none, forfeits that game."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self.failures: Counter[str] = Counter()

    def enter(
        self, game: MultiIssueGame, rng: np.random.Generator
    ) -> Callable[[MultiIssueState, Array], Array]:
        sides: dict[tuple[int, int], Side] = {}

        def move(state: MultiIssueState, row: int, game_id: int) -> int:
            turn = int(state.turn[row])
            if (side := sides.get((game_id, turn % 2))) is None:
                profile = profile_of(state.scenarios[row, turn % 2])
                side = sides[game_id, turn % 2] = Side(profile, game.rounds, turn % 2 == 0, rng)
            side.round = turn // 2
            if turn:
                side.hear(side.profile.bid(state.choices[row, turn - 1]))
            try:
                reply = take_turn(self._agent, side)
            except Exception as error:
                self.failures[describe_failure(error)] += 1
                return rules.FORFEIT
            if isinstance(reply, str):
                return rules.ACCEPT if reply == ACCEPT else rules.QUIT
            return rules.FIRST_BID + int(encode(side.profile.choices(reply), np.array(side.profile.sizes)))

        return lambda state, ids: np.array([move(state, row, n) for row, n in enumerate(ids.tolist())])


def describe_failure(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error)[:200]}"
