"""Distributional soft actor-critic over masked moves, held near a clone."""

import numpy as np
import torch
from torch import Tensor

from ..agents.network import Inputs, MoveNetwork
from ..buffer.sampling import Batch
from ..games.base import Game
from .actor_critic import ActorCritic
from .learner import Tensors
from .settings import Settings
from .styles import style_weights

TWINS = 2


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
    def __init__(
        self,
        game: Game,
        settings: Settings,
        kl: float,
        clone: MoveNetwork,
        actor: MoveNetwork | None = None,
        critic: MoveNetwork | None = None,
    ) -> None:
        """Starts from copies of `actor` and `critic`, or else from the clone and a fresh critic."""
        outputs = settings.quantiles if settings.critic == "quantile" else 1
        critic = critic or MoveNetwork(
            game, settings.architecture, TWINS, outputs, settings.seed_for("critic")
        )
        self.kl = kl
        super().__init__(game, settings, clone, actor or clone, critic)
        self._style = torch.as_tensor(style_weights(settings.alpha, outputs), device=self.device)
        # The second is the squared error's.
        self._gradient = quantile_huber_gradient if settings.critic == "quantile" else torch.sub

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
        return actor_loss + critic_loss, {
            "critic_error": critic_error,
            "value": value,
            "entropy": entropy,
            "kl": kl,
        }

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
