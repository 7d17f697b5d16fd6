"""What every game provides: two seats that take turns, private payoffs and a masked set of moves."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..errors import require_whole

Array = NDArray[Any]

MOST_ROUNDS = 1000
NO_MOVE = -1
PADDING = -1  # fills out a scenario that is smaller than others in its batch

# Once it has freed so large a block, glibc reuses a batch's memory for the next, instead of handing it
# back to the system and faulting it in again. Games and updates run up to twice as fast.
np.empty(31 << 20, np.uint8)


@dataclass(frozen=True)
class State:
    """A batch of games: the first axis of every field. Seat 0 moves first."""

    scenarios: Array
    moves: Array  # [games, deadline]: what replays the game, mostly action ids; NO_MOVE where not yet played
    turn: Array
    done: Array

    @property
    def seat(self) -> Array:
        """Who moves next."""
        return self.turn & 1

    def take(self, rows: Array) -> Self:
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows  # `take` is much faster than indexing
        return replace(self, **{name: column.take(rows, axis=0) for name, column in self._columns().items()})

    def put(self, rows: Array, games: Self) -> Self:
        """With `games` in place of those in `rows`. Both must descend from one call of `init`."""
        columns = {name: column.copy() for name, column in self._columns().items()}
        for name, column in columns.items():
            column[rows] = getattr(games, name)
        return replace(self, **columns)

    def _columns(self) -> dict[str, Array]:
        """A field that is no array is shared by the batch."""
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
    """Pure functions over a batch of states. A game's fields are its settings."""

    name: ClassVar[str]
    points: ClassVar[float] = 10.0  # what a payoff of 1 is worth in tables
    declining: ClassVar[str] = "quit"  # the action that is always legal, and agrees to nothing

    deadline: int = 20

    @classmethod
    def of_rounds(cls, rounds: int, **settings: Any) -> Self:
        """A round is a move by each side."""
        require_whole("The number of rounds", rounds, 1, MOST_ROUNDS)
        return cls(2 * int(rounds), **settings)

    @property
    def rounds(self) -> int:
        return self.deadline // 2

    @property
    def reward_scale(self) -> float:
        """Brings returns to about 0..10 for the learners."""
        return self.points

    @property
    @abstractmethod
    def action_names(self) -> list[str]:
        """One name for each action id. An id means the same in every scenario."""

    @abstractmethod
    def draw_scenarios(self, count: int, rng: np.random.Generator) -> Array: ...

    @abstractmethod
    def swap_seats(self, scenarios: Array) -> Array:
        """The same scenarios with the other side moving first."""

    @abstractmethod
    def init(self, scenarios: Array) -> S: ...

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
    def agreed(self, state: S) -> Array: ...

    @abstractmethod
    def pareto_optimal(self, state: S) -> Array:
        """Whether there is a deal, and no other gives one side more and the other no less."""

    @abstractmethod
    def features(self, state: S) -> dict[str, Array]:
        """What the seat to move knows, as named [games] columns."""

    @abstractmethod
    def move_features(self, observations: Array, actions: Array) -> dict[str, Array]:
        """Named [games, moves] descriptions of candidate `actions`, from the observation alone."""

    def is_like(self, other: "Game") -> bool:
        """Whether a model of this game can play the other."""
        return self == other

    def deal_prices(self, state: S) -> Array:
        """NaN without a deal, and in a game without prices."""
        return np.full(len(state.turn), np.nan)

    def as_actions(self, state: S, moves: Array) -> Array:
        """The action ids that the next recorded `moves` stand for, where a game records more than ids."""
        return moves

    def observe(self, state: S) -> Array:
        return np.stack(list(self.features(state).values()), axis=1, dtype=np.float32)

    def observe_as(self, state: S, seats: Array) -> Array:
        """What `seats` know, whether or not they are to move. One that waits has its last turn's clock."""
        return self.observe(replace(state, turn=np.abs(state.turn - (state.seat != seats))))

    @cached_property
    def feature_names(self) -> list[str]:
        return list(self.features(self._example))

    @cached_property
    def move_feature_names(self) -> list[str]:
        return list(self.move_features(self.observe(self._example), np.zeros((1, 1), int)))

    @property
    def _example(self) -> S:
        return self.init(self.draw_scenarios(1, np.random.default_rng(0)))

    def finish(self, scenarios: Array, moves: Array) -> S:
        """The state that recorded `moves` lead to."""
        state = self.init(scenarios)
        for actions in moves.T:
            state = self.step(state, actions)
        return state
