"""A batch of decisions as the mover sees them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..errors import NegoError
from .game import Array, State
from .observer import Observer


@dataclass(frozen=True)
class View:
    """What a player is shown. Legal moves are packed into slots, so that illegal ones cost nothing.

    Attributes:
        observations: [games, features].
        actions: [games, slots]: the action id in each slot.
        allowed: [games, slots]: False for padding, and for moves that a rule filter took away.
        moves: [move features, games, slots].
        memory: In play, a dictionary for each game, which is the player's own until that game ends.
        history: In play, [games, deadline]: both sides' moves so far, then -1.
        scenarios: In play, the scenarios with the partner's secrets concealed. A search fills in its guesses,
            and calls `game.replay` with the history.
    """

    observer: Observer
    observations: Array
    actions: Array
    allowed: Array
    moves: Array
    memory: Array | None = None
    history: Array | None = None
    scenarios: Array | None = None
    attended: Array | None = None  # the slots that a network attends over, where more than are allowed
    mandate: Array | None = None  # [games, inputs]: what a network is told of the mandate that holds it
    filtered: bool = False  # whether the game's rule filter has been applied

    @classmethod
    def of(cls, observer: Observer, observations: Array, masks: Array, **in_play: Any) -> Self:
        actions, allowed = _packed(masks)
        moves = np.stack(list(observer.move_features(observations, actions).values()), dtype=np.float32)
        return cls(observer, observations, actions, allowed, moves, **in_play)

    @classmethod
    def of_state(cls, observer: Observer, state: State, memory: Array | None = None) -> Self:
        game = observer.game
        known = {"history": state.moves, "scenarios": game.conceal(state.scenarios, state.seat)}
        return cls.of(observer, observer.observe(state), game.legal(state), memory=memory, **known)

    @property
    def game(self) -> Any:
        return self.observer.game

    @property
    def masks(self) -> Array:
        """[games, actions]: the allowed moves by action id."""
        masks = np.zeros((len(self.actions), len(self.game.action_names)), bool)
        masks[self.allowed.nonzero()[0], self.actions[self.allowed]] = True
        return masks

    def take(self, rows: Array) -> Self:
        taken: dict[str, Any] = {
            name: column[:, rows] if name == "moves" else column[rows]
            for name, column in vars(self).items()
            if isinstance(column, np.ndarray)
        }
        return replace(self, **taken)

    def only(self, kept: Array) -> Self:
        """The view with no slots but the `kept` ones."""
        slots, allowed = _packed(self.allowed & kept)
        places = slots + self.actions.shape[1] * np.arange(len(slots))[:, None]  # `take` is the fast way
        moves = self.moves.reshape(len(self.moves), -1).take(places, axis=1)
        return replace(self, actions=self.actions.take(places), allowed=allowed, moves=moves)

    def feature(self, name: str) -> Array:
        """[games]: one feature of the observation."""
        return self.observations[:, self._place(name, self.observer.feature_names)]

    @property
    def deadline(self) -> Any:
        """In turns: the game's, or [games] where each talk has its own."""
        return self.observer.deadlines(self.observations)

    def move_feature(self, name: str) -> Array:
        """[games, slots]: one feature of each move."""
        return self.moves[self._place(name, self.observer.move_feature_names)]

    def best(self, scores: Array) -> Array:
        """The allowed action with the highest of `scores` [games, slots] in each game."""
        slots = np.where(self.allowed, scores, -np.inf).argmax(axis=1)
        return self.actions[np.arange(len(slots)), slots]

    def slots_of(self, actions: Array) -> Array:
        return (self.actions == actions[:, None]).argmax(axis=1)

    def _place(self, name: str, names: list[str]) -> int:
        if name not in names:
            raise NegoError(f"The observer {self.observer.id()} has no {name}, only: {', '.join(names)}.")
        return names.index(name)


def _packed(masks: Array) -> tuple[Array, Array]:
    """The places of each row's true entries, padded to one length, and which of them are no padding."""
    counts = masks.sum(axis=1)
    places = np.argsort(~masks, axis=1, kind="stable")[:, : counts.max()]
    return places, np.arange(places.shape[1]) < counts[:, None]
