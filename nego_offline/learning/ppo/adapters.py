"""Our batched games and our network, in the shapes that Stable-Baselines3 expects."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn

from ...agents.network import Inputs, MoveNetwork
from ...arena.batch_env import BatchEnv
from ...buffer.sampling import Batch
from ...core.game import Array
from ...core.observer import Observer
from ...core.view import View
from ..actor_critic import custom_rewards
from ..learner import Diverged

VALUE_LAYERS = [128, 128]


class RolloutEnv(VecEnv):
    """A `BatchEnv` as a vector environment. Set `games` and `goodwill` before each rollout."""

    games: BatchEnv
    goodwill: Array  # in each game, the weight of the opponent's gain in the reward

    def __init__(self, observer: Observer, count: int, reward: Callable[[Batch], Array] | None) -> None:
        observations = spaces.Box(-np.inf, np.inf, (len(observer.feature_names),))
        self.render_mode, self._reward = None, reward
        super().__init__(count, observations, spaces.Discrete(len(observer.game.action_names)))

    def reset(self) -> Array:
        self.finished: list[Array] = []  # rows of opponent, own payoff, the opponent's, and agreement
        return self.games.observe()

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        games, game = self.games, self.games.game
        view = View.of(games.observer, games.observe(), games.legal()) if self._reward else None
        gains, done = games.step(self._actions).T, games.state.done
        # Returns near 1 keep the value loss from taking all of the clipped gradient.
        own, theirs = gains * game.reward_scale / 10
        if view and self._reward:
            ending = done & ~game.agreed(games.state), done & game.pareto_optimal(games.state)
            slots, partner_payoffs = view.slots_of(self._actions), done * games.payoffs()[:, 1]
            batch = Batch(view, slots, gains[0], done, *ending, partner_payoffs, np.arange(len(done)))
            own = custom_rewards(batch, self._reward) / 10
        if done.any():
            outcomes = np.column_stack([games.against, games.payoffs(), game.agreed(games.state)])
            self.finished.append(outcomes[done])
            games.restart(np.flatnonzero(done))
        return games.observe(), own + self.goodwill * theirs, done, [{} for _ in done]

    def action_masks(self) -> Array:
        return self.games.legal()

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        return list(getattr(self, method_name)(*args, **kwargs))

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name)] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        """Do nothing, since it holds nothing that needs releasing."""


class MovePolicy(MaskableActorCriticPolicy):
    """A policy that chooses with a `MoveNetwork`, so that what PPO learns is a model like any other."""

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        lr_schedule: Callable[[float], float],
        observer: Observer,
        actor: MoveNetwork,
    ) -> None:
        layers = {"pi": [], "vf": VALUE_LAYERS}
        super().__init__(observation_space, action_space, lr_schedule, layers, activation_fn=nn.ReLU)
        del self.action_net
        self.observer, self.actor = observer, actor
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        ids, log_policy = self._log_policy(obs, action_masks)
        slots = log_policy.argmax(dim=1, keepdim=True) if deterministic else log_policy.exp().multinomial(1)
        return ids.gather(1, slots)[:, 0], self.predict_values(obs), log_policy.gather(1, slots)[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        ids, log_policy = self._log_policy(obs, action_masks.bool().cpu().numpy())
        entropy = -(log_policy.exp() * log_policy).sum(dim=1)
        return self.predict_values(obs), log_policy[ids == actions[:, None]], entropy

    def _log_policy(self, obs: Tensor, masks: Array) -> tuple[Tensor, Tensor]:
        """[games, slots]: each slot's action id, and its log-probability."""
        view = View.of(self.observer, obs.cpu().numpy(), masks)
        log_policy = self.actor.log_policy(Inputs.of(view, obs.device))
        if log_policy.isnan().any():
            raise Diverged("The policy became NaN.")
        return torch.as_tensor(view.actions, device=obs.device), log_policy
