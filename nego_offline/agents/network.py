"""The one network behind clones, actors and critics. It scores moves by their features, not by their ids."""

import math
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..core.game import Array
from ..core.mandate import INPUTS
from ..core.observer import Observer
from ..core.view import View
from .weights import Architecture, Weights

ILLEGAL = -1e9  # a finite logit, so that probability times log-probability stays 0


@dataclass(frozen=True)
class Inputs:
    """A view as tensors. Only the allowed moves are packed, since a mandate allows about one slot in ten."""

    observations: Tensor  # [games, features]
    allowed: Tensor  # [games, slots]
    actions: Tensor  # [games, slots]
    games: Tensor  # [allowed moves]: the game of each
    slots: Tensor  # [allowed moves]: its slot there
    packed: Tensor  # [allowed moves, move features]
    mandate: Tensor | None = None  # [games, inputs]

    @classmethod
    def of(cls, view: View, device: torch.device) -> Self:
        games, slots = np.divmod(np.flatnonzero(view.scored), view.actions.shape[1])
        arrays = view.observations, view.scored, view.actions, games, slots, view.describe(games, slots)
        mandate = [] if view.mandate is None else [view.mandate]
        return cls(*(torch.from_numpy(each).to(device) for each in (*arrays, *mandate)))

    def part(self, games: slice, moves: slice) -> Self:
        """Return a slice of consecutive games, with the slice of allowed moves that belongs to them."""
        return type(self)(
            self.observations[games],
            self.allowed[games],
            self.actions[games],
            self.games[moves] - games.start,
            self.slots[moves],
            self.packed[moves],
            None if self.mandate is None else self.mandate[games],
        )

    @cached_property
    def moves(self) -> Tensor:
        """[games, slots, move features], with 0 for padding."""
        moves = self.packed.new_zeros(self.allowed.numel(), self.packed.shape[1])
        return moves.index_copy_(0, self._places, self.packed).unflatten(0, self.allowed.shape)

    @cached_property
    def barrier(self) -> Tensor:
        """[games, slots]: ILLEGAL for padding, else 0. Adding it is faster than masking."""
        return ~self.allowed * ILLEGAL

    @cached_property
    def _places(self) -> Tensor:
        return self.games * self.allowed.shape[1] + self.slots

    def by_slot(self, numbers: Tensor) -> Tensor:
        """[members, games, slots] from [members, allowed moves], with ILLEGAL for padding."""
        padded = numbers.new_full((len(numbers), self.allowed.numel()), ILLEGAL)
        return padded.index_copy_(1, self._places, numbers).unflatten(1, self.allowed.shape)

    def by_game(self, numbers: Tensor, reduce: str) -> Tensor:
        """[games] from [allowed moves]: each game's "sum" or "amax"."""
        return numbers.new_empty(len(self.allowed)).scatter_reduce_(
            0, self.games, numbers, reduce, include_self=False
        )

    def log_softmax(self, scores: Tensor) -> Tensor:
        """[allowed moves]: the log-softmax of `scores` within each game."""
        scores = scores - self.by_game(scores, "amax").index_select(0, self.games)
        return scores - self.by_game(scores.exp(), "sum").log().index_select(0, self.games)

    def argmax(self, scores: Tensor) -> Tensor:
        """[games]: which of the allowed moves has the game's highest score."""
        highest = ~(scores < self.by_game(scores, "amax").index_select(0, self.games))
        return self.by_game(highest * torch.arange(len(scores), device=scores.device), "amax")


class Encoding(NamedTuple):
    """A state's encoding, which conditions the score of each move. Each field is [members, games, ...]."""

    shift: Tensor  # added to a move's hidden units
    gate: Tensor  # multiplies the hidden units before the output layer
    shared: Tensor  # the part of the outputs that is the same for every move


class Network(nn.Module):
    """A policy over the legal moves, for one observer's features."""

    observer: type[Observer]

    @property
    def takes_mandates(self) -> bool:
        """Whether the network's inputs include a minimum, a firmness and a style."""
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
    """[members, moves]: `relu(moves @ weight + shift[games]) . readout[games]`.

    Its hidden units are an update's largest tensor. Autograd would make twice as many of that size.
    """

    @staticmethod
    def forward(
        ctx: Any, moves: Tensor, games: Tensor, weight: Tensor, shift: Tensor, readout: Tensor
    ) -> Tensor:
        # Lay out one row per game, since selecting rows and adding to rows are the fast operations.
        members, ctx.games, width = shift.shape
        shift, readout = (each.transpose(0, 1).flatten(1).index_select(0, games) for each in (shift, readout))
        hidden = shift.addmm_(moves, weight.transpose(0, 1).flatten(1)).relu_()
        ctx.save_for_backward(moves, games, hidden, readout)
        return (hidden * readout).view(-1, members, width).sum(dim=2).T

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, None, Tensor, Tensor, Tensor]:
        moves, games, hidden, readout = ctx.saved_tensors
        shape, gradient = (len(hidden), len(gradient), -1), gradient.T[:, :, None]
        of_readout = (hidden.view(shape) * gradient).flatten(1)
        of_hidden = hidden.sign().mul_(readout).view(shape).mul_(gradient).flatten(1)
        rows = games[:, None].expand_as(hidden)
        by_game = (
            each.new_zeros(ctx.games, each.shape[1]).scatter_add_(0, rows, each)
            for each in (of_hidden, of_readout)
        )
        of_weight, of_shift, of_readout = (
            each.unflatten(1, shape[1:]).transpose(0, 1) for each in (moves.T @ of_hidden, *by_game)
        )
        return None, None, of_weight, of_shift, of_readout


