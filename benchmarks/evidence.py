"""Measures the figures of docs/results-evidence.md for one corpus: three seeds of the neutral style.

Each model comes from a real `nego run`. Runs that are already in --out are kept, so it can share the
folder of dealornodeal.py or craigslist.py.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch
from study import SEEDS, timed

from nego_offline import load_agent, load_buffer, train
from nego_offline.agents.base import Contestant
from nego_offline.agents.model import Model
from nego_offline.agents.rosters import BASELINES
from nego_offline.arena.metrics import Results, average
from nego_offline.arena.venue import Venue
from nego_offline.learning.calibration import calibrate
from nego_offline.learning.evaluation import meet, panel
from nego_offline.learning.exploiter import best_response
from nego_offline.learning.fqe import evaluate_offline
from nego_offline.learning.journal import read_metrics
from nego_offline.learning.settings import PEERS
from nego_offline.reports.tables import table, with_margin

FLOORS = {"division": 7, "price": 4}
PARTS = "peers", "exploit", "calibration", "offline"


def seconds(model: Model) -> float:
    """In its epochs, which leaves out imports and saving for every learner alike."""
    return sum(row["seconds"] for row in read_metrics(model.path))


def points(by_seed: Sequence[Results], column: str = "payoff", less: Sequence[Results] = ()) -> str:
    """Pooled over seeds, or the paired difference from `less`."""
    games = Results.pooled(by_seed)
    figures = getattr(games, column) - (getattr(Results.pooled(less), column) if less else 0)
    return with_margin(average(games, 10 * figures))


def each_seed(by_seed: Sequence[Results]) -> str:
    return ", ".join(f"{10 * games.payoff.mean():.2f}" for games in by_seed)


class Evidence:
    def __init__(self, dataset: str, out: Path) -> None:
        out.mkdir(parents=True, exist_ok=True)
        timed(out / "buffer.h5", "build-buffer", "--dataset", dataset)
        runs = [out / f"neutral-{seed}" for seed in SEEDS]
        for seed, run in zip(SEEDS, runs, strict=True):
            timed(run, "run", "--dataset", dataset, "--style", "neutral", "--seed", str(seed), "--overwrite")
        self.out, self.buffer = out, load_buffer(out / "buffer.h5")
        self.offline_models, self.tuned = (
            [load_agent(r / s) for r in runs] for s in ("offline", "finetuned")
        )
        self.venue, self.panel = Venue.held_out(self.buffer), panel(self.buffer.game, self.buffer)

    def on_panel(self, players: Sequence[Contestant]) -> list[Results]:
        met = meet(self.venue, {str(n): player for n, player in enumerate(players)}, self.panel)
        return [Results.pooled(list(rows.values())) for rows in met.values()]

    def peers(self) -> str:
        groups = {"ours, offline": self.offline_models}
        for algo in PEERS:
            name, tuned, matched = algo.removeprefix("d3rlpy:"), [], []
            for seed, ours in zip(SEEDS, self.offline_models, strict=True):
                folder, longer = (self.out / f"{name}-{kind}-{seed}" for kind in ("tuned", "matched"))
                tuned.append(model := train(self.buffer, folder, algo=algo, seed=seed, resume=True))
                if not longer.exists():
                    shutil.copytree(folder, longer)
                model = load_agent(longer)
                while (left := seconds(ours) - seconds(model)) > 0:
                    done = len(read_metrics(longer))
                    epochs = done + int(np.ceil(0.8 * left * done / seconds(model)))
                    model = train(
                        self.buffer, longer, algo=algo, seed=seed, resume=True, offline_epochs=epochs
                    )
                matched.append(model)
            groups |= {f"{name}, same time": matched, f"{name}, stopped early": tuned}
        games = {name: self.on_panel(models) for name, models in groups.items()}
        games["linear script"] = self.on_panel([BASELINES["linear"]]) * len(SEEDS)
        rows = [
            [
                name,
                f"{np.mean([seconds(model) for model in groups[name]]):.0f}" if name in groups else "",
                points(results),
                each_seed(results) * (name in groups),
                points(games["ours, offline"], less=results) * (name != "ours, offline"),
            ]
            for name, results in games.items()
        ]
        return table(["player", "seconds", "points a game", "by seed", "our lead"], rows)

    def exploit(self) -> str:
        floor = FLOORS[self.buffer.game.name]
        targets = {
            "clone": [model.as_clone() for model in self.offline_models],
            "offline": self.offline_models,
            "fine-tuned": self.tuned,
            f"fine-tuned, `--floor {floor}`": [model.with_floor(floor) for model in self.tuned],
        }
        rows = []
        for name, models in targets.items():
            responses = [best_response(m, self.venue, self.buffer.scenarios("train"))[0] for m in models]
            games = [self.venue.play(r, m, "target") for r, m in zip(responses, models, strict=True)]
            script = [self.venue.play(BASELINES["linear"], model, "target") for model in models]
            figures = points(games), each_seed(games), points(games, "partner_payoff"), points(script)
            rows.append([name, *figures, points(self.on_panel(models))])
        header = [
            "model",
            "a best response takes",
            "by seed",
            "left to the model",
            "linear takes",
            "on the panel",
        ]
        return table(header, rows)

    def calibration(self) -> str:
        def row(name: str, report: dict[str, Any]) -> list[str]:
            return [
                name,
                *(
                    f"{with_margin(level['coverage'])} "
                    f"({level['clearly_below']:.2f} to {level['below_or_tied']:.2f})"
                    for level in report["levels"]
                ),
                f"{report['mean_return'] - report['mean_forecast']:+.2f}",
            ]

        rows = [
            row(f"{stage}, seed {seed}", calibrate(model, self.venue))
            for stage, models in {"fine-tuned": self.tuned, "offline": self.offline_models[:1]}.items()
            for seed, model in zip(SEEDS, models, strict=False)
        ]
        return table(["critic", "10%", "50%", "90%", "return less forecast"], rows)

    def offline(self) -> str:
        reports = [evaluate_offline(m, self.buffer, seed=s) for s, m in zip(SEEDS, self.tuned, strict=True)]
        rows = []
        for name in reports[0]["estimates"]:
            checks = [report["rehearsal"][name] for report in reports]
            rows.append(
                [
                    name,
                    ", ".join(with_margin(report["estimates"][name], 1) for report in reports),
                    f"{np.mean([check['rollouts']['mean'] for check in checks]):.2f}",
                    ", ".join(f"{check['error']:+.2f}" for check in checks),
                ]
            )
        error = np.mean([report["mean_absolute_error"] for report in reports])
        header = [
            "player",
            "estimate on the human logs, by seed",
            "roll-outs with the clone",
            "error there, by seed",
        ]
        people = with_margin(reports[0]["logged"])
        return f"{table(header, rows)}\n\nPeople earned {people}. The mean error is {error:.2f}."


@click.command(help=__doc__)
@click.option("--dataset", default="dealornodeal", show_default=True)
@click.option("--out", type=Path, help="[default: runs/benchmark/division, or price]")
@click.option("--only", type=click.Choice(PARTS), multiple=True)
def main(dataset: str, out: Path | None, only: tuple[str, ...]) -> None:
    torch.set_num_threads(1)
    evidence = Evidence(
        dataset, out or Path("runs/benchmark", "division" if dataset == "dealornodeal" else "price")
    )
    for part in only or PARTS:
        click.echo(f"{part}:\n\n{getattr(evidence, part)()}\n")


if __name__ == "__main__":
    main()
