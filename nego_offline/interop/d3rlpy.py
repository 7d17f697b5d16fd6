"""Writes d3rlpy's own file format."""

from pathlib import Path

from ..buffer.contents import Buffer
from ..errors import NegoError
from ..files import replacing


def export_d3rlpy(buffer: Buffer, path: Path, split: str = "train") -> None:
    """The file that `d3rlpy.dataset.ReplayBuffer.load` reads. It has no masks and no action size."""
    if buffer.path and path.exists() and path.samefile(buffer.path):
        raise NegoError(f"{path} is the buffer itself, which is never changed. Choose another --out.")
    replay = buffer.to_d3rlpy(split)
    with replacing(path) as draft, draft.open("w+b") as file:
        replay.dump(file)
