"""Scenarios with their names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from .base import Array, Game, stack_scenarios
from .multi_issue.domain import Domain


@dataclass(frozen=True)
class Scenarios:
    GENERATED: ClassVar[str] = "generated"

    name: str  # of them all
    titles: Array
    tables: Array

    @classmethod
    def of_domains(cls, name: str, domains: Sequence[Domain]) -> Self:
        titles = np.array([domain.name for domain in domains], object)
        return cls(name, titles, stack_scenarios([domain.scenario()[None] for domain in domains]))

    @classmethod
    def generated(cls, game: Game, count: int, rng: np.random.Generator) -> Self:
        return cls(cls.GENERATED, np.full(count, cls.GENERATED, object), game.draw_scenarios(count, rng))

    def take(self, rows: Array) -> "Scenarios":
        return Scenarios(self.name, self.titles[rows], self.tables[rows])
