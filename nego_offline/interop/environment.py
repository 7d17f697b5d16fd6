"""What the Gymnasium and PettingZoo environments share."""

import operator
from typing import Any

import numpy as np
from gymnasium import spaces

from ..errors import NegoError
from ..games import make_game
from ..games.base import Array, Game, State
from ..reports.narration import narrate, narration_text

RENDER_MODES = ["ansi", "human"]
FEATURE_BOUND = 1000  # most features lie near 0 to 1, but a few count turns
RESET_FIRST = "No game is in play. Call reset() first."


def resolve_game(game: str | Game, settings: dict[str, Any]) -> Game:
    if not isinstance(game, Game):
        return make_game(game, **settings)
    if settings:
        raise NegoError(f"Give a game's name to set {', '.join(settings)}. A Game has its settings already.")
    return game


def observation_box(game: Game) -> spaces.Box:
    return spaces.Box(-FEATURE_BOUND, FEATURE_BOUND, (len(game.feature_names),), np.float32)


def playable(game: Game, state: State, action: Any) -> tuple[Array, bool]:
    """The action to play, as a batch of one, and whether it stands in for an illegal one."""
    action, mask = operator.index(action), game.legal(state)[0]
    illegal = not (0 <= action < len(mask) and mask[action])
    return np.array([game.action_names.index(game.declining) if illegal else action]), illegal


def checked_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDER_MODES:
        raise NegoError(f"Unknown render mode {mode!r}. Choose {' or '.join(RENDER_MODES)}.")
    return mode


def render(mode: str | None, game: Game, state: State, names: list[str]) -> str | None:
    """The game so far, with both sides' private values: for people, never for a player."""
    if mode is None:
        return None
    text = narration_text(narrate(game, state.scenarios[0], state.moves[0, : state.turn[0]], names))
    if mode == "ansi":
        return text
    print(text)
    return None
