"""Any game, against a fixed opponent, as a Gymnasium environment."""

from os import PathLike
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from ..agents.base import Player
from ..agents.lineup import Lineup
from ..agents.multi_issue.agent import Agent
from ..arena.duels import Duels
from ..games.base import Array, Game
from . import environment
from .outsiders import outsiders

Opponent = str | PathLike[str] | Player | Agent


class NegotiationEnv(gymnasium.Env[Array, Any]):
    """A step is the caller's move and the opponent's reply. Each game draws a scenario, and who opens."""

    metadata = {"render_modes": environment.RENDER_MODES, "render_fps": 1}  # noqa: RUF012 (Gymnasium's name)

    def __init__(self, game: Game, opponent: Opponent = "random", render_mode: str | None = None) -> None:
        self.game, self.render_mode = game, environment.checked_render_mode(render_mode)
        self.observation_space = environment.observation_box(game)
        self.action_space = gymnasium.spaces.Discrete(len(game.action_names))
        self._opponents = Lineup.of(opponent, game, np.random.default_rng(0), outsiders)
        self._duels: Duels | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        rng = self.np_random
        scenario, against = self.game.draw_scenarios(1, rng), self._opponents.draw(1, rng)
        self._duels = Duels(self.game, scenario, self._opponents.players, against, rng)
        return self._show(illegal=False)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """An illegal action is played as the game's `declining` move, and sets info["illegal_action"]."""
        duels = self._started()
        if duels.state.done[0]:
            raise gymnasium.error.ResetNeeded(environment.RESET_FIRST)
        actions, illegal = environment.playable(self.game, duels.state, action)
        reward = float(duels.step(actions)[0, 0])
        observation, info = self._show(illegal)
        # The deadline is a rule of the game, and is observed, so it never counts as a truncation.
        return observation, reward, bool(duels.state.done[0]), False, info

    def action_masks(self) -> Array:
        return self._started().legal()[0]

    def render(self) -> Any:
        duels = self._started()
        names = ["agent", "opponent"][:: -1 if duels.seats[0] else 1]
        return environment.render(self.render_mode, self.game, duels.state, names)

    def _started(self) -> Duels:
        if self._duels is None:
            raise gymnasium.error.ResetNeeded(environment.RESET_FIRST)
        return self._duels

    def _show(self, illegal: bool) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        duels = self._started()
        # Discrete.sample(mask) takes int8 alone.
        info = {"action_mask": self.action_masks().astype(np.int8), "illegal_action": illegal}
        if duels.state.done[0]:
            own, theirs = duels.payoffs()[0].tolist()
            info |= {
                "payoff": own,
                "opponent_payoff": theirs,
                "agreed": bool(self.game.agreed(duels.state)[0]),
            }
        return duels.observe()[0], info


def make_env(
    game: str | Game = "trade", opponent: Opponent = "random", render_mode: str | None = None, **settings: Any
) -> NegotiationEnv:
    """`opponent` is a strategy's name, a model or its folder, or in the multi-issue game any `Agent`."""
    game = environment.resolve_game(game, settings)
    env = NegotiationEnv(game, opponent, render_mode)
    arguments = {"game": game, "opponent": opponent, "render_mode": render_mode}
    env.spec = EnvSpec(f"nego/{game.name}-v0", f"{__name__}:NegotiationEnv", kwargs=arguments)
    return env
