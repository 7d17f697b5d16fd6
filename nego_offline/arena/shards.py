"""Games cut into tasks for workers."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from ..core.game import Array, Game
from ..core.player import AnyPlayer, ExternalPlayer
from ..workers import Result, Spread, Task
from .play import play_against


def play_tasks(
    spread: Spread, players: Iterable[AnyPlayer], work: Callable[[Task], Result], tasks: Sequence[Task]
) -> Iterator[Result]:
    """Run tasks that play with `players`. A worker has copies of those, so their forfeits are brought back."""
    external = list(dict.fromkeys(player for player in players if isinstance(player, ExternalPlayer)))
    for result, failures in spread(partial(_with_failures, external, work), tasks):
        for player, more in zip(external, failures, strict=True):
            player.failures += more
        yield result


def _with_failures(
    players: list[ExternalPlayer], work: Callable[[Task], Result], task: Task
) -> tuple[Result, list[Counter[str]]]:
    before = [player.failures.copy() for player in players]
    result = work(task)
    added = [player.failures - earlier for player, earlier in zip(players, before, strict=True)]
    for player, earlier in zip(players, before, strict=True):
        player.failures = earlier  # or they would count twice where the work runs in this process
    return result, added


def play_in_shards(
    game: Game,
    player: AnyPlayer,
    opponents: Sequence[AnyPlayer],
    scenarios: Array,
    against: Array,
    seats: Array,
    rng: np.random.Generator,
    size: int,
    spread: Spread,
) -> Array:
    """`play_against`, `size` games at a time. An opponent's games stay together: it moves in a batch."""
    order = np.argsort(against, kind="stable")
    shards = np.split(order, range(size, len(order), size))
    streams = zip(shards, rng.spawn(len(shards)), strict=True)
    tasks = [(scenarios[rows], against[rows], seats[rows], stream) for rows, stream in streams]
    moves = play_tasks(
        spread, [player, *opponents], lambda task: play_against(game, player, opponents, *task), tasks
    )
    return np.concatenate(list(moves))[order.argsort()]
