"""Dialogues as they are read from a corpus or from logs, and the columns that a game's logs have."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ..errors import NegoError
from ..files import sha256
from .bargaining import BargainingGame
from .game import Array
from .turn import Turn

DEAL, NO_AGREEMENT = "deal", "no agreement"
NO_MESSAGES = "no messages"
NOBODY = -1  # in place of a seat


class Unusable(Exception):
    """A well-formed dialogue that cannot be learned from. It is dropped, and counted under this reason."""


@dataclass(frozen=True, slots=True)
class Dialogue:
    """One negotiation as it was recorded. Seat 0 is whoever speaks first."""

    origin: str  # where it was read, such as "train.txt:12"
    scenario: Array
    messages: tuple[tuple[int, str] | Turn, ...]  # a seat and its words, or a formal move
    deal: Any  # as recorded: the price, or seat 0's {item: count}; None if none is recorded
    outcome: str  # "deal", or the corpus's reason for none
    title: str = ""
    owner: int = NOBODY  # the one seat to learn from, if not both
    inferred: int = NOBODY  # as in `Setup`, as are the limits
    limits: tuple[float, float] = (nan, nan)
    repairs: tuple[str, ...] = ()  # what was done to its rows
    context: tuple[Any, ...] = ()  # its cells in the corpus's columns of that name; None for an empty one
    terms: Any = None  # as in `Setup`

    @property
    def has_words(self) -> bool:
        """Whether any message needs a reader."""
        return tuple in map(type, self.messages)

    @property
    def texts(self) -> list[str]:
        return [each.text if isinstance(each, Turn) else each[1] for each in self.messages]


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
    repaired_ids: dict[str, list[str]] = field(default_factory=dict)
    layout: "Layout | None" = None  # of users' logs
    has_offers: bool = False  # whether columns state them
    seed: int = 0  # of the values that are inferred
    context: tuple[str, ...] = ()  # the names of those columns, and then of any `Layout.history` and "time"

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


class Setup(NamedTuple):
    """What a dialogue's facts come to.

    Attributes:
        deal: As `Dialogue.deal`.
        inferred: The seat whose private values are missing. The scenario has a stand-in for them.
        limits: Each seat's worst deal, on the scale of the game's `Haggling`; NaN for none.
        terms: What its offers are held against: the listing price, the items' counts or a contract's terms.
    """

    scenario: Array
    deal: Any = None
    inferred: int = NOBODY
    limits: tuple[float, float] = (nan, nan)
    terms: Any = None


class Layout(ABC):
    """The columns of a game's logs, and what a dialogue's cells in them mean.

    Attributes:
        needs: Its columns in words, for a file that has no game's.
        money: Whether its numbers are amounts, and an offer is the same amount from both sides.
        roles: Its two roles by their spellings, if its sides differ. A speaker's is its fact "role".
        hints: What its columns are often called elsewhere, as patterns, the most needed first.
        words: The cells that mean something in its columns, though elsewhere they stand for an empty one.
        columns: Those of a speaker's facts.
        required: Those of them that a file must have.
        private: Those of them that each side has for itself under one name.
        deal_columns: Those of them that record the deal. A file with acts needs none.
        offer_columns: Those that state a row's offer. A file with text needs none.
        takes_context: Whether its game can go by columns of the user's choice.
        history: The columns that tie dialogues together, such as their stock. All or none count.
        owners: The facts of the logs' owner that no column holds.
    """

    needs: ClassVar[str]
    money: ClassVar[bool] = False
    roles: ClassVar[Mapping[str, str]] = {}
    hints: ClassVar[Mapping[str, str]] = {}
    words: ClassVar[Sequence[str]] = ()
    takes_context: ClassVar[bool] = False
    history: ClassVar[Sequence[str]] = ()
    columns: Sequence[str]
    required: Sequence[str]
    private: Sequence[str] = ()
    deal_columns: Sequence[str]
    offer_columns: Sequence[str]
    owners: Mapping[str, Any] = {}

    @classmethod
    @abstractmethod
    def find(cls, columns: Sequence[str]) -> Self | None:
        """The layout of a file with these columns, if they are this game's."""

    @classmethod
    def of_brief(cls, brief: Any) -> Self | None:
        """The layout of logs whose owner has this brief, or its file, if the game takes one."""
        return None

    def is_like(self, other: "Layout") -> bool:
        """Whether the files of the two can make one buffer."""
        return type(other) is type(self) and list(other.columns) == list(self.columns)

    def check(self, source: str) -> None:  # noqa: B027  (most layouts have nothing to refuse)
        """Refuse a file whose columns are all there, and yet make no game."""

    @abstractmethod
    def value(self, column: str, cell: str, read_number: Callable[[str], float]) -> Any:
        """A cell's value, which is hashable. Raises ValueError, with the cause, if it makes no sense."""

    @abstractmethod
    def read(self, sides: Sequence[Facts]) -> Setup:
        """What the facts of seat 0 and seat 1 come to. Raises Unusable."""

    @abstractmethod
    def offer(self, cells: Facts, terms: Any, before: Any) -> Any:
        """The `Turn.offer` of a row's `offer_columns`, even one with a `fault`. Only some cells may be None.

        `before` is the last row's offer, or None.
        """

    @abstractmethod
    def fault(self, offer: Any, terms: Any) -> str:
        """Why nobody could make this offer; empty if somebody could."""

    def is_far_off(self, offer: Any, terms: Any) -> bool:
        """Whether an offer that could be made is as far from the usual as a digit too few or too many."""
        return False

    def is_mistyped(self, offer: Any, terms: Any, deal: Any) -> bool:
        """Whether an offer is far off. None is a slip where the two sides agreed on such a one."""
        return self.is_far_off(offer, terms) and not (deal and self.is_far_off(deal, terms))

    @abstractmethod
    def assemble(self, dialogues: list[Dialogue]) -> tuple[BargainingGame, list[Dialogue]]:
        """The game of all the dialogues, and each with the scenario and the title that it has in that."""

    def suit(self, game: Any, logged: Mapping[str, Array]) -> BargainingGame:
        """The game with the settings that the parsed dialogues call for. It has the same moves.

        `logged` has their scenario, moves, remarks, owner, inferred and limits.
        """
        return game

    def limit_notes(self, game: Any, logged: Mapping[str, Array]) -> list[str]:
        """What the suited game takes a missing limit to be, for the build's report."""
        return []

    def infer(self, game: Any, logged: Mapping[str, Array], rng: np.random.Generator) -> Array:
        """The scenarios of dialogues with an `inferred` seat, whose values are drawn given its moves."""
        return logged["scenario"]

    def in_context(
        self, game: Any, logged: Mapping[str, Array], names: Sequence[str]
    ) -> tuple[Any, Array, Array]:
        """The game that has learned from the logs' context, its scenarios, and the context as numbers."""
        raise NotImplementedError

    def context_notes(self, game: Any) -> list[str]:
        """How the context and the history were read, for the build's report."""
        return []


def shared_fact(sides: Sequence[Facts], column: str) -> Any:
    """The value in a column that both speakers share, or None. Raises Unusable if they disagree."""
    first, second = sides[0].get(column), sides[1].get(column)
    if first is not None and second is not None and first != second:
        raise Unusable(f"its rows disagree on {column}")
    return second if first is None else first
