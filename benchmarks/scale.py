"""Measures how time and memory grow with the logs, the cores and the buffer."""

import csv
import os
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import click
import loky
import numpy as np
from study import timed

from nego_offline import build_buffer, load_buffer
from nego_offline.buffer.file import save_grown
from nego_offline.corpora.logs.layouts import cells_of
from nego_offline.games import make_game
from nego_offline.games.brief import briefs_of
from nego_offline.language.generator import word_move
from nego_offline.language.parser import open_context
from nego_offline.learning.journal import read_metrics
from nego_offline.learning.settings import Settings
from nego_offline.reports.tables import table

SIZES, LARGE = (10_000, 100_000), 10_000_000  # dialogues, and transitions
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


def apart(work: Any, *arguments: Any) -> Any:
    """In another process, because a command's peak memory starts from that of the one that ran it."""
    with loky.ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


def load_seconds(path: Path) -> float:
    return float(np.median(timeit.repeat(partial(load_buffer, path), number=1, repeat=3)))


def epoch_seconds(buffer: Path, size: int) -> float:
    """Of the offline stage, with at most `size` transitions."""
    config, out = buffer.with_suffix(".toml"), buffer.with_name(f"{buffer.stem}-{size}")
    config.write_text(f"clone_epochs = 1\noffline_epochs = 1\nepoch_size = {size}")
    timed(out, "offline-train", "--buffer", str(buffer), "--config", str(config), "--device", "cpu")
    return read_metrics(out)[-1]["seconds"]


def costs(logs: Path) -> dict[str, float]:
    with mock.patch.dict(os.environ, LOKY_MAX_CPU_COUNT="1"):
        alone = timed(buffer := logs.with_suffix(".h5"), "build-buffer", "--logs", str(logs))
    shared = timed(logs.with_name(f"{logs.stem}-shared.h5"), "build-buffer", "--logs", str(logs))
    return {
        "build on one core, seconds": alone["seconds"],
        "build on one core, GB": alone["gigabytes"],
        f"build on {loky.cpu_count()} cores, seconds": shared["seconds"],
        "load, seconds": apart(load_seconds, buffer),
        "default epoch, seconds": epoch_seconds(buffer, Settings.epoch_size),
        "epoch of the whole buffer, seconds": epoch_seconds(buffer, LARGE),
    }


def tenfold(game: str, scratch: Path) -> str:
    talks, files = list(simulate(game)), [scratch / f"{game}-{size}.csv" for size in SIZES]
    for path, size in zip(files, SIZES, strict=True):
        write(path, talks, size)
    small, large = map(costs, files)
    rows = [
        [name, f"{cost:.3g}", f"{large[name]:.3g}", f"{large[name] / cost:.1f}"]
        for name, cost in small.items()
    ]
    return table([f"simulated {game} logs", *(f"{size:,} dialogues" for size in SIZES), "ratio"], rows)


def repeat_corpus(path: Path) -> int:
    buffer = build_buffer(path, dataset="dealornodeal")
    train = buffer.split("train")
    copies = LARGE // int(train.bounds[-1])
    save_grown(buffer, [train] * copies, path)
    return (copies + 1) * int(train.bounds[-1])


def large(scratch: Path) -> str:
    transitions, model = apart(repeat_corpus, buffer := scratch / "large.h5"), scratch / "offline"
    commands = {
        "offline-train": timed(model, "offline-train", "--buffer", str(buffer), "--device", "cpu"),
        "finetune --epochs 35": timed(  # by then its replay is full
            scratch / "finetuned", "finetune", "--model", str(model), "--epochs", "35", "--device", "cpu"
        ),
    }
    rows = [[name, f"{cost['seconds']:.0f}", f"{cost['gigabytes']:.2f}"] for name, cost in commands.items()]
    title = f"{transitions:,} transitions, {buffer.stat().st_size / 2**30:.1f} GB on disk"
    return table([title, "seconds", "peak GB"], rows)


PARTS: dict[str, Callable[[Path], str]] = {
    "division": partial(tenfold, "division"),
    "price": partial(tenfold, "price"),
    "large": large,
}


@click.command(help=__doc__)
@click.option("--only", multiple=True, type=click.Choice(list(PARTS)), help="[default: every part]")
def main(only: tuple[str, ...]) -> None:
    for name in only or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            click.echo(PARTS[name](Path(scratch)) + "\n")


if __name__ == "__main__":
    main()
