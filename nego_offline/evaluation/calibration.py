"""Whether a critic's quantiles match the returns that follow."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch

from ..agents.explain import LEVELS
from ..agents.model import Model
from ..agents.network import Inputs
from ..agents.pool import PlayerPool
from ..buffer.sampling import batches
from ..buffer.split import Split
from ..core.game import Array
from ..core.mandate import allowed_moves
from ..core.player import observer_of
from ..errors import NegoError
from ..learning.actor_critic import training_rewards
from .evaluation_set import EvaluationSet
from .metrics import average
from .rollouts import luck_of, roll_out, settings_of

# Returns are discrete, mostly a point apart, and a network's outputs never hit one exactly.
TIE = 0.5


def why_no_forecasts(model: Model) -> str:
    """Why a model's returns cannot be checked against its critic; empty if they can."""
    if not model.has_quantiles:
        return f"{model.name} has no quantile critic to calibrate. Only --algo dsac trains one."
    if reward := model.card.settings.get("reward"):
        return f"The critic of {model.name} predicts the reward {reward}, which is not stored with it."
    return ""


def require_forecasts(model: Model) -> None:
    if cause := why_no_forecasts(model):
        raise NegoError(cause)


@dataclass(frozen=True)
class Forecasts:
    """The critic's quantiles at each of a model's moves, and the returns as training would count them."""

    quantiles: Array  # [moves, quantiles]: the mean of the twin critics', in rising order
    returns: Array
    step: Array  # the model's moves before this one in the game
    cluster: Array

    @classmethod
    @torch.no_grad()
    def of(cls, model: Model, games: Split, clusters: Array) -> Self:
        critic, settings = model.networks["critic"], settings_of(model)
        quantiles, rewards = [], []
        for batch in batches(observer_of(model, model.game), games):
            view, mandate = batch.view, model.mandate
            view = allowed_moves(view, replace(mandate, luck=luck_of(batch.episodes))) if mandate else view
            inputs, made = (
                Inputs.of(view, critic.device),
                torch.as_tensor(batch.made_moves, device=critic.device),
            )
            quantiles.append(critic.outputs(critic.encode(inputs), made).mean(dim=0).cpu().numpy())
            rewards.append(training_rewards(batch, settings))
        returns, lengths = np.concatenate(rewards).astype(float), np.diff(games.bounds)
        step = np.arange(len(returns)) - np.repeat(games.bounds[:-1], lengths)
        for later in range(step.max(), 0, -1):
            returns[np.flatnonzero(step == later) - 1] += settings.discount * returns[step == later]
        cluster = np.repeat(clusters[games.episodes["dialogue"]], lengths)
        return cls(np.sort(np.concatenate(quantiles), axis=1), returns, step, cluster)

    def covered(self, level: float) -> Array:
        """Return each return's weight below the `level` quantile. If calibrated, their mean is `level`.

        A return that ties with a run of quantiles is spread evenly over their levels.
        """
        gaps = self.returns[:, None] - self.quantiles
        low, high = (gaps > TIE).mean(axis=1), (gaps >= -TIE).mean(axis=1)
        return ((level - low) / np.maximum(high - low, 1e-9)).clip(0, 1)

    def coverage(self, level: float) -> dict[str, Any]:
        quantile = np.quantile(self.quantiles, level, axis=1, method="hazen")
        return {
            "level": level,
            "coverage": average(self.cluster, self.covered(level)),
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


def calibrate(model: Model, test_set: EvaluationSet, opponents: PlayerPool | None = None) -> dict[str, Any]:
    """The critic's coverage in play against the model's league, unless other opponents are given."""
    require_forecasts(model)
    report = Forecasts.of(model, *roll_out(model, test_set, opponents)).report()
    return {**test_set.describe(), "against": opponents.title if opponents else "its league", **report}
