"""The study of PPO in the trade game. It also makes the shipped checkpoints."""

import json
import shutil
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch
from cases import over_cases
from study import jobs_option, timed

from nego_offline import load_agent
from nego_offline.agents.base import Contestant
from nego_offline.agents.lineup import find_player
from nego_offline.agents.traders import BASELINES
from nego_offline.arena.metrics import Results, average
from nego_offline.games.base import Array
from nego_offline.games.trade.game import TradeGame
from nego_offline.learning.journal import METRICS
from nego_offline.learning.trade_evaluation import BEST_CONSTANT, Market
from nego_offline.reports.figures import publishing
from nego_offline.reports.tables import table, with_margin

GAME, SEEDS, STEPS = TradeGame(), range(5), 1_000_000
ARMS = {"league": (), "selfish league": ("--goodwill", "0"), "fixed opponent": ("--opponent", "trader")}
CHECKPOINTS = {"trade-250k": 250_000, "trade-1m": 1_000_000, "trade-2m": 2_000_000}
OPPONENTS = (*BASELINES, "constant")
SCENARIOS, SEED_SCENARIOS = 1000, 200  # for the checkpoints, and for each of the many other models

Pair = tuple[str, str]  # a player and its opponent, by name or folder


def train(out: Path, steps: int, *flags: str) -> dict[str, float]:
    return timed(out, "ppo-train", "--timesteps", str(steps), "--eval-interval", "50000", "--resume", *flags)


def make_checkpoints(out: Path) -> None:
    """They are stages of one run, with seed 0."""
    earlier = None
    for name, steps in CHECKPOINTS.items():
        if earlier and not (out / "stages" / name).exists():
            shutil.copytree(earlier, out / "stages" / name)
        train(earlier := out / "stages" / name, steps)
        replace(load_agent(earlier), path=out / "shipped" / name).save()


@cache
def market(scenarios: int) -> Market:
    return Market.fresh(GAME, scenarios)


def play(scenarios: int, pair: Pair) -> Results:
    place, opponent = market(scenarios), find_player(pair[1], GAME)
    player: Contestant = (
        place.best_constant(opponent) if pair[0] == BEST_CONSTANT else find_player(pair[0], GAME)
    )
    return place.play(player, opponent)


