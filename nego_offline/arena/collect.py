"""Games between programs, logged into a buffer."""

import numpy as np

from ..agents.pool import PlayerPool
from ..buffer.contents import Buffer, Provenance
from ..buffer.split import Split, join, record
from ..core.game import Game
from ..core.scenarios import Scenarios
from ..errors import require_whole
from ..progress import tracked
from ..workers import Spread, in_process
from .play import play, play_tasks

# A buffer is built in memory, so cap the turns (games times deadline) and the turns times features.
MOST_TURNS, MOST_NUMBERS = 20_000_000, 600_000_000
VALIDATION_SHARE = 0.1  # games played beyond those asked for
_CHUNK = 500


def log_games(
    game: Game,
    scenarios: Scenarios | None,
    behaviour: PlayerPool,
    opponents: PlayerPool,
    games: int,
    seed: int = 0,
    spread: Spread = in_process,
) -> Buffer:
    """Log the behaviour's side of each game in a buffer. Without `scenarios`, each game's is generated."""
    observer, players = game.spec.observer(game), [*behaviour.players, *opponents.players]
    most_turns = min(MOST_TURNS, MOST_NUMBERS // len(observer.feature_names))
    require_whole("The number of games", games, 1, most_turns // game.deadline)

    def play_chunk(task: tuple[str, range]) -> Split:
        split, numbers = task[0], np.array(task[1])
        rng = np.random.default_rng([seed, numbers[0], *b"collect", *split.encode()])
        if scenarios:
            chosen = scenarios.take(numbers // 4 % len(scenarios.titles))
        else:
            chosen = Scenarios.generated(game, len(numbers), rng)
        # Every four games in a row have the behaviour with each brief, moving first and second.
        seats, swapped = numbers % 2, numbers // 2 % 2 == 1
        chosen.tables[swapped] = game.swap_seats(chosen.tables[swapped])
        ours, theirs = behaviour.draw(len(seats), rng), opponents.draw(len(seats), rng)
        seating = np.column_stack([ours, len(behaviour.players) + theirs])
        seating[seats == 1] = seating[seats == 1, ::-1]
        moves = play(game, chosen.tables, players, seating, rng)
        names = {"origin": behaviour.names[ours], "opponent": opponents.names[theirs]}
        labels = {"title": chosen.titles, **names}
        return record(observer, chosen.tables, moves, source="simulated", seats=seats, labels=labels)

    splits = {}
    for name, count in {"train": games, "validation": max(round(games * VALIDATION_SHARE), 1)}.items():
        tasks = [(name, range(count)[start : start + _CHUNK]) for start in range(0, count, _CHUNK)]
        parts = play_tasks(spread, players, play_chunk, tasks)
        splits[name] = join(tracked(parts, len(tasks), f"playing {name}"))

    train = splits["train"]
    earned = train.transitions["rewards"].sum() / len(train.episodes["seat"]) * game.points
    notes = [
        f"{behaviour.title} earned {earned:.2f} points a game against {opponents.title}.",
        "The table's points a deal are the mean of both sides'.",
    ]
    dataset = scenarios.name if scenarios else generated_name(game)
    about = dataset, "simulated", "games between programs", "no licence of its own"
    forfeits = opponents.forfeits | {f"{name}, as the behaviour": n for name, n in behaviour.forfeits.items()}
    return Buffer(observer, splits, Provenance(*about, {}, notes, {}, {}), forfeits=forfeits)


def generated_name(game: Game) -> str:
    """Name a dataset of generated scenarios. In a game with domains, datasets are named by domain."""
    return Scenarios.GENERATED if game.spec.read_domains else game.name
