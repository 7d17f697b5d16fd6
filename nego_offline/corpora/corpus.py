"""What every reader returns."""

from collections import Counter
from dataclasses import dataclass, field

from ..errors import NegoError
from ..games.base import Array
from ..games.division import DivisionGame


@dataclass(frozen=True)
class Dialogue:
    """Seat 0 is whoever speaks first, and speakers alternate."""

    origin: str  # where it was read, such as "train.txt:12"
    scenario: Array
    messages: tuple[str, ...]
    deal: tuple[int, ...] | None  # seat 0's recorded share
    outcome: str  # "deal", or the corpus's reason for none


@dataclass
class Corpus:
    name: str
    source: str  # "human" or "simulated"
    credit: str
    licence: str
    game: DivisionGame
    splits: dict[str, list[Dialogue]] = field(default_factory=dict)
    dropped: dict[str, Counter[str]] = field(default_factory=dict)  # by split, then reason
    checksums: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def require_split(self, split: str) -> None:
        if split not in self.splits:
            raise NegoError(
                f"Found no {split} split beside {', '.join(self.checksums)}. Put its file in that folder."
            )
