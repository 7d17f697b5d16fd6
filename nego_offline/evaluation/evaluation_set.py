"""The scenarios on which players are compared."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..arena.play import play_against
from ..buffer.contents import Buffer
from ..buffer.split import thinned
from ..core.game import Array, Game
from ..core.player import AnyPlayer
from ..core.registry import presenter_of
from ..core.scenarios import Scenarios
from ..release import package_version
from .metrics import ENOUGH, REPEATED, Results, scenario_ids

REPEATS = 25  # how often each scenario is played, if there are too few
MOST_SCENARIOS = 3000  # that are played unless more are asked for


@dataclass(frozen=True)
class EvaluationSet:
    """Scenarios that every player plays with the same random draws, so that differences are paired."""

    game: Game
    name: str
    tables: Array
    seed: int = 0
    repeats: int = 1
    over_repeats: bool = False  # intervals are over repeats, not scenarios, for a few named domains
    sampled_from: int = 0  # the number of distinct scenarios, where these are a sample of them

    @classmethod
    def of(
        cls, game: Game, scenarios: Scenarios | None = None, seed: int = 0, count: int | None = None
    ) -> Self:
        """Build a set from the distinct `scenarios`, or new ones: at most `count`, or a sample of many."""
        usual = count or game.spec.test_size
        scenarios = scenarios or Scenarios.generated(game, usual, np.random.default_rng([seed, *b"fresh"]))
        distinct = np.unique(scenario_ids(game, scenarios.tables), return_index=True)[1]
        generated = scenarios.titles[distinct] == Scenarios.GENERATED
        kept = distinct[~generated | (generated.cumsum() <= usual)][:count]
        sampled_from = len(kept) * (not count and len(kept) > MOST_SCENARIOS)
        kept = thinned(kept, MOST_SCENARIOS) if sampled_from else kept
        few, named = len(kept) < ENOUGH, bool(game.spec.read_domains) and not generated.any()
        repeats = REPEATS if few else 1
        return cls(game, scenarios.name, scenarios.tables[kept], seed, repeats, few and named, sampled_from)

    @classmethod
    def held_out(
        cls, buffer: Buffer, split: str = "validation", seed: int = 0, count: int | None = None
    ) -> Self:
        played = "train" if buffer.split(split) is buffer.split("train") else split  # see `own_part`
        name = f"{buffer.provenance.dataset}, {played} split"
        return replace(cls.of(buffer.game, buffer.scenarios(split), seed, count), name=name)

    @property
    def size(self) -> int:
        return len(self.tables) * self.repeats

    def describe(self) -> dict[str, Any]:
        over = f"{presenter_of(self.game).scenario_noun}s" if len(self.tables) > 1 else None
        over = REPEATED if self.over_repeats else over
        played = {"scenarios": len(self.tables), "rounds": self.game.rounds, "intervals_over": over}
        played |= {"sampled_from": self.sampled_from} if self.sampled_from else {}
        played |= {"one_role": True} if self.game.has_one_role else {}
        return {"game": self.game.name, "dataset": self.name, **played, "package_version": package_version()}

    def rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose.encode()])

    def four_ways(self) -> tuple[Array, Array, Array]:
        """Every scenario with each side's brief, moving first and second: tables, seats and clusters."""
        once = np.concatenate([self.tables] * self.repeats)
        tables, seats = (
            np.concatenate([once, self.game.swap_seats(once)] * 2),
            np.repeat([0, 1], 2 * len(once)),
        )
        repeat, scenario = np.divmod(np.arange(len(tables)) % len(once), len(self.tables))
        return tables, self.game.own_seats(tables, seats), repeat if self.over_repeats else scenario

    def play(self, player: AnyPlayer, opponent: AnyPlayer, stream: str = "") -> Results:
        """Play every scenario four ways."""
        tables, seats, clusters = self.four_ways()
        moves = play_against(self.game, player, [opponent], tables, 0 * seats, seats, self.rng(stream))
        return Results.of(self.game, tables, moves, seats, clusters)

    def draw(self, games: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return scenarios for `games` games, with a random first mover, and their bootstrap cluster ids."""
        rows = np.arange(games) % len(self.tables)
        tables, swapped = self.tables[rows], rng.random(games) < 0.5
        tables[swapped] = self.game.swap_seats(tables[swapped])
        return tables, np.arange(games) if self.over_repeats else rows
