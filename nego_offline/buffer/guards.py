"""Guards against damaged files: a checksum, and checks of the HDF5 structure and of the arrays."""

import mmap
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import h5py
import numpy as np

from ..core.game import Array, Game
from ..core.observer import Observer
from ..errors import NegoError
from .columns import pieces
from .split import CONTEXT, Split

USER_BLOCK = 512  # bytes at a file's start that HDF5 leaves to the program
_LABEL = b"nego-offline crc32 "
MOST_BYTES = 16 * 10**9
_ROUNDING = 1e-4
_SMALL = 2**20  # bytes, under which an array is harmless whatever it declares
_BEST_PACKING = 1100  # deflate cannot pack 1,032 bytes into less than one
_HEAP_HEADER = struct.Struct("<H6xQ")  # of a heap or an entry: an entry's number, and the size of either


def write_checksum(file: BinaryIO) -> None:
    """Put a checksum of the whole file in its user block, where it can be checked without HDF5."""
    line = _checksum_line(file)
    file.seek(0)
    file.write(line)


def has_checksum(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_LABEL)) == _LABEL


def _checksum_line(file: BinaryIO) -> bytes:
    file.seek(USER_BLOCK)
    crc = 0
    while piece := file.read(2**18):
        crc = zlib.crc32(piece, crc)
    return _LABEL + b"%08x\n" % crc


def open_hdf5(path: Path) -> tuple[h5py.File, bool | None]:
    """Open the file, and say whether its checksum holds: None if it has none."""
    intact = None
    if has_checksum(path):
        with path.open("rb") as file:
            intact = file.read(USER_BLOCK).startswith(_checksum_line(file))
    if not intact:
        _require_sound_heaps(path)
    return h5py.File(path, "r"), intact


def _require_sound_heaps(path: Path) -> None:
    """Refuse a file with a damaged global heap, where HDF5 keeps strings.

    This is the one place that parses HDF5 by hand: the library loops for ever on an entry that has no length,
    and has no call that checks a heap first.
    """
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = 0
        while 0 < (start := data.find(b"GCOL\x01", start + 1)) <= len(data) - _HEAP_HEADER.size:
            at, end = start + _HEAP_HEADER.size, start + _HEAP_HEADER.unpack_from(data, start)[1]
            while at + _HEAP_HEADER.size <= end <= len(data):
                number, size = _HEAP_HEADER.unpack_from(data, at)
                length = _HEAP_HEADER.size + -(-size // 8) * 8 if number else size  # 0 is the free space
                if not 0 < length <= end - at:
                    raise ValueError(f"its strings break off at byte {at:,}")
                at += length


def own_array(group: h5py.Group, name: str) -> h5py.Dataset:
    """An array that the file holds itself. Links are refused: they could lead to any file on the machine."""
    data = _own(group, name)
    if not isinstance(data, h5py.Dataset) or data.shape is None:
        raise ValueError(f"{name} is no array")
    if data.external or data.is_virtual:
        raise NegoError(f"In {group.file.filename}, {data.name} is kept in another file, which is not read.")
    return data


def own_column(group: h5py.Group, name: str) -> h5py.Dataset:
    data = own_array(group, name)
    text = data.ndim == 1 and h5py.check_string_dtype(data.dtype)
    if not (text or (data.ndim and data.dtype.kind in "biuf")):
        raise ValueError(f"{name} is no column of numbers or text")
    return data


def own_group(group: h5py.Group, name: str) -> h5py.Group:
    if not isinstance(inner := _own(group, name), h5py.Group):
        raise ValueError(f"{name} is no group")
    return inner


def require_stored(arrays: list[h5py.Dataset]) -> None:
    """Refuse arrays that are declared larger than the limit, or than the file could hold."""
    sizes = [data.size * data.dtype.itemsize for data in arrays]
    if sum(sizes) > max(MOST_BYTES, arrays[0].file.id.get_filesize()):
        raise NegoError(
            f"{arrays[0].file.filename} declares {sum(sizes) / 1e9:,.0f} GB of arrays, "
            f"and the limit is {MOST_BYTES / 1e9:.0f} GB."
        )
    for data, size in zip(arrays, sizes, strict=True):
        if size > max(_SMALL, _BEST_PACKING * data.id.get_storage_size()):
            raise ValueError(f"{data.name} declares more than the file holds")


def _own(group: h5py.Group, name: str) -> h5py.HLObject:
    if not isinstance(group.get(name, getlink=True), h5py.HardLink | None):
        raise NegoError(f"In {group.file.filename}, {name} is a link, and links are not followed.")
    return group[name]


def require_consistent(observer: Observer, split: Split) -> None:
    for name in ("transitions", "episodes", "dialogues", "messages"):
        if len({len(column) for column in getattr(split, name).values()}) != 1:
            raise ValueError(f"the arrays of its {name} differ in length")
    if len(split.bounds) - 1 != len(split.episodes["seat"]):
        raise ValueError("its terminals do not match its episodes")
    if split.dialogues["remarks"].shape != split.dialogues["moves"].shape:
        raise ValueError("its remarks do not match its moves")
    if split.dialogues["limits"].shape[1:] != (2,):
        raise ValueError("its limits are not one for each seat")
    if (context := observer.game.context_names) and split.dialogues[CONTEXT].shape[1:] != (len(context),):
        raise ValueError("its context does not fit its game")
    widths = {"observations": observer.feature_names, "action_masks": observer.game.action_names}
    for name, names in widths.items():
        if split.transitions[name].shape[1:] != (len(names),):
            raise ValueError(f"its {name} do not fit its game")


def checked(game: Game, split_name: str, split: Split, table: str, name: str) -> Iterator[Array]:
    """Check a column and yield its pieces, so that one pass over the disk serves the checksum too."""
    start = 0
    for piece in pieces(getattr(split, table)[name]):
        if name in ("observations", "rewards") and not np.isfinite(piece).all():
            raise ValueError(f"its {name} hold NaN or infinity")
        if name in ("rewards", "payoffs"):
            low, high = game.reward_range
            if len(odd := np.argwhere(~((low - _ROUNDING <= piece) & (piece <= high + _ROUNDING)))):
                place = f"row {start + odd[0, 0]:,} of its {split_name} {name}"
                raise ValueError(f"{place} holds {piece[*odd[0]]:g}, outside {low:g} to {high:g}")
        if name == "dialogue" and not 0 <= piece.min() <= piece.max() < len(split.dialogues["length"]):
            raise ValueError(f"its {table} belong to dialogues that it lacks")
        if name == "action_masks":
            actions = split.transitions["actions"][start : start + len(piece)]
            in_range = 0 <= actions.min() <= actions.max() < piece.shape[1]
            if not (in_range and piece[np.arange(len(actions)), actions].all()):
                raise ValueError("an action lies outside its mask")
        start += len(piece)
        yield piece
