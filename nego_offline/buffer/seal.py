"""A checksum of a whole HDF5 file, which can be checked before HDF5 reads any of it."""

import zlib
from pathlib import Path
from typing import BinaryIO

USER_BLOCK = 512  # bytes at a file's start that HDF5 leaves to the program
_LABEL = b"nego-offline crc32 "


def write_seal(file: BinaryIO) -> None:
    seal = _seal(file)
    file.seek(0)
    file.write(seal)


def has_seal(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_LABEL)) == _LABEL


def seal_holds(path: Path) -> bool | None:
    """None for a file without one."""
    if not has_seal(path):
        return None
    with path.open("rb") as file:
        return file.read(USER_BLOCK).startswith(_seal(file))


def _seal(file: BinaryIO) -> bytes:
    file.seek(USER_BLOCK)
    crc = 0
    while piece := file.read(2**18):
        crc = zlib.crc32(piece, crc)
    return _LABEL + b"%08x\n" % crc
