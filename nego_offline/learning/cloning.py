"""Behaviour cloning: predict the move that was made."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..agents.network import Inputs, MoveNetwork
from ..buffer.sampling import Batch, Sampler
from ..games.base import Game
from .learner import Learner, Tensors
from .settings import Settings


class Cloner(Learner):
    def __init__(self, game: Game, settings: Settings, name: str = "clone") -> None:
        self.clone = MoveNetwork(game, settings.architecture, seed=settings.seed_for(name))
        self._name = name
        super().__init__(game, settings, {"clone": self.clone})

    def run_epoch(self, sampler: Sampler, epoch: int) -> dict[str, float]:
        return self.train_offline(
            sampler, epoch / self.settings.clone_epochs, self.settings.rng(self._name, epoch)
        )

    def loss(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, Tensors]:
        log_policy = self.clone.log_policy(Inputs.of(batch.view, self.device))
        made = torch.as_tensor(batch.slots, device=self.device)
        loss = functional.nll_loss(log_policy, made)
        return loss, {"loss": loss, "accuracy": (log_policy.argmax(dim=1) == made).float().mean()}
