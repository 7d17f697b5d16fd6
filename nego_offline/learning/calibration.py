"""Whether a critic's quantiles match the returns that follow."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch

from ..agents.explain import LEVELS
from ..agents.lineup import Lineup
from ..agents.model import Model
from ..agents.network import Inputs
from ..arena.metrics import clustered_ratio
from ..arena.venue import Venue
from ..buffer.sampling import batches
from ..buffer.split import Split
from ..games.base import Array
from .actor_critic import training_rewards
from .sparring import settings_of, spar

# Returns are discrete, mostly a point apart, and a network's outputs never hit one exactly.
TIE = 0.5


@dataclass(frozen=True)
class Forecasts:
    """One row for each of a model's moves. Returns are in training's points, with its bonus and penalties."""

    quantiles: Array  # [moves, quantiles]: the mean of the twin critics', in rising order
    returns: Array
    step: Array  # the model's moves before this one in the game
    cluster: Array

    @classmethod
    @torch.no_grad()
    def of(cls, model: Model, games: Split, clusters: Array) -> Self:
        critic, settings = model.networks["critic"], settings_of(model)
        quantiles, rewards = [], []
        for batch in batches(model.game, games):
            inputs = Inputs.of(batch.view, critic.device)
            made = inputs.moves[np.arange(len(batch.slots)), batch.slots]
            quantiles.append(critic.outputs(critic.encode(inputs), made).mean(dim=0).cpu().numpy())
            rewards.append(training_rewards(batch, settings))
        returns, lengths = np.concatenate(rewards).astype(float), np.diff(games.bounds)
        step = np.arange(len(returns)) - np.repeat(games.bounds[:-1], lengths)
        for later in range(step.max(), 0, -1):
            returns[np.flatnonzero(step == later) - 1] += settings.discount * returns[step == later]
        cluster = np.repeat(clusters[games.episodes["dialogue"]], lengths)
        return cls(np.sort(np.concatenate(quantiles), axis=1), returns, step, cluster)

    def covered(self, level: float) -> Array:
        """How far each return counts as under the `level` quantile. Calibrated, its mean is the level.

        A return that ties with a run of quantiles is spread evenly over their levels.
        """
        gaps = self.returns[:, None] - self.quantiles
        low, high = (gaps > TIE).mean(axis=1), (gaps >= -TIE).mean(axis=1)
        return ((level - low) / np.maximum(high - low, 1e-9)).clip(0, 1)

    def coverage(self, level: float) -> dict[str, Any]:
        quantile = np.quantile(self.quantiles, level, axis=1, method="hazen")
        return {
            "level": level,
            "coverage": clustered_ratio(self.cluster, self.covered(level), np.ones(len(quantile))),
            "clearly_below": float((self.returns < quantile - TIE).mean()),
            "below_or_tied": float((self.returns <= quantile + TIE).mean()),
            "ties_ignored": float((self.returns <= quantile).mean()),
        }

    def report(self) -> dict[str, Any]:
        return {
            "games": int((self.step == 0).sum()),
            "moves": len(self.step),
            "tie": TIE,
            "mean_forecast": float(self.quantiles.mean()),
            "mean_return": float(self.returns.mean()),
            "levels": [self.coverage(level) for level in LEVELS],
        }


def calibrate(model: Model, venue: Venue, opponents: Lineup | None = None) -> dict[str, Any]:
    """In play against the model's league, unless other opponents are given."""
    model.require_quantiles()
    return {
        **venue.describe(),
        "against": opponents.title if opponents else "its league",
        **Forecasts.of(model, *spar(model, venue, opponents)).report(),
    }
