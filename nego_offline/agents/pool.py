"""Players by name, and pools of them to draw from."""

import pkgutil
import re
from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..core.game import Array, Game
from ..core.player import AnyPlayer, count_forfeits, name_of
from ..core.registry import import_object
from ..errors import MissingExtra, NegoError
from .adapters import as_player
from .model import load_agent, shipped_models

MIX, MIX_SIZE = "mix", 64
Entrant = Any  # a name, a model's folder, `module:name`, or anything that `as_player` takes
Entrants = Entrant | Sequence[Entrant] | Mapping[str, Entrant]


def find_player(player: Entrant, game: Game, others: Sequence[str] = ()) -> AnyPlayer:
    """Resolve a name or an object to a player. `others` are more valid names, for the error message."""
    if not isinstance(player, str | PathLike):
        return as_player(player, game)
    scripts, named = game.spec.scripts, game.spec.scripts.named
    if not isinstance(name := named.get(fspath(player).lower(), fspath(player)), str):
        return name
    if name in shipped_models() or Path(name).is_dir():
        return as_player(load_agent(name), game)
    if re.fullmatch(r"[\w.]+:[\w.]+", name):
        return as_player(import_object(name), game)
    external: Mapping[str, Any] = {}
    hint = ""
    try:
        external = pkgutil.resolve_name(scripts.external)() if scripts.external else {}
    except MissingExtra as error:
        hint = f" {error}"
    for known, agent in external.items():
        if known.lower() == name.lower():
            return as_player(agent, game)
    shipped = [model for model in shipped_models() if model.startswith(game.name)]
    known = ", ".join([*others, *named, *shipped, *sorted(external)])
    raise NegoError(f"Unknown opponent {name!r}. Give a folder, module:player, or one of: {known}.{hint}")


def named_entrants(given: Entrants) -> list[tuple[str, Entrant]]:
    """Return each entrant with its name. A string is split at commas, unless it names a folder."""
    if isinstance(given, Mapping):
        return list(given.items())
    listed = given if isinstance(given, list | tuple) else [] if given is None else [given]
    entrants: list[tuple[str, Entrant]] = []
    for entrant in listed:
        if isinstance(entrant, str | PathLike) and Path(entrant).is_dir():
            entrants.append((fspath(entrant), entrant))
        elif isinstance(entrant, str):
            entrants += [(name, name) for name in map(str.strip, entrant.split(",")) if name]
        else:
            namesakes = sum(name_of(each) == name_of(entrant) for _, each in entrants if each is not entrant)
            number = f" {namesakes + 1}" if namesakes else ""
            entrants.append((name_of(entrant) + number, entrant))
    if listed and not entrants:
        raise NegoError("A list of players is empty. Name one or more, such as boulware,linear.")
    return entrants


class PlayerPool:
    """Players to draw from. Each group has an equal share, so a name given twice plays twice as often."""

    def __init__(self, groups: Sequence[tuple[str, Sequence[AnyPlayer]]]) -> None:
        self.title = ", ".join(name for name, _ in groups)
        self.names = np.array([name for name, group in groups for _ in group], object)
        self.players = [player for _, group in groups for player in group]
        self._shares = [1 / len(group) / len(groups) for _, group in groups for _ in group]

    @classmethod
    def of(cls, given: Entrants, game: Game, rng: np.random.Generator) -> Self:
        """The name "mix" stands for many scripts with random settings."""
        entrants = named_entrants(given)
        found = {
            name: [game.spec.scripts.draw(rng) for _ in range(MIX_SIZE)]
            if isinstance(entrant, str) and entrant.lower() == MIX
            else [find_player(entrant, game, [MIX])]
            for name, entrant in dict(entrants).items()
        }
        return cls([(name, found[name]) for name, _ in entrants])

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        return rng.choice(len(self.players), count, p=self._shares)

    @property
    def forfeits(self) -> dict[str, dict[str, int]]:
        return count_forfeits(dict(zip(self.names, self.players, strict=True)))


def find_pool(given: Entrants, game: Game, seed: int, role: str = "opponent") -> PlayerPool | None:
    rng = np.random.default_rng([seed, *role.encode()])
    return PlayerPool.of(given, game, rng) if named_entrants(given) else None
