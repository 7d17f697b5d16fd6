"""Any game, against a fixed opponent, as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from ..agents.pool import Entrants, PlayerPool
from ..arena.batch_env import BatchEnv
from ..core.game import Array
from ..evaluation.panel import CLONE, PANEL, find_opponents
from .environment import RENDER_MODES, RESET_FIRST, GameLike, Setup, playable, render


class NegotiationEnv(gymnasium.Env[Array, Any]):
    """A game against fixed opponents. A step is the caller's move and the opponent's reply."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012 (Gymnasium's name)

    def __init__(
        self,
        game: GameLike = None,
        opponent: Entrants = "random",
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self._setup = setup = Setup(game, render_mode, **settings)
        self.game, self.observer, self.observation_space = setup.game, setup.observer, setup.space
        self.action_space = gymnasium.spaces.Discrete(len(self.game.action_names))
        self.render_mode = render_mode
        if isinstance(opponent, str) and opponent in (CLONE, PANEL):
            opponent = find_opponents(opponent, self.game, setup.buffer)
        self._opponents = PlayerPool.of(opponent, self.game, np.random.default_rng(0))
        self._batch: BatchEnv | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start a game, with a scenario, an opponent and a seat drawn at random."""
        super().reset(seed=seed)
        rng = self.np_random
        scenario, against = self._setup.draw_scenario(rng), self._opponents.draw(1, rng)
        self._batch = BatchEnv(self.observer, scenario, self._opponents.players, against, rng)
        return self._show(illegal=False)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Play an action. An illegal one becomes the game's `declining` move, with info["illegal_action"]."""
        batch = self._started()
        if batch.state.done[0]:
            raise gymnasium.error.ResetNeeded(RESET_FIRST)
        actions, illegal = playable(self.game, batch.state, action)
        reward = float(batch.step(actions)[0, 0])
        observation, info = self._show(illegal)
        # The deadline is a rule of the game, and is observed, so it never counts as a truncation.
        return observation, reward, bool(batch.state.done[0]), False, info

    def action_masks(self) -> Array:
        """Which actions are legal now."""
        return self._started().legal()[0]

    def render(self) -> Any:
        """The game so far as text, with both sides' private values."""
        batch = self._started()
        names = ["agent", "opponent"][:: -1 if batch.seats[0] else 1]
        return render(self.render_mode, self.game, batch.state, names)

    def _started(self) -> BatchEnv:
        if self._batch is None:
            raise gymnasium.error.ResetNeeded(RESET_FIRST)
        return self._batch

    def _show(self, illegal: bool) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        batch = self._started()
        # Discrete.sample(mask) takes int8 alone.
        info = {"action_mask": self.action_masks().astype(np.int8), "illegal_action": illegal}
        if batch.state.done[0]:
            own, theirs = batch.payoffs()[0].tolist()
            agreed = bool(self.game.agreed(batch.state)[0])
            info |= {"payoff": own, "opponent_payoff": theirs, "agreed": agreed}
        return batch.observe()[0], info


def make_env(
    game: GameLike = None, opponent: Entrants = "random", render_mode: str | None = None, **settings: Any
) -> NegotiationEnv:
    """Make a Gymnasium environment. Each episode draws a scenario, an opponent, and who opens.

    Args:
        game: A game, its name, or a buffer of it; by default `buffer`'s game, or else "trade".
        opponent: Any player, by name or as itself, or several. "panel" is the panel of `evaluate`.
        render_mode: "ansi" or "human".
        **settings: `buffer` and its `split`, to play those scenarios; `observer`; or the game's own settings.
    """
    env = NegotiationEnv(game, opponent, render_mode, **settings)
    arguments = {"game": game, "opponent": opponent, "render_mode": render_mode, **settings}
    env.spec = EnvSpec(f"nego/{env.game.name}-v0", f"{__name__}:NegotiationEnv", kwargs=arguments)
    return env
