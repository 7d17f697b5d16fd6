"""An ensemble of conservative Q-learners, each with its policy. The agent is the mean of the policies."""

import numpy as np
import torch
from torch import Tensor

from ..agents.network import Inputs, MoveNetwork
from ..buffer.sampling import Batch
from ..games.base import Game
from .actor_critic import ActorCritic
from .learner import Tensors
from .settings import Settings


class CQL(ActorCritic):
    def __init__(
        self,
        game: Game,
        settings: Settings,
        conservatism: float,
        clone: MoveNetwork,
        actor: MoveNetwork | None = None,
        critic: MoveNetwork | None = None,
    ) -> None:
        """Starts from copies of `actor` and `critic`, or else afresh, so that the members differ."""

        def fresh(role: str) -> MoveNetwork:
            return MoveNetwork(game, settings.architecture, settings.ensemble, 1, settings.seed_for(role))

        self.conservatism = conservatism
        super().__init__(game, settings, clone, actor or fresh("actor"), critic or fresh("critic"))

    def loss(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, Tensors]:
        inputs = Inputs.of(batch.view, self.device)
        log_policies, values = self.actor.log_policies(inputs), self.critic.move_scores(inputs)
        predicted = values[:, np.arange(len(batch.slots)), batch.slots]
        policy = log_policies.detach().exp().mean(dim=0)
        errors = predicted - self._returns(batch, inputs, policy)

        # Lowers the moves that the critic likes and the logs lack, and raises those that were made.
        optimism = values.logsumexp(dim=2) - predicted
        # The soft-optimal policy is known exactly, so each actor is fitted to its own critic's.
        wanted = (values.detach() / self.settings.entropy).softmax(dim=2)
        actor_loss = -(wanted * log_policies).sum(dim=2)
        loss = (errors.square() / 2 + self.conservatism * optimism + actor_loss).mean()
        return loss, {
            "critic_error": errors.abs().mean(),
            "value": (policy * values).sum(dim=2).mean(),
            "entropy": torch.special.entr(policy).sum(dim=1).mean(),
            "optimism": optimism.mean(),
        }

    @torch.no_grad()
    def _returns(self, batch: Batch, inputs: Inputs, policy: Tensor) -> Tensor:
        """[members, transitions], in points.

        Each critic values the ensemble's policy: its own would pick out its errors, move after move.
        """
        if batch.successors:
            inputs = Inputs.of(batch.successors, self.device)
            policy = self.actor.log_policy(inputs).exp()
        values = (policy * self.target.move_scores(inputs)).sum(dim=2)
        reward, discount = self.rewards_and_discounts(batch)
        return reward + discount * (values if batch.successors else values.roll(-1, dims=1))
