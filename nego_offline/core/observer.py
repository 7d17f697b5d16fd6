"""Observers, which turn a game's state into the features that players and networks read."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from .game import Array, Game, State

G = TypeVar("G", bound=Game)
Features = dict[str, Array]


@dataclass(frozen=True)
class Observer(ABC, Generic[G]):
    """Turns a state into named features: what the seat to move knows, and a description of each move.

    Models record an observer's name and version, so a released one never changes: add a version instead.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 1
    portable: ClassVar[bool] = (
        False  # whether a network's inputs mean the same under any of the game's settings
    )
    game: G

    @classmethod
    def id(cls) -> str:
        return f"{cls.name}-v{cls.version}"

    @abstractmethod
    def features(self, state: Any) -> Features:
        """The observation, as [games] columns."""

    def deadlines(self, observations: Array) -> Any:
        """Return the deadline in turns: the game's, or [games] if each game has its own."""
        return self.game.deadline

    @abstractmethod
    def move_features(self, observations: Array, actions: Array) -> Features:
        """[games, moves] descriptions of `actions`, each made from the observation and that move alone."""

    def rule_features(self, observations: Array, actions: Array) -> Features:
        """Return only the `move_features` that the game's rules read, if that is cheaper than all of them.

        The values must be the same. DSAC then computes the rest only for the moves that the rules allow.
        """
        return {}

    def column(self, observations: Array, name: str) -> Array:
        """[games, 1]: one feature, shaped to broadcast against the moves."""
        return observations[:, self.feature_names.index(name), None]

    def observe(self, state: State) -> Array:
        return stacked(self.features(state))

    def observe_rows(self, state: State, rows: Array) -> Array:
        """Observe the games in `rows`. The whole batch is observed only if a memo may be in use."""
        if state.may_keep_memo and self._keeps_memo:
            return self.observe(state)[rows]
        return (
            self.observe(state.take(rows))
            if len(rows)
            else np.empty((0, len(self.feature_names)), np.float32)
        )

    def observe_as(self, state: State, seats: Array) -> Array:
        """Observe as `seats`, whether or not they are to move. A waiting seat sees its last turn's number."""
        return self.observe(replace(state, turn=np.abs(state.turn - (state.seat != seats))))

    @cached_property
    def feature_names(self) -> list[str]:
        return list(self.features(self._example))

    @cached_property
    def inputs(self) -> int:
        """The number of leading features that a network reads. The rest are only for `move_features`."""
        return len(self.feature_names)

    @cached_property
    def move_feature_names(self) -> list[str]:
        return list(self.move_features(self.observe(self._example), np.zeros((1, 1), int)))

    @cached_property
    def _keeps_memo(self) -> bool:
        self.observe(state := self._example)
        return bool(state.memo)

    @property
    def _example(self) -> State:
        return self.game.init(self.game.draw_scenarios(1, np.random.default_rng(0)))


def stacked(features: Features) -> Array:
    return np.stack(list(features.values()), axis=1, dtype=np.float32)
