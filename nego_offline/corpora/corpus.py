"""What every reader returns."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import NegoError
from ..files import sha256
from ..games.bargaining import BargainingGame
from ..games.base import Array
from ..language.turn import Turn
from .locate import SplitFile

NO_AGREEMENT = "no agreement"
NO_MESSAGES = "no messages"


class Unusable(Exception):
    """A well-formed dialogue that cannot be learned from. It is dropped, and counted under this reason."""


@dataclass(frozen=True, slots=True)
class Dialogue:
    """Seat 0 is whoever speaks first."""

    origin: str  # where it was read, such as "train.txt:12"
    scenario: Array
    messages: tuple[tuple[int, str] | Turn, ...]  # a seat and its words, or a formal move
    deal: Any  # as recorded: the price, or seat 0's {item: count}; None without one
    outcome: str  # "deal", or the corpus's reason for none
    title: str = ""


@dataclass
class Corpus:
    name: str
    source: str  # "human", "logs" or "simulated"
    credit: str
    licence: str
    game: BargainingGame
    splits: dict[str, list[Dialogue]] = field(default_factory=dict)
    dropped: dict[str, Counter[str]] = field(default_factory=dict)  # by split, then reason
    dropped_ids: dict[str, list[str]] = field(default_factory=dict)  # by reason, where users gave the ids
    checksums: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def note_file(self, path: Path, published: SplitFile) -> None:
        self.checksums[path.name] = sha256(path)
        if self.checksums[path.name] != published.sha256:
            self.notes.append(f"{path.name} differs from the published file: it may be a part, or edited.")

    def require_split(self, split: str) -> None:
        if split not in self.splits:
            raise NegoError(
                f"Found no {split} split in or beside {', '.join(self.checksums)}. Add one, "
                "or train without evaluating: `nego build-buffer`, then `nego offline-train`."
            )
