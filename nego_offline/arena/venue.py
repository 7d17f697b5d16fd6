"""The scenarios on which players are compared."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..agents.base import Contestant
from ..buffer.contents import Buffer
from ..games.base import Array, Game
from ..games.multi_issue.game import MultiIssueGame
from ..games.scenarios import Scenarios
from .metrics import Results, face, scenario_ids

GENERATED = {"multi-issue": 100}  # by game: how many generated scenarios are played, where not USUAL
USUAL = 200
ENOUGH = 10  # scenarios, for an interval over them
REPEATS = 25  # of fewer scenarios, whose interval is over the repeats


@dataclass(frozen=True)
class Venue:
    """Every player meets an opponent on the same scenarios with the same draws, so differences are paired."""

    game: Game
    name: str
    tables: Array
    seed: int = 0

    @classmethod
    def of(cls, game: Game, scenarios: Scenarios | None, seed: int = 0, count: int | None = None) -> Self:
        """The distinct ones of `scenarios`, or else fresh ones. At most `count` of them."""
        usual = count or GENERATED.get(game.name, USUAL)
        scenarios = scenarios or Scenarios.generated(game, usual, np.random.default_rng([seed, *b"fresh"]))
        distinct = np.unique(scenario_ids(game, scenarios.tables), return_index=True)[1]
        generated = scenarios.titles[distinct] == Scenarios.GENERATED
        kept = distinct[~generated | (generated.cumsum() <= usual)][:count]
        return cls(game, scenarios.name, scenarios.tables[kept], seed)

    @classmethod
    def held_out(
        cls, buffer: Buffer, split: str = "validation", seed: int = 0, count: int | None = None
    ) -> Self:
        venue = cls.of(buffer.game, buffer.scenarios(split), seed, count)
        played = "train" if buffer.split(split) is buffer.split("train") else split  # see `own_part`
        return replace(venue, name=f"{buffer.provenance.dataset}, {played} split")

    @property
    def repeats(self) -> int:
        return REPEATS if len(self.tables) < ENOUGH else 1

    @property
    def size(self) -> int:
        return len(self.tables) * self.repeats

    def describe(self) -> dict[str, str | int]:
        kind = "domains" if isinstance(self.game, MultiIssueGame) else "scenarios"
        return {
            "game": self.game.name,
            "dataset": self.name,
            "scenarios": len(self.tables),
            "rounds": self.game.rounds,
            "intervals_over": kind if self.repeats == 1 else "repeated games",
        }

    def rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose.encode()])

    def play(self, player: Contestant, opponent: Contestant, opponent_name: str) -> Results:
        tables = np.concatenate([self.tables] * self.repeats)
        results = face(self.game, player, opponent, tables, self.rng(opponent_name))
        if self.repeats == 1:
            return results
        return replace(results, scenario=np.arange(len(results.payoff)) // len(self.tables) % self.repeats)

    def deal(self, games: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """The scenarios of so many games, either way round, and the numbers that they are resampled by."""
        rows = np.arange(games) % len(self.tables)
        tables, swapped = self.tables[rows], rng.random(games) < 0.5
        tables[swapped] = self.game.swap_seats(tables[swapped])
        return tables, rows if self.repeats == 1 else np.arange(games)
