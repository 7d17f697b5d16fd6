"""Converts the `config.json` and the reader of an older model format to the current format."""

from pathlib import Path
from typing import Any

from ..core.game import Game
from ..core.language import Language, Reader
from ..core.mandate import usual_firmness
from ..files import sha256
from ..language.reader import LearnedReader
from .model_files import buffer_places
from .weights import Weights

RETIRED = "hurried_share", "retreat_penalty", "turn_cost", "exploiter_epochs"  # settings


def migrated(config: dict[str, Any], version: int, game: Game, weights: Weights) -> dict[str, Any]:
    config = {name: value for name, value in config.items() if name != "conduct"}  # now the game's alone
    settings = {name: value for name, value in config["settings"].items() if name not in RETIRED}
    if version < 2:  # it had one observer for each game
        config["observer"] = game.spec.observers[0].id()
    was_default = not config.get("firmness") and (game.has_one_role or "actor.mandate" not in weights)
    if version < 3 and was_default and (haggling := game.spec.haggling):  # 0 would reveal the minimum
        settings["firmness"] = haggling.firmness
        config["firmness"] = float(usual_firmness(haggling.firmness, settings.get("alpha", 0.5)))
    return config | {"settings": settings}


def migrated_reader(folder: Path, card: Any, language: Language) -> Reader:
    """The reader that the model's buffer now gives, or the shipped one where that buffer is gone."""
    from ..buffer.file import load_buffer  # a model of the present format needs neither
    from ..logs.training import note_shipped_reader

    if isinstance(language.reader, LearnedReader) and not card.simulated:
        for place in buffer_places(folder, Path(card.buffer)) if card.buffer else ():
            if sha256(place) == card.buffer_sha256:
                return load_buffer(place).reader or language.reader
        note_shipped_reader(folder)
    return language.reader
