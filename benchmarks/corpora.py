"""Measures three seeds of each style on one corpus. Whatever is finished in --out is kept."""

import shutil
import time
from functools import cached_property, partial
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch
from common import in_parallel, jobs_option, stored, timed, with_range

import nego_offline as nego
from nego_offline.agents.network import NetworkPlayer
from nego_offline.core.player import AnyPlayer
from nego_offline.display import markdown
from nego_offline.evaluation.best_response import RESPONSE
from nego_offline.evaluation.evaluation import evaluation_for
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.evaluation.metrics import Results, lead, with_margin
from nego_offline.evaluation.panel import CLONE, find_opponents
from nego_offline.learning.checkpoints import read_metrics
from nego_offline.learning.d3rlpy import D3RLPY_ALGORITHMS
from nego_offline.learning.styles import STYLES
from nego_offline.logs.datasets import read_dataset
from nego_offline.logs.parsing import states_deal

SEEDS = 0, 1, 2
# By corpus: an example of a floor, and the metric that says most about its deals.
CORPORA = {"dealornodeal": (7, "pareto_optimal"), "craigslistbargain": (4, "unusual_prices")}
PARTS = "styles", "reader", "d3rlpy", "responses", "calibration", "estimates"


def train(dataset: str, out: Path, run: tuple[int, str]) -> None:
    seed, style = run
    if not ((folder := out / f"{style}-{seed}") / "results.json").exists():
        timed(folder, "run", "--dataset", dataset, "--style", style, "--seed", seed, "--overwrite")


