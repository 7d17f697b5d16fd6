"""What the benchmarks share: timed runs of the real command, and figures pooled over seeds."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

import click
import torch

from nego_offline import load_agent, load_buffer
from nego_offline.agents.base import Player
from nego_offline.agents.network import NetworkPlayer
from nego_offline.agents.rosters import BASELINES, panel_scripts
from nego_offline.arena.metrics import Results, interval, metrics, resample
from nego_offline.buffer.reading import states_deal
from nego_offline.corpora.datasets import read_dataset
from nego_offline.learning.evaluation import CLONE, evaluate, panel_clone
from nego_offline.learning.styles import STYLES
from nego_offline.progress import untracked
from nego_offline.reports.tables import table, with_margin

SEEDS = (0, 1, 2)
NEGO = Path(sys.executable).with_name("nego")
jobs_option = click.option("--jobs", default=2, show_default=True, help="Runs at a time, each on one core.")


def timed(out: Path, *words: str) -> dict[str, float]:
    """Run `nego` to write `out`, unless that was done before, and return its seconds and peak memory."""
    record = out.with_suffix(".cost.json")
    if not record.exists():
        started = time.perf_counter()
        process = subprocess.Popen([NEGO, *words, "--out", out], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise click.ClickException(f"nego {' '.join(words)} failed.")
        kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
        record.write_text(
            json.dumps({"seconds": time.perf_counter() - started, "gigabytes": kilobytes / 2**20})
        )
    return json.loads(record.read_text())


class Study:
    """Three seeds of each style against the panel. Players are named "row/seed", and pooled over seeds."""

    def __init__(self, dataset: str, out: Path, jobs: int) -> None:
        torch.set_num_threads(1)
        out.mkdir(parents=True, exist_ok=True)
        self.dataset, self.build = dataset, timed(out / "buffer.h5", "build-buffer", "--dataset", dataset)

        def run(seed: int, style: str) -> dict[str, float]:
            flags = "--dataset", dataset, "--style", style, "--seed", str(seed), "--overwrite"
            return timed(out / f"{style}-{seed}", "run", *flags)

        with ThreadPoolExecutor(jobs) as pool:
            self.costs = list(pool.map(lambda choice: run(*choice), product(SEEDS, STYLES)))

        stages = {"fine-tuned": "finetuned", "offline": "offline"}
        self.models = {
            f"{stage} {style}/{seed}": load_agent(out / f"{style}-{seed}" / stages[stage])
            for stage, style, seed in product(stages, STYLES, SEEDS)
        }
        clones: dict[str, Player] = {
            f"{name}/{seed}": NetworkPlayer(
                self.models[f"offline neutral/{seed}"].networks["clone"], temperature
            )
            for (name, temperature), seed in product(((CLONE, 1), ("clone, likeliest move", 0)), SEEDS)
        }
        buffer = load_buffer(out / "buffer.h5")
        self.panel = {CLONE: panel_clone(buffer), **panel_scripts(buffer.game)}
        self.evaluation = evaluate(
            {**self.models, **clones, **BASELINES}, self.panel, buffer, "validation", 0, untracked
        )
        self.results, self.points = self.evaluation.results, buffer.game.points
        self.rows = list(dict.fromkeys(name.partition("/")[0] for name in self.results))
        self.best_script = max(BASELINES, key=lambda name: self.mean("points_per_game", name))

    def games(self, row: str, opponent: str | None = None, seeds: tuple[int, ...] = SEEDS) -> Results:
        names = [row] if row in self.results else [f"{row}/{seed}" for seed in seeds]
        return Results.pooled(
            [r for name in names for o, r in self.results[name].items() if opponent in (None, o)]
        )

    def mean(
        self, metric: str, row: str, opponent: str | None = None, seeds: tuple[int, ...] = SEEDS
    ) -> float:
        return float(metrics(self.games(row, opponent, seeds).totals().sum(axis=0), self.points)[metric])

    def figure(
        self, metric: str, row: str, less: str | None = None, opponent: str | None = None
    ) -> list[str]:
        """A row's metric, or its paired difference from another's: over all seeds, then seed by seed."""
        terms = [(1, row), (-1, less)] if less else [(1, row)]

        def mean(seeds: tuple[int, ...]) -> float:
            return sum(sign * self.mean(metric, name, opponent, seeds) for sign, name in terms)

        draws: Any = sum(
            sign * resample(self.games(name, opponent), self.points)[metric] for sign, name in terms
        )
        return [
            with_margin(interval(mean(SEEDS), draws)),
            ", ".join(f"{mean((seed,)):.2f}" for seed in SEEDS),
        ]

    def table(self, opponent: str | None = None) -> dict[str, Any]:
        figures = {row: self.evaluation.figures(self.games(row, opponent)) for row in self.rows}
        humans = {"humans, with each other": self.evaluation.figures(self.evaluation.logged())}
        return figures if opponent else figures | humans

    def heading(self) -> str:
        games = self.games(self.best_script, CLONE)
        return f"{len(games.totals())} scenarios, {len(games.payoff)} games for each seed and opponent."

    def by_opponent(self) -> str:
        rows = [
            [row, *(self.figure("points_per_game", row, None, opponent)[0] for opponent in self.panel)]
            for row in ("fine-tuned neutral", "offline neutral", CLONE, *BASELINES)
        ]
        return table(["points a game against", *self.panel], rows)

    def parser_row(self, target: str) -> list[str]:
        corpus = read_dataset(self.dataset)
        agreed = [dialogue for dialogue in corpus.splits["validation"] if dialogue.deal]
        share = sum(states_deal(corpus.game, dialogue) for dialogue in agreed) / len(agreed)
        margin = 1.96 * (share * (1 - share) / len(agreed)) ** 0.5
        return [
            f"parsed last offer equals the deal, of {len(agreed)}",
            target,
            f"{share:.3f} ±{margin:.3f}",
            "",
        ]

    def cost_rows(self) -> list[list[str]]:
        seconds, gigabytes = ([cost[name] for cost in self.costs] for name in ("seconds", "gigabytes"))
        return [
            ["`nego run`, minutes", "10", f"{min(seconds) / 60:.1f} to {max(seconds) / 60:.1f}", ""],
            ["`nego run`, peak memory in GB", "2", f"{min(gigabytes):.2f} to {max(gigabytes):.2f}", ""],
        ]
