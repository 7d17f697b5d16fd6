"""What every learner has: one optimiser, an epoch of updates, and a state that can be stored."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ..buffer.sampling import Batch, Sampler, draw_batch
from ..errors import NegoError
from ..games.base import Game
from .settings import Settings

Tensors = dict[str, Tensor]


class Diverged(NegoError):
    """A loss or a weight is no longer a number."""


def within(tensors: Tensors, prefix: str) -> Tensors:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


class Learner(ABC):
    def __init__(self, game: Game, settings: Settings, networks: dict[str, nn.Module]) -> None:
        self.game, self.settings, self.device = game, settings, settings.torch_device()
        self.networks = nn.ModuleDict(networks).to(self.device)
        self._trained = [weight for weight in self.networks.parameters() if weight.requires_grad]
        self._optimiser = torch.optim.Adam(self._trained, fused=True)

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
        totals: Counter[str] = Counter()
        for _ in range(updates):
            loss, figures = self.loss(draw_batch(self.game, mix, rng), rng)
            if not math.isfinite(loss.item()):
                raise Diverged("The loss became NaN or infinite.")
            self._optimiser.zero_grad()
            loss.backward()
            self._optimiser.step()
            self.after_update()
            totals.update({name: figure.item() for name, figure in figures.items()})
        if not all(weight.isfinite().all() for weight in self._trained):
            raise Diverged("The weights became NaN or infinite.")
        return {name: total / updates for name, total in totals.items()}

    def train_offline(self, sampler: Sampler, progress: float, rng: np.random.Generator) -> dict[str, float]:
        """An epoch of about one pass over the sampler's transitions."""
        settings, size = self.settings, self.settings.batch_size
        transitions = min(max(sampler.size, settings.least_epoch_size), settings.epoch_size)
        return self.train([(sampler, size)], math.ceil(transitions / size), progress, rng)

    def state(self) -> Tensors:
        moments = self._optimiser.state_dict()["state"]
        return {
            **self.networks.state_dict(prefix="networks."),
            **{
                f"optimiser.{index}.{name}": t
                for index, named in moments.items()
                for name, t in named.items()
            },
        }

    def restore(self, tensors: Tensors) -> None:
        self.networks.load_state_dict(within(tensors, "networks."))
        moments = {index: within(tensors, f"optimiser.{index}.") for index in range(len(self._trained))}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})
