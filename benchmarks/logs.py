"""Times `nego build-buffer --logs` on 10,000 and 100,000 simulated dialogues of each game."""

import csv
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np
from study import timed

from nego_offline.corpora.logs.layouts import cells_of
from nego_offline.games import make_game
from nego_offline.games.brief import briefs_of
from nego_offline.language.generator import word_move
from nego_offline.language.parser import open_context
from nego_offline.reports.tables import table

SIZES = (10_000, 100_000)
DISTINCT = 1000  # dialogues, repeated under new ids; a number in each message defeats the parser's cache


def simulate(name: str) -> Iterator[list[dict[str, Any]]]:
    """Talks of five random offers and a yes."""
    game: Any = make_game(name)
    rng = np.random.default_rng(0)
    for scenario in game.draw_scenarios(DISTINCT, rng):
        briefs = briefs_of(game, scenario)
        context, turns = open_context(briefs[0]), []
        for at, offer in enumerate(rng.choice(np.flatnonzero(game.possible_offers(scenario[None])[0]), 6)):
            act, terms = ("propose", briefs[0].offer_at(game, offer)) if at < 5 else ("accept", None)
            turns.append(word_move(at % 2, act, terms, context, {}, rng))
            context = context.after(turns[-1])
        yield [
            {"speaker": t.speaker, "text": t.text} | cells_of(briefs[t.speaker], context.standing(t.speaker))
            for t in turns
        ]


def write(path: Path, talks: list[list[dict[str, Any]]], count: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["dialogue", *talks[0][0]])
        writer.writeheader()
        for n in range(count):
            writer.writerows(
                row | {"dialogue": n, "text": f"{row['text']} Ref{n}."} for row in talks[n % DISTINCT]
            )


@click.command(help=__doc__)
def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("division", "price"):
            talks, costs = list(simulate(name)), []
            for size in SIZES:
                logs = Path(scratch, f"{name}-{size}.csv")
                write(logs, talks, size)
                costs.append(timed(logs.with_suffix(".h5"), "build-buffer", "--logs", str(logs)))
            for measure in ("seconds", "gigabytes"):
                small, large = (cost[measure] for cost in costs)
                rows.append([f"{name}, {measure}", f"{small:.3g}", f"{large:.3g}", f"{large / small:.1f}"])
    click.echo(table(["simulated logs", *(f"{size:,} dialogues" for size in SIZES), "ratio"], rows))


if __name__ == "__main__":
    main()
