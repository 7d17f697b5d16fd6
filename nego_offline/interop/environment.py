"""What the Gymnasium and PettingZoo environments share."""

import operator
from typing import Any

import numpy as np
from gymnasium import spaces

from ..buffer.contents import Buffer
from ..buffer.file import as_buffer
from ..core.game import Array, Game, State
from ..core.registry import choose_game
from ..errors import NegoError
from ..files import Place
from ..reports.narration import narrate, narration_text

RENDER_MODES = ["ansi", "human"]
FEATURE_BOUND = 1000  # most features lie near 0 to 1, but a few count turns
RESET_FIRST = "No game is in play. Call reset() first."
GameLike = str | Game | Buffer | None  # a game, its name, a buffer of it, or None for the default


class Setup:
    """The parts of an environment: its game, observer, source of scenarios and way of rendering."""

    def __init__(
        self,
        game: GameLike,
        render_mode: str | None,
        *,
        buffer: Buffer | Place | None = None,
        split: str = "train",
        observer: Any = "default",
        **settings: Any,
    ) -> None:
        if isinstance(game, Buffer):
            game, buffer = None, game
        self.buffer = None if buffer is None else as_buffer(buffer)
        self.game = choose_game(game, self.buffer, "trade", **settings)
        self.observer = self.game.spec.observer(self.game, observer)
        shape = (len(self.observer.feature_names),)
        self.space = spaces.Box(-FEATURE_BOUND, FEATURE_BOUND, shape, np.float32)
        self._scenarios = self.buffer.scenarios(split).tables if self.buffer else None
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise NegoError(f"Unknown render mode {render_mode!r}. Choose {' or '.join(RENDER_MODES)}.")

    def draw_scenario(self, rng: np.random.Generator) -> Array:
        """A batch of one: a generated scenario, or one of the buffer's, either way round."""
        if self._scenarios is None:
            return self.game.draw_scenarios(1, rng)
        scenario = rng.choice(self._scenarios, 1)
        return self.game.swap_seats(scenario) if rng.random() < 0.5 else scenario


def playable(game: Game, state: State, action: Any) -> tuple[Array, bool]:
    """Return the action to play, as a batch of one, and whether it replaces an illegal one."""
    action, mask = operator.index(action), game.legal(state)[0]
    illegal = not (0 <= action < len(mask) and mask[action])
    return np.array([game.action_names.index(game.declining) if illegal else action]), illegal


def render(mode: str | None, game: Game, state: State, names: list[str]) -> str | None:
    """The game so far, with both sides' private values: for people, never for a player."""
    if mode is None:
        return None
    text = narration_text(narrate(game, state.scenarios[0], state.moves[0, : state.turn[0]], names))
    if mode == "ansi":
        return text
    print(text)
    return None
