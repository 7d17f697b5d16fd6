"""The rules, batched over arrays: no files, no text, no networks."""

from dataclasses import asdict
from typing import Any

from ..errors import NegoError
from .base import Game
from .division import DivisionGame
from .multi_issue.game import MultiIssueGame
from .price import PriceGame

GAMES: dict[str, type[Game]] = {game.name: game for game in (DivisionGame, PriceGame, MultiIssueGame)}


def describe_game(game: Game) -> dict[str, Any]:
    """The JSON form that buffers and models store."""
    return {"name": game.name, **asdict(game)}


def game_in_words(game: Game) -> str:
    settings = ", ".join(f"{name} {value}" for name, value in asdict(game).items())
    return f"{game.name} ({settings})"


def make_game(name: str, **settings: Any) -> Game:
    if name not in GAMES:
        raise NegoError(f"Unknown game {name!r}. This release plays: {', '.join(GAMES)}.")
    frozen: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in settings.items()}
    return GAMES[name](**frozen)
