"""Two studies of learning on the ANAC 2013 domains. Whatever is finished in --out is kept."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import cycle
from pathlib import Path
from typing import Any

import click
import numpy as np
from anac import ANAC_2013, genius_domain
from common import in_parallel, jobs_option, over_rows, stored

import nego_offline as nego
from nego_offline.agents.network import MoveNetwork, NetworkPlayer
from nego_offline.agents.pool import MIX, PlayerPool, find_player
from nego_offline.arena.collect import log_games
from nego_offline.buffer.file import save_buffer
from nego_offline.core.game import Array
from nego_offline.core.player import AnyPlayer
from nego_offline.core.scenarios import Scenarios
from nego_offline.display import markdown
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.evaluation.metrics import with_margin
from nego_offline.games.multi_issue.domain import Domain, Profile
from nego_offline.progress import listening

GAME = nego.make_game("multi-issue")
LOGGED_GAMES, TRIAL_GAMES, MEASURED_GAMES = 1000, 200, 64
AIM, BAND = 0.775, (0.7, 0.85)  # what the logged behaviour should earn, of the best script's payoff
PARTS = 20  # in which a behaviour is blended
OPPONENTS = "boulware TheFawkes tit-for-tat Atlas3 linear ParsCat".split()
# A domain, the opponent in its logs, and the one that follows it.
SUCCESSIONS = (
    ("Laptop", "conceder", "TheFawkes"),
    ("Camera", "linear", "ParsCat"),
    ("Outfit", "tit-for-tat", "Atlas3"),
    ("Coffee", "Atlas3", "boulware"),
    ("Icecream", "boulware", "linear"),
    ("HouseKeeping", "TheFawkes", "tit-for-tat"),
)
EPOCHS, GAMES_PER_EPOCH, SCRATCH = 16, 128, "from scratch"
# The settings of offline training, and then of fine-tuning.
VARIANTS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "in full": ({}, {}),
    "no ensemble": ({"ensemble": 1}, {}),
    "no balanced replay": ({}, {"replay": "uniform"}),
    "no conservative term": ({"conservatism": 0.0}, {}),
    SCRATCH: ({}, {"replay": "fixed", "logged_share": 0.0}),
}


@dataclass(frozen=True)
class Case:
    """A domain with an opponent. In the study of adaptation, `successor` is the opponent that follows."""

    domain: Domain
    opponent: str
    successor: str = ""

    @property
    def name(self) -> str:
        return f"{self.domain.name} v {self.opponent}"

    @property
    def seed(self) -> int:
        return zlib.crc32(self.name.encode())

    @cached_property
    def scenarios(self) -> Scenarios:
        return Scenarios(self.domain.name, np.array([self.domain.name], object), self.domain.scenario()[None])

    @cached_property
    def scripts(self) -> dict[str, float]:
        return {name: self.payoff(script) for name, script in GAME.spec.scripts.baselines.items()}

    def payoff(self, player: AnyPlayer) -> float:
        """The mean utility in fresh games, which have a random stream of their own."""
        test_set = EvaluationSet(GAME, self.name, self.scenarios.tables, self.seed, MEASURED_GAMES // 4)
        return float(test_set.play(player, find_player(self.opponent, GAME), stream="\x01").payoff.mean())

    def logs(self, folder: Path) -> nego.Buffer:
        """Games of "mix", blended with the best or the worst script so as to earn AIM."""

        def games(behaviour: list[str], count: int) -> nego.Buffer:
            ours, theirs = (
                PlayerPool.of(names, GAME, np.random.default_rng(self.seed))
                for names in (behaviour, self.opponent)
            )
            return log_games(GAME, self.scenarios, ours, theirs, count, self.seed)

        if not (path := folder / "logs.h5").exists():
            aim, plain = AIM * max(self.scripts.values()), earned(games([MIX], TRIAL_GAMES))
            added = (max if plain < aim else min)(self.scripts, key=self.scripts.__getitem__)
            parts = round(PARTS * np.clip((aim - plain) / (self.scripts[added] - plain or 1), 0, 1))
            save_buffer(games([added] * parts + [MIX] * (PARTS - parts), LOGGED_GAMES), path)
        return nego.load_buffer(path)

    def train(self, folder: Path, algo: str, **settings: Any) -> nego.Model:
        out = folder / " ".join([algo, *settings])
        return nego.offline_train(self.logs(folder), out, algo=algo, seed=self.seed, resume=True, **settings)

    def learning_curve(self, start: nego.Model, logs: nego.Buffer, out: Path, **options: Any) -> list[float]:
        """The payoff before fine-tuning, and after each epoch."""
        curve = [self.payoff(start)]

        def measure_each(epochs: range, _: str) -> Iterator[int]:
            for epoch in epochs:
                yield epoch
                curve.append(self.payoff(nego.load_agent(out)))

        options |= {"domain": self.scenarios, "opponent": self.opponent, "games_per_epoch": GAMES_PER_EPOCH}
        with listening(track=measure_each):
            nego.finetune(start, out, buffer=logs, epochs=EPOCHS, seed=self.seed, overwrite=True, **options)
        return curve


def earned(logs: nego.Buffer) -> float:
    return float(logs.episodes()["payoff"].mean())


def shuffled(domain: Domain, rng: np.random.Generator) -> Domain:
    """The domain with the second profile's weights and evaluations dealt anew."""
    kept, old = domain.profiles
    weights = rng.permutation([adds.max() for adds in old.contributions])
    evaluations = [rng.permutation(adds) for adds in old.contributions]
    terms = {"reservation": old.reservation, "discount": old.discount}
    new = Profile.weighted(old.name, old.issues, weights, evaluations, **terms)
    return Domain(f"{domain.name} shuffled", (kept, new))