class Study:
    """The finished runs of one corpus, with a method for each table."""

    def __init__(self, dataset: str, out: Path) -> None:
        self.dataset, self.out, self.buffer = dataset, out, nego.load_buffer(out / "neutral-0" / "buffer.h5")
        self.game, (self.floor, self.own_metric) = self.buffer.game, CORPORA[dataset]
        self.evaluation = evaluation_for(self.game)(EvaluationSet.held_out(self.buffer), self.buffer)

    @cached_property
    def panel(self) -> dict[str, AnyPlayer]:
        return find_opponents(None, self.game, self.buffer)

    def models(self, stage: str, style: str = "neutral") -> list[nego.Model]:
        return [nego.load_agent(self.out / f"{style}-{seed}" / stage) for seed in SEEDS]

    def play(self, players: list[Any], *opponents: str) -> Results:
        """The pooled games of some players against those opponents, or else the whole panel."""
        chosen = {name: self.panel[name] for name in opponents or self.panel}
        by_number = {str(number): player for number, player in enumerate(players)}
        return Results.pooled(self.evaluation.play_pooled(by_number, chosen).values())

    def points(self, games: Results) -> str:
        return with_margin(self.evaluation.figures(games)["points_per_game"])

    def check(self, name: str, **options: Any) -> list[Any]:
        """A check of `nego.evaluate` on each fine-tuned neutral model."""
        record = "-".join(map(str, [name, *options.values()]))
        options[name] = True
        evaluate = partial(nego.evaluate, buffer=self.buffer, **options)
        return [
            stored(self.out / f"{record}-{seed}.json", partial(evaluate, model, seed=seed))[name]
            for seed, model in zip(SEEDS, self.models("finetuned"), strict=True)
        ]

    def styles(self) -> str:
        players: dict[str, list[Any]] = {
            f"{title} {style}": self.models(stage, style)
            for (title, stage), style in product(
                [("fine-tuned", "finetuned"), ("offline", "offline")], STYLES
            )
        }
        players[CLONE] = [NetworkPlayer(model.networks["clone"]) for model in self.models("offline")]
        players |= {name: [script] for name, script in self.game.spec.scripts.baselines.items()}
        games = {name: self.play(seeds) for name, seeds in players.items()}
        metrics = "points_per_game", "agreement", "points_per_deal", self.own_metric

        def cells(figures: Any) -> list[str]:
            return [with_margin(figures[metric]) for metric in metrics]

        rows = [
            [name, *cells(self.evaluation.figures(games[name])), self.points(self.play(seeds, CLONE))]
            for name, seeds in players.items()
        ]
        rows.append(["humans, with each other", *cells(self.evaluation.logged()), ""])
        header = "player", "points a game", "agreement", "points a deal", self.own_metric, "against the clone"
        neutral, linear = games["fine-tuned neutral"], Results.pooled([games["linear"]] * len(SEEDS))
        by_seed = with_range(neutral.payoff.reshape(len(SEEDS), -1).mean(axis=1) * self.game.points)
        margin = with_margin(lead(neutral, linear, self.game.points))
        return f"{markdown(header, rows)}\n\nFine-tuned neutral: {by_seed} by seed, {margin} above linear."

    def reader(self) -> str:
        deals = [dialogue for dialogue in read_dataset(self.dataset).splits["validation"] if dialogue.deal]
        right = sum(states_deal(self.game, dialogue) for dialogue in deals)
        return f"The last offer that it reads is the recorded deal in {right} of {len(deals)} dialogues."

    def cpu_seconds(self, folder: Path, **options: Any) -> float:
        """The processor time of offline training, which other load disturbs less than wall time."""

        def measure() -> float:
            started = time.process_time()
            nego.offline_train(self.buffer, folder, resume=True, **options)
            return time.process_time() - started

        return stored(folder.with_suffix(".json"), measure)

    def d3rlpy(self) -> str:
        import_module("d3rlpy")  # now, so that its seconds are in nobody's time
        ours, budget = self.play(self.models("offline")), self.cpu_seconds(self.out / "timed")

        def row(name: str, runs: dict[Path, float]) -> list[str]:
            games = self.play([nego.load_agent(folder) for folder in runs])
            margin = with_margin(lead(ours, games, self.game.points))
            return [name, f"{np.mean([*runs.values()]):.0f}", self.points(games), margin]

        rows = [["ours, offline", f"{budget:.0f}", self.points(ours), ""]]
        for algo in D3RLPY_ALGORITHMS:
            name, default, matched = algo.removeprefix("d3rlpy:"), {}, {}
            for seed in SEEDS:
                short, long = (self.out / f"{name}-{length}-{seed}" for length in ("default", "matched"))
                default[short] = spent = self.cpu_seconds(short, algo=algo, seed=seed)
                epochs = int(np.ceil(len(read_metrics(short)) * max(budget / spent, 1)))
                if not long.exists():
                    shutil.copytree(short, long)
                matched[long] = spent + self.cpu_seconds(long, algo=algo, seed=seed, epochs=epochs)
            rows += [row(f"{name}, default", default), row(f"{name}, same time", matched)]
        return markdown(["learner", "CPU seconds", "points a game", "our lead"], rows)

    def responses(self) -> str:
        rows = []
        for floor in (0, self.floor):
            takings = [report["players"][RESPONSE] for report in self.check("exploit", floor=floor)]
            shares = (
                [t[key]["mean"] for t in takings] for key in ("points_per_game", "model_points_per_game")
            )
            on_panel = self.play([model.with_floor(floor) for model in self.models("finetuned")])
            rows.append([floor, *map(with_range, shares), self.points(on_panel)])
        return markdown(["floor", "a best response takes", "left to the model", "on the panel"], rows)

    def calibration(self) -> str:
        reports = self.check("calibration")
        coverage = [[level["coverage"]["mean"] for level in report["levels"]] for report in reports]
        surprise = [report["mean_return"] - report["mean_forecast"] for report in reports]
        row = [*map(with_range, np.transpose(coverage)), with_range(surprise, "+.2f")]
        return markdown(["under the 10% quantile", "50%", "90%", "return less forecast"], [row])

    def estimates(self) -> str:
        reports = self.check("offline")
        rows = [
            [
                name,
                with_range([report["estimates"][name]["mean"] for report in reports], ".1f"),
                with_range([report["rehearsal"][name]["error"] for report in reports], "+.1f"),
            ]
            for name in reports[0]["estimates"]
        ]
        error = np.mean([report["mean_absolute_error"] for report in reports])
        people = f"People earned {with_margin(reports[0]['logged'])}. The mean error is {error:.2f}."
        return f"{markdown(['player', 'estimate', 'error'], rows)}\n\n{people}"


@click.command(help=__doc__)
@click.option("--dataset", type=click.Choice(list(CORPORA)), required=True)
@click.option("--out", type=Path, help="Each run's cost goes beside it.  [default: runs/benchmark/DATASET]")
@click.option("--only", type=click.Choice(PARTS), multiple=True, help="[default: every table]")
@jobs_option
def main(dataset: str, out: Path | None, only: tuple[str, ...], jobs: int) -> None:
    torch.set_num_threads(1)
    out = out or Path("runs/benchmark", dataset)
    in_parallel(jobs, partial(train, dataset, out), product(SEEDS, STYLES))
    study = Study(dataset, out)
    for part in only or PARTS:
        click.echo(f"{part}:\n\n{getattr(study, part)()}\n")


if __name__ == "__main__":
    main()
