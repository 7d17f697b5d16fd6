"""How logged dialogues are played again, for an estimate of what a player would have earned."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..buffer.split import Table
from ..core.game import Array

Play = Callable[[Table], tuple[Array, Array]]  # plays episodes; returns each one's agreement and earnings


class Replay:
    """Replays each episode independently. A game whose dialogues affect each other subclasses this.

    Attributes:
        groups: Each episode's group, numbered from 0. Episodes of different groups are independent.
        kind: The noun for a group, such as "dialogue".
        categories: Each group's category, or None.
        assumes: The estimate's assumptions, as clauses.
    """

    kind = "dialogue"

    def __init__(self, game: Any, logged: Table) -> None:
        self.game, self.logged = game, logged
        self.groups = np.unique(logged["dialogue"], return_inverse=True)[1]
        self.categories: Array | None = None
        self.assumes: list[str] = []

    def totals(self, play: Play, chosen: Array, rng: np.random.Generator) -> Array:
        """[2, groups]: the deals and the earnings, in the groups where `chosen` is true."""
        rows = np.flatnonzero(chosen[self.groups])
        outcomes = play({name: column[rows] for name, column in self.logged.items()})
        return np.array([np.bincount(self.groups[rows], each, len(chosen)) for each in outcomes])
