"""build_buffer, inspect and export."""

import io
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any, cast

from ..buffer.contents import Buffer
from ..buffer.file import as_buffer
from ..core.corpus import Corpus
from ..errors import NegoError
from ..files import Place
from ..interop.d3rlpy import export_d3rlpy, is_d3rlpy_file, summarise_d3rlpy
from ..logs.build import write_buffer
from ..logs.datasets import read_dataset
from ..logs.reader import read_logs
from ..progress import listener
from .results import ExportResult


def build_buffer(
    out: Place | None = None,
    *,
    dataset: str | None = None,
    logs: Place | None = None,
    data_dir: Place | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Buffer:
    """Parse a corpus, or your own logs, into a buffer: the file `out`, or buffers/NAME.h5."""
    corpus = read_corpus(dataset, logs, data_dir, seed)
    return write_buffer(corpus, Path(out or f"buffers/{corpus.name}.h5"), overwrite=overwrite)


def read_corpus(dataset: str | None, logs: Place | None, data_dir: Place | None, seed: int) -> Corpus:
    if bool(dataset) == bool(logs):
        raise NegoError("Give either --dataset NAME or --logs FILE.")
    folder = Path(data_dir) if data_dir else None
    corpus = read_logs(Path(logs), seed) if logs else read_dataset(str(dataset), folder, seed)
    listener().label(corpus.source == "simulated")
    return corpus


def inspect(file: Buffer | Place) -> dict[str, Any]:
    """Summarise a buffer, or one of d3rlpy's own files."""
    if not isinstance(file, Buffer) and is_d3rlpy_file(Path(file)):
        return summarise_d3rlpy(Path(file))
    return as_buffer(file).summary()


def export(
    file: Buffer | Place, out: Place, *, format: str = "d3rlpy", split: str = "train", overwrite: bool = False
) -> ExportResult:
    """Write one split of a buffer in another tool's format."""
    if format.lower() != "d3rlpy":
        raise NegoError(f"Unknown format {format!r}. Only d3rlpy's is written.")
    buffer = as_buffer(file)
    with redirect_stderr(io.StringIO()):  # d3rlpy's old Gym prints a notice
        export_d3rlpy(buffer, Path(out), split, overwrite)
    episodes, actions = len(buffer.split(split).episodes["seat"]), len(buffer.game.action_names)
    written = {"path": str(out), "format": "d3rlpy", "split": split, "episodes": episodes, "actions": actions}
    return cast(ExportResult, written | {"simulated": buffer.provenance.simulated})
