"""A batch of decisions as the mover sees them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..errors import NegoError
from .game import Array, State
from .observer import Features, Observer


@dataclass(frozen=True)
class View:
    """What a player is shown. Legal moves are packed into slots, so that illegal ones cost nothing.

    Attributes:
        observations: [games, features].
        actions: [games, slots]: the action id in each slot.
        allowed: [games, slots]: False for padding, and for moves that a rule filter took away.
        moves: [move features, games, slots].
        memory: In play, a dictionary for each game, in which the player keeps state until that game ends.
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
    attended: Array | None = None  # the slots that a network attends over, if not just `allowed`
    mandate: Array | None = None  # [games, inputs]: the player's mandate, encoded for a network
    filtered: bool = False  # whether the game's rule filter has been applied
    outlined: tuple[str, ...] = ()  # in an outline, the only features that `moves` has

    @classmethod
    def of(cls, observer: Observer, observations: Array, masks: Array, **in_play: Any) -> Self:
        actions, allowed = _packed(masks)
        moves = _stacked(observer.move_features(observations, actions))
        return cls(observer, observations, actions, allowed, moves, **in_play)

    @classmethod
    def outline(cls, observer: Observer, observations: Array, masks: Array) -> Self:
        """Build a view with only the features that rules read. `describe` adds the rest for chosen moves."""
        (actions, allowed), observations = _packed(masks), np.asfortranarray(observations)
        few = observer.rule_features(observations, actions)
        moves = _stacked(few or observer.move_features(observations, actions))
        return cls(observer, observations, actions, allowed, moves, outlined=tuple(few))

    @classmethod
    def of_state(cls, observer: Observer, state: State, memory: Array | None = None) -> Self:
        game = observer.game
        known = {"history": state.moves, "scenarios": game.conceal(state.scenarios, state.seat)}
        return cls.of(observer, observer.observe(state), game.legal(state), memory=memory, **known)

    @property
    def game(self) -> Any:
        return self.observer.game

    @property
    def scored(self) -> Array:
        """[games, slots]: the moves that a network sees."""
        return self.allowed if self.attended is None else self.attended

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
        """The deadline in turns: one number, or [games] if each game has its own."""
        return self.observer.deadlines(self.observations)

    def move_feature(self, name: str) -> Array:
        """[games, slots]: one feature of each move."""
        if name in self.outlined:
            return self.moves[self.outlined.index(name)]
        if self.outlined:  # a user's rules may read more than the game's own
            return _stacked(self.observer.move_features(self.observations, self.actions))[self.place_of(name)]
        return self.moves[self.place_of(name)]

    def place_of(self, move_feature: str) -> int:
        return self._place(move_feature, self.observer.move_feature_names)

    def describe(self, games: Array, slots: Array) -> Array:
        """[moves, move features] of the moves in these games and slots."""
        places = games * self.actions.shape[1] + slots
        if not self.outlined:
            return self.moves.reshape(len(self.moves), -1).take(places, axis=1).T
        # Treat each move as a separate game, and keep each feature contiguous in memory.
        observations = self.observations.T.take(games, axis=1).T
        return _stacked(self.observer.move_features(observations, self.actions.take(places)[:, None]))[
            ..., 0
        ].T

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


def _stacked(features: Features) -> Array:
    return np.array(list(features.values()), np.float32)


def _packed(masks: Array) -> tuple[Array, Array]:
    """Return each row's true indices, padded with a false entry's index, and the mask of non-padding."""
    true, starts = np.flatnonzero(masks), masks.shape[1] * np.arange(len(masks) + 1)
    counts = np.diff(true.searchsorted(starts))
    filled = np.arange(counts.max()) < counts[:, None]
    places = masks.argmin(axis=1)[:, None].repeat(filled.shape[1], axis=1)
    places[filled] = true - starts[:-1].repeat(counts)
    return places, filled
