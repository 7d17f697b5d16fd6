"""Measures PPO in the trade game. Finished runs in --out are kept."""

from pathlib import Path

import click
import torch
from common import in_parallel, jobs_option, timed, with_range

from nego_offline import load_agent
from nego_offline.agents.pool import find_player
from nego_offline.display import markdown
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.evaluation.metrics import lead, with_margin
from nego_offline.games.trade.evaluation import TradeEvaluation
from nego_offline.games.trade.game import TradeGame

GAME, SEEDS, STEPS = TradeGame(), range(5), 1_000_000
BASELINES = GAME.spec.scripts.baselines
ARMS = {"league": (), "selfish league": ("--goodwill", 0), "fixed opponent": ("--opponent", "trader")}
CHECKPOINTS = "trade-250k", "trade-1m", "trade-2m"
SCENARIOS, SEED_SCENARIOS = 1000, 200  # for the checkpoints, and for each of the many other models


def train(out: Path, flags: tuple[object, ...]) -> dict[str, float]:
    return timed(out, "ppo-train", "--timesteps", STEPS, "--eval-interval", 50_000, "--resume", *flags)


def checkpoints_table() -> str:
    evaluation, rows = TradeEvaluation(EvaluationSet.of(GAME, count=SCENARIOS)), []
    for name in (*CHECKPOINTS, "trade-firm", *BASELINES):
        player = find_player(name, GAME)
        *others, itself = (
            evaluation.figures(evaluation.play(player, o)) for o in (*BASELINES.values(), player)
        )
        shares = (with_margin(itself[f"share_of_{kind}"], 3) for kind in ("optimum", "voluntary_optimum"))
        rows.append([name, *(with_margin(figures["points_per_game"]) for figures in others), *shares])
    return markdown(["gain against", *BASELINES, "itself: of the optimum", "of the voluntary"], rows)


def arms_table(out: Path, jobs: int) -> str:
    evaluation, rows = TradeEvaluation(EvaluationSet.of(GAME, count=SEED_SCENARIOS)), []
    for arm, flags in ARMS.items():
        folders = [out / f"{arm} {seed}" for seed in SEEDS]
        costs = in_parallel(jobs, train, folders, [("--seed", seed, *flags) for seed in SEEDS])
        models = [load_agent(folder) for folder in folders]
        gains = [[evaluation.play(m, other).payoff.mean() for m in models] for other in BASELINES.values()]
        shares = [evaluation.figures(evaluation.play(m, m))["share_of_optimum"]["mean"] for m in models]
        minutes = with_range([cost["seconds"] / 60 for cost in costs], ".1f")
        click.echo(f"{arm}: {minutes} minutes a run.")
        rows.append([arm, *(with_range(gain, ".1f") for gain in gains), with_range(shares)])
    return markdown(["trained with", *BASELINES, "itself: of the optimum"], rows)


def responses_table(out: Path, jobs: int) -> str:
    evaluation, rows = TradeEvaluation(EvaluationSet.of(GAME, count=SCENARIOS)), []
    targets = [*map(Path, CHECKPOINTS), out / "selfish league 0"]
    folders = [out / f"response to {target.name}" for target in targets]
    in_parallel(jobs, train, folders, [("--seed", 100, "--opponent", target) for target in targets])
    for model, response in zip(map(load_agent, targets), map(load_agent, folders), strict=True):
        own, exploited = evaluation.play(model, model), evaluation.play(response, model)
        before, after = evaluation.figures(own), evaluation.figures(exploited)
        figures = (
            before["points_per_game"],
            lead(exploited, own, GAME.points),
            after["partner_points_per_game"],
        )
        rows.append([model.path.name, *map(with_margin, figures)])
    return markdown(["model", "its gain against itself", "a best response gains more", "left to it"], rows)


@click.command(help=__doc__)
@click.option("--out", type=Path, default="runs/trade", show_default=True)
@jobs_option
def main(out: Path, jobs: int) -> None:
    torch.set_num_threads(1)
    click.echo("\n\n".join([checkpoints_table(), arms_table(out, jobs), responses_table(out, jobs)]))


if __name__ == "__main__":
    main()
