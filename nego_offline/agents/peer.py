"""The network of a d3rlpy algorithm, as a policy over legal moves. Playing it needs no d3rlpy."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor, nn

from .network import ILLEGAL, Inputs

_UNSUPPORTED = -1e3  # below every value, and yet in order, for when a floor rules out the supported moves


class PeerNetwork(nn.Module):
    """`heads` has "q" for CQL, "logits" for cloning, and both for BCQ. Each scores every action id."""

    def __init__(
        self, hidden: Sequence[nn.Linear], heads: Mapping[str, nn.Linear], flexibility: float
    ) -> None:
        super().__init__()
        self.hidden, self.heads, self.flexibility = nn.ModuleList(hidden), nn.ModuleDict(heads), flexibility

    @classmethod
    def shaped(cls, features: int, actions: int, weights: Mapping[str, Tensor], flexibility: float) -> Self:
        """One that a model's stored `weights` fit."""
        widths = [features]
        while (name := f"peer.hidden.{len(widths) - 1}.bias") in weights:
            widths.append(len(weights[name]))
        heads = [name for name in ("q", "logits") if f"peer.heads.{name}.bias" in weights] or ["q"]
        return cls(
            [nn.Linear(*sizes) for sizes in pairwise(widths)],
            {name: nn.Linear(widths[-1], actions) for name in heads},
            flexibility,
        )

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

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
