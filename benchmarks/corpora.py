"""Measures some seeds of `nego run` on one corpus. Whatever is finished in --out is kept."""

import os
import shutil
import time
import tomllib
from dataclasses import replace
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch
from common import in_parallel, jobs_option, stored, with_range
from partners import CONCEDERS
from through_text import in_a_division, in_a_sale

import nego_offline as nego
from nego_offline.agents.model import is_model
from nego_offline.agents.network import NetworkPlayer
from nego_offline.arena.play import play_against
from nego_offline.buffer.split import record
from nego_offline.core.bargaining import Act
from nego_offline.core.player import AnyPlayer, Players
from nego_offline.core.registry import presenter_of
from nego_offline.core.styles import STYLES
from nego_offline.display import markdown
from nego_offline.evaluation.best_response import best_response
from nego_offline.evaluation.best_script import best_script
from nego_offline.evaluation.evaluation import evaluation_for
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.evaluation.metrics import Results, lead, ratio, tail, under_pressure, with_margin
from nego_offline.evaluation.panel import CLONE, PEOPLE, find_opponents, people_model
from nego_offline.evaluation.yardstick import BEST_SCRIPT, Yardstick, prediction
from nego_offline.games.price.brief import LOWEST_SALE
from nego_offline.games.price.game import SELLER, listing_shares
from nego_offline.games.price.limits import BASELINES, Sales
from nego_offline.learning.checkpoints import read_metrics
from nego_offline.learning.d3rlpy import D3RLPY_ALGORITHMS
from nego_offline.logs.datasets import read_dataset
from nego_offline.logs.parsing import states_deal
from nego_offline.partners.decisions import Decisions
from nego_offline.reports.people import likeness_tables
from nego_offline.workflow.inputs import BUFFER

FIRMNESSES = 0, 0.75  # beside the default
PEOPLE_GAMES = 12_000  # of each player against the model of people
TUNING_GAMES = 10_000  # in each round of the search for the best script
CORPORA = {"dealornodeal": "pareto_optimal", "craigslistbargain": "unusual_prices"}  # with a telling metric
PARTS = "people styles conceders pressure text limits responses calibration reader d3rlpy estimates".split()


def train(out: Path, settings: dict[str, Any], seed: int) -> None:
    """The stages of `nego run`, but for its evaluation."""
    if not (
        is_model(tuned := out / f"neutral-{seed}" / "finetuned") and nego.load_agent(tuned).card.finished
    ):
        start = nego.offline_train(
            out / BUFFER, tuned.with_name("offline"), seed=seed, resume=True, **settings
        )
        nego.finetune(start, tuned, seed=seed, resume=True, **settings)


