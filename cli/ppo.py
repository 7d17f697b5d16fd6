"""ppo-train."""

import shlex
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import click

from nego_offline.errors import NegoError
from nego_offline.reports.tables import forfeits_text

from . import options
from .buffers import open_buffer
from .domains import find_domains, find_lineup
from .output import Output, pass_output
from .training import describe_model


def _note_scores(output: Output, figures: dict[str, float]) -> None:
    if scores := [f"{f:.1f} {n.replace('_', ' ')}" for n, f in figures.items() if n.startswith("against_")]:
        output.note(f"{figures['timesteps']:>9,} steps, points a game: {', '.join(scores)}")


@click.command("ppo-train")
@click.option("--game", "game_name", help="trade, multi-issue, division or price.  [default: trade]")
@options.game_settings
@click.option("--timesteps", type=int, help="The learner's moves.  [default: 1,000,000]")
@click.option("--eval-interval", type=int, help="Steps between games with the baselines.  [default: 100,000]")
@click.option("--selfplay-interval", type=int, help="Steps between snapshots.  [default: 50,000]")
@click.option(
    "--goodwill",
    type=float,
    help="The weight of its snapshots' gains in the reward.  [default: 0; in trade, 0.62]",
)
@click.option(
    "--opponent", "--opponents", multiple=True, help="Scripts, ANAC agents or models.  [default: the league]"
)
@options.buffer("Play its game on its scenarios, and take its wordings.  [default: generated scenarios]")
@click.option(
    "--domain", help="In the multi-issue game, a folder of domains or the name of one in the buffer."
)
@click.option(
    "--tensorboard",
    "--tensorboard-log",
    "board",
    is_flag=False,
    flag_value="",
    metavar="[DIR]",
    help="Log for TensorBoard.  [default DIR: tensorboard, in the model's folder]",
)
@options.learning
@pass_output
def ppo_train(
    output: Output,
    game_name: str | None,
    opponent: tuple[str, ...],
    buffer_path: Path | None,
    domain: str | None,
    board: str | None,
    out: Path | None,
    resume: bool,
    overwrite: bool,
    **flags: Any,
) -> None:
    """Learn a game from nothing with PPO, against a league of scripts and its own snapshots."""
    from nego_offline.games import make_game
    from nego_offline.learning.folders import claim, run_folder
    from nego_offline.learning.journal import Job
    from nego_offline.learning.ppo.settings import PPOSettings
    from nego_offline.learning.ppo.stage import Watcher, tensorboard, train_ppo

    rules = options.take_game_settings(flags)
    game = make_game(game_name or ("multi-issue" if domain else "trade"), **rules)
    if buffer := open_buffer(output, buffer_path) if buffer_path else None:
        if rules or (game_name and game.name != buffer.game.name):
            raise NegoError(
                f"{buffer_path} sets the game, {buffer.game.name}, and its rules. Leave those out."
            )
        game = buffer.game
    settings = PPOSettings.for_game(game, **options.chosen_settings(flags, ()))
    output.simulated = buffer.provenance.simulated if buffer else True
    scenarios = find_domains(output, domain, game, buffer) if domain else None
    opponents = find_lineup(opponent, game, settings.seed, "opponent") if opponent else None
    job = Job(resume, overwrite, output.track)
    out = out or run_folder(buffer.provenance.dataset if buffer else game.name, settings.style, job.reuse)

    with ExitStack() as stack:
        stack.enter_context(claim(out, job.reuse))
        watchers: list[Watcher] = [partial(_note_scores, output)]
        if board is not None:
            watchers.append(stack.enter_context(tensorboard(Path(board or out / "tensorboard"))))
        model = train_ppo(game, settings, out, job, buffer, scenarios, opponents, watchers)
    forfeits = opponents.failures if opponents else {}
    output.result(
        f"Saved the PPO model, with its metrics log, in {out}.\n"
        f"Measure it with: nego evaluate --model {shlex.quote(str(out))}{forfeits_text(forfeits)}",
        describe_model(model) | {"forfeits": forfeits},
    )
