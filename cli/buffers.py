"""build-buffer, collect, inspect and export."""

from pathlib import Path
from typing import Any

import click

import nego_offline as nego

from . import options
from .output import Output, pass_output, text

_overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace an HDF5 file of another kind, or exported logs."
)


@click.command("build-buffer")
@options.dataset
@click.option("--out", type=options.PATH, help="The file to write.  [default: buffers/NAME.h5]")
@_overwrite
@options.workers("Processes that read the text")
@options.usual
def build_buffer(output: Output, **given: Any) -> None:
    """Parse a corpus, or your own logs, into an HDF5 buffer."""
    output.result(text.buffer_text(summary := nego.build_buffer(**given).summary()), summary)


@click.command()
@click.option("--game", default="multi-issue", show_default=True, help="Or trade, division, price or terms.")
@options.game_settings
@click.option(
    "--domain",
    type=options.PATH,
    help="A domain's folder or file, or a folder of domains.  [default: generated]",
)
@click.option(
    "--opponents",
    "--opponent",
    multiple=True,
    default=["mix"],
    help="Scripts, ANAC agents or models, with commas between.  [default: mix, scripts with random settings]",
)
@click.option(
    "--behaviour",
    "--behavior",
    "--model",
    multiple=True,
    default=["mix"],
    help="Whose play to log.  [default: mix]",
)
@click.option("--games", type=int, default=2000, show_default=True, help="A tenth more are held out.")
@click.option("--out", type=options.PATH, help="The file to write.  [default: buffers/DOMAIN.h5, or GAME.h5]")
@_overwrite
@options.workers()
@options.usual
def collect(output: Output, **given: Any) -> None:
    """Log games between programs into a buffer."""
    buffer = nego.collect(**given)
    summary = buffer.summary() | {"forfeits": buffer.forfeits}
    output.result(text.buffer_text(summary) + text.forfeits_text(buffer.forfeits), summary)


@click.command()
@click.argument("file", type=options.PATH)
@options.as_json
@pass_output
def inspect(output: Output, file: Path) -> None:
    """Summarise a buffer, or one of d3rlpy's own files."""
    from nego_offline.interop.d3rlpy import d3rlpy_text

    summary = nego.inspect(file)
    output.result(text.buffer_text(summary) if "splits" in summary else d3rlpy_text(summary), summary)


@click.command()
@click.argument("file")
@click.option("--format", type=click.Choice(["d3rlpy", "logs"], case_sensitive=False))
@click.option("--out", type=options.PATH, required=True, help="The file to write.")
@_overwrite
@click.option("--split", default="train", show_default=True, help="Of a buffer.")
@click.option("--game", help="Of a store that has several.")
@click.option("--unfinished", is_flag=True, help="Add a store's open conversations, as ones without a deal.")
@options.as_json
@pass_output
def export(output: Output, **given: Any) -> None:
    """Write one split of a buffer in d3rlpy's format, or a server's store as .csv or .jsonl logs."""
    written = nego.export(**given)
    words = "Wrote {episodes:,} {split} episodes to {path}. The format keeps no action size: it is {actions}."
    if "dialogues" in written:
        words = "Wrote {dialogues:,} {game} dialogues to {path}."
    output.result(words.format_map(written), written)
