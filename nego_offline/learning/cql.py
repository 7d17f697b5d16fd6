"""Conservative Q-learning (CQL), as an ensemble. The agent plays the mean of the members' policies."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from ..agents.network import Inputs, MoveNetwork
from ..buffer.sampling import Batch
from .actor_critic import ActorCritic, ActorCriticSettings
from .learner import Tensors
from .settings import Count, Weight


class CQLSettings(ActorCriticSettings):
    """The settings of `--algo cql`. Its members are narrow, or five would cost far more than DSAC's networks.

    Attributes:
        ensemble: How many members.
        conservatism: The weight of the conservative term offline. In play it is dropped.
    """

    usual_replay: ClassVar[str] = "balanced"
    has_styles: ClassVar[bool] = False

    algo: str = "cql"
    ensemble: Count = 5
    conservatism: Weight = 0.1
    width: Count = 64
    heads: Count = 2
    move_width: Count = 16


class CQL(ActorCritic):
    Settings = CQLSettings

    def new_actor(self, clone: MoveNetwork) -> MoveNetwork:
        return self.new_network("actor", self.settings.ensemble)  # afresh, so that the members differ

    def new_critic(self) -> MoveNetwork:
        return self.new_network("critic", self.settings.ensemble)

    def loss(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, Tensors]:
        inputs = Inputs.of(batch.view, self.device)
        log_policies, values = self.actor.log_policies(inputs), self.critic.move_scores(inputs)
        predicted = values[:, np.arange(len(batch.slots)), batch.slots]
        policy = log_policies.detach().exp().mean(dim=0)
        errors = predicted - self._returns(batch, inputs, policy)

        # The conservative term lowers the values of moves absent from the logs, and raises logged ones.
        optimism = values.logsumexp(dim=2) - predicted
        # The soft-optimal policy is known exactly, so each actor is fitted to its own critic's.
        wanted = (values.detach() / self.settings.entropy).softmax(dim=2)
        actor_loss = -(wanted * log_policies).sum(dim=2)
        conservatism = self.settings.conservatism if self.offline else 0.0
        loss = (errors.square() / 2 + conservatism * optimism + actor_loss).mean()
        return loss, {
            "critic_error": errors.abs().mean(),
            "value": (policy * values).sum(dim=2).mean(),
            "entropy": torch.special.entr(policy).sum(dim=1).mean(),
            "optimism": optimism.mean(),
        }

    @torch.no_grad()
    def _returns(self, batch: Batch, inputs: Inputs, policy: Tensor) -> Tensor:
        """Each member's target for each transition, in points.

        Each critic evaluates the ensemble's policy, since its own policy would compound the critic's errors.
        """
        if batch.successors:
            inputs = Inputs.of(batch.successors, self.device)
            policy = self.actor.log_policy(inputs).exp()
        values = (policy * self.target.move_scores(inputs)).sum(dim=2)
        reward, discount = self.rewards_and_discounts(batch)
        return reward + discount * (values if batch.successors else values.roll(-1, dims=1))
