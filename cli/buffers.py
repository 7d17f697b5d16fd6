"""build-buffer, inspect and export."""

import io
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

from nego_offline.reports.tables import buffer_text

from . import options
from .output import Output, pass_output

if TYPE_CHECKING:
    from nego_offline.buffer.contents import Buffer
    from nego_offline.corpora.corpus import Corpus


def read_corpus(
    output: Output, dataset: str | None, logs: Path | None, data_dir: Path | None, seed: int
) -> "Corpus":
    from nego_offline.corpora import datasets

    corpus = datasets.read_corpus(dataset, logs, data_dir, seed)
    output.simulated = corpus.source == "simulated"
    return corpus


def open_buffer(output: Output, path: Path) -> "Buffer":
    from nego_offline.buffer.file import load_buffer

    buffer = load_buffer(path)
    output.simulated = buffer.provenance.simulated
    return buffer


@click.command("build-buffer")
@options.dataset
@click.option("--out", type=options.PATH, help="The file to write.  [default: buffers/NAME.h5]")
@options.seed
@options.config
@options.as_json
@pass_output
def build_buffer(
    output: Output, dataset: str | None, logs: Path | None, data_dir: Path | None, out: Path | None, seed: int
) -> None:
    """Parse a corpus, or your own logs, into an HDF5 buffer."""
    from nego_offline.buffer.build import write_buffer

    corpus = read_corpus(output, dataset, logs, data_dir, seed)
    summary = write_buffer(corpus, out or Path("buffers", f"{corpus.name}.h5"), output.track).summary()
    output.result(buffer_text(summary), summary)


@click.command()
@click.argument("file", type=options.PATH)
@options.as_json
@pass_output
def inspect(output: Output, file: Path) -> None:
    """Summarise a buffer, or one of d3rlpy's own files."""
    from nego_offline.interop.d3rlpy_files import d3rlpy_text, is_d3rlpy_file, summarise_d3rlpy

    if is_d3rlpy_file(file):
        summary = summarise_d3rlpy(file)
        output.result(d3rlpy_text(summary), summary)
    else:
        summary = open_buffer(output, file).summary()
        output.result(buffer_text(summary), summary)


@click.command()
@click.argument("file", type=options.PATH)
@click.option("--format", "kind", type=click.Choice(["d3rlpy"], case_sensitive=False), default="d3rlpy")
@click.option("--out", type=options.PATH, required=True, help="The file to write.")
@click.option("--split", default="train", show_default=True)
@options.as_json
@pass_output
def export(output: Output, file: Path, kind: str, out: Path, split: str) -> None:
    """Write one split of a buffer in another tool's format."""
    from nego_offline.interop.d3rlpy import export_d3rlpy

    buffer = open_buffer(output, file)
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # d3rlpy logs to both
        export_d3rlpy(buffer, out, split)
    episodes, actions = len(buffer.split(split).episodes["seat"]), len(buffer.game.action_names)
    output.result(
        f"Wrote {episodes:,} {split} episodes to {out}. The format keeps no action size: it is {actions}.",
        {"path": str(out), "format": kind, "split": split, "episodes": episodes, "actions": actions},
    )
