"""Corpora by name."""

from collections.abc import Callable
from pathlib import Path

from ..errors import NegoError
from . import craigslist, dealornodeal
from .corpus import Corpus
from .locate import CorpusUnavailable, download, named_folder, search
from .logs.reader import read_logs
from .simulated import simulate_corpus

_PUBLISHED = {
    "dealornodeal": (dealornodeal.FILES, dealornodeal.read_dealornodeal),
    "craigslistbargain": (craigslist.FILES, craigslist.read_craigslist),
}
DATASETS = (*_PUBLISHED, "simulated", "auto")


def read_corpus(dataset: str | None, logs: Path | None, data_dir: Path | None, seed: int) -> Corpus:
    if logs and not dataset:
        return read_logs(logs, seed)
    if logs or not dataset:
        raise NegoError("Give either --dataset NAME or --logs FILE.")
    return read_dataset(dataset.lower(), data_dir, seed)


def read_dataset(name: str, data_dir: Path | None = None, seed: int = 0) -> Corpus:
    """Only "auto" falls back: from the named folder to a download, and from that to the simulated corpus."""
    if name not in DATASETS:
        raise NegoError(f"Unknown dataset {name!r}. Choose one of {', '.join(DATASETS)}.")
    if name == "simulated":
        return simulate_corpus(seed=seed)
    wanted = "dealornodeal" if name == "auto" else name
    files, read = _PUBLISHED[wanted]
    folder = named_folder(data_dir)
    places: list[Callable[[], dict[str, Path]]] = [lambda: download(wanted, files)]
    if folder:
        places.insert(0, lambda: search(wanted, files, folder))
    failures = []
    for find in places:
        try:
            return read(find())
        except CorpusUnavailable as error:
            if name != "auto":
                raise
            failures.append(str(error))
    corpus = simulate_corpus(seed=seed)
    corpus.notes += ["The real corpus could not be had, so this run uses the simulated one.", *failures]
    return corpus
