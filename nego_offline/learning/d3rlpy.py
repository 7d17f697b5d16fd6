"""d3rlpy's own algorithms, trained on a buffer into a model that plays as any other does."""

import io
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

from ..agents.d3rlpy import D3rlpyNetwork
from ..agents.stored import Networks
from ..agents.weights import D3RLPY_NETWORK
from ..buffer.sampling import Batch, TransitionSampler
from ..buffer.split import Split
from ..core.observer import Observer
from ..errors import NegoError
from . import ranks
from .actor_critic import custom_rewards
from .learner import Diverged, Tensors, require_finite, restore_training, training_state
from .settings import Count, OfflineSettings, Proportion, Weight

D3RLPY_ALGORITHMS = ("d3rlpy:DiscreteBC", "d3rlpy:DiscreteCQL", "d3rlpy:DiscreteBCQ")


class D3rlpySettings(OfflineSettings):
    """The settings of `--algo d3rlpy:NAME`. The defaults suit short runs; d3rlpy's suit millions of updates.

    Attributes:
        conservatism: CQL's alpha.
        target_interval: Updates between copies to the target network.
        flexibility: BCQ plays only moves whose logged probability is at least this share of the likeliest's.
    """

    family: ClassVar[str] = "d3rlpy"
    has_styles: ClassVar[bool] = False

    offline_epochs: Count = 30
    least_epoch_size: Count = 25_600
    conservatism: Weight = 0.3
    target_interval: Count = 100
    flexibility: Proportion = 0.3


@cache
def _d3rlpy() -> Any:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # its old Gym prints a notice
        import d3rlpy  # takes seconds
    return d3rlpy


class D3rlpyLearner:
    """A learner that runs d3rlpy's networks and updates on our batches, which are faster to draw.

    It reaches into `impl.modules`, because d3rlpy's own way to store an algorithm is a pickle.
    """

    Settings, stage = D3rlpySettings, "d3rlpy"

    def __init__(self, observer: Observer, settings: D3rlpySettings, start: Networks, offline: bool) -> None:
        if ranks.count() > 1:
            raise NegoError(f"{settings.algo} trains in one process. Start it without torchrun.")
        self._observer, self._settings, self.epochs = observer, settings, settings.offline_epochs
        self.algorithm = _config(settings).create(device=f"{settings.torch_device().type}:0")
        with torch.random.fork_rng(devices=[]):  # d3rlpy draws its first weights from the global generator
            torch.manual_seed(settings.seed_for(self.stage))
            self.algorithm.create_impl((len(observer.feature_names),), len(observer.game.action_names))
        parts = self.algorithm.impl.modules
        self._networks, self._optimiser = nn.ModuleDict(parts.get_torch_modules()), parts.optim.optim
        layers = {
            head: [layer for layer in self._networks[part].modules() if isinstance(layer, nn.Linear)]
            for head, part in (("q", "q_funcs"), ("logits", "imitator"))
            if part in self._networks
        }
        hidden = next(iter(layers.values()))[:-1]  # BCQ's two heads share theirs
        heads = {head: stack[-1] for head, stack in layers.items()}
        self.saved_networks = {D3RLPY_NETWORK: D3rlpyNetwork(observer, hidden, heads, settings.flexibility)}

    def sampler(self, split: Split) -> TransitionSampler:
        return TransitionSampler(split)

    def run_epoch(self, sampler: TransitionSampler, epoch: int) -> dict[str, float]:
        settings, rng = self._settings, self._settings.rng(self.stage, epoch)
        updates, loss = settings.offline_updates(sampler.size), 0.0
        for _ in range(updates):
            table = sampler.draw(settings.batch_size, rng)
            rewards = table["rewards"] * self._observer.game.reward_scale
            if settings.reward:
                rewards = custom_rewards(Batch.of(self._observer, table), settings.reward)
            columns = {
                "actions": table["actions"],
                "rewards": rewards,
                "terminals": table["terminals"],
                "next_actions": 0 * table["actions"],  # which none of the three reads
                "intervals": np.ones(settings.batch_size),
            }
            batch = _d3rlpy().dataset.TransitionMiniBatch(
                observations=table["observations"],
                next_observations=table["next_observations"],
                transitions=[],
                **{name: column[:, None].astype(np.float32) for name, column in columns.items()},
            )
            try:
                loss += self.algorithm.update(batch)["loss"] / updates
            except ValueError as error:  # torch's Categorical refuses such logits
                raise Diverged("The policy became NaN or infinite.") from error
        require_finite([torch.tensor(loss), *self._networks.parameters()])
        return {"loss": loss}

    def state(self) -> Tensors:
        steps = torch.tensor(self.algorithm.grad_step)
        tensors = training_state(self._networks, self._optimiser) | {"steps": steps}
        return {name: tensor.clone() for name, tensor in tensors.items()}  # some are shared

    def restore(self, tensors: Tensors) -> None:
        restore_training(self._networks, self._optimiser, tensors)
        self.algorithm.set_grad_step(int(tensors["steps"]))


def _config(settings: D3rlpySettings) -> Any:
    name = settings.algo.removeprefix("d3rlpy:")
    q_learning = {"gamma": settings.discount, "target_update_interval": settings.target_interval}
    own = {
        "DiscreteBC": {},
        "DiscreteCQL": q_learning | {"alpha": settings.conservatism},
        "DiscreteBCQ": q_learning | {"action_flexibility": max(settings.flexibility, 1e-30)},
    }
    config = getattr(_d3rlpy().algos, f"{name}Config")
    return config(batch_size=settings.batch_size, learning_rate=settings.learning_rate, **own[name])
