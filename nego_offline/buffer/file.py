"""Saving and loading a buffer's HDF5 file. docs/buffer-format.md is its specification."""

import json
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path

import h5py
import numpy as np

from ..core.corpus import NOBODY
from ..core.game import Array, Game
from ..core.registry import make_game
from ..errors import DAMAGE, NegoError, check_format_version
from ..files import Place, QuietFile, hdf5_draft
from ..progress import listener
from . import guards
from .columns import joined_text, open_column, write_column
from .contents import Buffer, Provenance
from .split import CONTEXT, Split, first_dialogues

FORMAT = "nego-offline buffer"
FORMAT_VERSION = 3
_TABLES = {
    "transitions": "observations actions rewards terminals timeouts episode_terminals action_masks",
    "episodes": "dialogue seat",
    "dialogues": "scenario moves length payoffs agreed pareto_optimal source origin opponent outcome "
    "title price remarks inferred limits context",
    "messages": "dialogue speaker text act intent offer price",
}
_SINCE_2 = "remarks", "inferred", "limits"
_READER = "features", "weights"
_HELD_OUT = ("validation", "test")


def save_buffer(buffer: Buffer, path: Path) -> Buffer:
    save_grown(buffer, [], path)
    return replace(buffer, path=path)


def save_grown(buffer: Buffer, added: Sequence[Split], path: Path) -> None:
    """Write the buffer with more training dialogues, piece by piece, so that it need not fit in memory."""
    _save(buffer, {"train": added}, path)


def save_in_parts(buffer: Buffer, parts: Mapping[str, Sequence[Split]], path: Path) -> Buffer:
    """Write a buffer whose splits are these parts end to end, and open that. It needs no checking."""
    firsts = replace(buffer, splits={name: own[0] for name, own in parts.items()})
    _save(firsts, {name: own[1:] for name, own in parts.items()}, path)
    return replace(buffer, splits=_read_splits(h5py.File(path), FORMAT_VERSION, buffer.game), path=path)


def _save(buffer: Buffer, added: Mapping[str, Sequence[Split]], path: Path) -> None:
    with hdf5_draft(path) as draft:
        with h5py.File(draft, "w", userblock_size=guards.USER_BLOCK) as file:
            _write_buffer(file, draft, buffer, added)
        guards.write_checksum(draft)


def _write_buffer(
    file: h5py.File, draft: QuietFile, buffer: Buffer, added: Mapping[str, Sequence[Split]]
) -> None:
    def write(split: str, table: str, name: str) -> Iterator[Array]:
        splits = [buffer.splits[split], *added.get(split, ())]
        parts = [getattr(each, table)[name] for each in splits]
        if name == "dialogue":
            parts = [
                part[:] + n if n else part for part, n in zip(parts, first_dialogues(splits), strict=True)
            ]
        for piece in write_column(file.require_group(_place(split, table)), name, parts):
            draft.require_written()
            yield piece

    file.attrs["format"] = FORMAT
    file.attrs["format_version"] = FORMAT_VERSION
    file.attrs["game"] = json.dumps(buffer.game.describe())
    file.attrs["observer"] = buffer.observer.id()
    file.attrs["provenance"] = json.dumps(asdict(buffer.provenance))
    for name, owner in {"feature_names": buffer.observer, "action_names": buffer.game}.items():
        file.create_dataset(name, data=list(getattr(owner, name)), dtype=h5py.string_dtype())
    file.attrs["checksum"] = _checksum(write(*column) for column in _columns(buffer))
    for name, array in (buffer.reader_weights or {}).items():
        file[f"reader/{name}"] = array


def hdf5_kind(path: Path) -> str:
    """What a file is, if a buffer or one of d3rlpy's. With our checksum it is a buffer, however damaged."""
    with suppress(*DAMAGE):
        if guards.has_checksum(path):
            return "buffer"
        with guards.open_hdf5(path)[0] as file:
            if layout := d3rlpy_layout(file):
                return f"d3rlpy {layout}"
            return "buffer" if file.attrs.get("format") == FORMAT else ""
    return ""


def d3rlpy_layout(file: h5py.File) -> str | None:
    """The version of a file of d3rlpy's own, or None for any other, a buffer included."""
    if file.attrs.get("format") == FORMAT:  # it has v1's arrays too
        return None
    layouts = {"v1": {"observations", "actions", "rewards", "terminals"}, "v2": {"columns", "num_episodes"}}
    return next((name for name, arrays in layouts.items() if all(array in file for array in arrays)), None)


def require_replaceable(path: Path, overwrite: bool = False, kind: str = "buffer") -> None:
    """Refuse to replace any but a file of this kind, so that a slip in --out cannot destroy other work."""
    if not (path.is_file() and path.stat().st_size) or hdf5_kind(path) == kind:
        return
    if not h5py.is_hdf5(path):
        raise NegoError(f"{path} is another kind of file, and is never replaced. Choose another --out.")
    if not overwrite:
        found = f"a {other} file" if (other := hdf5_kind(path)) else "another program's HDF5 file"
        raise NegoError(f"{path} is {found}. Choose another --out, or replace it with --overwrite.")


def as_buffer(buffer: Buffer | Place) -> Buffer:
    """The buffer, loaded if it is a path. The progress listener is told whether it is simulated."""
    buffer = buffer if isinstance(buffer, Buffer) else load_buffer(buffer)
    listener().label(buffer.provenance.simulated)
    return buffer


