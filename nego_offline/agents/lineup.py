"""Players by name: scripts, models, and agents from outside."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Self

import numpy as np

from ..errors import MissingExtra, NegoError
from ..games import game_in_words
from ..games.base import Array, Game
from ..games.multi_issue.game import MultiIssueGame
from .base import Contestant, Guest, Player
from .model import Model, load_agent, shipped_models
from .multi_issue.agent import Agent, require_agent
from .multi_issue.guest import AgentGuest
from .rosters import draw_script, named_scripts

MIX, MIX_SIZE = "mix", 64
NICKNAMES = {"trade": {"snapshot": "trade-250k"}}  # by game
Outsiders = Callable[[], Mapping[str, Agent]]  # called only for a name that is none of ours


def find_player(name: str, game: Game, outsiders: Outsiders = dict, others: Sequence[str] = ()) -> Contestant:
    """`others` are names that the caller knows itself, for the message."""
    scripts, nicknames = named_scripts(game), NICKNAMES.get(game.name, {})
    if name.lower() in scripts:
        return scripts[name.lower()]
    name = nicknames.get(name.lower(), name)
    if name in shipped_models() or Path(name).is_dir():
        return require_plays(load_agent(name), game)
    agents: Mapping[str, Agent] = {}
    hint = ""
    try:
        agents = outsiders() if isinstance(game, MultiIssueGame) else {}
    except MissingExtra as error:
        hint = f" {error}"
    for known, agent in agents.items():
        if known.lower() == name.lower():
            return AgentGuest(agent)
    shipped = [model for model in shipped_models() if model.startswith(game.name)]
    known = ", ".join([*others, *scripts, *nicknames, *shipped, *sorted(agents)])
    raise NegoError(f"Unknown opponent {name!r}. Name a model's folder, or one of: {known}.{hint}")


def require_plays(model: Model, game: Game) -> Model:
    if not model.game.is_like(game):
        raise NegoError(
            f"{model.name} plays {game_in_words(model.game)}, "
            f"which is another game than {game_in_words(game)}."
        )
    return model


def count_failures(players: Mapping[str, Contestant]) -> dict[str, dict[str, int]]:
    """The games that each outside agent has forfeited, by cause."""
    return {name: dict(p.failures) for name, p in players.items() if isinstance(p, Guest) and p.failures}


class Lineup:
    """Players to draw from. Each group has an equal share, so a name given twice plays twice as often."""

    def __init__(self, groups: Sequence[tuple[str, Sequence[Contestant]]]) -> None:
        self.title = ", ".join(name for name, _ in groups)
        self.names = np.array([name for name, group in groups for _ in group], object)
        self.players = [player for _, group in groups for player in group]
        self._shares = [1 / len(group) / len(groups) for _, group in groups for _ in group]

    @classmethod
    def named(
        cls, names: Sequence[str], game: Game, rng: np.random.Generator, outsiders: Outsiders = dict
    ) -> Self:
        """The name "mix" stands for many scripts with random settings."""
        found = {
            name: [draw_script(game, rng) for _ in range(MIX_SIZE)]
            if name.lower() == MIX
            else [find_player(name, game, outsiders, [MIX])]
            for name in dict.fromkeys(names)
        }
        return cls([(name, found[name]) for name in names])

    @classmethod
    def of(
        cls,
        player: str | PathLike[str] | Player | Agent,
        game: Game,
        rng: np.random.Generator,
        outsiders: Outsiders,
    ) -> Self:
        """One player, given as itself or by name."""
        if isinstance(player, str | PathLike):
            return cls.named([fspath(player)], game, rng, outsiders)
        if isinstance(player, Model):
            return cls([(player.name, [require_plays(player, game)])])
        if isinstance(player, Agent) and isinstance(game, MultiIssueGame):
            return cls([(player.name, [AgentGuest(require_agent(player))])])
        if isinstance(player, Player):
            return cls([(type(player).__name__, [player])])
        raise NegoError(f"{player!r} cannot play the {game.name} game. Give a strategy's name, or a model.")

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        return rng.choice(len(self.players), count, p=self._shares)

    @property
    def failures(self) -> dict[str, dict[str, int]]:
        return count_failures(dict(zip(self.names, self.players, strict=True)))
