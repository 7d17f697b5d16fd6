"""The rules that every game provides: two seats that take turns, private payoffs and masked moves."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..errors import require_whole

Array = NDArray[Any]

MOST_ROUNDS = 1000
NO_MOVE = -1
PADDING = -1  # fills out a scenario that is smaller than others in its batch


@cache
def keep_freed_memory() -> None:
    """Make glibc reuse a batch's memory for the next, which runs games and updates up to twice as fast.

    Once glibc has freed one large block, it stops handing smaller ones back to the system.
    """
    np.empty(31 << 20, np.uint8)


@dataclass(frozen=True)
class State:
    """The state of a batch of games. Every field's first axis is the game. Seat 0 moves first."""

    scenarios: Array
    moves: Array  # [games, deadline]: the moves so far, mostly action ids; NO_MOVE where not yet played
    turn: Array
    done: Array
    # An observer's cache of results from earlier turns. The rules never read it.
    memo: dict[str, Array] = field(default_factory=dict, kw_only=True, compare=False)

    @property
    def seat(self) -> Array:
        """The seat that moves next."""
        return self.turn & 1

    @property
    def may_keep_memo(self) -> bool:
        """Whether an observer may be caching in `memo`. Observing only part of the batch would lose that."""
        return bool(self.memo) or not self.turn.any()

    def take(self, rows: Array) -> Self:
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows  # `take` is much faster than indexing
        columns: dict[str, Any] = {
            name: column.take(rows, axis=0) for name, column in self._columns().items()
        }
        memo = {name: column.take(rows, axis=0) for name, column in self.memo.items()}
        return replace(self, **columns, memo=memo)

    def put(self, rows: Array, games: Self) -> Self:
        """The batch with `games` in place of those in `rows`. Both must descend from one call of `init`."""
        columns: dict[str, Any] = {name: column.copy() for name, column in self._columns().items()}
        for name, column in columns.items():
            column[rows] = getattr(games, name)
        return replace(self, **columns)

    def _columns(self) -> dict[str, Array]:
        """The fields that are arrays. Any other is shared by the batch."""
        return {name: column for name, column in vars(self).items() if isinstance(column, np.ndarray)}


def stack_scenarios(batches: Sequence[Array]) -> Array:
    """The batches end to end, padded to one shape."""
    shape = np.max([batch.shape[1:] for batch in batches], axis=0)
    room = ([(0, 0), *((0, more) for more in shape - batch.shape[1:])] for batch in batches)
    return np.concatenate(
        [np.pad(*pair, constant_values=PADDING) for pair in zip(batches, room, strict=True)]
    )


S = TypeVar("S", bound=State)


