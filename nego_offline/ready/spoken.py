"""The recipe of the ready price, division and terms models."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.model import Model
from ..core.bargaining import Act
from ..core.game import Array
from ..core.player import Wrapper
from ..core.registry import make_game
from ..core.view import View
from ..learning.algorithms import settings_for
from ..workflow.playing import collect
from ..workflow.training import finetune, offline_train

RULES = {"terms": {"deadline": 30, "shortest": 8}}  # in training: talks of 4 to 15 rounds
PLAYERS, MOST_RESTLESS = 32, 0.12
SETTINGS = {"people_share": 0.35}  # its partner model is only of scripts


@dataclass(frozen=True)
class Restless(Wrapper):
    """A player that may leave after any offer that it does not take, as people do and scripts do not."""

    chance: float

    def act(self, view: View, rng: np.random.Generator) -> Array:
        actions = self.player.act(view, rng)
        leaves = (rng.random(len(actions)) < self.chance) & (view.feature("can_accept") > 0)
        return np.where(leaves & (actions != Act.ACCEPT), Act.QUIT, actions)


def from_scripts(name: str, folder: Path, /, games: int = 4000, **settings: Any) -> Model:
    """Train with the defaults on games between restless scripts, which stand in for a corpus."""
    game, settings = make_game(name, **RULES.get(name, {})), SETTINGS | settings
    rng = settings_for(game, **settings).rng("restless scripts")  # which also fails before the games
    if not (logs := folder / "logs.h5").exists():
        chances = np.linspace(0, MOST_RESTLESS, PLAYERS)
        players = {
            f"script-{n}": Restless(game.spec.scripts.draw(rng), each) for n, each in enumerate(chances)
        }
        collect(logs, game=game, games=games, behaviour=players, opponents=players)
    offline = offline_train(logs, folder / "offline", resume=True, **settings)
    model = finetune(offline, folder / "finetuned", resume=True, **settings)
    untitled = [kept | {"title": ""} for kept in model.scenarios]  # or a chat would sell a "generated"
    # Its partner model is of scripts alone, and ten times the size of its networks.
    return replace(model, game=make_game(name), scenarios=untitled, templates={}, partner=None)
