"""A game with a known answer, which also shows that the learner needs nothing but a game and an observer.

Seat 0 cashes in 0.5, or goes on to a table that pays 1 with the scenario's chance, where it must then
pick the right one of two doors. So the value of going on reaches the first move only through the critic.
"""

from dataclasses import dataclass

import numpy as np

from nego_offline.core.game import NO_MOVE, Game, State
from nego_offline.core.observer import Observer
from nego_offline.core.registry import GameSpec

SAFE, GAMBLE = 0, 1


@dataclass(frozen=True)
class Gamble(Game):
    """A scenario is the chance of winning, and the hidden draw."""

    name = "gamble"
    action_names = ("safe", "gamble")
    deadline: int = 3

    def draw_scenarios(self, count, rng):
        return np.column_stack([rng.choice([0.3, 0.7], count), rng.random(count)])

    def swap_seats(self, scenarios):
        return scenarios

    def conceal(self, scenarios, seats):
        return scenarios * [1, 0]

    def init(self, scenarios):
        games = len(scenarios)
        return State(scenarios, np.full((games, 3), NO_MOVE), np.zeros(games, int), np.zeros(games, bool))

    def legal(self, state):
        return np.column_stack([~state.done, ~state.done])

    def step(self, state, actions):
        live, moves = ~state.done, state.moves.copy()
        moves[live, state.turn[live]] = actions[live]
        turn = state.turn + live
        return State(state.scenarios, moves, turn, (moves[:, 0] == SAFE) | (turn == 3))

    def payoffs(self, state):
        won = (state.moves[:, 2] == GAMBLE) & (state.scenarios[:, 1] < state.scenarios[:, 0])
        return np.column_stack([np.where(state.moves[:, 0] == SAFE, 0.5, won), np.zeros(len(won))])

    def agreed(self, state):
        return state.done

    def frontier(self, scenario):
        return np.array([[1.0, 0.0]])

    def pareto_optimal(self, state):
        """Never, so that training adds no bonus to the known answer."""
        return np.zeros_like(state.done)


class GambleObserver(Observer):
    name = "gamble"

    def features(self, state):
        return {"good_odds": state.scenarios[:, 0] > 0.5, "at_table": state.turn == 2}

    def move_features(self, observations, actions):
        return {"safe": actions == SAFE, "gamble": actions == GAMBLE}


Gamble.spec = GameSpec(Gamble, [GambleObserver])  # not registered, or it would join the built-in games
TOY = Gamble()
TOY_OBSERVER = GambleObserver(TOY)
