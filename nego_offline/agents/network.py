"""The one network behind clones, actors and critics. It scores moves by their features, not by their ids."""

import math
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..core.game import Array
from ..core.mandate import INPUTS
from ..core.observer import Observer
from ..core.view import View

ILLEGAL = -1e9  # a finite logit, so that probability times log-probability stays 0


@dataclass(frozen=True)
class Architecture:
    width: int = 96
    blocks: int = 2
    heads: int = 4
    move_width: int = 32


class Inputs(NamedTuple):
    observations: Tensor  # [games, features]
    moves: Tensor  # [games, slots, move features]
    allowed: Tensor  # [games, slots]
    actions: Tensor  # [games, slots]
    barrier: Tensor  # [games, slots]: ILLEGAL for padding, else 0. Adding it is faster than masking
    mandate: Tensor | None = None  # [games, inputs]

    @classmethod
    def of(cls, view: View, device: torch.device) -> Self:
        attended = view.allowed if view.attended is None else view.attended
        arrays = view.observations, view.moves, attended, view.actions
        observations, moves, allowed, actions = (torch.from_numpy(array).to(device) for array in arrays)
        mandate = None if view.mandate is None else torch.from_numpy(view.mandate).to(device)
        return cls(observations, moves.permute(1, 2, 0), allowed, actions, ~allowed * ILLEGAL, mandate)


class Network(nn.Module):
    """A policy over the legal moves, for one observer's features."""

    observer: type[Observer]

    @property
    def takes_mandates(self) -> bool:
        """Whether a limit, a firmness and a style are among its inputs."""
        return hasattr(self, "mandate")

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def log_policy(self, inputs: Inputs) -> Tensor:
        """[games, slots]: each move's log-probability."""
        raise NotImplementedError


class EnsembleLinear(nn.Module):
    """Independent linear layers as one batched product: [members, rows, in] to [members, rows, out]."""

    def __init__(self, members: int, inputs: int, outputs: int, generator: torch.Generator) -> None:
        super().__init__()
        bound = 1 / math.sqrt(inputs)
        weight = torch.empty(members, inputs, outputs).uniform_(-bound, bound, generator=generator)
        self.weight = nn.Parameter(weight)
        self.bias = nn.Parameter(torch.zeros(members, 1, outputs))

    def forward(self, rows: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, rows.expand(len(self.weight), -1, -1), self.weight)


class _ScoreMoves(torch.autograd.Function):
    """[members, games, slots]: `relu(moves @ weight + shift) @ readout`.

    Its hidden units are an update's largest tensor. Autograd would make five of that size, not one.
    """

    @staticmethod
    def forward(ctx: Any, moves: Tensor, weight: Tensor, shift: Tensor, readout: Tensor) -> Tensor:
        hidden = moves.flatten(0, 1).expand(len(weight), -1, -1).bmm(weight).unflatten(1, moves.shape[:2])
        hidden.add_(shift[:, :, None]).relu_()
        ctx.save_for_backward(moves, hidden, readout)
        return (readout[:, :, None] @ hidden.mT)[:, :, 0]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor, Tensor]:
        moves, hidden, readout = ctx.saved_tensors
        of_readout = (gradient[:, :, None] @ hidden)[:, :, 0]
        of_hidden = hidden.sign_().mul_(gradient[..., None]).mul_(readout[:, :, None])
        of_weight = moves.flatten(0, 1).T.expand(len(hidden), -1, -1).bmm(of_hidden.flatten(1, 2))
        return None, of_weight, of_hidden.sum(dim=2), of_readout


