"""A checksum of a whole HDF5 file, which can be checked before HDF5 reads any of it."""

import zlib
from pathlib import Path
from typing import BinaryIO

USER_BLOCK = 512  # bytes at a file's start that HDF5 leaves to the program
_LABEL = b"nego-offline crc32 "


def write_checksum(file: BinaryIO) -> None:
    line = _checksum_line(file)
    file.seek(0)
    file.write(line)


def has_checksum(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_LABEL)) == _LABEL


def checksum_holds(path: Path) -> bool | None:
    """Whether the file is as it was written; None for a file without a checksum."""
    if not has_checksum(path):
        return None
    with path.open("rb") as file:
        return file.read(USER_BLOCK).startswith(_checksum_line(file))


def _checksum_line(file: BinaryIO) -> bytes:
    file.seek(USER_BLOCK)
    crc = 0
    while piece := file.read(2**18):
        crc = zlib.crc32(piece, crc)
    return _LABEL + b"%08x\n" % crc