def play_all(pairs: Iterable[Pair], scenarios: int, jobs: int) -> dict[Pair, Results]:
    pairs = list(dict.fromkeys(pairs))
    with ProcessPoolExecutor(jobs, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        return dict(zip(pairs, pool.map(partial(play, scenarios), pairs), strict=True))


def mean(results: Results, figures: Array) -> str:
    return with_margin(average(results, figures))


def checkpoint_tables(checkpoints: list[str], jobs: int) -> str:
    scripts, opponents = [*BASELINES, BEST_CONSTANT], [*OPPONENTS, *checkpoints]
    games = play_all(product([*checkpoints, *scripts], opponents), SCENARIOS, jobs)

    def lead(opponent: str) -> str:
        rivals = (games[name, opponent] for name in ("random", "greedy", BEST_CONSTANT))
        ours, best = games[checkpoints[-1], opponent], max(rivals, key=lambda results: results.payoff.mean())
        return mean(ours, ours.payoff - best.payoff)

    gains = [
        [Path(player).name, *(mean(games[player, o], games[player, o].payoff) for o in opponents)]
        for player in (*checkpoints, *scripts)
    ]
    header = ["gain against", *(Path(name).name for name in opponents)]
    shares = {
        Path(n).name: market(SCENARIOS).figures(games[n, n]) for n in (*checkpoints, "greedy", "trader")
    }
    rows = [
        [name, *(with_margin(figures[f"share_of_{kind}"], 3) for kind in ("optimum", "voluntary_optimum"))]
        for name, figures in shares.items()
    ]
    optimum, voluntary = market(SCENARIOS).optima.mean(axis=0)
    return "\n\n".join(
        [
            table(header, [*gains, ["trade-2m's lead", *map(lead, opponents)]]),
            table(
                ["against itself", f"of the optimum, {optimum:.1f}", f"of the voluntary, {voluntary:.1f}"],
                rows,
            ),
        ]
    )


def arms_table(runs: dict[str, list[str]], jobs: int) -> str:
    """Each figure is over seeds: the mean, and the lowest and highest."""

    def partners(folders: list[str], seed: int) -> list[str]:
        return [*BASELINES, folders[seed], folders[seed - 1]]

    pairs = [
        (folders[n], other) for folders in runs.values() for n in SEEDS for other in partners(folders, n)
    ]
    games, rows = play_all(pairs, SEED_SCENARIOS, jobs), []
    for arm, folders in runs.items():
        results = [[games[folders[n], other] for other in partners(folders, n)] for n in SEEDS]
        gains = [[against.payoff.mean() for against in seed[:-2]] for seed in results]
        shares = [
            [market(SEED_SCENARIOS).figures(r)["share_of_optimum"]["mean"] for r in s[-2:]] for s in results
        ]
        rows.append(
            [
                arm,
                *map(partial(spread, 1), np.transpose(gains)),
                *map(partial(spread, 2), np.transpose(shares)),
            ]
        )
    for name in ("greedy", "trader"):
        against = play_all(product([name], BASELINES), SEED_SCENARIOS, jobs).values()
        rows.append([f"{name}, the script", *(mean(r, r.payoff) for r in against), "", ""])
    return table(
        ["trained with", *(f"against {n}" for n in BASELINES), "with itself", "with another seed"], rows
    )


def spread(decimals: int, figures: Array) -> str:
    return f"{figures.mean():.{decimals}f} ({figures.min():.{decimals}f} to {figures.max():.{decimals}f})"


def responses_table(responses: dict[str, tuple[str, str]], jobs: int) -> str:
    pairs = [(player, target) for target, response in responses.values() for player in (target, response)]
    games, rows = play_all(pairs, SCENARIOS, jobs), []
    for name, (target, response) in responses.items():
        own, exploited = games[target, target], games[response, target]
        figures = own.payoff, exploited.payoff, exploited.payoff - own.payoff, exploited.partner_payoff
        rows.append([name, *(mean(own, figure) for figure in figures)])
    return table(
        ["model", "its gain against itself", "a best response's", "the difference", "left to it"], rows
    )


def draw_curves(runs: dict[str, list[str]], path: Path) -> None:
    with publishing(path, (12, 3.4)) as figure:
        for axes, opponent in zip(figure.subplots(1, 4), (*BASELINES, "itself"), strict=True):
            for arm, folders in runs.items():
                logs = [map(json.loads, Path(f, METRICS).read_text().splitlines()) for f in folders]
                key = f"against_{opponent}"
                curves = np.array([[(r["timesteps"], r[key]) for r in log if key in r] for log in logs])
                steps, points = curves[0, :, 0] / 1e6, [over_cases(seeds) for seeds in curves[:, :, 1].T]
                middle, low, high = ([point[name] for point in points] for name in ("mean", "low", "high"))
                axes.plot(steps, middle, label=arm)
                axes.fill_between(steps, low, high, alpha=0.2)
            axes.set(title=f"against {opponent}", xlabel="million steps", ylabel="gain")
        axes.legend(loc="lower right")


@click.command()
@click.option("--out", type=Path, default="runs/trade", show_default=True)
@click.option(
    "--checkpoints-only", is_flag=True, help="Only write OUT/shipped, as nego_offline/shipped holds it."
)
@jobs_option
def main(out: Path, checkpoints_only: bool, jobs: int) -> None:
    """Prints the tables of docs/results-trade.md, and draws OUT/trade-curves.png. Finished runs are kept."""
    out.mkdir(parents=True, exist_ok=True)
    if checkpoints_only:
        return make_checkpoints(out)
    runs = {arm: [str(out / f"{arm} {seed}") for seed in SEEDS] for arm in ARMS}
    checkpoints = [str(out / "shipped" / name) for name in CHECKPOINTS]
    targets = dict(zip(CHECKPOINTS, checkpoints, strict=True)) | {"selfish league": runs["selfish league"][0]}
    responses = {name: (folder, str(out / f"response to {name}")) for name, folder in targets.items()}

    def in_parallel(work: Iterable[Callable[[], Any]]) -> list[Any]:
        with ThreadPoolExecutor(jobs) as pool:
            return list(pool.map(lambda task: task(), work))

    seeds = [
        partial(train, Path(runs[a][n]), STEPS, "--seed", str(n), *ARMS[a]) for a, n in product(ARMS, SEEDS)
    ]
    _, *costs = in_parallel([partial(make_checkpoints, out), *seeds])
    in_parallel(
        partial(train, Path(response), STEPS, "--seed", "100", "--opponent", target)
        for target, response in responses.values()
    )
    minutes, gigabytes = np.array([[c["seconds"] / 60, c["gigabytes"]] for c in costs[: len(SEEDS)]]).T
    click.echo(f"A million steps in the league: {spread(1, minutes)} minutes, {spread(2, gigabytes)} GB.")
    draw_curves(runs, out / "trade-curves.png")
    for text in (
        checkpoint_tables(checkpoints, jobs),
        arms_table(runs, jobs),
        responses_table(responses, jobs),
    ):
        click.echo(f"\n{text}")


if __name__ == "__main__":
    main()
