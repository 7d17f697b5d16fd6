"""Parts of a buffer that wait on disk until all are made, so that building need not hold them in memory."""

import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..core.game import Array
from .columns import encoded
from .split import Split

_WIDEST = 256  # bytes. A column with a longer string stays in memory, since each would take as many


@dataclass(frozen=True)
class _Spilled:
    """As much of an array as writing a column needs."""

    path: Path
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Array:
        wanted, width = range(len(self))[rows], math.prod(self.shape[1:])
        start = self.offset + wanted.start * width * self.dtype.itemsize
        read = np.fromfile(self.path, self.dtype, len(wanted) * width, offset=start)
        return read.reshape(len(wanted), *self.shape[1:])


def spilled(split: Split, path: Path) -> Split:
    """The split with its columns in a new file. It is good only for `save_in_parts`."""
    tables = (getattr(split, field.name) for field in fields(split))
    try:
        with path.open("wb") as file:
            return Split(*({name: _spill(each, file, path) for name, each in t.items()} for t in tables))
    except OSError as error:
        error.filename = error.filename or str(path)  # a full disk names no file
        raise


def _spill(column: Array, file: BinaryIO, path: Path) -> Any:
    if column.dtype == object:
        import pandas  # slow to import

        codes, distinct = pandas.factorize(column)
        if max(map(len, distinct), default=0) > _WIDEST:
            return column
        column = encoded(distinct)[codes]
    offset = file.tell()
    file.write(np.ascontiguousarray(column).data)
    return _Spilled(path, offset, column.shape, column.dtype)
