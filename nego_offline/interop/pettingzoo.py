"""Any game as a turn-based PettingZoo environment."""

from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import error, spaces
from pettingzoo import AECEnv

from ..core.game import Array, State
from .environment import RENDER_MODES, RESET_FIRST, GameLike, Setup, playable, render


class NegotiationEnv(AECEnv):
    """A game for two players, of whom player_0 opens. A reward is the change in a player's payoff."""

    def __init__(self, game: GameLike = None, render_mode: str | None = None, **settings: Any) -> None:
        super().__init__()
        self._setup = Setup(game, render_mode, **settings)
        self.game = game = self._setup.game
        self.observer, self.render_mode = self._setup.observer, render_mode
        name = f"nego_{game.name.replace('-', '_')}_v0"
        self.metadata = {"name": name, "render_modes": RENDER_MODES, "is_parallelizable": False}
        self.agents: list[str] = []
        self.possible_agents, actions = ["player_0", "player_1"], len(game.action_names)
        self.action_spaces = {agent: spaces.Discrete(actions) for agent in self.possible_agents}
        space = spaces.Dict(observation=self._setup.space, action_mask=spaces.Box(0, 1, (actions,), np.int8))
        self.observation_spaces = {agent: deepcopy(space) for agent in self.possible_agents}
        self._rng = np.random.default_rng()
        self._state: State | None = None

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._state = self.game.init(self._setup.draw_scenario(self._rng))
        self.agents, self.agent_selection = self.possible_agents.copy(), self.possible_agents[0]
        self.rewards, self._cumulative_rewards = (dict.fromkeys(self.agents, 0.0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in range(2))
        self.infos = {agent: {"illegal_action": False} for agent in self.agents}
        self._skip_agent_selection = None  # _was_dead_step would carry it over from the last game

    def observe(self, agent: str) -> dict[str, Array]:
        state, seat = self._started(), self.possible_agents.index(agent)
        mask = self.game.legal(state)[0] & (state.seat[0] == seat)
        observation = self.observer.observe_as(state, np.array([seat]))[0]
        return {"observation": observation, "action_mask": mask.astype(np.int8)}

    def step(self, action: Any) -> None:
        """Play an action. An illegal one becomes the game's `declining` move, with info["illegal_action"]."""
        if not self.agents:
            raise error.ResetNeeded(RESET_FIRST)
        mover, before = self.agent_selection, self._started()
        if self.terminations[mover]:
            self._was_dead_step(action)
            return
        actions, illegal = playable(self.game, before, action)
        self._state = after = self.game.step(before, actions)
        gains = (self.game.payoffs(after) - self.game.payoffs(before))[0].tolist()
        self.rewards = dict(zip(self.agents, gains, strict=True))
        self.terminations = dict.fromkeys(self.agents, bool(after.done[0]))
        self.infos[mover], self._cumulative_rewards[mover] = {"illegal_action": illegal}, 0.0
        self._accumulate_rewards()
        self.agent_selection = self.agents[after.seat[0]]
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        return render(self.render_mode, self.game, self._started(), self.possible_agents)

    def close(self) -> None:
        """Do nothing, since it holds nothing that needs releasing."""

    def _started(self) -> State:
        if self._state is None:
            raise error.ResetNeeded(RESET_FIRST)
        return self._state


def make_env(game: GameLike = None, render_mode: str | None = None, **settings: Any) -> NegotiationEnv:
    """Make a PettingZoo environment. It takes the arguments of Gymnasium's `make_env`, except `opponent`."""
    return NegotiationEnv(game, render_mode, **settings)
