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
    inferred: int = NOBODY  # the seat whose private values are missing, as in `Setup`
    limits: tuple[float, float] = (nan, nan)
    repairs: tuple[str, ...] = ()  # the repairs made to its rows
    terms: Any = None  # as in `Setup`
    amounts: tuple[float | None, ...] = ()  # its deal and each row's offer, if its `Copies` have their own

    @property
    def has_words(self) -> bool:
        """Whether any message needs a reader."""
        return tuple in map(type, self.messages)

    @property
    def texts(self) -> list[str]:
        return [each.text if isinstance(each, Turn) else each[1] for each in self.messages]


class Copies(NamedTuple):
    """All the dialogues of some logs, by columns. Those that differ only in amounts share one `Dialogue`.

    Attributes:
        columns: By dialogue: `model`, the place of that `Dialogue`; `size`, the number of its amounts; the
            `file` and the `line`; any `title` and `context`; and those of the `Layout.amounts` that it has.
        amounts: Each one's own `Dialogue.amounts`, end to end.
        offers: The game's offer that is nearest to each of those.
        files: The files' names.
    """

    columns: dict[str, Array]
    amounts: Array
    offers: Array
    files: Sequence[str] = ()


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
    has_offers: bool = False  # whether the logs have columns for offers
    seed: int = 0  # for drawing the missing private values
    context: tuple[str, ...] = ()  # the context columns' names, then any `Layout.history` and "time"
    copies: dict[str, Copies] = field(default_factory=dict)  # by split; for logs, `splits` has their models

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
    """A dialogue's scenario, deal and minimums, as read from its cells in the logs.

    Attributes:
        deal: As `Dialogue.deal`.
        inferred: The seat whose private values are missing. The scenario has a stand-in for them.
        limits: Each seat's minimum, on the scale of the game's `Haggling`; NaN for none.
        terms: What offers are checked against: the listing price, the items' counts or a contract's terms.
    """

    scenario: Array
    deal: Any = None
    inferred: int = NOBODY
    limits: tuple[float, float] = (nan, nan)
    terms: Any = None


class Layout(ABC):
    """The columns of a game's logs, and what a dialogue's cells in them mean.

    Attributes:
        needs: A description of the columns needed, shown for a file that matches no game.
        money: Whether the numbers are money, so that an offer is the same amount from both sides.
        roles: The two roles by spelling, if the sides differ. A speaker's role is in its "role" cell.
        hints: Patterns for other common names of the columns, the most needed first.
        words: Cell values that have a meaning in these columns, though elsewhere they count as empty.
        columns: The columns that describe a speaker's side of the dialogue.
        required: The `columns` that a file must have.
        private: The `columns` in which each side has its own value.
        deal_columns: The `columns` that record the deal. A file with acts needs none.
        offer_columns: The columns that state a row's offer. A file with text needs none.
        takes_context: Whether the game can take columns of the user's choice as inputs.
        history: The columns that tie dialogues together, such as their stock. All or none count.
        amounts: Those of `columns` that hold amounts, the deal first, if an offer is one amount too. Threads
            without words that differ only in amounts, and not in their `traits`, are read once for all.
        owners: Values for the logs' owner that no column holds.
    """

    needs: ClassVar[str]
    money: ClassVar[bool] = False
    roles: ClassVar[Mapping[str, str]] = {}
    hints: ClassVar[Mapping[str, str]] = {}
    words: ClassVar[Sequence[str]] = ()
    takes_context: ClassVar[bool] = False
    history: ClassVar[Sequence[str]] = ()
    amounts: ClassVar[Sequence[str]] = ()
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
        """Whether files in the two layouts can be combined in one buffer."""
        return type(other) is type(self) and list(other.columns) == list(self.columns)

    def check(self, source: str) -> None:  # noqa: B027  (most layouts have nothing to refuse)
        """Raise an error if a file has all the columns, but they do not define a valid game."""

    @abstractmethod
    def value(self, column: str, cell: str, read_number: Callable[[str], float]) -> Any:
        """A cell's value, which is hashable. Raises ValueError, with the cause, if it makes no sense."""

    @abstractmethod
    def read(self, sides: Sequence[Facts]) -> Setup:
        """Build the `Setup` from the cells of seat 0 and seat 1. Raises Unusable."""

    @abstractmethod
    def offer(self, cells: Facts, terms: Any, before: Any) -> Any:
        """The `Turn.offer` of a row's `offer_columns`, even one with a `fault`. Only some cells may be None.

        `before` is the last row's offer, or None.
        """

    @abstractmethod
    def fault(self, offer: Any, terms: Any) -> str:
        """Return the reason why this offer is impossible, or an empty string if it is possible."""

    def is_far_off(self, offer: Any, terms: Any) -> bool:
        """Whether a possible offer is so unusual that it may have a digit too few or too many."""
        return False

    def is_mistyped(self, offer: Any, terms: Any, deal: Any) -> bool:
        """Whether an offer looks like a typo: it is far off, and the agreed deal is not."""
        return self.is_far_off(offer, terms) and not (deal and self.is_far_off(deal, terms))

    def traits(self, facts: Mapping[str, Array], amounts: Array, thread: Array) -> tuple[Array, Array]:
        """All that the methods above make of some deals and offers, as flags; and each one's nearest offer.

        `facts` has the `amounts` columns by thread, with NaN for an empty cell. `thread` is each amount's.
        """
        raise NotImplementedError

    def copied(self, models: Mapping[str, Array], facts: Mapping[str, Array]) -> dict[str, Array]:
        """The `scenario` and the `limits` of dialogues that are like their models, but have these facts."""
        raise NotImplementedError

    @abstractmethod
    def assemble(self, dialogues: list[Dialogue]) -> tuple[BargainingGame, list[Dialogue]]:
        """Return one game that covers all the dialogues, and the dialogues with their scenarios in it."""

    def suit(self, game: Any, logged: Mapping[str, Array]) -> BargainingGame:
        """Return the game with its settings fitted to the parsed dialogues. Its moves do not change.

        `logged` has their scenario, moves, remarks, owner, inferred and limits.
        """
        return game

    def limit_notes(self, game: Any, logged: Mapping[str, Array]) -> list[str]:
        """Say what the fitted game assumes for a missing minimum, for the build's report."""
        return []

    def infer(self, game: Any, logged: Mapping[str, Array], rng: np.random.Generator) -> Array:
        """The scenarios of dialogues with an `inferred` seat, whose values are drawn given its moves."""
        return logged["scenario"]

    def in_context(
        self, game: Any, logged: Mapping[str, Array], names: Sequence[str]
    ) -> tuple[Any, Array, Array]:
        """Fit the game to the logs' context. Return the game, its scenarios and the encoded context."""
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
