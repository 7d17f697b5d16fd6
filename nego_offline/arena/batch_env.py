"""A batch of games as an environment, which an online learner plays a move at a time."""

import numpy as np
from numpy.random import Generator

from ..core.game import Array, State
from ..core.observer import Observer
from ..core.player import fresh_memory
from .play import CALLER, Players, advance


class BatchEnv:
    """A batch of games against `opponents[against]`, each waiting for the caller's move until it ends."""

    def __init__(
        self, observer: Observer, scenarios: Array, opponents: Players, against: Array, rng: Generator
    ) -> None:
        """New games take the `scenarios` in turn, and the caller's seat is drawn for each."""
        self.observer, self.game, self.against = observer, observer.game, against
        self._opponents, self._rng, self._openings = opponents, rng, self.game.init(scenarios)
        self.seats, self._memory, self._started = np.zeros_like(against), fresh_memory(len(against), 2), 0
        self.state = self._openings.take(self.seats)
        self.restart(np.arange(len(against)))

    def observe(self) -> Array:
        return self.observer.observe_as(self.state, self.seats)

    def legal(self) -> Array:
        return self.game.legal(self.state)

    def payoffs(self) -> Array:
        """[games, 2]: the caller's payoff so far, and the opponent's."""
        return np.take_along_axis(self.game.payoffs(self.state), self.seats[:, None] ^ np.arange(2), axis=1)

    def step(self, actions: Array) -> Array:
        """Play a legal action in each game and let the opponents reply. Returns the change in `payoffs`."""
        before = self.payoffs()
        self._reply(self.game.step(self.state, actions))
        return self.payoffs() - before

    def restart(self, rows: Array) -> None:
        while len(rows):
            openings = (self._started + np.arange(len(rows))) % len(self._openings.turn)
            self._started += len(rows)
            self.seats[rows] = self._rng.integers(2, size=len(rows))
            self._memory[rows] = fresh_memory(len(rows), 2)
            self._reply(self.state.put(rows, self._openings.take(openings)))
            rows = rows[self.state.done[rows]]  # an opponent that opens may leave at once

    def _reply(self, state: State) -> None:
        seating = np.where(self.seats[:, None] == np.arange(2), CALLER, self.against[:, None])
        self.state = advance(self.game, state, self._opponents, seating, self._memory, self._rng)
