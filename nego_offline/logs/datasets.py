"""Corpora by name: finding their files in the user's folder, or downloading them."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..core.corpus import Corpus
from ..core.registry import games
from ..errors import NegoError


class CorpusUnavailable(NegoError):
    """The corpus is not there to read, as opposed to being there and broken."""


@dataclass(frozen=True)
class SplitFile:
    names: tuple[str, ...]  # the published name, then others that people give it
    url: str
    sha256: str


@dataclass(frozen=True)
class Published:
    """A published corpus. It never falls back to other data."""

    name: str
    files: Mapping[str, SplitFile]
    read: Callable[[dict[str, Path]], Corpus]

    def __call__(self, data_dir: Path | None, seed: int) -> Corpus:
        return self.read_from(named_folder(data_dir))

    def read_from(self, folder: Path | None) -> Corpus:
        return self.read(search(self.name, self.files, folder) if folder else download(self.name, self.files))


def read_dataset(name: str, data_dir: Path | None = None, seed: int = 0) -> Corpus:
    datasets = {known: read for spec in games().values() for known, read in spec.datasets.items()}
    if name.lower() not in datasets:
        raise NegoError(f"Unknown dataset {name!r}. Choose one of {', '.join(datasets)}.")
    return datasets[name.lower()](data_dir, seed)


def named_folder(data_dir: Path | None) -> Path | None:
    named = data_dir or os.environ.get("NEGO_DATA_DIR")
    return Path(named).expanduser() if named else None


def search(dataset: str, files: Mapping[str, SplitFile], root: Path) -> dict[str, Path]:
    """The splits that `root`, or its subfolder for the dataset, holds under names in any letter case."""
    for folder in (*root.glob("".join(f"[{c}{c.upper()}]" for c in dataset)), root):
        held = {path.name.lower(): path for path in folder.glob("*") if path.is_file()}
        found = {
            split: held[name] for split, file in files.items() for name in file.names[::-1] if name in held
        }
        if "train" in found:
            return found
    raise CorpusUnavailable(
        f"No {files['train'].names[0]} in {root} or {root / dataset}. Point --data-dir or NEGO_DATA_DIR "
        "at the corpus's folder, or leave both unset to download it."
    )


def download(dataset: str, files: Mapping[str, SplitFile]) -> dict[str, Path]:
    import pooch  # slow to import

    cache = Path(pooch.os_cache("nego-offline")) / dataset
    pooch.get_logger().setLevel("WARNING")
    found = {}
    for split, file in files.items():
        try:
            found[split] = Path(pooch.retrieve(file.url, f"sha256:{file.sha256}", file.names[0], cache))
        except (OSError, ValueError) as error:  # pooch raises ValueError for a wrong checksum
            cause = "its checksum is wrong" if type(error) is ValueError else type(error).__name__
            raise CorpusUnavailable(
                f"Could not download {file.url} ({cause}). Put the corpus's files in a folder, "
                "and name it with --data-dir or NEGO_DATA_DIR."
            ) from error
    return found
