"""A batch of decisions as the mover sees them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .base import Array, Game


@dataclass(frozen=True)
class View:
    """Observations with their legal moves, packed into slots so that illegal moves cost nothing."""

    game: Game
    observations: Array  # [games, features]
    actions: Array  # [games, slots]: the action id in each slot
    allowed: Array  # [games, slots]: False for padding
    moves: Array  # [move features, games, slots]

    @classmethod
    def of(cls, game: Game, observations: Array, masks: Array) -> Self:
        legal_counts = masks.sum(axis=1)
        actions = np.argsort(~masks, axis=1, kind="stable")[:, : legal_counts.max()]
        allowed = np.arange(actions.shape[1]) < legal_counts[:, None]
        moves = np.stack(list(game.move_features(observations, actions).values()), dtype=np.float32)
        return cls(game, observations, actions, allowed, moves)

    def take(self, rows: Array) -> "View":
        return View(
            self.game, self.observations[rows], self.actions[rows], self.allowed[rows], self.moves[:, rows]
        )

    def feature(self, name: str) -> Array:
        return self.observations[:, self.game.feature_names.index(name)]

    def move_feature(self, name: str) -> Array:
        return self.moves[self.game.move_feature_names.index(name)]

    def best(self, scores: Array) -> Array:
        """The allowed action with the highest score in each game."""
        slots = np.where(self.allowed, scores, -np.inf).argmax(axis=1)
        return self.actions[np.arange(len(slots)), slots]