class Study:
    """The finished runs of one corpus, with a method for each table."""

    def __init__(self, dataset: str, out: Path, seeds: range) -> None:
        self.seeds = seeds
        self.dataset, self.out, self.buffer = dataset, out, nego.load_buffer(out / BUFFER)
        self.game, self.own_metric = self.buffer.game, CORPORA[dataset]
        self.evaluation = evaluation_for(self.game)(EvaluationSet.held_out(self.buffer), self.buffer)

    @cached_property
    def panel(self) -> dict[str, AnyPlayer]:
        return find_opponents(None, self.game, self.buffer)

    def models(self, stage: str) -> list[nego.Model]:
        return [nego.load_agent(self.out / f"neutral-{seed}" / stage) for seed in self.seeds]

    def play(self, players: list[Any], opponents: Players | None = None) -> Results:
        """The games of one player's seeds against those opponents, or else the panel."""
        by_number = {str(number): player for number, player in enumerate(players)}
        return Results.of_runs(self.evaluation.play_pooled(by_number, opponents or self.panel).values())

    def points(self, games: Results) -> str:
        return with_margin(self.evaluation.figures(games)["points_per_game"])

    def check(self, name: str, **options: Any) -> list[Any]:
        """A check of `nego.evaluate` on each fine-tuned neutral model."""
        file = "-".join(map(str, [name, *options.values()]))
        options[name] = True
        evaluate = partial(nego.evaluate, buffer=self.buffer, **options)
        return [
            stored(self.out / f"{file}-{seed}.json", partial(evaluate, model, seed=seed))[name]
            for seed, model in zip(self.seeds, self.models("finetuned"), strict=True)
        ]

    @cached_property
    def yardstick(self) -> Yardstick:
        return Yardstick.fit(self.buffer, games=TUNING_GAMES)

    def against_people(self, players: list[Any]) -> Results:
        test_set = self.evaluation.test_set
        test_set = replace(test_set, repeats=PEOPLE_GAMES // (4 * len(test_set.tables)))
        return Results.of_runs(test_set.play(player, self.yardstick.people, PEOPLE) for player in players)

    def people(self) -> str:
        tuned, points = self.models("finetuned"), self.game.points
        players: dict[str, list[Any]] = {"fine-tuned": tuned, "offline": self.models("offline")}
        players |= {
            "firmness 0": [model.with_mandate(0) for model in tuned],
            "ready": [nego.load_agent(self.game.name)],
        }
        players |= {CLONE: [NetworkPlayer(model.networks["clone"]) for model in tuned]}
        players |= {
            BEST_SCRIPT: [self.yardstick.script],
            "linear": [self.game.spec.scripts.baselines["linear"]],
        }
        games = {name: self.against_people(seeds) for name, seeds in players.items()}
        rows = []
        for name, each in games.items():
            paired = each if len(players[name]) > 1 else Results.of_runs([each] * len(tuned))
            agreement = with_margin(self.evaluation.figures(each)["agreement"])
            rows.append(
                [name, self.points(each), agreement, with_margin(lead(games["fine-tuned"], paired, points))]
            )
        table = markdown(["player", "points a game", "agreement", "the fine-tuned agent's lead"], rows)
        by_seed = with_range(games["fine-tuned"].payoff.reshape(len(tuned), -1).mean(axis=1) * points)
        checks = self.yardstick.checks
        rivals = {
            "partner model": tuned[0].partner,
            "trees on its data": people_model(self.game, self.buffer, "train"),
        }
        foreseen = {
            name: prediction(each, self.buffer, self.buffer.split("validation"))
            for name, each in rivals.items()
        }
        likeness = likeness_tables(
            checks | {"prediction": checks["prediction"] | foreseen}, self.evaluation.logged()
        )
        notes = f"By seed: {by_seed}. The best script {checks['script']}.{self.openings(tuned)}"
        return "\n\n".join([table, notes, *(each.text() for each in likeness)])

    def openings(self, models: list[nego.Model]) -> str:
        """In a sale, the 5th and 95th percentile of each role's first price."""
        if self.game.name != "price":
            return ""
        (tables, seats, _), rng = self.evaluation.test_set.four_ways(), np.random.default_rng(0)

        def first_prices(logged: Decisions) -> str:
            first = (self.game.acts[logged.actions] >= Act.PROPOSE) & ~logged.flag("has_asked")
            prices = np.abs(logged.at.offers[np.arange(len(first)), logged.view.slots_of(logged.actions)])
            ends = (np.percentile(prices[first & (logged.at.role == role)], [5, 95]) for role in (0, 1))
            return "buying {:.0%} to {:.0%}, selling {:.0%} to {:.0%}".format(*np.concatenate(list(ends)))

        def played(model: nego.Model) -> Decisions:
            moves = play_against(self.game, model, [self.yardstick.people], tables, 0 * seats, seats, rng)
            return Decisions.of(
                self.game, record(self.buffer.observer, tables, moves, source="", seats=1 - seats)
            )

        sides = {"people": Decisions.of(self.game, self.buffer.split("validation"))}
        sides |= {model.name: played(model) for model in (*models, nego.load_agent("price"))}
        return "".join(f"\nOpenings of {name}: {first_prices(each)}." for name, each in sides.items())

    def styles(self) -> str:
        tuned = self.models("finetuned")
        players: dict[str, list[Any]] = {s: [model.with_mandate(style=s) for model in tuned] for s in STYLES}
        players["offline, neutral"] = self.models("offline")
        players[CLONE] = [NetworkPlayer(model.networks["clone"]) for model in tuned]
        players |= {name: [script] for name, script in self.game.spec.scripts.baselines.items()}
        games = {name: self.play(seeds) for name, seeds in players.items()}
        metrics = "points_per_game", "agreement", self.own_metric

        def cells(figures: Any) -> list[str]:
            return [with_margin(figures[metric]) for metric in metrics]

        rows = [
            [name, *cells(self.evaluation.figures(each))]
            + [with_margin(tail(each, self.game.points, best)) for best in (False, True)]
            for name, each in games.items()
        ]
        rows.append(["humans, with each other", *cells(self.evaluation.logged()), "", ""])
        header = "player", "points a game", "agreement", self.own_metric, "worst fifth", "best fifth"
        by_seed = with_range(
            games["neutral"].payoff.reshape(len(self.seeds), -1).mean(axis=1) * self.game.points
        )
        leads = self.leads(games, "neutral", "offline, neutral")
        return f"{markdown(header, rows)}\n\nNeutral, by seed: {by_seed}. {leads}"

    def leads(self, games: dict[str, Results], *names: str) -> str:
        best = max(self.game.spec.scripts.baselines, key=lambda name: games[name].payoff.mean())
        script = Results.of_runs([games[best]] * len(self.seeds))
        margins = (f"{name} {with_margin(lead(games[name], script, self.game.points))}" for name in names)
        return f"Over {best}, which earns {self.points(games[best])}: {'; '.join(margins)}."

    @cached_property
    def conceders_script(self) -> AnyPlayer:
        scenarios, rng = self.buffer.scenarios("train").tables, np.random.default_rng(0)
        return best_script(self.game, list(CONCEDERS.values()), scenarios, rng)

    def conceders(self) -> str:
        """Against all, and against those that never leave, each beside the script that is tuned for them."""
        patient = {name: each for name, each in CONCEDERS.items() if each.patience > self.game.rounds}
        scenarios, rng = self.buffer.scenarios("train").tables, np.random.default_rng(0)
        groups = {"all": (CONCEDERS, self.conceders_script)}
        groups["patient"] = patient, best_script(self.game, list(patient.values()), scenarios, rng)
        rows = []
        for name, (partners, script) in groups.items():
            ours, theirs = self.play(self.models("finetuned"), partners), self.play([script], partners)
            margin = lead(ours, Results.of_runs([theirs] * len(self.seeds)), self.game.points)
            rows.append([name, self.points(ours), self.points(theirs), with_margin(margin)])
        return markdown(["conceders", "the agent", "the best script", "lead"], rows)

    def pressure(self) -> str:
        bullies, rows = self.game.spec.scripts.pressure, []
        tuned = self.models("finetuned")
        firmnesses = sorted({*FIRMNESSES, tuned[0].card.firmness})
        players = {f"firmness {n:g}": [model.with_mandate(n) for model in tuned] for n in firmnesses}
        for name, seeds in (players | {"linear": [self.game.spec.scripts.baselines["linear"]]}).items():
            games = {bully: self.play(seeds, {bully: script}) for bully, script in bullies.items()}
            figures = under_pressure(games, self.game.points)
            taken = (with_margin(figures[key]) for key in ("takes", "leaves"))
            rows.append([name, figures["worst_bully"], *taken])
        return markdown(["player", "the best bully", "takes", "leaves"], rows)

    def text(self) -> str:
        models, scenarios = self.models("finetuned"), self.evaluation.test_set.tables
        return (
            in_a_sale(models)
            if self.game.name == "price"
            else in_a_division(models, scenarios, self.conceders_script)
        )

    def limits(self) -> str:
        if self.game.name != "price":
            return "Only a sale has two limits."
        test_set = self.evaluation.test_set
        players = {"neutral": self.models("finetuned")} | {
            name: [script] for name, script in BASELINES.items()
        }
        sales = {
            name: Sales.of_runs([Sales.play(p, test_set) for p in seeds]) for name, seeds in players.items()
        }
        figures = {name: each.figures() for name, each in sales.items()}
        table = presenter_of(self.game).more_tables({"two_limits": figures})[0].markdown()
        best = max(BASELINES, key=lambda name: figures[name]["share_of_surplus"]["mean"])
        ours, theirs = sales["neutral"], Sales.of_runs([sales[best]] * len(self.seeds))
        margin = ratio(ours.scenario, ours.shares - theirs.shares, ours.surplus > 0, ours.run)
        return f"{table}\n\nIts share of the surplus less {best}'s: {with_margin(margin, 3)}."

    def reader(self) -> str:
        deals = [dialogue for dialogue in read_dataset(self.dataset).splits["validation"] if dialogue.deal]
        right = sum(states_deal(self.game, dialogue, self.buffer.reader) for dialogue in deals)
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
            for seed in self.seeds:
                short, long = (self.out / f"{name}-{length}-{seed}" for length in ("default", "matched"))
                default[short] = spent = self.cpu_seconds(short, algo=algo, seed=seed)
                epochs = int(np.ceil(len(read_metrics(short)) * max(budget / spent, 1)))
                if not long.exists():
                    shutil.copytree(short, long)
                matched[long] = spent + self.cpu_seconds(long, algo=algo, seed=seed, epochs=epochs)
            rows += [row(f"{name}, default", default), row(f"{name}, same time", matched)]
        return markdown(["learner", "CPU seconds", "points a game", "our lead"], rows)

    def responses(self) -> str:
        def respond(seed: int, model: nego.Model) -> list[float]:
            test_set = self.evaluation.test_set
            games = test_set.play(
                best_response(model, self.game, self.buffer.scenarios("train"), seed=seed)[0], model
            )
            points = [float(side.mean()) * self.game.points for side in (games.payoff, games.partner_payoff)]
            if self.game.name != "price":
                return points
            tables, seats, _ = test_set.four_ways()
            from_seller = np.nan_to_num((1 - listing_shares(games.deals)) / (1 - LOWEST_SALE)).clip(0, 1)
            return [*points, float(np.where(tables[:, SELLER] == seats, games.payoff, from_seller).mean())]

        rows = [
            stored(self.out / f"response-{seed}.json", partial(respond, seed, model))
            for seed, model in zip(self.seeds, self.models("finetuned"), strict=True)
        ]
        header = "a best response takes", "left to the model", "its share of the model's surplus"
        return markdown(header[: len(rows[0])], [list(map(with_range, np.transpose(rows)))])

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
@click.option("--out", type=Path, help="[default: runs/benchmark/DATASET]")
@click.option("--only", type=click.Choice(PARTS), multiple=True, help="[default: every table]")
@click.option("--seeds", type=click.IntRange(min=1), default=3, show_default=True)
@click.option("--config", type=Path, help="A TOML file of settings. Give it an --out of its own.")
@jobs_option
def main(
    dataset: str, out: Path | None, only: tuple[str, ...], seeds: int, config: Path | None, jobs: int
) -> None:
    torch.set_num_threads(1)
    if min(jobs, seeds) > 1:
        os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")  # the seeds share the cores
    out = out or Path("runs/benchmark", dataset)
    if not (out / BUFFER).exists():
        nego.build_buffer(out / BUFFER, dataset=dataset)
    in_parallel(jobs, partial(train, out, tomllib.loads(config.read_text()) if config else {}), range(seeds))
    study = Study(dataset, out, range(seeds))
    for part in only or PARTS:
        click.echo(f"{part}:\n\n{getattr(study, part)()}\n")


if __name__ == "__main__":
    main()