@dataclass(frozen=True)
class Game(ABC, Generic[S]):
    """A game's rules, as pure functions over a batch of states. Its fields are its settings."""

    name: ClassVar[str]
    points: ClassVar[float] = 10.0  # what a payoff of 1 is worth in tables
    declining: ClassVar[str] = "quit"  # the action that is always legal, and agrees to nothing

    spec: ClassVar[Any]  # the game's `GameSpec`, set by `register_game`
    deadline: int = 20

    @classmethod
    def of_rounds(cls, rounds: int, **settings: Any) -> Self:
        """Return the game with a deadline of `rounds` rounds. A round is one move by each side."""
        require_whole("The number of rounds", rounds, 1, MOST_ROUNDS)
        return cls(2 * int(rounds), **settings)

    @property
    def rounds(self) -> int:
        return self.deadline // 2

    @property
    def reward_range(self) -> tuple[float, float]:
        """The lowest and highest possible reward or payoff. A buffer with one outside them is refused."""
        return -np.inf, np.inf

    @property
    def no_deal_payoff(self) -> float:
        """The reservation value, where both sides have the same one in every scenario."""
        return 0.0

    @property
    def reward_scale(self) -> float:
        """The factor that brings returns to about 0..10 for the learners."""
        return self.points

    @property
    @abstractmethod
    def action_names(self) -> list[str]:
        """One name for each action id. An id means the same in every scenario."""

    @abstractmethod
    def draw_scenarios(self, count: int, rng: np.random.Generator) -> Array:
        """Random scenarios. A scenario holds all that is fixed before play, for both seats."""

    @abstractmethod
    def swap_seats(self, scenarios: Array) -> Array:
        """The same scenarios with the other side moving first."""

    @abstractmethod
    def conceal(self, scenarios: Array, seats: Array) -> Array:
        """Return the scenarios as `seats` see them, with placeholders for the partner's private values."""

    @abstractmethod
    def init(self, scenarios: Array) -> S:
        """The state before the first move."""

    @abstractmethod
    def legal(self, state: S) -> Array:
        """[games, actions]: what the seat to move may do. Nothing, once a game is over."""

    @abstractmethod
    def step(self, state: S, actions: Array) -> S:
        """Play one legal action in each game. Finished games ignore theirs."""

    @abstractmethod
    def payoffs(self, state: S) -> Array:
        """[games, 2]: what each seat has earned so far."""

    @abstractmethod
    def agreed(self, state: S) -> Array:
        """Whether there is a deal."""

    @abstractmethod
    def frontier(self, scenario: Array) -> Array:
        """[points, 2]: the two seats' payoffs on a scenario's Pareto frontier, before any discount."""

    def hear(self, state: S, remarks: Array) -> S:
        """Record the remarks that came with each move, as game-specific codes. 0 means no remark."""
        return state

    def undiscounted_payoffs(self, state: S) -> Array:
        return self.payoffs(state)

    def pareto_optimal(self, state: S) -> Array:
        """Whether there is a deal, and no other gives one side more and the other no less."""
        optimal, payoffs = self.agreed(state).copy(), self.undiscounted_payoffs(state)
        for row in np.flatnonzero(optimal):
            gains = self.frontier(state.scenarios[row]) - payoffs[row]
            optimal[row] = not ((gains > -1e-6).all(axis=1) & (gains > 1e-6).any(axis=1)).any()
        return optimal

    @property
    def has_one_role(self) -> bool:
        """Whether the two sides have different roles, and a model plays only one of them."""
        return False

    def own_seats(self, scenarios: Array, seats: Array) -> Array:
        """Return the seats that a model plays: `seats`, unless the game gives a model only one role."""
        return seats

    def is_like(self, other: "Game") -> bool:
        """Whether a model of this game can play the other."""
        return self == other

    def holds(self, scenarios: Array) -> bool:
        """Whether `scenarios` have the shape of this game's scenarios."""
        return scenarios.shape[1:] == self.draw_scenarios(1, np.random.default_rng(0)).shape[1:]

    def titled(self, title: str) -> Self:
        """Return the game with the names from a scenario's title, if names differ between scenarios."""
        return self

    def deal_columns(self, state: S) -> dict[str, Array]:
        """Return game-specific details of each deal, as columns for a buffer's dialogues."""
        return {}

    def as_actions(self, state: S, moves: Array) -> Array:
        """Convert the next recorded `moves` to action ids, for a game that records more than ids."""
        return moves

    def replay(self, scenarios: Array, moves: Array) -> S:
        """The state that recorded `moves` lead to, whether or not they finish the games."""
        state = self.init(scenarios)
        for actions in moves.T:
            if (state.done | (moved := actions != NO_MOVE)).all():
                state = self.step(state, actions)
            elif moved.any():
                state = state.put(moved, self.step(state.take(moved), actions[moved]))
        return state

    @property
    def context_names(self) -> tuple[str, ...]:
        """The names of the `context` columns that this game's buffers store with each scenario, if any."""
        return ()

    def describe(self) -> dict[str, Any]:
        """The JSON form that buffers and models store."""
        return {"name": self.name, **asdict(self)}

    def __str__(self) -> str:
        _, *settings = self.describe().items()
        return f"{self.name} ({', '.join(f'{name} {value}' for name, value in settings)})"
