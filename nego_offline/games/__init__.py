"""The rules, batched over arrays: no files, no text, no networks."""

from dataclasses import asdict, fields
from typing import Any

from ..errors import NegoError, require_whole
from .base import MOST_ROUNDS, Game
from .division import DivisionGame
from .multi_issue.game import MultiIssueGame
from .price import PriceGame
from .trade.game import TradeGame

GAMES: dict[str, type[Game]] = {
    game.name: game for game in (DivisionGame, PriceGame, MultiIssueGame, TradeGame)
}


def describe_game(game: Game) -> dict[str, Any]:
    """The JSON form that buffers and models store."""
    return {"name": game.name, **asdict(game)}


def game_in_words(game: Game) -> str:
    settings = ", ".join(f"{name} {value}" for name, value in asdict(game).items())
    return f"{game.name} ({settings})"


def make_game(name: str, rounds: int | None = None, **settings: Any) -> Game:
    """`rounds`, of a move by each side, sets the deadline."""
    if (kind := GAMES.get(str(name).lower().replace("_", "-"))) is None:
        raise NegoError(f"Unknown game {name!r}. This release plays: {', '.join(GAMES)}.")
    known = ["rounds", *(field.name for field in fields(kind) if field.name != "deadline" or rounds is None)]
    if unknown := sorted(settings.keys() - known):
        raise NegoError(f"The {kind.name} game has no setting {unknown[0]}, only: {', '.join(known)}.")
    require_whole("The deadline", settings.get("deadline", 1), 1, 2 * MOST_ROUNDS)
    frozen: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in settings.items()}
    return kind(**frozen) if rounds is None else kind.of_rounds(rounds, **frozen)
