"""offline-train, finetune, ppo-train, run, sweep and ablate."""

import shlex
from typing import Any

import click

import nego_offline as nego

from . import options
from .output import Output, evidence, sweeps, text


def _saved(model: Any, *measure: str) -> str:
    """Where a model went, and the command that measures it."""
    grown = model.training.get("new_buffer")
    style = model.card.style if model.card.settings["algo"] in ("dsac", "bc") else model.card.settings["algo"]
    return (
        f"Saved the {style} model, with its metrics log, in {model.path}.\n"
        + (f"Saved the buffer with the self-play games added as {grown}.\n" if grown else "")
        + f"Measure it with: nego evaluate {shlex.join(['--model', str(model.path), *measure])}"
        + text.forfeits_text(model.training.get("forfeits", {}))
    )


@click.command("offline-train")
@options.buffer("The buffer to learn from.", required=True)
@click.option("--domain", help="Learn only from the buffer's games on this domain: its name, or a folder.")
@options.default_firmness
@options.training
def offline_train(output: Output, **given: Any) -> None:
    """Clone the buffer's behaviour, then improve on it with distributional SAC, CQL or IQL."""
    model = nego.offline_train(**options.with_settings(given))
    output.result(_saved(model), model.summary())


@click.command()
@click.option("--model", type=options.PATH, help="[default: the newest offline model under runs/]")
@options.buffer("[default: the model's]")
@options.domain
@options.opponent("the league")
@options.replay
@options.workers()
@options.default_firmness
@options.training
def finetune(output: Output, **given: Any) -> None:
    """Improve a model against the league or named opponents, and save its games in a new buffer."""
    model = nego.finetune(**options.with_settings(given))
    measure = ["--domain", given["domain"]] if given["domain"] else []
    measure += [word for name in given["opponent"] if name.lower() != "mix" for word in ("--opponent", name)]
    output.result(_saved(model, *measure), model.summary())


@click.command("ppo-train")
@click.option("--game", help="trade, multi-issue, division, price or terms.  [default: trade]")
@options.game_settings
@click.option("--timesteps", type=int, help="The learner's moves.  [default: 1,000,000]")
@click.option("--eval-interval", type=int, help="Steps between games with the baselines.  [default: 100,000]")
@click.option("--selfplay-interval", type=int, help="Steps between snapshots.  [default: 50,000]")
@click.option(
    "--goodwill", type=float, help="The weight of its snapshots' gains.  [default: 0; in trade, 0.62]"
)
@options.opponent("the league")
@options.buffer("Play its game on its scenarios, and take its wordings.  [default: generated scenarios]")
@options.domain
@click.option(
    "--tensorboard",
    "--tensorboard-log",
    is_flag=False,
    flag_value="",
    metavar="[DIR]",
    help="Log for TensorBoard.  [default DIR: tensorboard, in the model's folder]",
)
@options.learning
def ppo_train(output: Output, tensorboard: str | None, **given: Any) -> None:
    """Learn a game from nothing with PPO, against a league of scripts and its own snapshots."""
    model = nego.ppo_train(tensorboard=tensorboard == "" or tensorboard, **options.with_settings(given))
    output.result(_saved(model), model.summary())


@click.command()
@options.dataset
@options.buffer("One that is already built, in place of --dataset or --logs.")
@options.replay
@options.workers()
@options.default_firmness
@options.training
def run(output: Output, **given: Any) -> None:
    """Build the buffer, train offline, fine-tune and evaluate."""
    result = nego.run(**options.with_settings(given))
    words = (
        "The {style} models and results.json are in {run}. Talk to the agent with: nego chat --model {run}\n"
        "Look inside it with: nego report {run}"
    )
    parts = evidence.estimate(result).text(), text.evaluation_text(result), words.format_map(result)
    output.result("\n" + "\n\n".join(filter(None, parts)), result)


@click.command()
@click.option("--algo", multiple=True, help="bc, dsac, cql, iql or d3rlpy:NAME; repeatable.  [default: dsac]")
@click.option(
    "--fraction", type=float, multiple=True, help="Of the dialogues, in (0, 1]; repeatable.  [default: 1]"
)
@click.option(
    "--styles",
    "--style",
    multiple=True,
    help="DSAC's: names or alphas, with commas between.  "
    "[default: conservative,neutral,aggressive; with --algo or --fraction, neutral]",
)
@options.workers("Runs at a time")
@options.study
def sweep(output: Output, **given: Any) -> None:
    """Compare algorithms, styles and fractions of the dialogues over several seeds, in tables and a plot."""
    output.result(sweeps.sweep_text(result := nego.sweep(**options.with_settings(given))), result)


@click.command()
@click.option(
    "--only",
    multiple=True,
    help="Variants, such as no-people or published-critic. A wrong name lists them.  [default: all]",
)
@options.study
def ablate(output: Output, **given: Any) -> None:
    """Train the method whole and with each part taken out, and compare them."""
    output.result(evidence.study_text(result := nego.ablate(**options.with_settings(given))), result)
