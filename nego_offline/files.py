"""Reading text, atomic writes and checksums."""

import gzip
import hashlib
import io
import json
import os
import re
import tomllib
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from .errors import NegoError

Place = str | os.PathLike[str]
GZIP = ".gz"
LONGEST_BRIEF = 1_000_000  # characters
_DATABASE = re.compile(
    r"(?i)://|^(postgres|sqlite|mysql|jdbc)[\w+]*:|^[^/\\]+:[^/\\]*@"
    r"|(^|[\s;])(host|hostaddr|server|port|dbname|database|user|password|service|sslmode)\s*="
)
# How the files start that people most often take for text.
_SIGNATURES = {
    b"PK\x03\x04": "a ZIP archive, such as an Excel workbook",
    b"\xd0\xcf\x11\xe0": "an Excel 97 workbook",
    b"\x1f\x8b": "a gzip archive",
    b"PAR1": "a Parquet file",
    b"ARROW1": "an Arrow file",
    b"\xff\xff\xff\xff": "an Arrow file",
    b"SQLite format": "an SQLite database",
    b"\x89HDF": "an HDF5 file",
    b"nego-offline crc32": "a buffer",
    b"%PDF": "a PDF file",
}


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft that takes the place of `path` once the block has written it without error."""
    if path.is_dir():
        raise NegoError(f"{path} is a folder. Name a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    except OSError as error:
        if error.errno and not error.filename:  # a full disk names no file
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


class QuietFile(io.FileIO):
    """A file that holds back the error of a failed write, because HDF5 crashes on a full disk."""

    _error: OSError | None = None

    def write(self, data: Any) -> int:
        left = memoryview(data)
        with self._holding_back():
            while left:
                left = left[super().write(left) :]
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        with self._holding_back():
            super().truncate(size)
        return size or 0

    def require_written(self) -> None:
        if self._error:
            raise self._error

    @contextmanager
    def _holding_back(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._error = self._error or error


@contextmanager
def hdf5_draft(path: Path) -> Iterator[QuietFile]:
    """Yield a file for HDF5 to write, which then replaces `path`."""
    with replacing(path) as draft, QuietFile(draft, "w+") as file:
        try:
            yield file
        finally:
            file.require_written()


@contextmanager
def reading(path: Path) -> Iterator[TextIO]:
    """Open a file as UTF-8 text, with its line endings as they are. One that ends in .gz is unpacked."""
    opener: Any = gzip.open if path.suffix.lower() == GZIP else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            yield file
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise NegoError(f"{path} is not a whole gzip file: {error}.") from error
    except UnicodeDecodeError as error:
        raise NegoError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def names_database(place: object) -> bool:
    """Whether a text is a database's address, in any form, and so no file's name. It may hold a password."""
    return isinstance(place, str) and bool(_DATABASE.search(place))


def read_toml(path: Path, limit: int, or_json: bool = False) -> dict[str, Any]:
    """The table in a TOML file of at most `limit` characters, or else in one that is named as JSON."""
    kind = "JSON" if or_json and path.suffix.lower() == ".json" else "TOML"
    with reading(path) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise NegoError(f"{path} is over the limit of {limit:,} characters.")
    try:
        return json.loads(text, object_pairs_hook=_unrepeated) if kind == "JSON" else tomllib.loads(text)
    except (RecursionError, ValueError) as error:
        raise NegoError(f"{path} is not a {kind} file: {error}.") from error


def read_fields(path: Path) -> dict[str, Any]:
    """A brief's fields, from a JSON file or else a TOML one. Their names may be in any letter case."""
    fields = read_toml(path, LONGEST_BRIEF, or_json=True)
    if not isinstance(fields, dict):
        raise NegoError(f"{path} must hold the fields of a brief, each under its name.")
    try:
        return _unrepeated((key.strip().lower(), value) for key, value in fields.items())
    except ValueError as error:
        raise NegoError(f"{path}: {error}.") from None


def _unrepeated(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {key!r:.80} is there twice")
        table[key] = value
    return table


def read_lines(path: Path, limit: int) -> Iterator[str]:
    """A text file's lines. One of over `limit` characters is refused before the rest of it is read."""
    with reading(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(limit + 1), ""), 1):
            if len(line) > limit:
                raise NegoError(
                    f"{path}, line {number}: it is longer than {limit:,} characters, over the limit."
                )
            yield line


def json_objects(path: Path, limit: int) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of a JSON Lines file, each with its line number."""
    for number, line in enumerate(read_lines(path, limit), 1):
        if text := line.lstrip("\ufeff").strip():  # files that were joined each bring their BOM
            try:
                record = json.loads(text)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise NegoError(
                    f"{path}, line {number}: it is not one whole JSON object, as JSON Lines needs."
                )
            yield number, record


def opening(path: Path, formats: str) -> str:
    """A text file's first character that is no space. Another kind of file is refused with `formats`."""
    with path.open("rb") as file:
        start = file.read(32)
    if kind := next((kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)), None):
        raise other_format(path, kind, formats)
    with reading(path) as file:
        return file.read(4096).lstrip()[:1]


def is_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(13) == b"SQLite format"


def other_format(path: Path, kind: str, formats: str) -> NegoError:
    return NegoError(f"{path} is {kind}, which is not read. {formats}")


def storable(text: str) -> str:
    """The text without NUL or half a surrogate pair, which JSON allows and HDF5 and UTF-8 do not."""
    return text.encode(errors="replace").decode().replace("\0", " ")


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")  # or Windows would end CSV's lines in \r\r\n


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
