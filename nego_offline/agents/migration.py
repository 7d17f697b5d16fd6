"""The `config.json` of an earlier model format, as the present format has it."""

from typing import Any

from ..core.game import Game
from ..core.mandate import usual_firmness
from .weights import Weights

RETIRED = "hurried_share", "retreat_penalty", "turn_cost", "exploiter_epochs"  # settings


def migrated(config: dict[str, Any], version: int, game: Game, weights: Weights) -> dict[str, Any]:
    config = {name: value for name, value in config.items() if name != "conduct"}  # now the game's alone
    settings = {name: value for name, value in config["settings"].items() if name not in RETIRED}
    if version < 2:  # it had one observer for each game
        config["observer"] = game.spec.observers[0].id()
    was_default = not config.get("firmness") and (game.has_one_role or "actor.mandate" not in weights)
    if version < 3 and was_default and (haggling := game.spec.haggling):  # 0 gives the minimum away
        settings["firmness"] = haggling.firmness
        config["firmness"] = float(usual_firmness(haggling.firmness, settings.get("alpha", 0.5)))
    return config | {"settings": settings}
