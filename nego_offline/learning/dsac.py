"""Distributional soft actor-critic over masked moves, held near a clone."""

from typing import Literal, Self

import numpy as np
import torch
from pydantic import model_validator
from torch import Tensor

from ..agents.model import Networks
from ..agents.network import Inputs, MoveNetwork
from ..buffer.sampling import Batch
from ..core.observer import Observer
from ..errors import NegoError
from .actor_critic import ActorCritic, ActorCriticSettings
from .learner import Tensors
from .settings import Count, Weight
from .styles import style_name, style_weights

TWINS = 2


class DSACSettings(ActorCriticSettings):
    """The settings of `--algo dsac`.

    Attributes:
        critic: "mean" learns one number by squared error.
        offline_kl: The weight of the actor's divergence from the clone.
        finetune_kl: The same in play, where a learner can try what the logs lack.
    """

    algo: str = "dsac"
    critic: Literal["quantile", "mean"] = "quantile"
    quantiles: Count = 51
    offline_kl: Weight = 0.3
    finetune_kl: Weight = 0.01

    @model_validator(mode="after")
    def _style_has_quantiles(self) -> Self:
        if self.critic == "mean" and self.alpha != 0.5:
            raise NegoError("A risk style needs the quantiles of DSAC's critic, and a mean critic has none.")
        return self

    @property
    def style(self) -> str:
        """The word for its models in the names of folders: the risk style's name."""
        return style_name(self.alpha) if self.algo == "dsac" else f"{self.algo}-{style_name(self.alpha)}"

    @property
    def outputs(self) -> int:
        """How many numbers the critic gives for a move."""
        return self.quantiles if self.critic == "quantile" else 1


def quantile_huber_gradient(predicted: Tensor, samples: Tensor) -> Tensor:
    """The gradient in `predicted` [..., quantiles] of the quantile Huber loss (kappa 1) on `samples`.

    Written out, it takes three passes over the pairs of quantile and sample; autograd takes a dozen.
    """
    count = predicted.shape[-1]
    levels = (torch.arange(count, device=predicted.device) + 0.5) / count
    errors = (samples[..., None, :] - predicted[..., None]).clamp_(-1, 1)
    both = errors.mean(dim=-1)
    above = errors.relu_().mean(dim=-1)
    return -(levels * above + (1 - levels) * (both - above))


class DSAC(ActorCritic):
    Settings = DSACSettings

    def __init__(self, observer: Observer, settings: DSACSettings, start: Networks, offline: bool) -> None:
        super().__init__(observer, settings, start, offline)
        self.kl = settings.offline_kl if offline else settings.finetune_kl
        self._style = torch.as_tensor(style_weights(settings.alpha, settings.outputs), device=self.device)
        # The second is the squared error's.
        self._gradient = quantile_huber_gradient if settings.critic == "quantile" else torch.sub

    def new_critic(self) -> MoveNetwork:
        return self.new_network("critic", TWINS, self.settings.outputs)

    def loss(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, Tensors]:
        inputs = Inputs.of(batch.view, self.device)
        rows = torch.arange(len(batch.slots), device=self.device)
        log_policy = self.actor.log_policy(inputs)
        state = self.critic.encode(inputs)
        predicted = self.critic.outputs(state, inputs.moves[rows, batch.slots])

        with torch.no_grad():
            returns = self._returns(batch, inputs, log_policy, rng)
            gradient = self._gradient(predicted, returns)
            values = self.critic.scores(state, inputs.moves, self._style).amin(dim=0)
            log_clone = self.clone.log_policy(inputs)

        # Exact sums over the legal moves, with no sampling.
        policy = log_policy.exp()
        value, entropy, kl = (
            (policy * term).sum(dim=1).mean() for term in (values, -log_policy, log_policy - log_clone)
        )
        actor_loss = self.kl * kl - self.settings.entropy * entropy - value
        critic_loss = (predicted * gradient).mean()  # has the quantile loss's gradient, though not its value
        critic_error = (predicted.mean(dim=2) - returns.mean(dim=1)).abs().mean()
        figures = {"critic_error": critic_error, "value": value, "entropy": entropy, "kl": kl}
        return actor_loss + critic_loss, figures

    def _returns(self, batch: Batch, inputs: Inputs, log_policy: Tensor, rng: np.random.Generator) -> Tensor:
        """[transitions, quantiles] samples of each return, in points.

        Entropy and KL stay out of them, so that the quantiles are those of what the agent earns.
        """
        if batch.successors:
            inputs = Inputs.of(batch.successors, self.device)
            log_policy = self.actor.log_policy(inputs)
        rows = torch.arange(len(log_policy), device=self.device)
        # One drawn move, because averaging quantiles over moves would erase their spread.
        chances = torch.from_numpy(rng.random((len(rows), 1), np.float32)).to(self.device)
        reached = log_policy.exp().cumsum(dim=1)
        drawn = (reached < chances * reached[:, -1:]).sum(dim=1)
        twins = self.target.outputs(self.target.encode(inputs), inputs.moves[rows, drawn])
        lower = twins[twins.mean(dim=2).argmin(dim=0), rows]

        reward, discount = self.rewards_and_discounts(batch)
        return reward[:, None] + discount[:, None] * (lower if batch.successors else lower.roll(-1, dims=0))
