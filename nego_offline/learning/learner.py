"""The base of every learner: one optimiser, an epoch of updates, and a state that can be stored."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch.optim.swa_utils import get_ema_multi_avg_fn

from ..agents.weights import within
from ..buffer.sampling import Batch, Mix, Sampler, draw_batch
from ..core.game import keep_freed_memory
from ..core.observer import Observer
from ..errors import NegoError
from . import ranks

Tensors = dict[str, Tensor]


class Diverged(NegoError):
    """The error of a run whose loss or weights have become NaN or infinite."""


def training_state(networks: nn.Module, optimiser: torch.optim.Optimizer) -> Tensors:
    """The networks' weights and the optimiser's moments, under the names that a checkpoint gives them."""
    tensors = dict(networks.state_dict(prefix="networks."))
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser.{index}.{name}": tensor for name, tensor in moments.items()}
    return tensors


def restore_training(networks: nn.Module, optimiser: torch.optim.Optimizer, tensors: Tensors) -> None:
    networks.load_state_dict(within(tensors, "networks."))
    indices = range(len(optimiser.param_groups[0]["params"]))
    moments = {index: within(tensors, f"optimiser.{index}.") for index in indices}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})


def follower(target: nn.Module, source: nn.Module, rate: float) -> Callable[[], None]:
    """Return a function that moves `target`'s weights towards `source`'s by the fraction `rate`."""
    return partial(get_ema_multi_avg_fn(1 - rate), list(target.parameters()), list(source.parameters()), 0)


def require_finite(weights: Iterable[Tensor]) -> None:
    if not all(weight.isfinite().all() for weight in weights):
        raise Diverged("The weights became NaN or infinite.")


class _Objective(nn.Module):
    """A loss as the module that DistributedDataParallel wraps, to average its gradients over the ranks."""

    def __init__(self, networks: nn.Module, loss: Callable[..., tuple[Tensor, Tensors]]) -> None:
        super().__init__()
        self.networks, self.forward = networks, loss


class Learner(ABC):
    """The base of a learner: networks that learn from batches, with one optimiser."""

    stage = "offline"  # its name in the metrics log, and of its random streams

    def __init__(self, observer: Observer, settings: Any, networks: dict[str, nn.Module]) -> None:
        keep_freed_memory()
        self.observer, self.game, self.settings = observer, observer.game, settings
        self.device = settings.torch_device()
        self.networks = nn.ModuleDict(networks).to(self.device)
        weights = [weight for weight in self.networks.parameters() if weight.requires_grad]
        self._optimiser = torch.optim.Adam(weights, fused=True)
        self._objective: Callable[..., tuple[Tensor, Tensors]] = self.loss
        if ranks.count() > 1:
            self._objective = DistributedDataParallel(_Objective(self.networks, self.loss))

    @abstractmethod
    def loss(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, Tensors]:
        """The loss to minimise, and figures for the log."""

    def batches(self, mix: Mix, updates: int, rng: np.random.Generator) -> Iterator[Any]:
        """Yield the batch that `loss` gets, for each of an epoch's updates."""
        return (draw_batch(self.observer, mix, rng) for _ in range(updates))

    def after_update(self) -> None:  # noqa: B027  (most learners have nothing to do)
        """A hook that runs after each step of the optimiser."""

    def train(self, mix: Mix, updates: int, progress: float, rng: np.random.Generator) -> dict[str, float]:
        """Train for one epoch, and return its mean metrics. `progress` is the share of the stage done."""
        self._optimiser.param_groups[0]["lr"] = self.settings.learning_rate * min(1, 2.1 - 2 * progress)
        if (count := ranks.count()) > 1:  # together the ranks draw one batch
            mix = [(sampler, math.ceil(transitions / count)) for sampler, transitions in mix]
            rng = rng.spawn(count)[ranks.rank()]
        history = []
        # Nothing is read back until the epoch ends, so a GPU works while the next batch is drawn.
        for batch in self.batches(mix, updates, rng):
            loss, figures = self._objective(batch, rng)
            loss.backward()
            self._optimiser.step()
            self._optimiser.zero_grad()
            self.after_update()
            history.append(torch.stack([loss, *figures.values()]).detach())
        mean_loss, *means = ranks.averaged(torch.stack(history).mean(dim=0)).tolist()
        if not math.isfinite(mean_loss):
            raise Diverged("The loss became NaN or infinite.")
        require_finite(self._optimiser.param_groups[0]["params"])
        return dict(zip(figures, means, strict=True))

    @property
    def epochs(self) -> int:
        """How many offline epochs it trains for."""
        return self.settings.offline_epochs

    def run_epoch(self, sampler: Sampler, epoch: int) -> dict[str, float]:
        """Run an offline epoch."""
        mix, updates = [(sampler, self.settings.batch_size)], self.settings.offline_updates(sampler.size)
        return self.train(mix, updates, epoch / self.epochs, self.settings.rng(self.stage, epoch))

    def state(self) -> Tensors:
        """The networks and the optimiser's moments, for a checkpoint."""
        return training_state(self.networks, self._optimiser)

    def restore(self, tensors: Tensors) -> None:
        """Load what `state` gave."""
        restore_training(self.networks, self._optimiser, tensors)
