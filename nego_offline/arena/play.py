"""Plays batches of games."""

from collections.abc import Sequence

import numpy as np

from ..agents.base import Player
from ..games.base import NO_MOVE, Array, Game
from ..games.view import View

_CHUNK = 1024  # games in play at once, which bounds memory


def play(
    game: Game, scenarios: Array, players: Sequence[Player], seating: Array, rng: np.random.Generator
) -> Array:
    """The moves of each game, where `seating` [games, 2] says which of `players` holds each seat."""
    moves = np.full((len(scenarios), game.deadline), NO_MOVE, np.int16)
    for start in range(0, len(scenarios), _CHUNK):
        ids = np.arange(start, min(start + _CHUNK, len(scenarios)))
        state = game.init(scenarios[ids])
        while len(ids):
            view = View.of(game, game.observe(state), game.legal(state))
            movers = seating[ids, state.seat]
            actions = np.empty(len(ids), int)
            for mover in np.unique(movers):
                rows = np.flatnonzero(movers == mover)
                actions[rows] = players[mover].act(view.take(rows), rng)
            moves[ids, state.turn] = actions
            state = game.step(state, actions)
            state, ids = state.take(~state.done), ids[~state.done]
    return moves


def challenge(
    game: Game,
    player: Player,
    opponents: Sequence[Player],
    scenarios: Array,
    against: Array,
    seats: Array,
    rng: np.random.Generator,
) -> Array:
    """The moves of games in which `player` holds `seats`, and `opponents[against]` the others."""
    seating = np.where(seats[:, None] == np.arange(2), 0, 1 + against[:, None])
    return play(game, scenarios, [player, *opponents], seating, rng)
