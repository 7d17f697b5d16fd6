"""Fine-tuning after the opponent or its preferences change, beside learning from scratch and ablations."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click
import numpy as np
from anac_field import genius_domain
from cases import GAME, Case, over_cases, run_all
from study import jobs_option

from nego_offline import load_agent
from nego_offline.agents.model import Model
from nego_offline.agents.network import MoveNetwork
from nego_offline.buffer.contents import Buffer
from nego_offline.games.base import Array
from nego_offline.games.multi_issue.domain import Domain, Profile
from nego_offline.learning import stages
from nego_offline.learning.journal import Job
from nego_offline.learning.settings import Settings
from nego_offline.reports.figures import publishing
from nego_offline.reports.tables import table, with_margin

EPOCHS, GAMES_PER_EPOCH = 16, Settings.for_game(GAME).games_per_epoch
GAMES = GAMES_PER_EPOCH * np.arange(EPOCHS + 1)
EARLY = 4  # epochs in which a fall counts as a collapse
FULL, SCRATCH = "in full", "from scratch"
# The settings of offline training, and then of fine-tuning.
VARIANTS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    FULL: ({}, {}),
    "no ensemble": ({"ensemble": 1}, {}),
    "no balanced replay": ({}, {"replay": "uniform"}),
    "no conservative term": ({"conservatism": 0.0}, {}),
    SCRATCH: ({}, {"replay": "fixed", "logged_share": 0.0}),
}
CHANGES = "opponent", "preferences"
# A domain, the opponent in its logs, and the one that follows it.
STORIES = (
    ("Laptop", "conceder", "TheFawkes"),
    ("Camera", "linear", "ParsCat"),
    ("Outfit", "tit-for-tat", "Atlas3"),
    ("Coffee", "Atlas3", "boulware"),
    ("Icecream", "boulware", "linear"),
    ("HouseKeeping", "TheFawkes", "tit-for-tat"),
)


@dataclass(frozen=True)
class Story(Case):
    successor: str

    def after(self, change: str) -> Case:
        if change == "opponent":
            return Case(self.domain, self.successor)
        return Case(shuffled(self.domain, np.random.default_rng(self.seed)), self.opponent)


def shuffled(domain: Domain, rng: np.random.Generator) -> Domain:
    """The second profile's weights are dealt anew to the issues, and its evaluations to their values."""
    kept, old = domain.profiles
    weights = rng.permutation([adds.max() for adds in old.contributions])
    evaluations = [rng.permutation(adds) for adds in old.contributions]
    terms = {"reservation": old.reservation, "discount": old.discount}
    return Domain(
        f"{domain.name} shuffled",
        (kept, Profile.weighted(old.name, old.issues, weights, evaluations, **terms)),
    )


def learning_curve(start: Model, logs: Buffer, case: Case, out: Path, **chosen: Any) -> list[float]:
    """The payoff before fine-tuning, and after each epoch."""
    curve = [case.payoff(start)]

    def measure_each(epochs: range, _: str) -> Iterator[int]:
        for epoch in epochs:
            yield epoch
            curve.append(case.payoff(load_agent(out)))

    settings = stages.finetune_settings(start, seed=case.seed, finetune_epochs=EPOCHS, **chosen)
    job = Job(overwrite=True, track=measure_each)
    stages.finetune(start, logs, settings, out, job, case.scenarios, case.lineup(case.opponent))
    return curve


def untrained(model: Model) -> Model:
    networks = {
        name: MoveNetwork(GAME, model.architecture, len(network.embed.weight), seed=seed)
        for seed, (name, network) in enumerate(model.networks.items())
    }
    return replace(model, networks=networks)


def measure(story: Story, folder: Path) -> dict[str, dict[str, list[float]]]:
    cases = {change: story.after(change) for change in CHANGES}
    curves = {
        name: {"best script": [max(case.scripts.values())] * len(GAMES)} for name, case in cases.items()
    }
    for variant, (offline, online) in VARIANTS.items():
        start = story.train(folder, " ".join(["cql", *offline]), algo="cql", **offline)
        start = untrained(start) if variant == SCRATCH else start
        for change, case in cases.items():
            curves[change][variant] = learning_curve(
                start, story.logs(folder), case, folder / "finetuned", **online
            )
    return curves


def games_needed(curve: Array, scratch: Array) -> int:
    """Until the curve reaches 95% of the scratch learner's final payoff; an epoch more if it never does."""
    return GAMES_PER_EPOCH * int(np.append(curve >= 0.95 * scratch[-1], True).argmax())


def summary(curves: dict[str, Array]) -> str:
    def row(variant: str) -> list[str]:
        own = curves[variant]
        needed = over_cases(np.stack([own, curves[SCRATCH]], axis=1), lambda mean: games_needed(*mean))
        figures = own[:, 0], own[:, 1 : EARLY + 1].min(axis=1) - own[:, 0], own.mean(axis=1), own[:, -1]
        return [
            variant,
            *(with_margin(over_cases(figure), 3) for figure in figures),
            "{mean:.0f} ({low:.0f} to {high:.0f})".format(**needed),
        ]

    header = ["learner", "before", "worst early change", "along the curve", "final", "games to 95%"]
    best = with_margin(over_cases(curves["best script"][:, 0]), 3)
    return table(header, [*map(row, VARIANTS), ["best script", "", "", "", best, ""]])


def draw(curves: dict[str, dict[str, Array]], path: Path) -> None:
    with publishing(path, (10, 4)) as figure:
        for axes, change in zip(figure.subplots(1, 2), CHANGES, strict=True):
            best = curves[change]["best script"]
            for variant in VARIANTS:
                # Relative to each case's best script, or the bands would show only how the domains differ.
                pairs = np.stack([curves[change][variant].T, best.T], axis=2)
                points = [over_cases(pair, lambda mean: mean[0] / mean[1]) for pair in pairs]
                mean, low, high = ([point[name] for point in points] for name in ("mean", "low", "high"))
                axes.plot(GAMES, mean, label=variant, linewidth=2.5 if variant == FULL else 1.2)
                axes.fill_between(GAMES, low, high, alpha=0.1)
            axes.axhline(1, color="0.4", linestyle=":", label="best script")
            axes.set(title=f"new {change}", xlabel="games after the change", ylabel="utility / best script's")
        axes.legend(loc="lower right")


@click.command()
@click.option("--out", type=Path, default="runs/multi-issue-adaptation", show_default=True)
@jobs_option
def main(out: Path, jobs: int) -> None:
    """Prints the adaptation tables of docs/results-multi-issue.md, and draws OUT/adaptation.png."""
    stories = [Story(genius_domain(name), *opponents) for name, *opponents in STORIES]
    results = run_all(measure, stories, out, jobs)
    curves = {
        change: {name: np.array([result[change][name] for result in results]) for name in results[0][change]}
        for change in CHANGES
    }
    for change in CHANGES:
        click.echo(f"New {change}:\n\n{summary(curves[change])}\n")
    draw(curves, out / "adaptation.png")


if __name__ == "__main__":
    main()
