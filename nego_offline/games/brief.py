"""What one side knows before it negotiates."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from ..errors import NegoError
from .base import Array
from .division import DivisionGame


@dataclass(frozen=True)
class DivisionBrief:
    """How many of each item are on the table, and what one of each is worth to this side."""

    counts: Mapping[str, int]
    values: Mapping[str, float]

    def __post_init__(self) -> None:
        if not (isinstance(self.counts, Mapping) and isinstance(self.values, Mapping)):
            raise NegoError(
                "A brief's counts and values must be dictionaries, such as {'book': 1, 'hat': 2}."
            )
        if set(self.counts) != set(self.values):
            raise NegoError(
                f"The brief counts {list(self.counts)} but values {list(self.values)}. "
                "Name the same items in both."
            )
        for item, count in self.counts.items():
            value = self.values[item]
            if not isinstance(item, str) or not item.strip():
                raise NegoError(f"An item needs a name, not {item!r}.")
            if not isinstance(count, Integral) or count < 0:
                raise NegoError(f"The count of {item!r} must be a whole number, 0 or more, not {count!r}.")
            if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
                raise NegoError(f"The value of {item!r} must be a number, 0 or more, not {value!r}.")
        if not self.points(self.counts):
            raise NegoError(
                "Nothing in the brief is worth anything. Give an item a count and a value above 0."
            )
        if self.points(self.counts) == math.inf:
            raise NegoError("The brief's values are too large to add up. Scale them down.")

    def points(self, share: Mapping[str, int]) -> float:
        return sum(self.values[item] * count for item, count in share.items())

    def scenario(self, game: DivisionGame) -> Array:
        """A scenario with these values in both seats: a side's observation never reads the other's."""
        if set(self.counts) != set(game.items):
            raise NegoError(f"This model divides {list(game.items)}, but the brief has {list(self.counts)}.")
        for item, most in zip(game.items, game.max_counts, strict=True):
            if self.counts[item] > most:
                raise NegoError(f"This model divides at most {most} of {item!r}, not {self.counts[item]}.")
        total = self.points(self.counts)
        values = [self.values[item] / total for item in game.items]
        return np.array([[self.counts[item] for item in game.items], values, values], np.float32)