def load_buffer(path: Place) -> Buffer:
    """Open a buffer's HDF5 file. One that is damaged, or is no buffer, raises `NegoError`."""
    path = Path(path)
    if not path.is_file():
        folder = ", which is a folder" if path.is_dir() else ""
        hint = "Make one with `nego build-buffer` or `nego collect`."
        raise NegoError(f"There is no buffer file at {path}{folder}. {hint}")
    if not h5py.is_hdf5(path):
        raise NegoError(f"{path} is not a buffer: it is not an HDF5 file. Make one with `nego build-buffer`.")
    try:
        with ExitStack() as unless_loaded:
            file, intact = guards.open_hdf5(path)
            buffer = _read_buffer(unless_loaded.enter_context(file), path, intact)
            unless_loaded.pop_all()  # large columns go on reading it, and it closes with the last of them
    except NegoError:
        raise
    except DAMAGE as error:
        raise NegoError(f"{path} is damaged or cut off: {error}. Build it again.") from error
    return buffer


def _read_buffer(file: h5py.File, path: Path, intact: bool | None) -> Buffer:
    if file.attrs.get("format") != FORMAT:
        kind, hint = "an HDF5 file", ""
        if layout := d3rlpy_layout(file):
            kind, hint = f"a d3rlpy {layout} file", " `nego inspect` says what this one lacks."
        raise NegoError(f"{path} is {kind}, but not a buffer. Make one with `nego build-buffer`.{hint}")
    check_format_version(version := int(file.attrs["format_version"]), FORMAT_VERSION, path)
    rules, provenance = (json.loads(file.attrs[name]) for name in ("game", "provenance"))
    game = make_game(**rules)
    observer = game.spec.observer(game, file.attrs.get("observer") or game.spec.observers[0])
    buffer = Buffer(observer, _read_splits(file, version, game), Provenance(**provenance), path)
    buffer = replace(buffer, reader_weights=_read_reader(file))
    for split in buffer.splits.values():
        guards.require_consistent(observer, split)
    columns = (
        guards.checked(game, split, buffer.splits[split], *column)
        for split, *column in _columns(buffer, version)
    )
    if intact is None:
        intact = _checksum(columns) == file.attrs.get("checksum")
    else:
        deque(chain.from_iterable(columns), maxlen=0)  # for the checks alone
    if "checksum" in file.attrs and not intact:  # the earliest files have none, nor those edited on purpose
        raise NegoError(f"{path} was altered after it was written: its checksum differs. Build it again.")
    return buffer


def _place(split: str, table: str) -> str:
    """A table's group. Only the training split's transitions are at the root, where other tools look."""
    return "/" + "/".join(name for name in (split, table) if name not in ("train", "transitions"))


def _columns(buffer: Buffer, version: int = FORMAT_VERSION) -> list[tuple[str, str, str]]:
    """Each column's split, table and name, in the checksum's order."""
    splits = [name for name in ("train", *_HELD_OUT) if name in buffer.splits]
    tables = {table: _names(table, version, buffer.game) for table in _TABLES}
    return [(split, table, name) for split in splits for table in tables for name in tables[table]]


def _names(table: str, version: int, game: Game) -> list[str]:
    absent = _SINCE_2 * (version < 2) + (CONTEXT,) * (not game.context_names)
    return [name for name in _TABLES[table].split() if name not in absent]


def _read_reader(file: h5py.File) -> dict[str, Array] | None:
    if "reader" not in file:
        return None
    group = guards.own_group(file, "reader")
    stored = {name: guards.own_column(group, name) for name in (*_READER, *{"version"} & group.keys())}
    guards.require_stored(list(stored.values()))
    arrays = {name: data[()] for name, data in stored.items()}
    features, weights = (arrays[name] for name in _READER)
    if features.ndim != 1 or features.shape != weights.shape or not np.isfinite(weights).all():
        raise ValueError("its reader's weights do not fit their features")
    return arrays


def _read_splits(file: h5py.File, version: int, game: Game) -> dict[str, Split]:
    groups = {"train": file} | {name: guards.own_group(file, name) for name in _HELD_OUT if name in file}
    found = {
        split: [_find_table(group, table, _names(table, version, game)) for table in _TABLES]
        for split, group in groups.items()
    }
    guards.require_stored([data for tables in found.values() for table in tables for data in table.values()])
    splits = {
        split: Split(*({name: open_column(data) for name, data in table.items()} for table in tables))
        for split, tables in found.items()
    }
    for dialogues in (split.dialogues for split in splits.values()):
        dialogues.setdefault("remarks", np.broadcast_to(np.int16(0), dialogues["moves"].shape))
        dialogues.setdefault("inferred", np.broadcast_to(np.int8(NOBODY), len(dialogues["moves"])))
        dialogues.setdefault("limits", np.broadcast_to(np.nan, (len(dialogues["moves"]), 2)))
    return splits


def _find_table(split: h5py.Group, table: str, names: list[str]) -> dict[str, h5py.Dataset]:
    group = split if table == "transitions" else guards.own_group(split, table)
    return {name: guards.own_column(group, name) for name in names}


def _checksum(columns: Iterable[Iterable[Array]]) -> int:
    """CRC-32 of every column, with NUL between its strings. It finds accidents, and stops no forger."""
    crc = 0
    for column in columns:
        for n, piece in enumerate(column):
            if piece.dtype.kind in "OS":
                crc = zlib.crc32(joined_text(piece), zlib.crc32(b"\0" if n else b"", crc))
            else:
                crc = zlib.crc32(np.ascontiguousarray(piece).data, crc)
    return crc
