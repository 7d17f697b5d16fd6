"""Corpora by name."""

from collections.abc import Callable
from pathlib import Path

from ..errors import NegoError
from .corpus import Corpus
from .dealornodeal import FILES, read_dealornodeal
from .locate import CorpusUnavailable, download, named_folder, search
from .simulated import simulate_corpus

DATASETS = ("dealornodeal", "simulated", "auto")


def read_dataset(name: str, data_dir: Path | None = None, seed: int = 0) -> Corpus:
    """Only "auto" falls back: from the named folder to a download, and from that to the simulated corpus."""
    if name not in DATASETS:
        raise NegoError(f"Unknown dataset {name!r}. Choose one of {', '.join(DATASETS)}.")
    if name == "simulated":
        return simulate_corpus(seed=seed)
    folder = named_folder(data_dir)
    places: list[Callable[[], dict[str, Path]]] = [lambda: download("dealornodeal", FILES)]
    if folder:
        places.insert(0, lambda: search("dealornodeal", FILES, folder))
    failures = []
    for find in places:
        try:
            return read_dealornodeal(find())
        except CorpusUnavailable as error:
            if name != "auto":
                raise
            failures.append(str(error))
    corpus = simulate_corpus(seed=seed)
    corpus.notes += ["The real corpus could not be had, so this run uses the simulated one.", *failures]
    return corpus
