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
from common import in_parallel, timed

import nego_offline as nego
from nego_offline.buffer.file import save_grown
from nego_offline.display import markdown
from nego_offline.learning.checkpoints import read_metrics

PARTS = "division", "price", "large"
SIZES, LARGE = (10_000, 100_000), 10_000_000  # dialogues, and transitions
DISTINCT = 1000  # dialogues, repeated under new ids; a number in each message defeats the reader's cache
PLAIN = "mandates = false\nplanning = 0.0\nexploiter_interval = 0"  # so that the times are the buffer's


def simulate(game: Any) -> Iterator[list[dict[str, Any]]]:
    """Talks of five random offers and a yes, as rows of a logs file."""
    language, rng = game.spec.language, np.random.default_rng(0)
    speak = language.speaker({}, {})
    for scenario in game.draw_scenarios(DISTINCT, rng):
        briefs = language.brief.of_scenario(game, scenario)
        context, turns = briefs[0].first_context(), []
        for at, offer in enumerate(rng.choice(np.flatnonzero(game.possible_offers(scenario[None])[0]), 6)):
            move = nego.Move("propose", briefs[0].offer_at(game, offer)) if at < 5 else nego.Move("accept")
            turns.append(language.reader(at % 2, speak(at % 2, move, context, rng), context))
            context = context.after(turns[-1])
        cells = [brief.cells(context.standing(speaker)) for speaker, brief in enumerate(briefs)]
        yield [{"speaker": turn.speaker, "text": turn.text} | cells[turn.speaker] for turn in turns]


def write_logs(path: Path, talks: list[list[dict[str, Any]]], count: int) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["dialogue", *talks[0][0]])
        writer.writeheader()
        for n in range(count):
            talk = talks[n % DISTINCT]
            writer.writerows(row | {"dialogue": n, "text": f"{row['text']} Ref{n}."} for row in talk)
    return path


def apart(work: Callable[[Path], Any], path: Path) -> Any:
    """Do the work in another process, because a command's peak memory starts from that of its parent."""
    return in_parallel(1, work, [path])[0]


def load_seconds(path: Path) -> float:
    return float(np.median(timeit.repeat(partial(nego.load_buffer, path), number=1, repeat=3)))


def costs(logs: Path) -> dict[str, float]:
    with mock.patch.dict(os.environ, LOKY_MAX_CPU_COUNT="1"):
        alone = timed(buffer := logs.with_suffix(".h5"), "build-buffer", "--logs", logs)
    shared = timed(logs.with_name(f"{logs.stem}-shared.h5"), "build-buffer", "--logs", logs)
    config, model = logs.with_suffix(".toml"), logs.with_name(f"{logs.stem}-model")
    config.write_text(f"clone_epochs = 1\noffline_epochs = 1\nepoch_size = {LARGE}\n{PLAIN}")
    timed(model, "offline-train", "--buffer", buffer, "--config", config, "--device", "cpu")
    return {
        "build on one core, seconds": alone["seconds"],
        "build on one core, GB": alone["gigabytes"],
        f"build on {loky.cpu_count()} cores, seconds": shared["seconds"],
        "load, seconds": apart(load_seconds, buffer),
        "epoch of the whole buffer, seconds": read_metrics(model)[-1]["seconds"],
    }


def tenfold(game: str, scratch: Path) -> str:
    talks = list(simulate(nego.make_game(game)))
    small, large = (costs(write_logs(scratch / f"{game}-{size}.csv", talks, size)) for size in SIZES)
    rows = [[name, f"{small[name]:.3g}", f"{large[name]:.3g}"] for name in small]
    return markdown([f"simulated {game} logs", *(f"{size:,} dialogues" for size in SIZES)], rows)


def repeat_corpus(path: Path) -> int:
    buffer = nego.build_buffer(path, dataset="dealornodeal")
    train = buffer.split("train")
    copies = LARGE // int(train.bounds[-1])
    save_grown(buffer, [train] * copies, path)
    return (copies + 1) * int(train.bounds[-1])


def large(scratch: Path) -> str:
    transitions, model = apart(repeat_corpus, buffer := scratch / "large.h5"), scratch / "offline"
    (config := scratch / "plain.toml").write_text(f"offline_epochs = 20\n{PLAIN}")
    flags = "--config", config, "--device", "cpu"
    offline = timed(model, "offline-train", "--buffer", buffer, *flags)
    # By that epoch its replay is full.
    tuning = timed(scratch / "finetuned", "finetune", "--model", model, "--epochs", 35, *flags)
    commands = {"offline-train": offline, "finetune --epochs 35": tuning}
    rows = [[name, f"{cost['seconds']:.0f}", f"{cost['gigabytes']:.2f}"] for name, cost in commands.items()]
    title = f"{transitions:,} transitions, {buffer.stat().st_size / 2**30:.1f} GB on disk"
    return markdown([title, "seconds", "peak GB"], rows)


@click.command(help=__doc__)
@click.option("--only", multiple=True, type=click.Choice(PARTS), help="[default: every part]")
def main(only: tuple[str, ...]) -> None:
    for name in only or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            click.echo((large(Path(scratch)) if name == "large" else tenfold(name, Path(scratch))) + "\n")


if __name__ == "__main__":
    main()
