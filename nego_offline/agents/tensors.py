"""Files of tensors, read and written as NumPy arrays, and the checksum that finds an altered one."""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import safe_open

from ..files import replacing
from .weights import Weights


def serialised(arrays: Weights, metadata: dict[str, str] | None = None) -> bytes:
    return safetensors.numpy.save(
        {name: np.asarray(each, order="C") for name, each in arrays.items()}, metadata
    )


def save_tensors(path: Path, arrays: Weights, metadata: dict[str, str] | None = None) -> None:
    with replacing(path) as draft:
        draft.write_bytes(serialised(arrays, metadata))


def load_tensors(path: Path) -> tuple[Weights, dict[str, str]]:
    with safe_open(path, "np") as file:  # copied, since Windows cannot replace a file that is still mapped
        return {name: file.get_tensor(name).copy() for name in list(file.keys())}, file.metadata() or {}


def checksum(arrays: Weights, about: Any) -> dict[str, str]:
    """Metadata with two CRC-32s: of the numbers, then of their names and shapes and what they are `about`."""
    numbers = 0
    for name in sorted(arrays):
        numbers = zlib.crc32(arrays[name].tobytes(), numbers)
    labels = json.dumps([about, {name: array.shape for name, array in arrays.items()}], sort_keys=True)
    return {"checksum": f"{numbers} {zlib.crc32(labels.encode())}"}


def is_altered(arrays: Weights, about: Any, metadata: dict[str, str]) -> bool:
    """Whether the arrays differ from their checksum. Earlier files have only the first CRC, or neither."""
    stored = metadata.get("checksum", "").split()
    return stored != checksum(arrays, about)["checksum"].split()[: len(stored)]
