"""Writes d3rlpy's own file format."""

from pathlib import Path

from ..buffer.contents import Buffer
from ..buffer.file import is_buffer, require_replaceable
from ..errors import NegoError
from ..files import hdf5_draft


def export_d3rlpy(buffer: Buffer, path: Path, split: str = "train") -> None:
    """The file that `d3rlpy.dataset.ReplayBuffer.load` reads. It has no masks and no action size."""
    require_replaceable(path)
    if is_buffer(path):
        raise NegoError(f"{path} is a buffer, and is never replaced by an export. Choose another --out.")
    replay = buffer.to_d3rlpy(split)
    with hdf5_draft(path) as file:
        replay.dump(file)
