"""Training in the several processes that torchrun starts. Without torchrun there is one, the chief."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, distributed

from ..errors import NegoError
from ..workers import Result, Task


@contextmanager
def joined(device: torch.device) -> Iterator[None]:
    """Join torchrun's process group, if there is one. Each process takes the GPU of its local rank."""
    if not (distributed.is_available() and distributed.is_torchelastic_launched()) or count() > 1:
        yield
        return
    if device.type == "mps":
        raise NegoError("PyTorch cannot share training between processes on mps. Use --device cpu.")
    if device.type == "cuda":
        if (processes := int(os.environ["LOCAL_WORLD_SIZE"])) > (cards := torch.cuda.device_count()):
            raise NegoError(f"torchrun started {processes} processes here, for {cards} GPUs. Start fewer.")
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        yield
    finally:
        distributed.destroy_process_group()


def count() -> int:
    return distributed.get_world_size() if distributed.is_available() and distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if count() > 1 else 0


def on_chief(work: Callable[[], Result]) -> Result:
    """Run `work` on rank 0 only. Every rank waits, and gets the result or the error."""
    if count() == 1:
        return work()
    outcome: list[Any] = [None, None]
    if rank() == 0:
        try:
            outcome[0] = work()
        except (NegoError, OSError) as error:
            outcome[1] = error
    distributed.broadcast_object_list(outcome)
    if outcome[1]:
        raise outcome[1]
    return outcome[0]


def among_ranks(work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """Share the tasks between the ranks. Each gets the results of all."""
    shares: list[Any] = [None] * count()
    distributed.all_gather_object(shares, [work(task) for task in tasks[rank() :: count()]])
    return (shares[n % count()][n // count()] for n in range(len(tasks)))


def averaged(figures: Tensor) -> Tensor:
    if count() > 1:
        distributed.all_reduce(figures)
    return figures / count()
