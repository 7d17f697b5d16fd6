"""Games cut into tasks for workers."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from ..agents.base import Contestant, Guest
from ..games.base import Array, Game
from ..workers import Result, Spread, Task
from .play import challenge


def play_tasks(
    spread: Spread, players: Iterable[Contestant], work: Callable[[Task], Result], tasks: Sequence[Task]
) -> Iterator[Result]:
    """`work` plays with `players`. A worker has copies of them, so their forfeits are brought back."""
    guests = list(dict.fromkeys(player for player in players if isinstance(player, Guest)))
    for result, failures in spread(partial(_with_failures, guests, work), tasks):
        for guest, more in zip(guests, failures, strict=True):
            guest.failures += more
        yield result


def _with_failures(
    guests: list[Guest], work: Callable[[Task], Result], task: Task
) -> tuple[Result, list[Counter[str]]]:
    before = [guest.failures.copy() for guest in guests]
    result = work(task)
    added = [guest.failures - earlier for guest, earlier in zip(guests, before, strict=True)]
    for guest, earlier in zip(guests, before, strict=True):
        guest.failures = earlier  # or they would count twice where the work runs in this process
    return result, added


def challenge_in_shards(
    game: Game,
    player: Contestant,
    opponents: Sequence[Contestant],
    scenarios: Array,
    against: Array,
    seats: Array,
    rng: np.random.Generator,
    size: int,
    spread: Spread,
) -> Array:
    """As `challenge`, `size` games at a time. An opponent's games stay together: it moves in a batch."""
    order = np.argsort(against, kind="stable")
    shards = np.split(order, range(size, len(order), size))
    tasks = [
        (scenarios[rows], against[rows], seats[rows], stream)
        for rows, stream in zip(shards, rng.spawn(len(shards)), strict=True)
    ]
    moves = play_tasks(
        spread, [player, *opponents], lambda task: challenge(game, player, opponents, *task), tasks
    )
    return np.concatenate(list(moves))[order.argsort()]
