"""A buffer's columns in HDF5. Small ones are read whole, and large ones stay in the file."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

import h5py
import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ..core.game import Array, stack_scenarios

LARGE = 64 * 2**20  # bytes
_BLOCK = 2**14  # bytes within which rows are read together
_PIECE = 2**23  # bytes that a pass over a column holds at a time
_TEXT = 64  # bytes that a short string takes in Python
_SEEN, _FEW = 256, 16  # rows that show whether a column repeats a few labels, and how many that is
_LABEL = 32  # bytes at most. A string of its own length takes as many beside its text


class StoredColumn(NDArrayOperatorsMixin):
    """An array that stays on disk. Taking rows reads only their blocks. Any other use reads it all."""

    def __init__(self, data: h5py.Dataset) -> None:
        self._data, self.shape, self.dtype = data, data.shape, data.dtype
        if h5py.check_string_dtype(data.dtype):
            self.dtype = np.dtype(object)
        self._block = data.chunks[0] if data.chunks else _rows_in(_BLOCK, data)
        self._file, self._row = data.file.id.get_vfd_handle(), data.nbytes // len(data)
        plain = self.dtype != object and hasattr(os, "pread")
        self._offset = data.id.get_offset() if plain else None  # None too where it is in chunks

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, slice) and (rows.step or 1) > 0:
            return _read(self._data, rows)
        if isinstance(rows, int | np.integer):
            return self._take(np.array([range(len(self))[rows]]))[0]
        listed = isinstance(rows, np.ndarray) and rows.ndim == 1 and rows.any()
        if listed and 0 <= int(rows.min()) <= int(rows.max()) < len(self):
            return self._take(np.flatnonzero(rows) if rows.dtype == bool else rows)
        return np.asarray(self)[rows]

    def _take(self, rows: Array) -> Array:
        """Read the rows, with one read for each block, from its first wanted row to its last."""
        wanted, places = np.unique(rows, return_inverse=True)
        opens = np.r_[True, np.diff(wanted // self._block) > 0]
        starts, stops = wanted[opens], wanted[np.roll(opens, -1)] + 1
        spans = np.concatenate(list(map(self._span, starts.tolist(), stops.tolist())))
        skipped = stops - (stops - starts).cumsum()
        return spans[(wanted - skipped[opens.cumsum() - 1])[places]]

    def _span(self, start: int, stop: int) -> Array:
        """Read consecutive rows. A batch takes hundreds of runs, and pread is ten times as fast as h5py."""
        if self._offset is None:
            return _read(self._data, slice(start, stop))
        stored = os.pread(self._file, (stop - start) * self._row, self._offset + start * self._row)
        return np.frombuffer(stored, self.dtype).reshape(stop - start, *self.shape[1:])

    def __iter__(self) -> Iterator[Any]:
        return (row for piece in pieces(self) for row in piece)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(_read(self._data, slice(None)), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        arrays = (np.asarray(each) if isinstance(each, StoredColumn) else each for each in inputs)
        return getattr(ufunc, method)(*arrays, **keywords)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)


def open_column(data: h5py.Dataset) -> Array:
    """Read a column. A large one stays on disk, unless its chunks are too large to sample from."""
    small_blocks = not data.chunks or data.chunks[0] <= _rows_in(_BLOCK, data)
    if len(data) > _rows_in(LARGE, data) and small_blocks:
        return cast(Array, StoredColumn(data))
    return _read(data, slice(None))


def pieces(column: Array | StoredColumn) -> Iterator[Array]:
    rows = _rows_in(_PIECE, column)
    return (column[start : start + rows] for start in range(0, len(column), rows))


def by_pieces(column: Array, work: Callable[[Array], Array]) -> Array:
    """What `work` makes of each row. Of a stored column it holds only a piece at a time."""
    return np.concatenate([work(piece) for piece in pieces(column)]) if len(column) else work(column[:0])


def write_column(group: h5py.Group, name: str, parts: Sequence[Array]) -> Iterator[Array]:
    """Write the parts end to end, padded to one shape, and yield each piece as it is written."""
    empty = stack_scenarios([part[:0] for part in parts])
    length, row, is_text = sum(map(len, parts)), empty.shape[1:], empty.dtype.kind in "OS"
    # Not compressed: unpacking would be most of a load, and of an update that draws from the disk.
    kind = _string_type(parts) if is_text else empty.dtype
    data, start = group.create_dataset(name, (length, *row), kind), 0
    for piece in (piece for part in parts for piece in pieces(part)):
        if is_text:
            stored = (encoded(piece) if kind.kind == "S" else piece).astype(kind)
        else:
            fits = (piece.shape[1:], piece.dtype) == (row, kind)
            stored = piece = piece if fits else stack_scenarios([empty, piece])
        data[start : start + len(piece)] = stored
        start += len(piece)
        yield piece


def _string_type(parts: Sequence[Array]) -> np.dtype[Any]:
    """A text column's type. Labels get a fixed length, which is smaller, and several times faster to read."""
    longest = 1
    for part in parts:
        sizes = [part.dtype.itemsize] if part.dtype.kind == "S" else (len(text.encode()) for text in part)
        for size in sizes:
            if (longest := max(longest, size)) > _LABEL:
                return h5py.string_dtype()
    return h5py.string_dtype(length=longest)


def encoded(strings: Array) -> Array:
    """Strings as UTF-8, each as long as the longest."""
    if strings.dtype.kind == "S":
        return strings
    return np.array(joined_text(strings).split(b"\0"), bytes)[: len(strings)]


def joined_text(strings: Array) -> bytes:
    """Strings, which may be `encoded`, as UTF-8 with NUL between them."""
    if strings.dtype.kind != "S":
        return "\0".join(strings.tolist()).encode()
    ended = strings.astype(f"S{strings.itemsize + 1}").view(np.uint8).reshape(len(strings), -1)
    kept = ended != 0
    kept[:-1, -1] = True
    return ended[kept].tobytes()


def _rows_in(size: int, column: Any) -> int:
    row = math.prod(column.shape[1:]) * (_TEXT if column.dtype.kind in "OS" else column.dtype.itemsize)
    return max(size // max(row, 1), 1)


def _read(data: h5py.Dataset, rows: slice) -> Array:
    column = data[rows]
    if column.dtype.kind not in "OS":
        return column
    if not len(column):
        return column.astype(object)
    if column.dtype.kind == "S" and len(labels := np.unique(column[:_SEEN])) <= _FEW:
        places = labels.searchsorted(column).clip(max=len(labels) - 1)
        if (labels[places] == column).all():  # its rows then share a few strings, which saves most memory
            return _decoded(labels)[places]
    return _decoded(column)


def _decoded(column: Array) -> Array:
    # Several times faster than decoding each string. HDF5's strings hold no NUL.
    return np.array(b"\0".join(column.tolist()).decode().split("\0"), object)
