"""Players by name: scripts, models, and agents from outside."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from ..errors import MissingExtra, NegoError
from ..games import game_in_words
from ..games.base import Array, Game
from ..games.multi_issue.game import MultiIssueGame
from .base import Contestant, Guest
from .model import load_agent, shipped_models
from .multi_issue.agent import Agent
from .multi_issue.guest import AgentGuest
from .rosters import baselines, draw_script, panel_scripts

MIX, MIX_SIZE = "mix", 64
Outsiders = Callable[[], Mapping[str, Agent]]  # called only for a name that is none of ours


def find_player(name: str, game: Game, outsiders: Outsiders = dict, others: Sequence[str] = ()) -> Contestant:
    """`others` are names that the caller knows itself, for the message."""
    scripts = baselines(game) | panel_scripts(game)
    if name.lower() in scripts:
        return scripts[name.lower()]
    if name in shipped_models() or Path(name).is_dir():
        model = load_agent(name)
        if not model.game.is_like(game):
            raise NegoError(
                f"{name} plays {game_in_words(model.game)}, which is another game than {game_in_words(game)}."
            )
        return model
    agents: Mapping[str, Agent] = {}
    hint = ""
    try:
        agents = outsiders() if isinstance(game, MultiIssueGame) else {}
    except MissingExtra as error:
        hint = f" {error}"
    for known, agent in agents.items():
        if known.lower() == name.lower():
            return AgentGuest(agent)
    known = ", ".join([*others, *scripts, *sorted(agents)])
    raise NegoError(f"Unknown opponent {name!r}. Name a model's folder, or one of: {known}.{hint}")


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

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        return rng.choice(len(self.players), count, p=self._shares)

    @property
    def failures(self) -> dict[str, dict[str, int]]:
        return count_failures(dict(zip(self.names, self.players, strict=True)))
