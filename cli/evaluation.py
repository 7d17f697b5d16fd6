"""evaluate, tournament and report."""

from typing import Any

import click

import nego_offline as nego

from . import options
from .output import Output, evidence, text


@click.command()
@click.option(
    "--model", required=True, help="A model's or a run's folder, a shipped model, or any other player."
)
@options.opponent("people-model, the panel and the bullies of 'pressure'")
@click.argument("more_opponents", nargs=-1, metavar="")
@options.buffer("Whose scenarios to play.  [default: the model's; in the trade game, fresh ones]")
@click.option("--game", help="For a player that is no model, where no buffer says.")
@options.domain
@click.option("--rounds", type=int, help="In the multi-issue and trade games.  [default: the model's]")
@options.scenarios("At most so many.  [default: all held out; in the trade game, 200]")
@options.split
@click.option("--exploit", is_flag=True, help="Train a best response to the model, and see what it takes.")
@click.option("--calibration", is_flag=True, help="Compare the critic's quantiles with the actual returns.")
@click.option("--offline", is_flag=True, help="Estimate from the held-out logs, by fitted Q evaluation.")
@options.epochs("Of the training for --exploit or --offline.  [default: 30, 10]")
@click.option("--floor", type=float, help="Hold the model to deals of so many points, out of ten, or more.")
@options.mandate
@options.llm
@options.usual
def evaluate(
    output: Output, opponent: tuple[str, ...], more_opponents: tuple[str, ...], **given: Any
) -> None:
    """Measure a model beside its clone, the scripted strategies and the corpus's own figures.

    --exploit, --calibration and --offline each run their check instead.
    """
    result = nego.evaluate(opponent=opponent + more_opponents, **given)
    output.result(evidence.checks_text(result) or text.evaluation_text(result), result)


@click.command()
@click.argument("players", nargs=-1)
@click.option(
    *("--player", "--players", "--model", "--models", "--opponent", "--opponents"),
    multiple=True,
    help="The same as naming it among the PLAYERS.",
)
@click.option(
    "--baselines/--no-baselines",
    "with_baselines",
    default=None,
    help="Whether the scripted baselines join.  [default: if only models are named]",
)
@options.buffer("Whose held-out scenarios to play.  [default: the first model's, else generated ones]")
@options.split
@click.option("--game", help="Where no model or buffer says: division, price, multi-issue, trade or terms.")
@click.option(
    "--domain", "domains", type=options.PATH, help="In the multi-issue game, a folder of domains to play on."
)
@options.scenarios("At most so many.  [default: all held out]")
@click.option("--csv", type=options.PATH, help="Also write a row for each pair to this file.")
@click.option("--heatmap", "--heat-map", type=options.PATH, help="Also draw the matrix, as PNG, SVG or PDF.")
@options.workers()
@options.usual
def tournament(output: Output, players: tuple[str, ...], player: tuple[str, ...], **given: Any) -> None:
    """Play a round-robin of PLAYERS, which are models' folders and scripts' names, and rank them."""
    result = nego.tournament(player + players, **given)
    written = "".join(f"\nWrote {given[kind]}." for kind in ("csv", "heatmap") if given[kind])
    tables = nego.show.standings(result).text()
    output.result(tables + text.forfeits_text(result["forfeits"]) + written, result)


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="PATH...")
@click.option("--out", type=options.PATH, default="report.html", show_default=True, help="The page to write.")
@click.option(
    "--turn",
    type=click.IntRange(min=1),
    default=1,
    show_default=True,
    help="The agent's move whose returns to show.",
)
@options.buffer("Whose held-out scenarios the models play.  [default: the first model's]")
@options.usual
def report(output: Output, **given: Any) -> None:
    """Write one HTML file about a buffer, a model or a run. Name several runs to compare their styles."""
    written = nego.report(**given)
    size = f"Wrote {written['path']} ({written['bytes'] / 1e6:.1f} MB)."
    output.result("\n".join([*written["notes"], size]), written)
