"""Files of tensors, and the checksum that finds an altered one."""

import json
import zlib
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import safe_open
from torch import Tensor

from ..files import replacing


def save_tensors(path: Path, tensors: dict[str, Tensor], metadata: dict[str, str] | None = None) -> None:
    with replacing(path) as draft:
        draft.write_bytes(safetensors.torch.save(tensors, metadata))


def load_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    with safe_open(path, "pt") as file:  # copied, since Windows cannot replace a file that is still mapped
        return {name: file.get_tensor(name).clone() for name in list(file.keys())}, file.metadata() or {}


def checksum(tensors: dict[str, Tensor], about: Any) -> dict[str, str]:
    """Metadata with two CRC-32s: of the numbers, then of their names and shapes and what they are `about`."""
    numbers = 0
    for name in sorted(tensors):
        numbers = zlib.crc32(tensors[name].cpu().numpy().tobytes(), numbers)
    labels = json.dumps([about, {name: tensor.shape for name, tensor in tensors.items()}], sort_keys=True)
    return {"checksum": f"{numbers} {zlib.crc32(labels.encode())}"}


def is_altered(tensors: dict[str, Tensor], about: Any, metadata: dict[str, str]) -> bool:
    """Whether the tensors differ from their checksum. Earlier files have only the first CRC, or neither."""
    stored = metadata.get("checksum", "").split()
    return stored != checksum(tensors, about)["checksum"].split()[: len(stored)]
