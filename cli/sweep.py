"""sweep."""

import json
from pathlib import Path
from typing import Any

import click

from nego_offline.files import write_text
from nego_offline.reports.evidence import sweep_table

from . import options
from .buffers import open_buffer
from .domains import split_names
from .output import Output, pass_output


def _alpha(style: str) -> float:
    from nego_offline.learning.styles import alpha_of

    try:
        return float(style)
    except ValueError:
        return alpha_of(style)


@click.command()
@options.buffer("The buffer to learn from.", required=True)
@click.option(
    "--styles",
    "--style",
    multiple=True,
    default=["conservative,neutral,aggressive"],
    help="Names or alphas, with commas between.  [default: conservative,neutral,aggressive]",
)
@options.seeds
@click.option("--epochs", type=click.IntRange(min=1), help="Of each stage.")
@options.workers("Runs at a time")
@options.learning
@pass_output
def sweep(
    output: Output,
    buffer_path: Path,
    styles: tuple[str, ...],
    seeds: int,
    workers: int,
    out: Path | None,
    resume: bool,
    overwrite: bool,
    **flags: Any,
) -> None:
    """Train and fine-tune each style with each seed, and compare them in one table."""
    from nego_offline.learning import folders
    from nego_offline.learning.journal import Job
    from nego_offline.learning.settings import Settings
    from nego_offline.learning.sweep import sweep

    buffer = open_buffer(output, buffer_path)
    chosen = options.chosen_settings(flags, ("clone", "offline", "finetune"))
    plans = [Settings.for_game(buffer.game, **chosen | {"alpha": _alpha(s)}) for s in split_names(styles)]
    out = out or folders.RUNS / Path(f"{buffer.provenance.dataset}-sweep").name
    job = Job(resume, overwrite, output.track, options.spread(workers, gpus=plans[0].device != "cpu"))
    report = sweep(buffer, plans, seeds, out, job) | {"simulated": output.simulated}
    write_text(out / folders.RESULTS, json.dumps(report, indent=1))
    output.result(f"{sweep_table(report).text()}\n\nThe models and {folders.RESULTS} are in {out}.", report)
