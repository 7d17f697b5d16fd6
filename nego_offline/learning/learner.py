"""What every learner has: one optimiser, an epoch of updates, and a state that can be stored."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from ..buffer.sampling import Batch, Sampler, draw_batch
from ..errors import NegoError
from ..games.base import Game
from . import ranks
from .settings import Settings

Tensors = dict[str, Tensor]


class Diverged(NegoError):
    """A loss or a weight is no longer a number."""


def within(tensors: Tensors, prefix: str) -> Tensors:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def training_state(networks: nn.Module, optimiser: torch.optim.Optimizer) -> Tensors:
    moments = optimiser.state_dict()["state"]
    return {
        **networks.state_dict(prefix="networks."),
        **{f"optimiser.{index}.{name}": t for index, named in moments.items() for name, t in named.items()},
    }


def restore_training(networks: nn.Module, optimiser: torch.optim.Optimizer, tensors: Tensors) -> None:
    networks.load_state_dict(within(tensors, "networks."))
    indices = range(len(optimiser.param_groups[0]["params"]))
    moments = {index: within(tensors, f"optimiser.{index}.") for index in indices}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})


@torch.no_grad()
def follow(target: nn.Module, source: nn.Module, rate: float) -> None:
    """Move `target`'s weights that share of the way to `source`'s."""
    torch._foreach_lerp_(list(target.parameters()), list(source.parameters()), rate)


def require_finite(weights: Iterable[Tensor]) -> None:
    if not all(weight.isfinite().all() for weight in weights):
        raise Diverged("The weights became NaN or infinite.")


class _Objective(nn.Module):
    """A loss as the module that DistributedDataParallel wraps, to average its gradients over the ranks."""

    def __init__(self, networks: nn.Module, loss: Callable[..., tuple[Tensor, Tensors]]) -> None:
        super().__init__()
        self.networks, self.forward = networks, loss


class Learner(ABC):
    def __init__(self, game: Game, settings: Settings, networks: dict[str, nn.Module]) -> None:
        self.game, self.settings, self.device = game, settings, settings.torch_device()
        self.networks = nn.ModuleDict(networks).to(self.device)
        self._trained = [weight for weight in self.networks.parameters() if weight.requires_grad]
        self._optimiser = torch.optim.Adam(self._trained, fused=True)
        self._objective: Callable[..., tuple[Tensor, Tensors]] = self.loss
        if ranks.count() > 1:
            self._objective = DistributedDataParallel(_Objective(self.networks, self.loss))

    @abstractmethod
    def loss(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, Tensors]:
        """What to minimise, and figures for the log."""

    def after_update(self) -> None:  # noqa: B027  (most learners have nothing to do)
        pass

    def train(
        self, mix: Sequence[tuple[Sampler, int]], updates: int, progress: float, rng: np.random.Generator
    ) -> dict[str, float]:
        """Run an epoch that lies `progress` of the way through its stage, and return its mean figures."""
        self._optimiser.param_groups[0]["lr"] = self.settings.learning_rate * min(1, 2.1 - 2 * progress)
        if (count := ranks.count()) > 1:  # together the ranks draw one batch
            mix = [(sampler, math.ceil(transitions / count)) for sampler, transitions in mix]
            rng = rng.spawn(count)[ranks.rank()]
        history = []
        # Nothing is read back until the epoch ends, so a GPU works while the next batch is drawn.
        for _ in range(updates):
            loss, figures = self._objective(draw_batch(self.game, mix, rng), rng)
            self._optimiser.zero_grad()
            loss.backward()
            self._optimiser.step()
            self.after_update()
            history.append(torch.stack([loss, *figures.values()]).detach())
        mean_loss, *means = ranks.averaged(torch.stack(history).mean(dim=0)).tolist()
        if not math.isfinite(mean_loss):
            raise Diverged("The loss became NaN or infinite.")
        require_finite(self._trained)
        return dict(zip(figures, means, strict=True))

    def train_offline(self, sampler: Sampler, progress: float, rng: np.random.Generator) -> dict[str, float]:
        updates = self.settings.offline_updates(sampler.size)
        return self.train([(sampler, self.settings.batch_size)], updates, progress, rng)

    def state(self) -> Tensors:
        return training_state(self.networks, self._optimiser)

    def restore(self, tensors: Tensors) -> None:
        restore_training(self.networks, self._optimiser, tensors)
