"""Players, and the scripted ones that a game brings."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any, Protocol, cast, runtime_checkable

import numpy as np

from ..errors import NegoError
from .game import Array, Game
from .observer import Observer
from .view import View

PLAIN = "plain"  # as a script's observer: the one that its game's `Scripts` name


@runtime_checkable
class Player(Protocol):
    """Anything that picks moves, for a batch of games at a time.

    A player may have a `name`, and an `observer`: an observer class or its id. The default is the game's
    first observer, which never changes.
    """

    def act(self, view: View, rng: np.random.Generator) -> Array:
        """Return one allowed action id for each game. Keep any state between moves in `view.memory`."""


class ExternalPlayer(ABC):
    """An adapter for an agent that has an interface of its own, and forfeits a game in which it fails."""

    failures: Counter[str]  # the games that it has forfeited, by cause

    @abstractmethod
    def move(self, game: Any, state: Any, memory: Array, rng: np.random.Generator) -> Array:
        """Return a move for each game, in the form that a state records, which need not be an action id."""


AnyPlayer = Player | ExternalPlayer
Players = Mapping[str, AnyPlayer]


@dataclass(frozen=True)
class Wrapper:
    """A player that wraps another, and uses the same observer."""

    player: Player

    @property
    def observer(self) -> Any:
        return getattr(self.player, "observer", None)

    @property
    def game(self) -> Any:
        return cast(Any, self.player).game  # raises AttributeError for a script, which has no game


@dataclass(frozen=True)
class PolicyPlayer:
    """A policy that was trained elsewhere: `policy(observation, mask)` gives one game's action id.

    By default the policy gets the same observations as new buffers and environments.
    """

    policy: Callable[[Array, Array], Any]
    observer: Any = "default"

    def act(self, view: View, rng: np.random.Generator) -> Array:
        chosen = map(self.policy, view.observations, view.masks)
        return np.array([np.asarray(action).item() for action in chosen])


@dataclass(frozen=True)
class UniformPlayer:
    """A player that finds every legal move equally likely."""

    def act(self, view: View, rng: np.random.Generator) -> Array:
        return view.best(rng.random(view.actions.shape))


class Scripts:
    """A game's scripted players. A game subclasses it, or gets a random player for every purpose.

    Attributes:
        baselines: The players that a model is compared with in every table.
        panel: The opponents in evaluation. Nothing trains against them, and no setting is chosen on them.
        pressure: The bullies. Like the panel, they are used only in evaluation.
        others: More players that users can name. A string stands for a shipped model.
        demo: The two players of `nego demo`.
        external: The `module:function` that gives other packages' agents by name, if there are any.
        observer: A cheaper observer than the game's first, with only the features that its scripts read.
    """

    baselines: Mapping[str, Player] = {"random": UniformPlayer()}
    panel: Mapping[str, Player] = baselines
    pressure: Mapping[str, Player] = {}
    others: Mapping[str, Player | str] = {}
    demo = "random", "random"
    external = ""
    observer: type[Observer] | None = None

    @property
    def named(self) -> dict[str, Player | str]:
        return {**self.baselines, **self.panel, **self.pressure, **self.others}

    def draw(self, rng: np.random.Generator) -> Player:
        """A script with random settings, for the league."""
        return UniformPlayer()

    def draw_bully(self, rng: np.random.Generator) -> Player | None:
        """A script with random settings that gives nothing away, for the league, if the game has any."""
        return None

    def tunable(self) -> Iterable[Player]:
        """Return the candidate scripts in a search for the best one against an opponent."""
        return self.baselines.values()

    def vary_clone(self, clone: Player, rng: np.random.Generator) -> Player:
        """Return the variant of a clone that plays in the league."""
        return clone

    def vary_self(self, learner: Player, rng: np.random.Generator) -> Player:
        """Return the variant of the learner, or of a snapshot, that plays in the league."""
        return learner

    def adapt(self, agent: object) -> AnyPlayer | None:
        """Wrap an agent that has this game's own interface as a player. Return None for any other object."""
        return None


def sometimes(
    rng: np.random.Generator, chance: float, low: float, high: float, otherwise: float = 0
) -> float:
    """Return a uniform draw from `low` to `high` with probability `chance`, else `otherwise`."""
    return rng.uniform(low, high) if rng.random() < chance else otherwise


def name_of(player: object) -> str:
    if isinstance(player, str | PathLike):
        return fspath(player)
    return str(getattr(player, "name", None) or getattr(player, "__name__", type(player).__name__))


def count_forfeits(players: Mapping[str, AnyPlayer]) -> dict[str, dict[str, int]]:
    """The games that each external player has forfeited, by cause."""
    return {n: dict(p.failures) for n, p in players.items() if isinstance(p, ExternalPlayer) and p.failures}


def observer_of(player: object, game: Game) -> Observer:
    if (kind := getattr(player, "observer", None)) == PLAIN:
        kind = game.spec.scripts.observer
    return game.spec.observer(game, kind or game.spec.observers[0])


def fresh_memory(*shape: int) -> Array:
    """An array of empty dictionaries."""
    return np.array([{} for _ in range(math.prod(shape))], object).reshape(shape)


def memory_of(seats: Array, name: str, *numbers: Array) -> Array:
    """[games, 2]: new memories with `name` set from `numbers`: first for `seats`, then for their partners."""
    memory = fresh_memory(len(seats), 2)
    for side, column in zip((seats, 1 - seats), numbers, strict=False):
        for notes, number in zip(memory[np.arange(len(seats)), side], column.tolist(), strict=True):
            notes[name] = number
    return memory


def checked_act(player: Player, view: View, rng: np.random.Generator) -> Array:
    """Return the player's actions. An illegal action raises, since it would invalidate the results."""
    actions = np.asarray(player.act(view, rng))
    if actions.shape != view.actions.shape[:1] or actions.dtype.kind not in "iu":
        raise NegoError(f"{name_of(player)} must give one action id for each game, and gave {actions!r}.")
    if not (legal := ((view.actions == actions[:, None]) & view.allowed).any(axis=1)).all():
        raise NegoError(f"{name_of(player)} chose the action {actions[~legal][0]}, which is not allowed.")
    return actions
