"""Measures the figures of docs/results.md: three seeds of each style, with the default settings.

Each model comes from a real `nego run`, which is timed. Runs that are already in --out are kept.
"""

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
from nego_offline.agents.rosters import BASELINES, PANEL_SCRIPTS
from nego_offline.arena.metrics import Results, interval, metrics, resample, summarise
from nego_offline.buffer.reading import states_deal
from nego_offline.corpora.datasets import read_dataset
from nego_offline.learning.evaluation import CLONE, Evaluation, evaluate, panel_clone
from nego_offline.learning.styles import STYLES
from nego_offline.progress import untracked
from nego_offline.reports.tables import metrics_table, table, with_margin

SEEDS = (0, 1, 2)
NEGO = Path(sys.executable).with_name("nego")


def timed(out: Path, *words: str) -> dict[str, float]:
    """Run `nego` to write `out`, unless that was done before, and return its seconds and peak memory."""
    record = out.with_suffix(".cost.json")
    if not record.exists():
        started = time.perf_counter()
        process = subprocess.Popen(
            [NEGO, *words, "--dataset", "dealornodeal", "--out", out], stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise click.ClickException(f"nego {' '.join(words)} failed.")
        kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
        record.write_text(
            json.dumps({"seconds": time.perf_counter() - started, "gigabytes": kilobytes / 2**20})
        )
    return json.loads(record.read_text())


def parser_row() -> list[str]:
    corpus = read_dataset("dealornodeal")
    agreed = [dialogue for dialogue in corpus.splits["validation"] if dialogue.deal]
    share = sum(states_deal(corpus.game, dialogue) for dialogue in agreed) / len(agreed)
    margin = 1.96 * (share * (1 - share) / len(agreed)) ** 0.5
    return [f"parsed last offer equals the deal, of {len(agreed)}", "0.92", f"{share:.3f} ±{margin:.3f}", ""]


class Study:
    """An evaluation whose players are named "row/seed", pooled over seeds."""

    def __init__(self, evaluation: Evaluation) -> None:
        self.results, self.points = evaluation.results, evaluation.buffer.game.points
        self.rows = list(dict.fromkeys(name.partition("/")[0] for name in self.results))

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
        return {row: summarise(self.games(row, opponent), self.points) for row in self.rows}


def target_rows(study: Study) -> list[list[str]]:
    careful, neutral, bold = (f"fine-tuned {style}" for style in STYLES)
    script = max(BASELINES, key=lambda name: study.mean("points_per_game", name))
    game, deal, figure = "points_per_game", "points_per_deal", study.figure
    return [
        [
            "offline neutral - clone, against the clone, points a game",
            "1.0",
            *figure(game, "offline neutral", CLONE, CLONE),
        ],
        ["fine-tuned - offline neutral, points a game", "0.5", *figure(game, neutral, "offline neutral")],
        [
            f"fine-tuned neutral - best script ({script}), points a game",
            "0.2",
            *figure(game, neutral, script),
        ],
        [
            "fine-tuned neutral's Pareto share, against the clone",
            "0.85",
            *figure("pareto_optimal", neutral, None, CLONE),
        ],
        ["conservative - aggressive, agreement", "0.10", *figure("agreement", careful, bold)],
        ["aggressive - conservative, points a deal", "1.0", *figure(deal, bold, careful)],
    ]


@click.command(help=__doc__)
@click.option("--out", type=click.Path(path_type=Path), default="runs/benchmark", show_default=True)
@click.option("--jobs", default=2, show_default=True, help="Runs at a time, each on one core.")
def main(out: Path, jobs: int) -> None:
    torch.set_num_threads(1)
    out.mkdir(parents=True, exist_ok=True)
    build = timed(out / "buffer.h5", "build-buffer")

    def run(seed: int, style: str) -> dict[str, float]:
        return timed(out / f"{style}-{seed}", "run", "--style", style, "--seed", str(seed), "--overwrite")

    with ThreadPoolExecutor(jobs) as pool:
        costs = list(pool.map(lambda choice: run(*choice), product(SEEDS, STYLES)))

    players: dict[str, Player] = {}
    for (stage, folder), style, seed in product(
        (("fine-tuned", "finetuned"), ("offline", "offline")), STYLES, SEEDS
    ):
        players[f"{stage} {style}/{seed}"] = load_agent(out / f"{style}-{seed}" / folder)
    for (name, temperature), seed in product(((CLONE, 1), ("clone, likeliest move", 0)), SEEDS):
        players[f"{name}/{seed}"] = NetworkPlayer(
            load_agent(out / f"neutral-{seed}").networks["clone"], temperature
        )
    buffer = load_buffer(out / "buffer.h5")
    panel = {CLONE: panel_clone(buffer), **PANEL_SCRIPTS}
    evaluation = evaluate(players | BASELINES, panel, buffer, "validation", 0, untracked)
    study, report = Study(evaluation), evaluation.report()

    seconds, gigabytes = ([cost[name] for cost in costs] for name in ("seconds", "gigabytes"))
    rows = [
        parser_row(),
        *target_rows(study),
        ["`nego build-buffer`, seconds", "20", f"{build['seconds']:.0f}", ""],
        ["`nego run`, minutes", "10", f"{min(seconds) / 60:.1f} to {max(seconds) / 60:.1f}", ""],
        ["`nego run`, peak memory in GB", "2", f"{min(gigabytes):.2f} to {max(gigabytes):.2f}", ""],
    ]
    by_opponent = [
        [row, *(study.figure("points_per_game", row, None, opponent)[0] for opponent in panel)]
        for row in ("fine-tuned neutral", "offline neutral", CLONE, *BASELINES)
    ]
    for part in (
        f"{report['scenarios']} scenarios, {report['games_per_opponent']} games for each seed and opponent.",
        table(["measure", "target", "measured", "by seed"], rows),
        metrics_table(study.table() | {"humans, with each other": report["logged"]}),
        metrics_table(study.table(CLONE)),
        table(["points a game against", *panel], by_opponent),
    ):
        click.echo(part + "\n")


if __name__ == "__main__":
    main()
