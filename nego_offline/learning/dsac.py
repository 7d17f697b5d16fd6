"""Distributional soft actor-critic over masked moves, held near a clone."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np
import torch
from pydantic import model_validator
from torch import Tensor

from ..agents.network import Inputs, MoveNetwork
from ..agents.stored import Networks
from ..buffer.sampling import Batch
from ..core.mandate import under_mandate
from ..core.observer import Observer
from ..core.styles import style_name, style_weights
from ..core.view import View
from ..errors import NegoError
from .actor_critic import ActorCritic, ActorCriticSettings
from .learner import Tensors
from .mandates import DRAWS, Mandates, with_limits
from .settings import Count, Positive, Proportion, Weight

TWINS = 2


class DSACSettings(ActorCriticSettings):
    """The settings of `--algo dsac`.

    Attributes:
        critic: "mean" learns one number by squared error.
        offline_kl: The weight of the actor's divergence from the clone.
        finetune_kl: The same in play, where a learner can try what the logs lack.
        mandates: Whether the limit, the firmness and the style are inputs, so that one model plays them all.
        turn_cost: What each of its moves costs an agent with a limit, so that it leaves a hopeless talk.
        planning: The share of an offline batch from games against partners that are fitted to the logs.
        kappa: The error, in points, up to which the quantile loss is quadratic. More narrows the quantiles.
        mean_weight: The weight of a squared error on the quantiles' mean, which they alone learn slowly.
        greedy_targets: Whether the critic values the likeliest next move, as a model plays, or a drawn one.
        fitted_actor: Whether the actor is fitted by cross-entropy to the policy that maximises its objective,
            or climbs the objective's gradient, which vanishes at a move that it has written off too soon.
        style_strength: The weight of a style's quantiles. The mean has the rest, and breaks their ties.
    """

    algo: str = "dsac"
    critic: Literal["quantile", "mean"] = "quantile"
    quantiles: Count = 51
    offline_kl: Weight = 0.3
    finetune_kl: Weight = 0.01
    mandates: bool = True
    turn_cost: Weight = 0.05
    planning: Proportion = 0.0
    kappa: Positive = 1.0
    mean_weight: Weight = 0.0
    greedy_targets: bool = False
    fitted_actor: bool = False
    style_strength: Proportion = 0.75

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


def quantile_huber_gradient(predicted: Tensor, samples: Tensor, kappa: float = 1.0) -> Tensor:
    """The gradient in `predicted` [..., quantiles] of the quantile Huber loss on `samples`.

    Written out, it takes three passes over the pairs of quantile and sample; autograd takes a dozen.
    """
    count = predicted.shape[-1]
    levels = (torch.arange(count, device=predicted.device) + 0.5) / count
    errors = (samples[..., None, :] - predicted[..., None]).clamp_(-kappa, kappa)
    both = errors.mean(dim=-1)
    above = errors.relu_().mean(dim=-1)
    return -(levels * above + (1 - levels) * (both - above)) / kappa


class DSAC(ActorCritic):
    Settings = DSACSettings

    def __init__(self, observer: Observer, settings: DSACSettings, start: Networks, offline: bool) -> None:
        super().__init__(observer, settings, start, offline)
        self.kl = settings.offline_kl if offline else settings.finetune_kl
        quantile = partial(quantile_huber_gradient, kappa=settings.kappa)
        self._gradient = quantile if settings.critic == "quantile" else torch.sub  # the squared error's

    def adapted(self, network: MoveNetwork) -> MoveNetwork:
        return network.with_mandates(self.settings.mandates)

    def new_critic(self) -> MoveNetwork:
        return self.new_network("critic", TWINS, self.settings.outputs)

    def loss(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, Tensors]:
        made = torch.as_tensor(batch.made_moves, device=self.device)
        batch, view, alphas = self._in_hindsight(batch, rng)
        inputs = Inputs.of(view, self.device)
        log_policy = self.actor.log_policy(inputs)
        state = self.critic.encode(inputs)
        predicted = self.critic.outputs(state, made)

        with torch.no_grad():
            returns = self._returns(batch, inputs, log_policy, rng)
            mean_error = predicted.mean(dim=2, keepdim=True) - returns.mean(dim=1, keepdim=True)
            gradient = self._gradient(predicted, returns) + self.settings.mean_weight * mean_error
            window, share = style_weights(alphas, self.settings.outputs), self.settings.style_strength
            styles = torch.as_tensor(share * window + (1 - share) / self.settings.outputs, device=self.device)
            values = self.critic.scores(state, inputs.moves, styles, inputs.packed).amin(dim=0)
            log_clone = self.clone.log_policy(inputs)

        # Exact sums over the legal moves, with no sampling.
        policy = log_policy.exp()
        value, entropy, kl = (
            (policy * term).sum(dim=1).mean() for term in (values, -log_policy, log_policy - log_clone)
        )
        if self.settings.fitted_actor:
            best = (values + self.kl * log_clone) / (self.settings.entropy + self.kl) + inputs.barrier
            actor_loss = -(best.softmax(dim=1) * log_policy).sum(dim=1).mean()
        else:
            actor_loss = self.kl * kl - self.settings.entropy * entropy - value
        critic_loss = (predicted * gradient).mean()  # has the quantile loss's gradient, though not its value
        figures = {"critic_error": mean_error.abs().mean(), "value": value, "entropy": entropy, "kl": kl}
        return actor_loss + critic_loss, figures

    def _in_hindsight(self, batch: Batch, rng: np.random.Generator) -> tuple[Batch, View, Any]:
        """The batch, its decisions and their alphas, under a mandate that is drawn anew for each episode.

        A mandate changes what the agent may do and what it earns, but not how a partner answers a move.
        """
        settings = self.settings
        if not settings.mandates:
            return batch, batch.view, settings.alpha
        draws = rng.random((len(DRAWS), len(batch.slots)))
        draws = draws if batch.successors else draws[:, batch.terminals.cumsum() - batch.terminals]
        mandate = Mandates(settings.firmness, settings.alpha).of(batch.view, draws)
        batch = with_limits(batch, np.broadcast_to(mandate.limit, len(batch.slots)), settings.turn_cost)
        successors = batch.successors and under_mandate(batch.successors, mandate)
        return replace(batch, successors=successors), under_mandate(batch.view, mandate), mandate.alpha

    def _returns(self, batch: Batch, inputs: Inputs, log_policy: Tensor, rng: np.random.Generator) -> Tensor:
        """[transitions, quantiles] samples of each return, in points.

        Entropy and KL stay out of them, so that the quantiles are those of what the agent earns.
        """
        if batch.successors:
            inputs = Inputs.of(batch.successors, self.device)
            log_policy = self.actor.log_policy(inputs)
        rows = torch.arange(len(log_policy), device=self.device)
        # One move, because averaging quantiles over moves would erase their spread.
        if self.settings.greedy_targets:
            drawn = log_policy.argmax(dim=1)
        else:
            chances = torch.from_numpy(rng.random((len(rows), 1), np.float32)).to(self.device)
            reached = log_policy.exp().cumsum(dim=1)
            drawn = (reached < chances * reached[:, -1:]).sum(dim=1)
        twins = self.target.outputs(self.target.encode(inputs), inputs.moves[rows, drawn])
        lower = twins[twins.mean(dim=2).argmin(dim=0), rows]

        reward, discount = self.rewards_and_discounts(batch)
        return reward[:, None] + discount[:, None] * (lower if batch.successors else lower.roll(-1, dims=0))
