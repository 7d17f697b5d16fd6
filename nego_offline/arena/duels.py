"""Games played a move at a time from one side, as an online learner meets them."""

from collections.abc import Sequence

import numpy as np

from ..agents.base import Contestant
from ..games.base import Array, Game
from .play import Company


class Duels:
    """A game at each table, against `opponents[against]`. The caller is to move wherever play goes on."""

    def __init__(
        self,
        game: Game,
        scenarios: Array,
        opponents: Sequence[Contestant],
        against: Array,
        rng: np.random.Generator,
    ) -> None:
        """New games take the `scenarios` in turn, and the caller's seat is drawn for each."""
        self.game, self.against, self._rng = game, against, rng
        self._openings, self._company = game.init(scenarios), Company(game, opponents, rng)
        self.seats, self._ids, self._started = np.zeros_like(against), np.zeros_like(against), 0
        self.state = self._openings.take(self._ids)
        self.restart(np.arange(len(against)))

    def observe(self) -> Array:
        return self.game.observe_as(self.state, self.seats)

    def legal(self) -> Array:
        return self.game.legal(self.state)

    def payoffs(self) -> Array:
        """[tables, 2]: the caller's so far, and the opponent's."""
        return np.take_along_axis(self.game.payoffs(self.state), self.seats[:, None] ^ np.arange(2), axis=1)

    def step(self, actions: Array) -> Array:
        """Play a legal action at each table and let the opponents reply. Returns the change in `payoffs`."""
        before = self.payoffs()
        self.state = self.game.step(self.state, actions)
        self._reply()
        return self.payoffs() - before

    def restart(self, tables: Array) -> None:
        while len(tables):
            self._ids[tables] = ids = self._started + np.arange(len(tables))
            self._started += len(tables)
            self.seats[tables] = self._rng.integers(2, size=len(tables))
            self.state = self.state.put(tables, self._openings.take(ids % len(self._openings.turn)))
            self._reply()
            tables = tables[self.state.done[tables]]  # an opponent that opens may leave at once

    def _reply(self) -> None:
        if len(tables := np.flatnonzero(~self.state.done & (self.state.seat != self.seats))):
            waiting = self.state.take(tables)
            replies = self._company.moves(waiting, self.against[tables], self._ids[tables])
            self.state = self.state.put(tables, self.game.step(waiting, replies))
