"""Implicit Q-learning (Kostrikov, Nair and Levine), which values only the moves that were made."""

from typing import Annotated, ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from ..agents.network import Encoding, Inputs, MoveNetwork
from ..buffer.sampling import Batch
from .actor_critic import TWINS, ActorCritic, ActorCriticSettings
from .learner import Tensors
from .settings import Weight

MOST_WEIGHT = 100  # the cap on a move's weight in the actor's loss, as in the paper


class IQLSettings(ActorCriticSettings):
    """The settings of `--algo iql`.

    Attributes:
        expectile: At 0.5 a state is worth the mean of its logged moves, and towards 1 the best of them.
        inverse_temperature: How much the actor favours a logged move for each point of advantage; 0 clones.
    """

    has_styles: ClassVar[bool] = False

    algo: str = "iql"
    expectile: Annotated[float, Field(gt=0, lt=1, description="above 0 and below 1")] = 0.7
    inverse_temperature: Weight = 3.0


class IQL(ActorCritic):
    Settings = IQLSettings

    def new_critic(self) -> MoveNetwork:
        return self.new_network("critic", TWINS)

    def loss(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, Tensors]:
        inputs, settings = Inputs.of(batch.view, self.device), self.settings
        made, state = torch.as_tensor(batch.made_moves, device=self.device), self.critic.encode(inputs)
        values = _state_values(state)
        with torch.no_grad():
            worth = self.target.outputs(self.target.encode(inputs), made).amin(dim=0).squeeze(1)
            later = values.roll(-1)
            if batch.successors:
                later = _state_values(self.critic.encode(Inputs.of(batch.successors, self.device)))
            reward, discount = self.rewards_and_discounts(batch)

        # V rises towards the better of the logged moves, so Q needs no maximum over moves that nobody made.
        advantages = worth - values
        value_loss = torch.where(advantages > 0, settings.expectile, 1 - settings.expectile) * advantages**2
        errors = self.critic.outputs(state, made).squeeze(2) - (reward + discount * later)

        # The actor clones the logs, with more weight on the moves that did better.
        weights = (settings.inverse_temperature * advantages.detach()).exp().clamp(max=MOST_WEIGHT)
        log_policy = self.actor.log_policy(inputs)
        actor_loss = -weights * log_policy[np.arange(len(made)), batch.slots]
        return (value_loss + errors.square() + actor_loss).mean(), {
            "critic_error": errors.abs().mean(),
            "value": values.mean(),
            "entropy": torch.special.entr(log_policy.exp()).sum(dim=1).mean(),
        }


def _state_values(state: Encoding) -> Tensor:
    """[games]: V, which is the part of the critic's output that all moves share, as in a duelling network."""
    return state.shared.mean(dim=0).squeeze(1)