class MoveNetwork(Network):
    """`members` independent networks, each giving `outputs` numbers for a move."""

    # `ArrayPlayer` duplicates this forward pass, to play without torch. Keep the two in step.
    mandate: Tensor  # only `with_mandates` makes it

    def __init__(
        self, observer: Observer, shape: Architecture, members: int = 1, outputs: int = 1, seed: int = 0
    ) -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(seed)
        self.observer, sizes = type(observer), shape.layers(observer, outputs)

        def linear(name: str) -> EnsembleLinear:
            return EnsembleLinear(members, *sizes[name], generator)

        self.embed = linear("embed")
        if shape.heads:
            self.query, self.attended = linear("query"), linear("attended")
        self.blocks = nn.ModuleList(
            nn.Sequential(linear(f"blocks.{n}.0"), nn.ReLU(inplace=True), linear(f"blocks.{n}.2"))
            for n in range(shape.blocks)
        )
        self.conditioning, self.move = linear("conditioning"), linear("move")
        self.move_output, self.state_output = linear("move_output"), linear("state_output")

    def with_mandates(self, wanted: bool = True) -> Self:
        """Return a copy with or without mandate inputs. New inputs start with zero weights."""
        network, (members, _, width) = deepcopy(self), self.embed.weight.shape
        if wanted and not self.takes_mandates:
            network.mandate = nn.Parameter(torch.zeros(members, INPUTS, width, device=self.device))
        elif self.takes_mandates and not wanted:
            del network.mandate
        return network

    def encode(self, inputs: Inputs) -> Encoding:
        """Encode the observation, with attention over the legal moves if the network has heads."""
        state = self.embed(inputs.observations[:, : self.embed.weight.shape[1]])
        if self.takes_mandates and inputs.mandate is not None:
            state = state.baddbmm_(inputs.mandate.expand(len(state), -1, -1), self.mandate)
        state = state.relu_()
        if hasattr(self, "query"):
            state = state + self._attend(state, inputs)
        for block in self.blocks:
            state = state + block(_normalise(state))
        state = _normalise(state)
        shift, gate = self.conditioning(state).chunk(2, dim=2)
        return Encoding(shift, 1 + gate, self.state_output(state))

    def _attend(self, state: Tensor, inputs: Inputs) -> Tensor:
        members, games, _ = state.shape
        # Keys and values are linear in a move's features, so their projections fold into the layers around.
        queries = self.query(state).transpose(0, 1).reshape(games, -1, inputs.moves.shape[2])
        attention = queries.bmm(inputs.moves.mT).add_(inputs.barrier[:, None]).softmax(dim=2)
        return self.attended(attention.bmm(inputs.moves).view(games, members, -1).transpose(0, 1))

    def outputs(self, state: Encoding, moves: Tensor) -> Tensor:
        """[members, games, outputs] for one move in each game."""
        return self.move_output(self.move(moves).add_(state.shift).relu_() * state.gate).add_(state.shared)

    def scores(self, state: Encoding, inputs: Inputs, weights: Tensor | None = None) -> Tensor:
        """[members, allowed moves]: `outputs @ weights`, without computing the outputs.

        The weights are [games, outputs]. A network of one output needs none.
        """
        readout, shared = self.move_output.weight.mT, state.shared + self.move_output.bias
        if weights is not None:
            readout, shared = weights @ readout, (shared * weights).sum(dim=2, keepdim=True)
        shift, readout = state.shift + self.move.bias, state.gate * readout
        own = _ScoreMoves.apply(inputs.packed, inputs.games, self.move.weight, shift, readout)
        return own + shared.squeeze(2).index_select(1, inputs.games)

    def move_scores(self, inputs: Inputs) -> Tensor:
        """[members, games, slots], for a network of one output."""
        return inputs.by_slot(self.scores(self.encode(inputs), inputs))

    def log_policies(self, inputs: Inputs) -> Tensor:
        return self.move_scores(inputs).log_softmax(dim=2)

    def log_policy(self, inputs: Inputs) -> Tensor:
        """[games, slots]: the log of the mean of the members' policies."""
        each = self.log_policies(inputs)
        return each[0] if len(each) == 1 else each.logsumexp(dim=0) - math.log(len(each))


def filled(network: Network, weights: Weights) -> Network:
    network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
    return network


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
