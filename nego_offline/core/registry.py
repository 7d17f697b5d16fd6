"""The registry of games. Shared code finds each part of a game here, and never asks which game it has."""

import os
import pkgutil
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from ..errors import NegoError, require_whole
from .corpus import Dataset
from .game import MOST_ROUNDS, Game
from .language import Language
from .mandate import Haggling, require_share
from .observer import Observer
from .player import Scripts
from .presenter import Presenter
from .scenarios import Scenarios
from .view import View

_GAMES: dict[str, "GameSpec"] = {}


@dataclass(frozen=True)
class GameSpec:
    """The parts of a game. Only the first two are needed.

    Attributes:
        rules: The game's class.
        observers: The game's observers, oldest first. Buffers and environments use the last.
        scripts: The baselines, the panel and the league's scripts.
        conduct: The game's part of the rule filter, which removes moves from a view.
        haggling: What minimums and firmness mean, in a game of alternating offers.
        presenter: The game's descriptions and plots.
        language: The brief, reader and speaker, if the game is played in text.
        datasets: The game's corpora, by the names that `--dataset` takes.
        read_domains: Reads named scenarios from the folder in `--domain`.
        evaluation: A subclass of `Evaluation`, if the game has metrics of its own.
        evaluate_options: Which of `floor`, `rounds` and `scenarios` its evaluation takes.
        test_size: How many generated scenarios an evaluation plays.
        defaults: The game's default training settings, under "actor-critic", "ppo" or an algorithm's name.
        ready: The `module:function` that trains each ready model, by the model's name."""

    rules: type[Game]
    observers: Sequence[type[Observer]]
    scripts: Scripts = field(default_factory=Scripts)
    conduct: Callable[[View], View] = lambda view: view
    presenter: type[Presenter] = Presenter
    language: Language | None = None
    datasets: Mapping[str, Dataset] = field(default_factory=dict)
    read_domains: Callable[[Path], Scenarios] | None = None
    evaluation: Any = None
    evaluate_options: Collection[str] = ("scenarios",)
    test_size: int = 200
    defaults: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    haggling: Haggling | None = None
    ready: Mapping[str, str] = field(default_factory=dict)
    more_observers: list[type[Observer]] = field(default_factory=list, init=False)

    def takes(self, flag: str) -> bool:
        return bool(self.read_domains) if flag == "domain" else flag in self.evaluate_options

    def observer(self, game: Game, kind: type[Observer] | str = "default") -> Observer:
        """An observer of the game, by its class or its id."""
        if not isinstance(kind, str):
            return _observer(kind, game)
        known = {each.id(): each for each in (*self.observers, *self.more_observers)}
        if kind != "default" and kind not in known:
            raise NegoError(
                f"The {game.name} game has no observer {kind!r}, only: {', '.join(known)}. "
                "Register it with nego.register_observer, or upgrade nego-offline."
            )
        return _observer(known.get(kind, self.observers[-1]), game)


@lru_cache(64)  # an observer works out its features' names once
def _observer(kind: type[Observer], game: Game) -> Observer:
    return kind(game)


def register_game(rules: type[Game], observers: Sequence[type[Observer]], **parts: Any) -> None:
    """Make a game known to every command and environment. `parts` are the other fields of `GameSpec`."""
    taken = games().get(rules.name)
    if taken and taken.rules.__qualname__ != rules.__qualname__:  # a notebook's cell may run twice
        raise NegoError(f"There is a game named {rules.name!r} already.")
    if not observers or rules.name != rules.name.lower().replace("_", "-"):
        raise NegoError("A game needs an observer, and a name in lower case without underscores.")
    adopt(GameSpec(rules, observers, **parts))


def adopt(spec: GameSpec) -> None:
    """Enter a game in this process's registry, as a worker must for one that a script registered."""
    _GAMES[spec.rules.name] = spec.rules.spec = spec


def register_observer(game: str, observer: type[Observer]) -> None:
    """Add an observer to a registered game. Training takes it as `observer="NAME-vVERSION"`."""
    spec = find_game(game)
    others = (each for each in spec.more_observers if each.__qualname__ != observer.__qualname__)
    if observer.id() in (
        taken.id() for taken in (*spec.observers, *others)
    ):  # a notebook's cell may run twice
        raise NegoError(f"The {game} game has an observer {observer.id()}. Give yours another version.")
    spec.more_observers.append(observer)


def games() -> Mapping[str, GameSpec]:
    import_module("nego_offline.games")  # the built-in games register themselves, as a user's do
    return _GAMES


def find_game(name: str) -> GameSpec:
    if (spec := games().get(str(name).lower().replace("_", "-"))) is None:
        raise NegoError(f"Unknown game {name!r}. The registered ones are: {', '.join(games())}.")
    return spec


def make_game(name: str, rounds: int | None = None, **settings: Any) -> Game:
    """Create a registered game with these settings. `rounds` sets the deadline, at two moves a round."""
    kind = find_game(name).rules
    known = ["rounds", *(field.name for field in fields(kind) if field.name != "deadline" or rounds is None)]
    if unknown := sorted(settings.keys() - known):
        raise NegoError(f"The {kind.name} game has no setting {unknown[0]}, only: {', '.join(known)}.")
    require_whole("The deadline", settings.get("deadline", 1), 1, 2 * MOST_ROUNDS)
    frozen: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in settings.items()}
    return kind(**frozen) if rounds is None else kind.of_rounds(rounds, **frozen)


def choose_game(given: Game | str | None, owner: Any, default: str = "", **settings: Any) -> Game:
    """Return the game of `owner` (a buffer or a model), else `given`, else the default. A conflict raises."""
    if settings and (owner or isinstance(given, Game)):
        raise NegoError(f"The game has its rules already, so {', '.join(settings)} cannot be set.")
    if not (given := given or (owner.game if owner else default)):
        raise NegoError("These players do not say which game to play. Name a model, a --buffer or a --game.")
    game = given if isinstance(given, Game) else make_game(given, **settings)
    if owner and game.name != owner.game.name:
        name = getattr(owner, "name", owner.path)
        raise NegoError(f"{name} is of another game: {owner.game.name}, not the {game.name} game.")
    return owner.game if owner else game


def presenter_of(game: Game) -> Presenter:
    return game.spec.presenter(game)


def languages() -> list[Language]:
    return [spec.language for spec in games().values() if spec.language]


def language_of(brief: object) -> Language:
    if language := next((each for each in languages() if isinstance(brief, each.brief)), None):
        return language
    known = " or a ".join(each.brief.__name__ for each in languages())
    raise NegoError(f"The brief must be a {known}, not a {type(brief).__name__}.")


def require_option(flag: str, game: Game) -> None:
    if not game.spec.takes(flag):
        names = " or ".join(name for name, spec in games().items() if spec.takes(flag))
        raise NegoError(f"--{flag} is for the {names} game, not the {game.name} game.")


def require_firmness(firmness: Any, game: Game) -> None:
    require_share("firmness", firmness)
    if firmness and not game.spec.haggling:
        names = " or ".join(name for name, spec in games().items() if spec.haggling)
        raise NegoError(f"Firmness is for the {names} game, not the {game.name} game.")


def import_object(name: str) -> Any:
    """A user's own `module` or `module:name`, from the installed packages or the working folder."""
    if (here := os.getcwd()) not in sys.path:
        sys.path.append(here)
    try:
        return pkgutil.resolve_name(name)
    except (AttributeError, ImportError, ValueError) as error:
        raise NegoError(f"Could not import {name}: {error}. Write it as module:name.") from error
