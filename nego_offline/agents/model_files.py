"""The files that go with a model's weights: its buffer, reader, partner model, wordings and scenarios."""

import json
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from ..core.game import Array, Game
from ..core.language import Templates
from ..errors import DAMAGE
from .tensors import load_tensors

TEMPLATES, SCENARIOS, READER = "templates.json", "scenarios.json", "reader.safetensors"
PARTNER = "partner.safetensors"


def shareable(buffer: Path, folder: Path) -> str:
    """Return the buffer's path relative to the model, so both can move and no home folder is named."""
    buffer, folder, home = buffer.resolve(), folder.resolve(), Path("~").expanduser().resolve()
    if buffer.is_relative_to(home) and not folder.is_relative_to(home):
        return f"~/{buffer.relative_to(home).as_posix()}"
    return Path(os.path.relpath(buffer, folder)).as_posix() if buffer.drive == folder.drive else buffer.name


def buffer_places(folder: Path, recorded: Path) -> list[Path]:
    """The files that may be a model's buffer: the recorded one, then any of its name near a moved model."""
    tails = [Path(*recorded.parts[-depth:]) for depth in range(1, len(recorded.parts))] + [Path("buffer.h5")]
    bases = (folder := folder.resolve()), *folder.parents, Path.cwd()
    places = dict.fromkeys([recorded, *(base / tail for base in bases for tail in tails)])
    return list(filter(os.path.isfile, places))


def crc_of(arrays: Mapping[str, Array]) -> str:
    return f"{zlib.crc32(safetensors.numpy.save(dict(arrays))):08x}"


def read_arrays(file: Path, crc: str | None) -> dict[str, Array] | None:
    if crc and crc_of(arrays := load_tensors(file)[0]) != crc:
        raise ValueError(f"its {file.name} was altered after it was saved")
    return arrays if crc else None


def read_templates(folder: Path) -> Templates:
    """The mined wordings. They have no checksum, so that a user can take some out."""
    with suppress(*DAMAGE):
        templates = json.loads((folder / TEMPLATES).read_text(encoding="utf-8-sig"))
        if all(type(n) is int and 0 < n < 2**31 for uses in templates.values() for n in uses.values()):
            return templates
    raise ValueError(f"{TEMPLATES} holds no templates with their counts")


def read_scenarios(folder: Path, game: Game) -> list[dict[str, Any]]:
    with suppress(*DAMAGE):
        scenarios = json.loads((folder / SCENARIOS).read_text(encoding="utf-8-sig"))
        if not game.spec.language:
            return scenarios
        tables = np.array([kept["scenario"] for kept in scenarios])
        fit = game.holds(tables)
        if fit and np.isfinite(tables).all() and all(isinstance(kept["title"], str) for kept in scenarios):
            return scenarios
    raise ValueError(f"{SCENARIOS} holds no scenarios of its game")
