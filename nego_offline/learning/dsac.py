"""Distributional soft actor-critic (DSAC) over masked moves, with a KL penalty towards a clone."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import torch
from pydantic import model_validator
from torch import Tensor

from ..agents.network import Encoding, Inputs, MoveNetwork
from ..agents.stored import Networks
from ..buffer.sampling import Batch, Mix, draw_tables
from ..buffer.split import stack
from ..core.mandate import allowed_moves
from ..core.observer import Observer
from ..core.styles import style_name, style_weights
from ..core.view import View
from ..errors import NegoError
from .actor_critic import TWINS, ActorCritic, ActorCriticSettings
from .learner import Tensors
from .mandates import DRAWS, Mandates, with_limits
from .settings import Count, Positive, Proportion, Weight

PREPARED_ROWS = 2560  # transitions whose targets are computed at once: several batches


class DSACSettings(ActorCriticSettings):
    """The settings of `--algo dsac`.

    Attributes:
        critic: "quantile" learns the return's quantiles; "mean" learns only its mean, by squared error.
        target_samples: How many of the target's quantiles each predicted quantile is compared with.
        offline_kl: The weight of the actor's divergence from the clone.
        finetune_kl: The same weight in fine-tuning, where the learner can try moves that the logs lack.
        mandates: Whether the minimum, firmness and style are network inputs, so one model plays them all.
        planning: The share of an offline batch from games against the partner model and the scripts.
        kappa: The error, in points, up to which the quantile loss is quadratic. More narrows the quantiles.
        mean_weight: The weight of a squared error on the mean, which the quantile loss alone learns slowly.
        greedy_targets: Whether targets use the likeliest next move, as a saved model plays, or a sampled one.
        fitted_actor: Whether the actor is fitted by cross-entropy to the policy that maximises its objective.
            Otherwise it follows the objective's gradient, which vanishes for moves that it ruled out early.
        style_strength: The weight of the style's quantiles. The rest goes to the mean, which breaks ties.
    """

    algo: str = "dsac"
    critic: Literal["quantile", "mean"] = "quantile"
    quantiles: Count = 51
    target_samples: Count = 8
    offline_kl: Weight = 0.3
    finetune_kl: Weight = 0.01
    mandates: bool = True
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
        """The label for this algorithm's models in folder names: the risk style's name."""
        return style_name(self.alpha) if self.algo == "dsac" else f"{self.algo}-{style_name(self.alpha)}"

    @property
    def outputs(self) -> int:
        """How many numbers the critic gives for a move."""
        return self.quantiles if self.critic == "quantile" else 1


def quantile_huber_gradient(predicted: Tensor, samples: Tensor, kappa: float = 1.0) -> Tensor:
    """The gradient in `predicted` [..., rows, quantiles] of the quantile Huber loss on `samples` [rows, n].

    Written out, it takes three passes over the pairs of quantile and sample; autograd takes a dozen.
    """
    count = predicted.shape[-1]
    levels = (torch.arange(count, device=predicted.device) + 0.5) / count
    errors = (samples.T[..., None] - predicted.unsqueeze(-3)).clamp_(-kappa, kappa)
    both = errors.sum(dim=-3)
    above = errors.relu_().sum(dim=-3)
    scale = kappa * samples.shape[1]
    return both.mul_((levels - 1) / scale).addcmul_(above, (1 - 2 * levels) / scale)


class Targets(NamedTuple):
    """A batch on the device, with the critic's target returns and the action values that train the actor."""

    inputs: Inputs
    made: Tensor  # [transitions, move features]
    returns: Tensor  # [transitions, quantiles]: samples of the target return, in points
    values: Tensor  # [allowed moves]: each move's value under its game's style
    log_clone: Tensor  # [allowed moves]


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

    def batches(self, mix: Mix, updates: int, rng: np.random.Generator) -> Iterator[Targets]:
        """Yield batches with targets, computed for several at once since call overhead dominates on one."""
        settings = self.settings
        # A gradient-trained actor needs fresh values, or it rules out some moves permanently.
        together = max(PREPARED_ROWS // settings.batch_size, 1) if settings.fitted_actor else 1
        outline = settings.mandates and not settings.reward  # a user's reward may read any feature
        for first in range(0, updates, together):
            drawn = [draw_tables(mix, rng) for _ in range(min(together, updates - first))]
            batch = Batch.of(self.observer, stack(list(chain(*drawn))), outline)
            batch, view, alphas = self._in_hindsight(batch, rng)
            inputs, made, returns, values, log_clone = self._targets(batch, view, alphas, rng)
            bounds = np.cumsum([0, *(sum(len(table["actions"]) for table in tables) for tables in drawn)])
            first_moves = [0, *view.scored.sum(axis=1).cumsum().tolist()]
            for start, stop in pairwise(bounds.tolist()):
                rows, moves = slice(start, stop), slice(first_moves[start], first_moves[stop])
                yield Targets(
                    inputs.part(rows, moves), made[rows], returns[rows], values[moves], log_clone[moves]
                )

    def loss(self, batch: Targets, rng: np.random.Generator) -> tuple[Tensor, Tensors]:  # type: ignore[override]
        """Return a surrogate loss with the gradients, but not the value, of the actor and critic losses."""
        (inputs, made, returns, values, log_clone), settings = batch, self.settings
        logits, predicted = _logits(self.actor, inputs), self.critic.outputs(self.critic.encode(inputs), made)
        with torch.no_grad():
            mean_error = predicted.mean(dim=2, keepdim=True) - returns.mean(dim=1, keepdim=True)
            of_predicted = self._gradient(predicted, _thinned(returns, settings.target_samples, rng))
            of_predicted.add_(mean_error, alpha=settings.mean_weight)

            # Exact sums over the allowed moves, with no sampling.
            log_policy = inputs.log_softmax(logits)
            policy, temperature = log_policy.exp(), settings.entropy + self.kl
            gains = values.add(log_clone, alpha=self.kl)
            if settings.fitted_actor:
                of_logits = policy - inputs.log_softmax(gains / temperature).exp()
            else:
                losses = policy * (temperature * log_policy - gains)
                of_logits = losses - policy * inputs.by_game(losses, "sum")[inputs.games]
            terms = torch.stack([values, -log_policy, log_policy - log_clone])
            value, entropy, kl = terms @ policy / len(made)
        loss = (
            logits @ of_logits / len(made) + predicted.flatten() @ of_predicted.flatten() / predicted.numel()
        )
        return loss, {"critic_error": mean_error.abs().mean(), "value": value, "entropy": entropy, "kl": kl}

    def _in_hindsight(self, batch: Batch, rng: np.random.Generator) -> tuple[Batch, View, Any]:
        """Relabel each episode with a newly drawn mandate. Return the batch, its view and the alphas.

        A mandate changes what the agent may do and what it earns, but not how a partner answers a move.
        """
        settings = self.settings
        if not settings.mandates:
            return batch, batch.view, settings.alpha
        draws = rng.random((len(DRAWS), len(batch.slots)))
        draws = draws if batch.successors else draws[:, batch.terminals.cumsum() - batch.terminals]
        mandate = Mandates(settings.firmness, settings.alpha).of(batch.view, draws)
        batch = with_limits(batch, np.broadcast_to(mandate.limit, len(batch.slots)))
        successors = batch.successors and allowed_moves(batch.successors, mandate)
        return replace(batch, successors=successors), allowed_moves(batch.view, mandate), mandate.alpha

    @torch.no_grad()
    def _targets(self, batch: Batch, view: View, alphas: Any, rng: np.random.Generator) -> Targets:
        inputs, settings = Inputs.of(view, self.device), self.settings
        window, share = style_weights(alphas, settings.outputs), settings.style_strength
        styles = torch.as_tensor(
            share * np.atleast_2d(window) + (1 - share) / settings.outputs, device=self.device
        )
        state = self.target.encode(inputs)
        critic, seen = (
            (self.target, state) if settings.fitted_actor else (self.critic, self.critic.encode(inputs))
        )
        values = critic.scores(seen, inputs, styles).amin(dim=0)
        if batch.successors:
            after = Inputs.of(batch.successors, self.device)
            later = self._prospects(after, self.target.encode(after), rng)
        else:
            later = self._prospects(inputs, state, rng).roll(-1, dims=0)
        # Entropy and KL stay out of the returns, so that the quantiles are those of what the agent earns.
        reward, discount = self.rewards_and_discounts(batch)[:, :, None]
        made = torch.as_tensor(batch.made_moves, device=self.device)
        log_clone = inputs.log_softmax(_logits(self.clone, inputs))
        return Targets(inputs, made, reward.addcmul(discount, later), values, log_clone)

    def _prospects(self, inputs: Inputs, state: Encoding, rng: np.random.Generator) -> Tensor:
        """Next-state quantiles from the critic with the lower mean, at one move: averaging loses spread."""
        logits = _logits(self.actor, inputs)
        if not self.settings.greedy_targets:
            logits += torch.from_numpy(rng.gumbel(size=len(logits)).astype(np.float32)).to(self.device)
        one, other = self.target.outputs(state, inputs.packed[inputs.argmax(logits)])
        return torch.where((one - other).sum(dim=1, keepdim=True) <= 0, one, other)


def _logits(policy: MoveNetwork, inputs: Inputs) -> Tensor:
    """[allowed moves]: the policy's log-probabilities, up to a constant in each game."""
    if len(policy.embed.weight) == 1:
        return policy.scores(policy.encode(inputs), inputs).squeeze(0)
    return policy.log_policy(inputs)[inputs.games, inputs.slots]  # an ensemble, which another algorithm left


def _thinned(returns: Tensor, most: int, rng: np.random.Generator) -> Tensor:
    """Keep `most` samples of each return, evenly spaced from a random start so that the loss is unbiased."""
    rows, count = returns.shape
    kept = min(count, most)
    chosen = (np.arange(kept) * count + rng.integers(count, size=(rows, 1))) // kept
    return returns.gather(1, torch.from_numpy(chosen).to(returns.device))
