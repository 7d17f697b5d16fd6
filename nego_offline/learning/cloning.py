"""Behaviour cloning: predict the move that was made."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..agents.network import Inputs, MoveNetwork
from ..buffer.sampling import Batch, Sampler
from ..buffer.split import Split
from ..core.observer import Observer
from .learner import Learner, Tensors
from .settings import Count, OfflineSettings


class CloneSettings(OfflineSettings):
    """The settings of behaviour cloning, which every actor-critic starts with."""

    algo: str = "bc"
    clone_epochs: Count = 15

    @property
    def style(self) -> str:
        """The label for this algorithm's models in folder names."""
        return "clone"


class Cloner(Learner):
    """A learner that predicts the logged moves."""

    Settings = CloneSettings

    def __init__(self, observer: Observer, settings: CloneSettings, stage: str = "clone") -> None:
        self.stage = stage
        self.clone = MoveNetwork(observer, settings.architecture, seed=settings.seed_for(stage))
        self.saved_networks = {"clone": self.clone}
        super().__init__(observer, settings, {"clone": self.clone})

    @property
    def epochs(self) -> int:
        return self.settings.clone_epochs

    def sampler(self, split: Split) -> Sampler:
        return Sampler(split, logged_only=True)

    def loss(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, Tensors]:
        log_policy = self.clone.log_policy(Inputs.of(batch.view, self.device))
        made = torch.as_tensor(batch.slots, device=self.device)
        loss = functional.nll_loss(log_policy, made)
        return loss, {"loss": loss, "accuracy": (log_policy.argmax(dim=1) == made).float().mean()}