class MoveNetwork(Network):
    """`members` independent networks, each giving `outputs` numbers for a move."""

    mandate: Tensor  # only `with_mandates` makes it

    def __init__(
        self, observer: Observer, shape: Architecture, members: int = 1, outputs: int = 1, seed: int = 0
    ) -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(seed)
        self.observer, move_features = type(observer), len(observer.move_feature_names)

        def linear(inputs: int, outputs: int) -> EnsembleLinear:
            return EnsembleLinear(members, inputs, outputs, generator)

        self.embed = linear(len(observer.feature_names), shape.width)
        self.query = linear(shape.width, shape.heads * move_features)
        self.attended = linear(shape.heads * move_features, shape.width)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                linear(shape.width, shape.width), nn.ReLU(inplace=True), linear(shape.width, shape.width)
            )
            for _ in range(shape.blocks)
        )
        self.conditioning = linear(shape.width, 2 * shape.move_width)
        self.move = linear(move_features, shape.move_width)
        self.move_output = linear(shape.move_width, outputs)
        self.state_output = linear(shape.width, outputs)

    def with_mandates(self, wanted: bool = True) -> Self:
        """A copy that takes a mandate as an input, which changes nothing at first, or one that takes none."""
        network, (members, _, width) = deepcopy(self), self.embed.weight.shape
        if wanted and not self.takes_mandates:
            network.mandate = nn.Parameter(torch.zeros(members, INPUTS, width, device=self.device))
        elif self.takes_mandates and not wanted:
            del network.mandate
        return network

    def encode(self, inputs: Inputs) -> Tensor:
        """[members, games, width]: the observation, after it has attended over the legal moves."""
        state = self.embed(inputs.observations)
        if self.takes_mandates and inputs.mandate is not None:
            state = state + inputs.mandate @ self.mandate
        state = state.relu_()
        members, games, _ = state.shape
        # Keys and values are linear in a move's features, so their projections fold into the layers around.
        queries = self.query(state).transpose(0, 1).reshape(games, -1, inputs.moves.shape[2])
        attention = queries.bmm(inputs.moves.mT).add_(inputs.barrier[:, None]).softmax(dim=2)
        state = state + self.attended(attention.bmm(inputs.moves).view(games, members, -1).transpose(0, 1))
        for block in self.blocks:
            state = state + block(_normalise(state))
        return _normalise(state)

    def outputs(self, state: Tensor, moves: Tensor) -> Tensor:
        """[members, games, outputs] for one move in each game."""
        shift, gate = self._conditions(state)
        return self.move_output((self.move(moves) + shift).relu() * gate) + self.state_output(state)

    def scores(self, state: Tensor, moves: Tensor, weights: Tensor) -> Tensor:
        """[members, games, slots]: `outputs @ weights` for every move, without computing the outputs.

        The weights are [outputs], or [games, outputs].
        """
        (shift, gate), weights = self._conditions(state), torch.atleast_2d(weights)
        readout = gate * (weights @ self.move_output.weight.mT)
        shared = ((self.state_output(state) + self.move_output.bias) * weights).sum(dim=2)
        scores = _ScoreMoves.apply(moves, self.move.weight, shift + self.move.bias, readout)
        return scores + shared[:, :, None]

    def move_scores(self, inputs: Inputs) -> Tensor:
        """[members, games, slots], for a network of one output."""
        scores = self.scores(self.encode(inputs), inputs.moves, torch.ones(1, device=self.device))
        return scores + inputs.barrier

    def log_policies(self, inputs: Inputs) -> Tensor:
        return self.move_scores(inputs).log_softmax(dim=2)

    def log_policy(self, inputs: Inputs) -> Tensor:
        """[games, slots]: of the mean of the members' policies."""
        each = self.log_policies(inputs)
        return each[0] if len(each) == 1 else each.logsumexp(dim=0) - math.log(len(each))

    def _conditions(self, state: Tensor) -> tuple[Tensor, Tensor]:
        """The state's shift of each move's hidden units, and its gate on what they add."""
        shift, gate = self.conditioning(state).chunk(2, dim=2)
        return shift, 1 + gate


def _normalise(state: Tensor) -> Tensor:
    return functional.layer_norm(state, state.shape[-1:])


@dataclass(frozen=True)
class NetworkPlayer:
    """A player that draws from a network's policy. Temperature 0 plays its likeliest move."""

    network: Network
    temperature: float = 1.0

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it on the CPU, since a worker may have no GPU."""
        network = self.network if self.network.device.type == "cpu" else deepcopy(self.network).cpu()
        return type(self), (network, self.temperature)

    @property
    def observer(self) -> type[Observer]:
        return self.network.observer

    @torch.no_grad()
    def act(self, view: View, rng: np.random.Generator) -> Array:
        log_policy = self.network.log_policy(Inputs.of(view, self.network.device)).cpu().numpy()
        return view.best(log_policy + self.temperature * rng.gumbel(size=log_policy.shape))
