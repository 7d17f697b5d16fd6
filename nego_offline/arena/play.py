"""The play loop, over batches of games, and its division into tasks for workers."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import starmap

import numpy as np
from numpy.random import Generator

from ..core.game import Array, Game, State, keep_freed_memory
from ..core.observer import Observer
from ..core.player import AnyPlayer, ExternalPlayer, checked_act, fresh_memory, observer_of
from ..core.view import View
from ..workers import Result, Spread, Task

Players = Sequence[AnyPlayer]

CALLER = -1  # in a seating, marks the caller's seat: the loop stops at its turn
_CHUNK = 1024  # games in play at once, which bounds memory


def advance(
    game: Game, state: State, players: Players, seating: Array, memory: Array, rng: Generator
) -> State:
    """Play each game until it ends, or the caller is to move.

    `seating` and `memory` are [games, 2]: which of `players` holds each seat, and what it remembers there.
    """
    keep_freed_memory()
    rows = np.flatnonzero(~state.done & (seating[np.arange(len(seating)), state.seat] != CALLER))
    live = state.take(rows)
    while len(rows):
        at = rows, live.seat
        live = game.step(live, _moves(game, live, players, seating[at], memory[at], rng))
        if (stopped := live.done | (seating[rows, live.seat] == CALLER)).any():
            state = state.put(rows[stopped], live.take(stopped))
            live, rows = live.take(~stopped), rows[~stopped]
    return state


def _moves(game: Game, state: State, players: Players, movers: Array, memory: Array, rng: Generator) -> Array:
    """The move of player `movers` in each game. Players with one observer share its work."""
    observers = {mover: observer_of(players[mover], game) for mover in np.unique(movers)}

    @cache
    def view_of(observer: Observer) -> tuple[View, Array]:
        seeing = np.isin(movers, [mover for mover, own in observers.items() if own == observer])
        if seeing.all() or state.may_keep_memo:
            return View.of_state(observer, state, memory), movers
        return View.of_state(observer, state.take(seeing), memory[seeing]), movers[seeing]

    moves = np.empty(len(movers), int)
    for mover, observer in observers.items():
        rows, player = np.flatnonzero(movers == mover), players[mover]
        if isinstance(player, ExternalPlayer):
            moves[rows] = player.move(game, state.take(rows), memory[rows], rng)
        else:
            view, seers = view_of(observer)
            own = view if len(rows) == len(seers) else view.take(np.flatnonzero(seers == mover))
            moves[rows] = checked_act(player, own, rng)
    return moves


def play(
    game: Game,
    scenarios: Array,
    players: Players,
    seating: Array,
    rng: Generator,
    memory: Array | None = None,
) -> Array:
    """Play a game on each scenario, where `seating` [games, 2] picks from `players`, and return the moves.

    `memory` [games, 2] holds what the seats know beside the scenario, such as a "limit".
    """
    moves = []
    for start in range(0, len(scenarios), _CHUNK):
        state, seats = game.init(scenarios[start : start + _CHUNK]), seating[start : start + _CHUNK]
        notes = fresh_memory(*seats.shape) if memory is None else memory[start : start + _CHUNK]
        moves.append(advance(game, state, players, seats, notes, rng).moves)
    return np.concatenate(moves)


def play_against(
    game: Game,
    player: AnyPlayer,
    opponents: Players,
    scenarios: Array,
    against: Array,
    seats: Array,
    rng: Generator,
    memory: Array | None = None,
) -> Array:
    """Play games with `player` in `seats` and `opponents[against]` in the others, and return the moves."""
    seating = np.where(seats[:, None] == np.arange(2), 0, 1 + against[:, None])
    return play(game, scenarios, [player, *opponents], seating, rng, memory)


def play_tasks(
    spread: Spread, players: Iterable[AnyPlayer], work: Callable[[Task], Result], tasks: Sequence[Task]
) -> Iterator[Result]:
    """Start tasks that play with `players`, and add the workers' forfeit counts to the original players."""
    external = list(dict.fromkeys(player for player in players if isinstance(player, ExternalPlayer)))

    def counted(result: Result, failures: list[Counter[str]]) -> Result:
        for player, more in zip(external, failures, strict=True):
            player.failures += more
        return result

    return starmap(counted, spread(partial(_with_failures, external, work), tasks))


def _with_failures(
    players: list[ExternalPlayer], work: Callable[[Task], Result], task: Task
) -> tuple[Result, list[Counter[str]]]:
    before = [player.failures.copy() for player in players]
    result = work(task)
    added = [player.failures - earlier for player, earlier in zip(players, before, strict=True)]
    for player, earlier in zip(players, before, strict=True):
        player.failures = earlier  # or they would count twice where the work runs in this process
    return result, added
