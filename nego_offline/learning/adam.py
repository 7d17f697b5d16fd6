"""Adam, without torch's `Optimizer`: that takes seconds to import its compiler, and triples a step's time."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    def __init__(self, weights: Iterable[Tensor]) -> None:
        self.weights = list(weights)
        self._moments = [
            {
                "exp_avg": torch.zeros_like(each),
                "exp_avg_sq": torch.zeros_like(each),
                "step": each.new_zeros(()),
            }
            for each in self.weights
        ]

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        """Move the weights that have a gradient, and clear those gradients."""
        rows = [
            (weight, weight.grad, *moments.values())
            for weight, moments in zip(self.weights, self._moments, strict=True)
            if weight.grad is not None
        ]
        weights, gradients, means, squares, steps = map(list, zip(*rows, strict=True))
        adam(
            weights,
            gradients,
            means,
            squares,
            [],
            steps,
            fused=True,
            lr=learning_rate,
            amsgrad=False,
            maximize=False,
            beta1=0.9,
            beta2=0.999,
            eps=1e-8,
            weight_decay=0.0,
        )
        for weight in weights:
            weight.grad = None

    def state(self) -> dict[str, Tensor]:
        """Its own tensors, under the names that a checkpoint gives them."""
        return {
            f"optimiser.{index}.{name}": tensor
            for index, moments in enumerate(self._moments)
            for name, tensor in moments.items()
        }

    def restore(self, tensors: dict[str, Tensor]) -> None:
        for name, own in self.state().items():
            if name in tensors:  # earlier checkpoints leave out the weights that never had a gradient
                own.copy_(tensors[name])
