"""Logs a behaviour's games into a buffer."""

import numpy as np

from ..agents.lineup import Lineup
from ..buffer.contents import Buffer, Provenance
from ..buffer.split import Split, join, record
from ..errors import require_whole
from ..games.base import Array, Game
from ..games.multi_issue.game import MultiIssueGame
from ..games.scenarios import Scenarios
from ..progress import Track, untracked
from ..workers import Spread, in_process, tracked
from .play import play
from .shards import play_tasks

# A buffer is built in memory, which limits games times the deadline, and that times the features.
MOST_TURNS, MOST_NUMBERS = 20_000_000, 600_000_000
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
    spread: Spread = in_process,
) -> Buffer:
    """The behaviour's side of each game. Without `scenarios`, each game has a generated one."""
    most_turns = min(MOST_TURNS, MOST_NUMBERS // len(game.feature_names))
    require_whole("The number of games", games, 1, most_turns // game.deadline)

    def play_chunk(task: tuple[str, range]) -> Split:
        split, numbers = task[0], np.array(task[1])
        rng = np.random.default_rng([seed, numbers[0], *b"collect", *split.encode()])
        tables = (
            scenarios.take(numbers // 4 % len(scenarios.titles))
            if scenarios
            else Scenarios.generated(game, len(numbers), rng)
        )
        return _play(game, tables, behaviour, opponents, numbers, rng)

    splits = {}
    for name, count in {"train": games, "validation": max(round(games * VALIDATION_SHARE), 1)}.items():
        tasks = [(name, range(count)[start : start + _CHUNK]) for start in range(0, count, _CHUNK)]
        parts = play_tasks(spread, behaviour.players + opponents.players, play_chunk, tasks)
        splits[name] = join(tracked(parts, len(tasks), f"playing {name}", track))

    train = splits["train"]
    earned = train.transitions["rewards"].sum() / len(train.episodes["seat"]) * game.points
    notes = [
        f"{behaviour.title} earned {earned:.2f} points a game against {opponents.title}.",
        "The table's points a deal are the mean of both sides'.",
    ]
    dataset = scenarios.name if scenarios else generated_name(game)
    return Buffer(
        game,
        splits,
        Provenance(
            dataset, "simulated", "games between programs", "no licence of its own", {}, notes, {}, {}
        ),
    )


def generated_name(game: Game) -> str:
    """Of a dataset on generated scenarios. The multi-issue game's go by their domains' name."""
    return Scenarios.GENERATED if isinstance(game, MultiIssueGame) else game.name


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
