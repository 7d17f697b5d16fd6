"""Plays batches of games."""

from collections.abc import Sequence

import numpy as np

from ..agents.base import Contestant, Guest
from ..games.base import Array, Game, State
from ..games.view import View

_CHUNK = 1024  # games in play at once, which bounds memory


class Company:
    """The players of one batch of games."""

    def __init__(self, game: Game, players: Sequence[Contestant], rng: np.random.Generator) -> None:
        self._game, self._players, self._rng = game, players, rng
        self._guests = {
            n: guest.enter(game, rng) for n, guest in enumerate(players) if isinstance(guest, Guest)
        }

    def moves(self, state: State, movers: Array, ids: Array) -> Array:
        """The move of player `movers` in each game. A guest remembers a game by its number in `ids`."""
        view = View.of(self._game, self._game.observe(state), self._game.legal(state))
        actions = np.empty(len(ids), int)
        for mover in np.unique(movers):
            rows, player = np.flatnonzero(movers == mover), self._players[mover]
            if isinstance(player, Guest):
                actions[rows] = self._guests[mover](state.take(rows), ids[rows])
            else:
                actions[rows] = player.act(view.take(rows), self._rng)
        return actions


def play(
    game: Game, scenarios: Array, players: Sequence[Contestant], seating: Array, rng: np.random.Generator
) -> Array:
    """The moves of each game, where `seating` [games, 2] says which of `players` holds each seat."""
    chunks = (slice(start, start + _CHUNK) for start in range(0, len(scenarios), _CHUNK))
    return np.concatenate([_play_out(game, scenarios[rows], players, seating[rows], rng) for rows in chunks])


def _play_out(
    game: Game, scenarios: Array, players: Sequence[Contestant], seating: Array, rng: np.random.Generator
) -> Array:
    company, state, ids = Company(game, players, rng), game.init(scenarios), np.arange(len(scenarios))
    moves = state.moves.copy()
    while len(ids):
        state = game.step(state, company.moves(state, seating[ids, state.seat], ids))
        moves[ids[state.done]] = state.moves[state.done]
        state, ids = state.take(~state.done), ids[~state.done]
    return moves


def challenge(
    game: Game,
    player: Contestant,
    opponents: Sequence[Contestant],
    scenarios: Array,
    against: Array,
    seats: Array,
    rng: np.random.Generator,
) -> Array:
    """The moves of games in which `player` holds `seats`, and `opponents[against]` the others."""
    seating = np.where(seats[:, None] == np.arange(2), 0, 1 + against[:, None])
    return play(game, scenarios, [player, *opponents], seating, rng)
