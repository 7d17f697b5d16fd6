"""Logs a behaviour's games into a buffer."""

import numpy as np

from ..agents.lineup import Lineup
from ..buffer.contents import Buffer, Provenance
from ..buffer.split import Split, join, record
from ..errors import NegoError
from ..games.base import Array, Game
from ..games.scenarios import Scenarios
from ..progress import Track, untracked
from .play import play

MOST_TURNS = 20_000_000  # games times the deadline: a buffer is built in memory
VALIDATION_SHARE = 0.1  # games played beyond those asked for
_CHUNK = 500


def collect(
    game: Game,
    scenarios: Scenarios | None,
    behaviour: Lineup,
    opponents: Lineup,
    games: int,
    seed: int = 0,
    track: Track = untracked,
) -> Buffer:
    """The behaviour's side of each game. Without `scenarios`, each game has a generated one."""
    if not 1 <= games <= MOST_TURNS // game.deadline:
        raise NegoError(
            f"The number of games must be from 1 to {MOST_TURNS // game.deadline:,}, not {games:,}."
        )
    rng, splits = np.random.default_rng([seed, *b"collect"]), {}
    for name, count in {"train": games, "validation": max(round(games * VALIDATION_SHARE), 1)}.items():
        parts = []
        for start in track(range(0, count, _CHUNK), f"playing {name}"):
            numbers = np.arange(start, min(start + _CHUNK, count))
            tables = (
                scenarios.take(numbers // 4 % len(scenarios.titles))
                if scenarios
                else Scenarios.generated(game, len(numbers), rng)
            )
            parts.append(_play(game, tables, behaviour, opponents, numbers, rng))
        splits[name] = join(parts)

    train = splits["train"]
    earned = train.transitions["rewards"].sum() / len(train.episodes["seat"]) * game.points
    notes = [
        f"{behaviour.title} earned {earned:.2f} points a game against {opponents.title}.",
        "The table's points a deal are the mean of both sides'.",
    ]
    dataset = scenarios.name if scenarios else Scenarios.GENERATED
    return Buffer(
        game,
        splits,
        Provenance(
            dataset, "simulated", "games between programs", "no licence of its own", {}, notes, {}, {}
        ),
    )


def _play(
    game: Game,
    scenarios: Scenarios,
    behaviour: Lineup,
    opponents: Lineup,
    numbers: Array,
    rng: np.random.Generator,
) -> Split:
    """Every four games in a row have the behaviour with each brief, moving first and second."""
    seats, tables = numbers % 2, scenarios.tables.copy()
    swapped = numbers // 2 % 2 == 1
    tables[swapped] = game.swap_seats(tables[swapped])
    ours, theirs = behaviour.draw(len(seats), rng), opponents.draw(len(seats), rng)
    seating = np.where(
        seats[:, None] == np.arange(2), ours[:, None], len(behaviour.players) + theirs[:, None]
    )
    moves = play(game, tables, [*behaviour.players, *opponents.players], seating, rng)
    labels = {"title": scenarios.titles, "origin": behaviour.names[ours], "opponent": opponents.names[theirs]}
    return record(game, tables, moves, source="simulated", seats=seats, labels=labels)
