"""A buffer's columns in HDF5. Small ones are read whole, and large ones stay in the file."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, cast

import h5py
import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ..games.base import Array, stack_scenarios

LARGE = 64 * 2**20  # bytes
_BLOCK = 2**14  # bytes that are compressed together. Reading a row unpacks its whole block
_PIECE = 2**23  # bytes that a pass over a column holds at a time
_TEXT = 64  # bytes that a short string takes in Python


class StoredColumn(NDArrayOperatorsMixin):
    """Stands in for an array. Taking rows reads only their blocks. Any other use reads it all, each time."""

    def __init__(self, data: h5py.Dataset) -> None:
        self._data, self.shape, self.dtype = data, data.shape, data.dtype
        self._block = data.chunks[0] if data.chunks else _rows_in(_BLOCK, data)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, slice) and (rows.step or 1) > 0:
            return _read(self._data, rows)
        if isinstance(rows, int | np.integer):
            return self._take(np.array([range(len(self))[rows]]))[0]
        if isinstance(rows, np.ndarray) and rows.ndim == 1 and (rows >= 0).all() and rows.any():
            return self._take(np.flatnonzero(rows) if rows.dtype == bool else rows)
        return np.asarray(self)[rows]

    def _take(self, rows: Array) -> Array:
        taken, order = np.empty((len(rows), *self.shape[1:]), self.dtype), rows.argsort()
        for places in np.split(order, np.flatnonzero(np.diff(rows[order] // self._block)) + 1):
            wanted = rows[places]
            taken[places] = _read(self._data, slice(wanted[0], wanted[-1] + 1))[wanted - wanted[0]]
        return taken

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
    """Another program may have packed an array in blocks that are too large to draw single rows from."""
    small_blocks = not data.chunks or data.chunks[0] <= _rows_in(_BLOCK, data)
    if len(data) > _rows_in(LARGE, data) and small_blocks:
        return cast(Array, StoredColumn(data))
    return _read(data, slice(None))


def pieces(column: Array | StoredColumn) -> Iterator[Array]:
    rows = _rows_in(_PIECE, column)
    return (column[start : start + rows] for start in range(0, len(column), rows))


def thinned(column: Array, most: int) -> Array:
    """At most so many rows, evenly spaced."""
    return column[:: max(math.ceil(len(column) / most), 1)]


def write_column(group: h5py.Group, name: str, parts: Sequence[Array]) -> Iterator[Array]:
    """Write the parts end to end, padded to one shape, and yield each piece as it is written."""
    empty = stack_scenarios([part[:0] for part in parts])
    length, row = sum(map(len, parts)), empty.shape[1:]
    layout: dict[str, Any] = {"dtype": h5py.string_dtype() if empty.dtype == object else empty.dtype}
    # Unpacking would be most of the time that a small buffer takes to load.
    if empty.dtype != object and length > _rows_in(LARGE, empty):
        chunks = min(length, _rows_in(_BLOCK, empty)), *row
        layout |= {"chunks": chunks, "compression": "gzip", "compression_opts": 1}
    data, start = group.create_dataset(name, (length, *row), **layout), 0
    for piece in (stack_scenarios([empty, piece]) for part in parts for piece in pieces(part)):
        data[start : start + len(piece)] = piece
        start += len(piece)
        yield piece


def _rows_in(size: int, column: Any) -> int:
    row = math.prod(column.shape[1:]) * (_TEXT if column.dtype == object else column.dtype.itemsize)
    return max(size // max(row, 1), 1)


def _read(data: h5py.Dataset, rows: slice) -> Array:
    column = data[rows]
    if column.dtype != object or not len(column):
        return column
    # Several times faster than decoding each string. HDF5's strings hold no NUL.
    return np.array(b"\0".join(column.tolist()).decode().split("\0"), object)
