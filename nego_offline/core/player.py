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

    It may have a `name`, and an `observer`: that class or its id. Without one it sees through the game's
    first observer, which never changes.
    """

    def act(self, view: View, rng: np.random.Generator) -> Array:
        """One allowed action id for each game. What it wants to remember goes into `view.memory`."""


class ExternalPlayer(ABC):
    """An adapter for an agent that has an interface of its own, and forfeits a game in which it fails."""

    failures: Counter[str]  # the games that it has forfeited, by cause

    @abstractmethod
    def move(self, game: Any, state: Any, memory: Array, rng: np.random.Generator) -> Array:
        """A move in each game, as a state records it. That need not be an action id."""


AnyPlayer = Player | ExternalPlayer
Players = Mapping[str, AnyPlayer]


@dataclass(frozen=True)
class Wrapper:
    """A player that is built round another, and sees what that one sees."""

    player: Player

    @property
    def observer(self) -> Any:
        return getattr(self.player, "observer", None)

    @property
    def game(self) -> Any:
        return cast(Any, self.player).game  # a script has none, and then neither has this


@dataclass(frozen=True)
class PolicyPlayer:
    """A policy that was trained elsewhere: `policy(observation, mask)` gives one game's action id.

    By default it sees what new buffers and environments show.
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
        baselines: The players that stand beside a model in every table.
        panel: The opponents in evaluation. Nothing trains against them, and no setting is chosen on them.
        pressure: Bullies, for evaluation alone too.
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
        """The scripts among which the best against an opponent is sought."""
        return self.baselines.values()

    def vary_clone(self, clone: Player, rng: np.random.Generator) -> Player:
        """A clone as the league seats it."""
        return clone

    def vary_self(self, learner: Player, rng: np.random.Generator) -> Player:
        """The learner, or a snapshot of it, as the league seats it."""
        return learner

    def adapt(self, agent: object) -> AnyPlayer | None:
        """A player for an agent with an interface that is particular to this game; None for any other."""
        return None


def sometimes(
    rng: np.random.Generator, chance: float, low: float, high: float, otherwise: float = 0
) -> float:
    """With that chance a uniform draw, and else `otherwise`."""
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
    """[games, 2]: memories that start with a private number, for the player in `seats` and then the other."""
    memory = fresh_memory(len(seats), 2)
    for side, column in zip((seats, 1 - seats), numbers, strict=False):
        for notes, number in zip(memory[np.arange(len(seats)), side], column.tolist(), strict=True):
            notes[name] = number
    return memory


def checked_act(player: Player, view: View, rng: np.random.Generator) -> Array:
    """The player's actions. An illegal one raises, since no figure could be trusted after it."""
    actions = np.asarray(player.act(view, rng))
    if actions.shape != view.actions.shape[:1] or actions.dtype.kind not in "iu":
        raise NegoError(f"{name_of(player)} must give one action id for each game, and gave {actions!r}.")
    if not (legal := ((view.actions == actions[:, None]) & view.allowed).any(axis=1)).all():
        raise NegoError(f"{name_of(player)} chose the action {actions[~legal][0]}, which is not allowed.")
    return actions
