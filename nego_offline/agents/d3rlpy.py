"""d3rlpy's algorithms as policies over legal moves. Nothing here imports d3rlpy."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from ..core.game import Array
from ..core.observer import Observer
from ..core.view import View
from .network import ILLEGAL, Inputs, Network
from .weights import D3RLPY_NETWORK, Weights

_UNSUPPORTED = -1e3  # below every Q-value but keeps their order, in case a minimum bars all supported moves


class D3rlpyNetwork(Network):
    """The layers of a d3rlpy algorithm. `heads` has "q" for CQL, "logits" for cloning, and both for BCQ."""

    def __init__(
        self,
        observer: Observer,
        hidden: Sequence[nn.Linear],
        heads: Mapping[str, nn.Linear],
        flexibility: float,
    ) -> None:
        super().__init__()
        self.observer, self.flexibility = type(observer), flexibility
        self.hidden, self.heads = nn.ModuleList(hidden), nn.ModuleDict(heads)

    @classmethod
    def shaped(cls, observer: Observer, weights: Weights, flexibility: float) -> Self:
        """A network that a model's stored `weights` fit."""
        widths, actions = [len(observer.feature_names)], len(observer.game.action_names)
        while (name := f"{D3RLPY_NETWORK}.hidden.{len(widths) - 1}.bias") in weights:
            widths.append(len(weights[name]))
        heads = [name for name in ("q", "logits") if f"{D3RLPY_NETWORK}.heads.{name}.bias" in weights]
        hidden = [nn.Linear(*sizes) for sizes in pairwise(widths)]
        return cls(
            observer, hidden, {name: nn.Linear(widths[-1], actions) for name in heads or ["q"]}, flexibility
        )

    def log_policy(self, inputs: Inputs) -> Tensor:
        """[games, slots]: highest at the move that d3rlpy would choose if only the legal ones existed."""
        state = inputs.observations
        for layer in self.hidden:
            state = layer(state).relu()
        heads = {
            name: head(state).gather(1, inputs.actions).masked_fill(~inputs.allowed, ILLEGAL)
            for name, head in self.heads.items()
        }
        scores = heads["q" if "q" in heads else "logits"]
        if len(heads) == 2 and self.flexibility:
            odds = heads["logits"] - heads["logits"].amax(dim=1, keepdim=True)
            scores = scores + _UNSUPPORTED * (odds < math.log(self.flexibility))
        return scores.log_softmax(dim=1)


@dataclass(frozen=True)
class D3rlpyPlayer:
    """Plays a fitted discrete d3rlpy algorithm. An illegal choice is replaced by its best legal move."""

    algorithm: Any
    observer: Any = "default"

    @property
    def name(self) -> str:
        return type(self.algorithm).__name__

    @torch.no_grad()
    def act(self, view: View, rng: np.random.Generator) -> Array:
        algorithm, (games, slots) = self.algorithm, view.actions.shape
        chosen = view.actions == algorithm.predict(view.observations)[:, None]
        try:
            scores = algorithm.predict_value(view.observations.repeat(slots, axis=0), view.actions.ravel())
        except NotImplementedError:  # a clone has no values, and d3rlpy has no public call for its logits
            seen = torch.as_tensor(view.observations, device=algorithm.impl.device)
            seen = algorithm.observation_scaler.transform(seen) if algorithm.observation_scaler else seen
            logits = algorithm.impl.modules.imitator(seen).logits.cpu().numpy()
            scores = np.take_along_axis(logits, view.actions, axis=1)
        return view.best(np.where(chosen, np.inf, scores.reshape(games, slots)))
