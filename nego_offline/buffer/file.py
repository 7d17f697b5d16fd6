"""The HDF5 file. buffers/README.md is its specification."""

import json
import zlib
from dataclasses import asdict, replace
from pathlib import Path

import h5py
import numpy as np

from ..errors import NegoError, check_format_version
from ..files import assembling
from ..games import describe_game, make_game
from .contents import Buffer, Provenance
from .guards import own_array, own_group, require_stored
from .split import Split, Table

FORMAT = "nego-offline buffer"
FORMAT_VERSION = 1
_TRANSITIONS = "observations actions rewards terminals timeouts episode_terminals action_masks"
_TABLES = {
    "episodes": "dialogue seat",
    "dialogues": "scenario moves length payoffs agreed pareto_optimal source origin opponent outcome "
    "title price",
    "messages": "dialogue speaker text act intent offer price",
}
_HELD_OUT = ("validation", "test")


def save_buffer(buffer: Buffer, path: Path) -> Buffer:
    with assembling(path) as draft, h5py.File(draft, "w") as file:
        file.attrs["format"] = FORMAT
        file.attrs["format_version"] = FORMAT_VERSION
        file.attrs["game"] = json.dumps(describe_game(buffer.game))
        file.attrs["provenance"] = json.dumps(asdict(buffer.provenance))
        file.attrs["checksum"] = _checksum(buffer.splits)
        names = {"feature_names": buffer.game.feature_names, "action_names": buffer.game.action_names}
        _write(file, {key: np.array(value, object) for key, value in names.items()})
        for name, split in buffer.splits.items():
            # Only the training split is at the root, where other tools look.
            group = file if name == "train" else file.create_group(name)
            _write(group, split.transitions)
            for table in _TABLES:
                _write(group.create_group(table), getattr(split, table))
    return replace(buffer, path=path)


def is_buffer(path: Path) -> bool:
    if not h5py.is_hdf5(path):
        return False
    with h5py.File(path, "r") as file:
        return file.attrs.get("format") == FORMAT


def d3rlpy_layout(file: h5py.File) -> str | None:
    """The version, for a file of d3rlpy's own. A buffer has v1's arrays too, and more."""
    if file.attrs.get("format") == FORMAT:
        return None
    layouts = {"v1": {"observations", "actions", "rewards", "terminals"}, "v2": {"columns", "num_episodes"}}
    return next((name for name, arrays in layouts.items() if all(array in file for array in arrays)), None)


def require_replaceable(path: Path) -> None:
    """Only an earlier HDF5 file gives way, so that a slip in --out cannot destroy a corpus or a model."""
    if path.is_file() and path.stat().st_size and not h5py.is_hdf5(path):
        raise NegoError(f"{path} is another kind of file, and is never replaced. Choose another --out.")


def load_buffer(path: str | Path) -> Buffer:
    path = Path(path)
    if not path.is_file():
        folder = ", which is a folder" * path.is_dir()
        raise NegoError(
            f"There is no buffer file at {path}{folder}. Make one with `nego build-buffer` or `nego collect`."
        )
    if not h5py.is_hdf5(path):
        raise NegoError(f"{path} is not a buffer: it is not an HDF5 file. Make one with `nego build-buffer`.")
    try:
        with h5py.File(path, "r") as file:
            if file.attrs.get("format") != FORMAT:
                kind, hint = "an HDF5 file", ""
                if layout := d3rlpy_layout(file):
                    kind, hint = f"a d3rlpy {layout} file", " `nego inspect` says what this one lacks."
                raise NegoError(
                    f"{path} is {kind}, but not a buffer. Make one with `nego build-buffer`.{hint}"
                )
            check_format_version(int(file.attrs["format_version"]), FORMAT_VERSION, path)
            checksum = file.attrs.get("checksum")  # the earliest files have none
            buffer = Buffer(
                make_game(**json.loads(file.attrs["game"])),
                _read_splits(file),
                Provenance(**json.loads(file.attrs["provenance"])),
                path,
            )
        for split in buffer.splits.values():
            _check(buffer, split)
        if checksum is not None and checksum != _checksum(buffer.splits):
            raise NegoError(f"{path} was altered after it was written: its checksum differs. Build it again.")
    except NegoError:
        raise
    except (OSError, KeyError, IndexError, TypeError, ValueError, RuntimeError) as error:
        raise NegoError(f"{path} is damaged or cut off: {error}. Build it again.") from error
    return buffer


def _write(group: h5py.Group, table: Table) -> None:
    for name, column in table.items():
        if column.dtype == object:
            group.create_dataset(name, data=column, dtype=h5py.string_dtype())
        else:
            group.create_dataset(name, data=column, compression="gzip", compression_opts=1)


def _read_splits(file: h5py.File) -> dict[str, Split]:
    groups = {"train": file} | {name: own_group(file, name) for name in _HELD_OUT if name in file}
    found = {split: _find_tables(group) for split, group in groups.items()}
    require_stored([data for tables in found.values() for table in tables for data in table.values()])
    return {split: Split(*map(_read, tables)) for split, tables in found.items()}


def _find_tables(group: h5py.Group) -> list[dict[str, h5py.Dataset]]:
    places = [
        (group, _TRANSITIONS),
        *((own_group(group, name), columns) for name, columns in _TABLES.items()),
    ]
    return [{name: own_array(place, name) for name in columns.split()} for place, columns in places]


def _read(table: dict[str, h5py.Dataset]) -> Table:
    return {name: (data.asstr() if data.dtype == object else data)[()] for name, data in table.items()}


def _checksum(splits: dict[str, Split]) -> int:
    """CRC-32 of every array. It finds accidents, and is no defence against a forger."""
    crc = 0
    for split in (splits[name] for name in ("train", *_HELD_OUT) if name in splits):
        for table, columns in {"transitions": _TRANSITIONS, **_TABLES}.items():
            for column in (getattr(split, table)[name] for name in columns.split()):
                text = column.dtype == object
                crc = zlib.crc32(
                    "\0".join(column).encode() if text else np.ascontiguousarray(column).data, crc
                )
    return crc


def _check(buffer: Buffer, split: Split) -> None:
    table = split.transitions
    for name in ("transitions", *_TABLES):
        if len({len(column) for column in getattr(split, name).values()}) != 1:
            raise ValueError(f"the arrays of its {name} differ in length")
    if len(split.bounds) - 1 != len(split.by_episode("source")):
        raise ValueError("its terminals do not match its episodes")
    if table["observations"].shape[1:] != (len(buffer.game.feature_names),):
        raise ValueError("its observations do not fit its game")
    for name in ("observations", "rewards"):
        if not np.isfinite(table[name]).all():
            raise ValueError(f"its {name} hold NaN or infinity")
    actions = table["actions"]
    if (actions < 0).any() or not table["action_masks"][np.arange(len(actions)), actions].all():
        raise ValueError("an action lies outside its mask")
