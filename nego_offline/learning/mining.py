"""What a model takes from its buffer beside the moves: people's wordings, and scenarios to chat on."""

from typing import Any

import numpy as np

from ..buffer.columns import thinned
from ..buffer.contents import Buffer
from ..games.bargaining import BargainingGame
from ..games.base import Game
from ..games.division import DivisionGame
from ..games.price import SELLER, PriceGame
from ..language.division import templates as division
from ..language.price import templates as price
from ..language.templates import Templates

SCENARIOS_KEPT = 100
MESSAGES_MINED = 200_000


def mine_templates(buffer: Buffer) -> Templates:
    train = buffer.split("train")
    messages = {name: thinned(column, MESSAGES_MINED) for name, column in train.messages.items()}
    said = [messages[column] for column in ("text", "act", "intent")]
    if isinstance(buffer.game, DivisionGame):
        return division.mine_templates(zip(*said, strict=True), buffer.game.items)
    if isinstance(buffer.game, PriceGame):
        selling = train.dialogues["scenario"][messages["dialogue"]][:, SELLER] == messages["speaker"]
        roles = ["seller" if sells else "buyer" for sells in selling]
        return price.mine_templates(zip(*said, roles, messages["price"], strict=True))
    return {}


def sample_scenarios(buffer: Buffer) -> list[dict[str, Any]]:
    """Held-out ones where there are any, evenly spread over their split."""
    if not isinstance(buffer.game, BargainingGame):
        return []
    dialogues = buffer.splits.get("validation", buffer.split("train")).dialogues
    rows = range(0, len(dialogues["title"]), -(-len(dialogues["title"]) // SCENARIOS_KEPT))
    return [
        {"scenario": dialogues["scenario"][row].tolist(), "title": dialogues["title"][row]} for row in rows
    ]


def drawn_scenarios(game: Game) -> list[dict[str, Any]]:
    """For a model that has no buffer."""
    if not isinstance(game, BargainingGame):
        return []
    drawn = game.draw_scenarios(SCENARIOS_KEPT, np.random.default_rng(0))
    return [{"scenario": scenario.tolist(), "title": ""} for scenario in drawn]
