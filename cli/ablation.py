"""ablate."""

import json
from pathlib import Path
from typing import Any

import click

from nego_offline.files import write_text
from nego_offline.reports.evidence import ablation_table

from . import options
from .buffers import open_buffer
from .domains import split_names
from .output import Output, pass_output


@click.command()
@options.buffer("The buffer to learn from.", required=True)
@options.seeds
@click.option(
    "--only",
    multiple=True,
    help="Of no-warm-start, mean-critic, no-kl, uniform-opponents and latest-only.  [default: all]",
)
@click.option("--epochs", type=click.IntRange(min=1), help="Of each stage.")
@options.learning
@pass_output
def ablate(
    output: Output,
    buffer_path: Path,
    seeds: int,
    only: tuple[str, ...],
    out: Path | None,
    resume: bool,
    overwrite: bool,
    **flags: Any,
) -> None:
    """Train alpha-Nego whole and with each part taken out, and compare them on the panel."""
    from nego_offline.learning import ablation, folders
    from nego_offline.learning.journal import Job
    from nego_offline.learning.settings import Settings

    buffer, job = open_buffer(output, buffer_path), Job(resume, overwrite, output.track)
    settings = Settings.for_game(
        buffer.game, **options.chosen_settings(flags, ("clone", "offline", "finetune"))
    )
    out = out or folders.RUNS / Path(f"{buffer.provenance.dataset}-ablations").name
    names = [name.lower() for name in split_names(only)]
    report = ablation.ablate(buffer, settings, out, job, seeds, names) | {"simulated": output.simulated}
    write_text(out / folders.RESULTS, json.dumps(report, indent=1))
    output.result(
        f"{ablation_table(report).text()}\n\nThe models and {folders.RESULTS} are in {out}.", report
    )
