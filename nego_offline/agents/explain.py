"""Why a model made its move: the likeliest ones, and the returns that its critics expect of them."""

from typing import Any, NamedTuple

import numpy as np
import torch

from ..core.language import Brief
from ..talk.parts import Choice
from .model import Model
from .network import Inputs

LEVELS = (0.1, 0.5, 0.9)


class Option(NamedTuple):
    move: str  # in words
    probability: float
    returns: list[float]  # at LEVELS, in points with training's bonus; none from a clone, which has no critic


@torch.no_grad()
def top_moves(model: Model, choice: Choice, brief: Brief, count: int = 5) -> list[Option]:
    """The model's likeliest moves in a choice."""
    view = choice.view
    inputs = Inputs.of(view, model.policy.device)
    probabilities = model.policy.log_policy(inputs)[0].exp().cpu().numpy()
    slots = np.argsort(-probabilities, kind="stable")[: min(count, view.allowed[0].sum())]
    critic: Any = model.networks.get("critic")
    encoded = critic.encode(inputs) if critic else None
    options = []
    for slot in slots:
        returns = []
        if critic and encoded is not None:
            quantiles = critic.outputs(encoded, inputs.moves[:, slot]).mean(dim=0)[0]
            returns = np.quantile(quantiles.cpu().numpy(), LEVELS, method="hazen").tolist()
        move = choice.move(view.actions[0, slot])
        words = move.act if move.offer is None else f"{move.act} {brief.describe(move.offer, 'to ')}"
        options.append(Option(words, float(probabilities[slot]), returns))
    return options
