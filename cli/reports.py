"""report and tournament."""

from pathlib import Path

import click

from nego_offline.errors import NegoError
from nego_offline.files import write_text
from nego_offline.reports.tables import forfeits_text

from . import options
from .buffers import open_buffer
from .domains import read_domains, split_names
from .output import Output, pass_output


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--out", type=options.PATH, default="report.html", show_default=True, help="The page to write.")
@click.option(
    "--turn",
    type=click.IntRange(min=1),
    default=1,
    show_default=True,
    help="At which of the agent's own moves to show the distribution of returns.",
)
@options.buffer("Whose held-out scenarios the models play.  [default: the first model's]")
@options.seed
@options.config
@options.as_json
@pass_output
def report(
    output: Output, paths: tuple[str, ...], out: Path, turn: int, buffer_path: Path | None, seed: int
) -> None:
    """Write one HTML file about a buffer, a model or a run. Name several runs to compare their styles."""
    from nego_offline.workflow import reporting

    buffer = open_buffer(output, buffer_path) if buffer_path else None
    written = reporting.report(paths, out, buffer=buffer, turn=turn, seed=seed, track=output.track)
    output.simulated = written["simulated"]
    output.result("\n".join([*written["notes"], f"Wrote {out} ({written['bytes'] / 1e6:.1f} MB)."]), written)


@click.command()
@click.argument("players", nargs=-1)
@click.option(
    "--player",
    "--players",
    "--model",
    "--models",
    "--opponent",
    "--opponents",
    "more_players",
    multiple=True,
    help="The same as naming it among the PLAYERS.",
)
@click.option(
    "--baselines/--no-baselines",
    default=None,
    help="Whether the game's scripted baselines join.  [default: if only models are named]",
)
@options.buffer("Whose held-out scenarios to play.  [default: the first model's, else generated ones]")
@options.split
@click.option("--game", help="Where no model or buffer says: division, price, multi-issue or trade.")
@click.option("--domain", type=options.PATH, help="In the multi-issue game, a folder of domains to play on.")
@click.option(
    "--scenarios", type=click.IntRange(1, 100_000), help="At most so many.  [default: all held out]"
)
@click.option("--csv", "csv_path", type=options.PATH, help="Also write a row for each pair to this file.")
@click.option("--heatmap", "--heat-map", type=options.PATH, help="Also draw the matrix, as PNG, SVG or PDF.")
@options.workers()
@options.seed
@options.config
@options.as_json
@pass_output
def tournament(
    output: Output,
    players: tuple[str, ...],
    more_players: tuple[str, ...],
    baselines: bool | None,
    buffer_path: Path | None,
    split: str,
    game: str | None,
    domain: Path | None,
    scenarios: int | None,
    csv_path: Path | None,
    heatmap: Path | None,
    workers: int,
    seed: int,
) -> None:
    """Play a round-robin of PLAYERS, which are models' folders and scripts' names, and rank them."""
    from nego_offline.reports.figures import picture_kind
    from nego_offline.reports.standings import heat_map, pairs_csv, standings
    from nego_offline.workflow import ranking

    if csv_path and csv_path.suffix.lower() != ".csv":
        raise NegoError(f"{csv_path} is not the name of a CSV file. End it in .csv.")
    if heatmap:
        picture_kind(heatmap)  # fail before the games are played
    results = ranking.tournament(
        split_names(more_players + players),
        buffer=open_buffer(output, buffer_path) if buffer_path else None,
        game=game,
        domains=read_domains(output, domain) if domain else None,
        split=split,
        scenarios=scenarios,
        with_baselines=baselines,
        seed=seed,
        track=output.track,
        workers=workers,
    )
    output.simulated = results["simulated"]
    if csv_path:
        write_text(csv_path, pairs_csv(results))
    if heatmap:
        heat_map(results).save(heatmap)
    written = "".join(f"\nWrote {path}." for path in (csv_path, heatmap) if path)
    output.result(standings(results).text() + forfeits_text(results["forfeits"]) + written, results)
