"""What DSAC and CQL share: the networks, the rewards that they learn from, and the target's updates."""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor

from ..agents.network import MoveNetwork
from ..buffer.sampling import Batch, Sampler
from ..games.base import Array, Game
from .learner import Learner, follow
from .settings import Settings


def training_rewards(batch: Batch, settings: Settings) -> Array:
    """The game's own, in points, with the settings' bonus and penalties."""
    game = batch.view.game
    rewards = batch.rewards * game.reward_scale - settings.no_deal_penalty * batch.no_deal
    rewards += settings.pareto_bonus * batch.pareto_optimal
    if "retreats" in game.move_feature_names:
        retreats = batch.view.move_feature("retreats")[np.arange(len(rewards)), batch.slots]
        rewards -= settings.retreat_penalty * retreats
    return rewards


class ActorCritic(Learner):
    def __init__(
        self, game: Game, settings: Settings, clone: MoveNetwork, actor: MoveNetwork, critic: MoveNetwork
    ) -> None:
        """Works on copies of the networks."""
        self.actor, self.critic = (deepcopy(net).requires_grad_() for net in (actor, critic))
        self.clone, self.target = (deepcopy(net).requires_grad_(False) for net in (clone, critic))
        super().__init__(
            game, settings, {name: getattr(self, name) for name in ("actor", "critic", "clone", "target")}
        )

    def run_epoch(self, sampler: Sampler, epoch: int) -> dict[str, float]:
        return self.train_offline(
            sampler, epoch / self.settings.offline_epochs, self.settings.rng("offline", epoch)
        )

    def rewards_and_discounts(self, batch: Batch) -> Tensor:
        """[2, transitions]: each reward in points, and the share of the next state's value that counts."""
        pair = training_rewards(batch, self.settings), self.settings.discount * ~batch.terminals
        return torch.as_tensor(np.stack(pair, dtype=np.float32), device=self.device)

    def after_update(self) -> None:
        follow(self.target, self.critic, self.settings.target_rate)
