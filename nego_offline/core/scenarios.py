"""Scenarios with their names."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from .game import Array, Game


@dataclass(frozen=True)
class Scenarios:
    GENERATED: ClassVar[str] = "generated"
    name: str  # of the whole set
    titles: Array
    tables: Array

    @classmethod
    def generated(cls, game: Game, count: int, rng: np.random.Generator) -> Self:
        return cls(cls.GENERATED, np.full(count, cls.GENERATED, object), game.draw_scenarios(count, rng))

    def take(self, rows: Array) -> "Scenarios":
        return Scenarios(self.name, self.titles[rows], self.tables[rows])
