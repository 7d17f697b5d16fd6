"""The recipe of the ready price, division and terms models."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..agents.model import Model
from ..core.registry import make_game
from ..learning.algorithms import settings_for
from ..workflow.playing import collect
from ..workflow.training import finetune, offline_train

RULES = {"terms": {"deadline": 30, "shortest": 8}}  # in training: talks of 4 to 15 rounds


def from_scripts(name: str, folder: Path, /, games: int = 4000, **settings: Any) -> Model:
    """Train with the defaults on games between scripts, which stand in for a corpus."""
    settings_for(game := make_game(name, **RULES.get(name, {})), **settings)  # fail before the games
    if not (logs := folder / "logs.h5").exists():
        collect(logs, game=game, games=games)
    offline = offline_train(logs, folder / "offline", resume=True, **settings)
    model = finetune(offline, folder / "finetuned", resume=True, **settings)
    untitled = [kept | {"title": ""} for kept in model.scenarios]  # or a chat would sell a "generated"
    return replace(model, game=make_game(name), scenarios=untitled, templates={})
