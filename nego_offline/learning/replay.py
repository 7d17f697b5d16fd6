"""How a fine-tuning batch is shared between the logs and the learner's own games."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from ..agents.network import EnsembleLinear
from ..buffer.sampling import Mix, Sampler, TransitionSampler
from ..buffer.split import Split, join
from ..core.game import Array
from ..core.observer import Observer
from .actor_critic import ActorCriticSettings

CANDIDATES = 16_384  # transitions weighed each epoch, from the logs and from the games
WIDTH, STEPS, STEP_SIZE = 48, 80, 256  # too small to memorise single transitions
MOST_RATIO = 10.0  # without a cap, a few games unlike any in the logs would fill every batch


def replay_mix(
    observer: Observer, settings: ActorCriticSettings, logs: Split, games: Sequence[Split], rng: Generator
) -> Mix:
    """The logs' sampler and then the games', each with its part of a batch. The newest `games` come last."""
    splits = logs, join(games)
    kind = settings.usual_replay if settings.replay == "auto" else settings.replay
    samplers: list[Sampler]
    if kind == "fixed":
        samplers, share = [Sampler(split) for split in splits], settings.logged_share
    else:
        samplers = [TransitionSampler(split) for split in splits]
        masses = [float(sampler.size) for sampler in samplers]
        if kind == "balanced":
            ratio = OnPolicyRatio(observer, logs, games[-1], rng)
            for n, split in enumerate(splits):
                rows = rng.permutation(samplers[n].size)[:CANDIDATES]
                weights = ratio(split, rows)
                samplers[n], masses[n] = TransitionSampler(split, rows, weights), masses[n] * weights.mean()
        share = masses[0] / sum(masses)
    logged = round(settings.batch_size * share)
    return list(zip(samplers, (logged, settings.batch_size - logged), strict=True))


class OnPolicyRatio:
    """A classifier's estimate of how much likelier a transition is in the newest games than in the logs.

    The classifier sees what followed each move, so it also down-weights former opponents' play. It is
    refitted each epoch on the CPU, which is quick and leaves nothing to checkpoint.
    """

    def __init__(self, observer: Observer, logs: Split, newest: Split, rng: Generator) -> None:
        self._observer = observer
        rows = STEPS * STEP_SIZE // 2
        logged = self._describe(logs, rng.integers(logs.bounds[-1], size=rows))
        played = self._describe(newest, rng.integers(newest.bounds[-1], size=rows))
        self._centre, self._scale = played.mean(dim=0), torch.cat([logged, played]).std(dim=0) + 0.05
        generator = torch.Generator().manual_seed(int(rng.integers(2**62)))
        hidden = EnsembleLinear(1, logged.shape[1], WIDTH, generator)
        self._network = nn.Sequential(hidden, nn.ReLU(), EnsembleLinear(1, WIDTH, 1, generator))
        optimiser = torch.optim.Adam(self._network.parameters(), lr=0.01, fused=True)
        labels = (torch.arange(STEP_SIZE) >= STEP_SIZE // 2).float()
        for halves in zip(logged.chunk(STEPS), played.chunk(STEPS), strict=True):
            functional.binary_cross_entropy_with_logits(self._log_odds(torch.cat(halves)), labels).backward()
            optimiser.step()
            optimiser.zero_grad()

    @torch.no_grad()
    def __call__(self, split: Split, rows: Array) -> Array:
        odds = self._log_odds(self._describe(split, rows)).double().exp()
        return odds.clamp(1e-6, MOST_RATIO).numpy()

    def _log_odds(self, described: Tensor) -> Tensor:
        return self._network((described - self._centre) / self._scale).flatten()

    def _describe(self, split: Split, rows: Array) -> Tensor:
        table = split.transitions
        before, ended = table["observations"][rows], table["terminals"][rows]
        move = self._observer.move_features(before, table["actions"][rows, None]).values()
        change = table["observations"][rows + ~ended] - before
        described = np.column_stack([before, *move, table["rewards"][rows], ended, change])
        return torch.from_numpy(described.astype(np.float32))
