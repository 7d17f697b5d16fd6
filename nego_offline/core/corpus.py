"""Dialogues as they are read from a corpus or from logs, and the columns that a game's logs have."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

from ..errors import NegoError
from ..files import sha256
from .bargaining import BargainingGame
from .game import Array
from .turn import Turn

NO_AGREEMENT = "no agreement"
NO_MESSAGES = "no messages"


class Unusable(Exception):
    """A well-formed dialogue that cannot be learned from. It is dropped, and counted under this reason."""


@dataclass(frozen=True, slots=True)
class Dialogue:
    """One negotiation as it was recorded. Seat 0 is whoever speaks first."""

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

    def note_file(self, name: str, path: Path, published_sha256: str) -> None:
        self.checksums[name] = sha256(path)
        if self.checksums[name] != published_sha256:
            causes = "a part, edited, or in another layout"
            self.notes.append(f"{name} differs from the published file: it may be {causes}.")

    def require_split(self, split: str) -> None:
        if split not in self.splits:
            raise NegoError(
                f"Found no {split} split in or beside {', '.join(self.checksums)}. Add one, "
                "or train without evaluating: `nego build-buffer`, then `nego offline-train`."
            )


Dataset = Callable[[Path | None, int], Corpus]  # reads a corpus, given the user's folder and a seed
Facts = dict[str, Any]  # one speaker's cells that are not empty, by column


class Layout(ABC):
    """The columns of a game's logs, and what a dialogue's cells in them mean."""

    needs: ClassVar[str]  # its columns in words, for a file that has no game's
    money: ClassVar[bool] = False  # whether its numbers are amounts
    columns: Sequence[str]  # beside the dialogue, the speaker and the text

    @classmethod
    @abstractmethod
    def find(cls, columns: Sequence[str]) -> Self | None:
        """The layout of a file with these columns, if they are this game's."""

    def check(self, path: Path) -> None:  # noqa: B027  (most layouts have nothing to refuse)
        """Refuse a file whose columns are all there, and yet make no game."""

    @abstractmethod
    def value(self, column: str, cell: str, read_number: Callable[[str], float]) -> Any:
        """A cell's value. Raises ValueError, with the cause, for one that makes no sense."""

    @abstractmethod
    def read(self, sides: Sequence[Facts]) -> tuple[Array, Any]:
        """The scenario and the deal. Raises Unusable."""

    @abstractmethod
    def game(self, scenarios: Array) -> BargainingGame: ...
