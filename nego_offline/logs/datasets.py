"""Finds a corpus by its name: in the user's folder, or by downloading it."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..core.bargaining import BargainingGame
from ..core.corpus import Corpus, Dialogue
from ..core.registry import games
from ..errors import NegoError


class CorpusUnavailable(NegoError):
    """The error for a corpus that is missing, as opposed to broken."""


@dataclass(frozen=True)
class SplitFile:
    names: tuple[str, ...]  # the published name, then others that people give it
    url: str
    sha256: str


@dataclass(frozen=True)
class Published:
    """A published corpus. It never falls back to other data."""

    name: str
    credit: str
    licence: str
    game: BargainingGame
    files: Mapping[str, SplitFile]
    read_split: Callable[[Path], tuple[list[Dialogue], Counter[str]]]  # also counts those dropped, by reason

    def __call__(self, data_dir: Path | None, seed: int) -> Corpus:
        return self.read_from(named_folder(data_dir))

    def read_from(self, folder: Path | None) -> Corpus:
        paths = search(self.name, self.files, folder) if folder else download(self.name, self.files)
        corpus = Corpus(self.name, "human", self.credit, self.licence, self.game)
        for split, path in paths.items():
            corpus.splits[split], corpus.dropped[split] = self.read_split(path)
            corpus.note_file(path, self.files[split].sha256)
        return corpus


def read_dataset(name: str, data_dir: Path | None = None, seed: int = 0) -> Corpus:
    datasets = {known: read for spec in games().values() for known, read in spec.datasets.items()}
    if name.lower() not in datasets:
        raise NegoError(f"Unknown dataset {name!r}. Choose one of {', '.join(datasets)}.")
    return datasets[name.lower()](data_dir, seed)


def named_folder(data_dir: Path | None) -> Path | None:
    named = data_dir or os.environ.get("NEGO_DATA_DIR")
    return Path(named).expanduser() if named else None


def search(dataset: str, files: Mapping[str, SplitFile], root: Path) -> dict[str, Path]:
    """Find each split's file in `root`, or in its subfolder for the dataset, in any letter case."""
    for folder in (*root.glob("".join(f"[{c}{c.upper()}]" for c in dataset)), root):
        held = {path.name.lower(): path for path in folder.glob("*") if path.is_file()}
        found = {split: held[n] for split, file in files.items() for n in file.names[::-1] if n in held}
        if "train" in found:
            return found
    hint = "Point --data-dir or NEGO_DATA_DIR at the corpus's folder, or leave both unset to download it."
    raise CorpusUnavailable(f"No {files['train'].names[0]} in {root} or {root / dataset}. {hint}")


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
            hint = "Put the corpus's files in a folder, and name it with --data-dir or NEGO_DATA_DIR."
            raise CorpusUnavailable(f"Could not download {file.url} ({cause}). {hint}") from error
    return found
