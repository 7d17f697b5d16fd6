"""How logged dialogues are played again, for an estimate of what a player would have earned."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..buffer.split import Table
from ..core.game import Array

Play = Callable[[Table], tuple[Array, Array]]  # of some episodes: whether each is a deal, and what it earns


class Replay:
    """Each episode by itself. A game whose dialogues bear on each other has a subclass.

    Attributes:
        groups: By episode, and numbered from 0. Episodes of different groups are independent.
        kind: What a group is.
        categories: By group, or None.
        assumes: What the estimate rests on, in clauses.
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
