"""Chooses where training plays its games: on Ray if requested, otherwise on the local cores."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits

from ..errors import NegoError
from ..learning import ranks
from ..learning.actor_critic import ActorCriticSettings
from ..learning.settings import Settings
from ..workers import THREADS, Spread, in_process, on_cores, on_ray

MOST_CORES = 4  # a run has too few parallel tasks to justify the memory of more processes
WORTH_A_POOL = 8000  # games, which take about twice as long to play as a pool takes to start


@contextmanager
def spread_for(
    settings: Settings, *stages: str, workers: int = 1, own_players: bool = True
) -> Iterator[Spread]:
    """Yield the `Spread` that runs these stages' games. A user's players may not copy to another process."""
    if ranks.count() > 1:
        if workers > 1:
            raise NegoError("Under torchrun its processes share the games already. Leave out --workers.")
        yield ranks.among_ranks
    elif workers != 1:
        with on_ray(workers) as spread:
            yield spread
    elif own_players and _games_ahead(settings, stages) >= WORTH_A_POOL:
        with one_thread(), on_cores(MOST_CORES) as spread:
            yield spread
    else:
        yield in_process


def _games_ahead(settings: Settings, stages: tuple[str, ...]) -> int:
    """How many games the stages can play while they learn."""
    if not (isinstance(settings, ActorCriticSettings) and settings.play_ahead):
        return 0
    planned = settings.offline_epochs if getattr(settings, "planning", 0) else 0
    epochs = {"offline": planned, "finetune": settings.finetune_epochs}
    return settings.games_per_epoch * sum(epochs[stage] for stage in stages)


@contextmanager
def one_thread() -> Iterator[None]:
    """Use one thread, like the pool's processes: more would take their cores, and round differently."""
    if THREADS in os.environ:
        yield
        return
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(before)
