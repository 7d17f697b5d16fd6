"""What a side knows in the middle of a game."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.game import Array

SHOWN = 4  # of each side's latest bids


@dataclass(frozen=True)
class Bids:
    """One side's bids, the latest first. There is room for at least SHOWN; unused places hold zeros."""

    choices: Array  # [games, places, issues]
    worth: Array  # [games, places]: to the side whose position this is
    made: Array  # [games, places]

    @cached_property
    def count(self) -> Array:
        return self.made.sum(axis=1)

    @property
    def first(self) -> Array:
        return self.worth[np.arange(len(self.worth)), np.maximum(self.count - 1, 0)]

    def mean(self, values: Array, latest: int | None = None) -> Array:
        made = self.made[:, :latest]
        return (values[:, :latest] * made).sum(axis=1) / np.maximum(made.sum(axis=1), 1)


@dataclass(frozen=True)
class Position:
    """A batch of games from the mover's side. It holds nothing of the partner's preferences."""

    turn: Array
    deadline: int
    reservation: Array
    discount: Array
    sent: Bids
    received: Bids
    values: int  # no issue has more
