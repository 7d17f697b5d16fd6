"""What the studies of learning from multi-issue logs share: a domain with an opponent, and its logs."""

import json
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from nego_offline.agents.base import Contestant
from nego_offline.agents.lineup import MIX, Lineup, find_player
from nego_offline.agents.model import Model
from nego_offline.agents.rosters import baselines
from nego_offline.arena.collect import collect
from nego_offline.arena.metrics import RESAMPLES, face, interval
from nego_offline.buffer.contents import Buffer
from nego_offline.buffer.file import load_buffer, save_buffer
from nego_offline.files import write_text
from nego_offline.games.base import Array
from nego_offline.games.multi_issue.domain import Domain
from nego_offline.games.multi_issue.game import MultiIssueGame
from nego_offline.games.scenarios import Scenarios
from nego_offline.interop.outsiders import outsiders
from nego_offline.learning import stages
from nego_offline.learning.journal import Job
from nego_offline.learning.settings import Settings

GAME = MultiIssueGame()
LOGGED_GAMES, TRIAL_GAMES, MEASURED_GAMES = 1000, 200, 64
BEHAVIOUR_AIM = 0.775  # of the best script's payoff
PARTS = 20  # in which a behaviour is blended


@dataclass(frozen=True)
class Case:
    domain: Domain
    opponent: str

    @property
    def name(self) -> str:
        return f"{self.domain.name} v {self.opponent}"

    @property
    def seed(self) -> int:
        return zlib.crc32(self.name.encode())

    @cached_property
    def scenarios(self) -> Scenarios:
        return Scenarios.of_domains(self.domain.name, [self.domain])

    def lineup(self, *names: str) -> Lineup:
        return Lineup.named(names, GAME, np.random.default_rng(self.seed), outsiders)

    def payoff(self, player: Contestant) -> float:
        """In fresh games, with each profile and from both seats. Every player gets the same draws."""
        tables = np.repeat(self.scenarios.tables, MEASURED_GAMES // 4, axis=0)
        opponent, rng = find_player(self.opponent, GAME, outsiders), np.random.default_rng([self.seed, 1])
        return float(face(GAME, player, opponent, tables, rng).payoff.mean())

    @cached_property
    def scripts(self) -> dict[str, float]:
        return {name: self.payoff(script) for name, script in baselines(GAME).items()}

    def logs(self, folder: Path) -> Buffer:
        """Of "mix", blended with the best or the worst script so as to earn BEHAVIOUR_AIM."""
        if not (path := folder / "logs.h5").exists():
            aim, plain = BEHAVIOUR_AIM * max(self.scripts.values()), earned(self._games([MIX], TRIAL_GAMES))
            added = (max if plain < aim else min)(self.scripts, key=self.scripts.__getitem__)
            parts = round(PARTS * np.clip((aim - plain) / (self.scripts[added] - plain or 1), 0, 1))
            save_buffer(self._games([added] * parts + [MIX] * (PARTS - parts), LOGGED_GAMES), path)
        return load_buffer(path)

    def train(self, folder: Path, name: str, **chosen: Any) -> Model:
        settings = Settings.for_game(GAME, seed=self.seed, **chosen)
        return stages.train_offline(self.logs(folder), settings, folder / name, Job(resume=True))

    def _games(self, behaviour: list[str], count: int) -> Buffer:
        return collect(
            GAME, self.scenarios, self.lineup(*behaviour), self.lineup(self.opponent), count, self.seed
        )


def earned(logs: Buffer) -> float:
    return float(logs.episodes()["payoff"].mean())


def run_all(work: Callable[[Any, Path], Any], cases: Sequence[Any], out: Path, jobs: int) -> list[Any]:
    """Each case's result, from a folder of its own. A stored result is not made again."""
    with ProcessPoolExecutor(jobs, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        return list(pool.map(partial(_run, work), cases, [out / case.name for case in cases]))


def _run(work: Callable[[Any, Path], Any], case: Any, folder: Path) -> Any:
    if not (record := folder / "result.json").exists():
        write_text(record, json.dumps(work(case, folder)))
    return json.loads(record.read_text())


def over_cases(values: Array, statistic: Callable[[Array], Any] = float) -> dict[str, Any]:
    """A statistic of the mean row, with its 95% bootstrap interval over rows."""
    draws = np.random.default_rng(0).integers(len(values), size=(RESAMPLES, len(values)))
    return interval(
        statistic(values.mean(axis=0)), np.array([statistic(values[rows].mean(axis=0)) for rows in draws])
    )