def untrained(model: nego.Model) -> nego.Model:
    networks = {
        name: MoveNetwork(model.observer(GAME), model.architecture, len(network.embed.weight), seed=seed)
        for seed, (name, network) in enumerate(model.networks.items())
    }
    return replace(model, networks=networks)


def measure_offline(case: Case, folder: Path) -> dict[str, float]:
    cql, dsac = case.train(folder, "cql"), case.train(folder, "dsac", mandates=False)
    return {
        "behaviour": earned(case.logs(folder)),
        "clone": case.payoff(NetworkPlayer(dsac.networks["clone"])),
        "best script": max(case.scripts.values()),
        "CQL": case.payoff(cql),
        "DSAC": case.payoff(dsac),
    }


def measure_adaptation(case: Case, folder: Path) -> dict[str, dict[str, list[float]]]:
    """Each variant's learning curve, by change."""
    changes = {
        "opponent": Case(case.domain, case.successor),
        "preferences": Case(shuffled(case.domain, np.random.default_rng(case.seed)), case.opponent),
    }
    curves = {name: {"best script": [max(after.scripts.values())]} for name, after in changes.items()}
    for variant, (before, online) in VARIANTS.items():
        start, logs = case.train(folder, "cql", **before), case.logs(folder)
        start = untrained(start) if variant == SCRATCH else start
        for name, after in changes.items():
            curves[name][variant] = after.learning_curve(start, logs, folder / "finetuned", **online)
    return curves


def run_case(measure: Callable[[Case, Path], Any], out: Path, case: Case) -> Any:
    return stored(out / case.name / "result.json", partial(measure, case, out / case.name))


def offline(out: Path, jobs: int) -> str:
    cases = [Case(genius_domain(name), opponent) for name, opponent in zip(ANAC_2013, cycle(OPPONENTS))]
    results = in_parallel(jobs, partial(run_case, measure_offline, out), cases)
    kept = [case for case in results if BAND[0] <= case["behaviour"] / case["best script"] <= BAND[1]]
    rows = []
    for name in results[0]:
        pairs = np.array([[case[name], case["behaviour"]] for case in kept])
        gain = over_rows(pairs, lambda mean: 100 * (mean[0] / mean[1] - 1))
        rows.append([name, with_margin(over_rows(pairs[:, 0])), with_margin(gain, 0)])
    return markdown([f"over {len(kept)} cases", "utility", "% above the behaviour"], rows)


def games_needed(curves: Array) -> int:
    """The games until a curve reaches 95% of the second one's end; an epoch more if it never does."""
    return GAMES_PER_EPOCH * int(np.append(curves[0] >= 0.95 * curves[1, -1], True).argmax())


def adaptation(out: Path, jobs: int) -> str:
    cases = [Case(genius_domain(name), *opponents) for name, *opponents in SUCCESSIONS]
    results, rows = in_parallel(jobs, partial(run_case, measure_adaptation, out), cases), []
    for change, learners in results[0].items():
        curves = {name: np.array([case[change][name] for case in results]) for name in learners}
        for name in VARIANTS:
            own = curves[name]
            figures = [with_margin(over_rows(each), 3) for each in (own[:, 0], own.mean(axis=1), own[:, -1])]
            needed = over_rows(np.stack([own, curves[SCRATCH]], axis=1), games_needed)
            rows.append([change, name, *figures, "{mean:.0f} ({low:.0f} to {high:.0f})".format(**needed)])
        rows.append(
            [change, "best script", "", "", with_margin(over_rows(curves["best script"][:, 0]), 3), ""]
        )
    return markdown(["new", "learner", "before", "along the curve", "final", "games to 95%"], rows)


STUDIES = {"offline": offline, "adaptation": adaptation}


@click.command(help=__doc__)
@click.argument("study", type=click.Choice(list(STUDIES)))
@click.option("--out", type=Path, default="runs/multi-issue", show_default=True)
@jobs_option
def main(study: str, out: Path, jobs: int) -> None:
    click.echo(STUDIES[study](out / study, jobs))


if __name__ == "__main__":
    main()
