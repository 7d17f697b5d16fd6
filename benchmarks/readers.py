"""Measures the readers: on the corpora in NEGO_DATA_DIR, on held-out messages, and for time.

With NEGO_ENCODER=none it measures the built-in scorer alone.
"""

import json
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np
from common import share, timed

import nego_offline as nego
from nego_offline.core.registry import language_of
from nego_offline.display import markdown
from nego_offline.logs.datasets import read_dataset
from nego_offline.logs.parsing import states_deal

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "readers"))
from labelled import WRITER, cases, judged  # noqa: E402

CORPORA = "casino", "dealornodeal", "craigslistbargain"
HELD_OUT = {
    kind: ROOT / "tests/fixtures/messages" / f"held-out-{kind}.jsonl"
    for kind in ("contracts", "sales", "hard")
}
Record = dict[str, Any]


def records(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def data(*names: str) -> Path:
    return Path(os.environ["NEGO_DATA_DIR"], *names)


def built(name: str) -> tuple[Any, float]:
    """The reader that `nego build-buffer` trains on a corpus, and the processor seconds of that command."""
    with TemporaryDirectory() as folder:
        cost = timed(path := Path(folder, "buffer.h5"), "build-buffer", "--dataset", name)
        return nego.load_buffer(path).reader, cost["cpu_seconds"]


def corpora() -> str:
    columns = []
    for corpus in map(read_dataset, CORPORA):
        trained, seconds = built(corpus.name)
        deals = [dialogue for dialogue in corpus.splits["validation"] if dialogue.deal]
        readers = corpus.game.spec.language.reader, replace(trained, live=False), trained
        cells = [share([states_deal(corpus.game, each, reader) for each in deals]) for reader in readers]
        columns.append([*cells, f"{seconds:.0f}"])
    names = "shipped", "trained, as a build reads", "trained", "build, processor seconds"
    return markdown(["deals recovered", *CORPORA], list(map(list, zip(names, *columns, strict=True))))


def arena_turns() -> Iterator[list[tuple[nego.Turn, bool]]]:
    """Each dialogue's turns, and whether they are right. Every other dialogue was used for development."""
    for dialogue in records(data("negotiation-arena", "dialogues.jsonl"))[1::2]:
        said = [(int(turn["role"] == "buyer"), turn["text"]) for turn in dialogue["turns"]]
        read = nego.parse_dialogue(said, nego.PriceBrief("seller", dialogue["listing_price"]))
        marked, standing = [], None
        for turn, label in zip(read, dialogue["turns"], strict=True):
            heard = standing if turn.act == "accept" else turn.offer
            standing = label["price"] or standing
            marked.append((turn, heard == standing))
        yield marked


def arena() -> str:
    dialogues = list(arena_turns())
    right = [all(right for _, right in turns) for turns in dialogues]
    at_once = [all(right and not turn.in_doubt for turn, right in turns) for turns in dialogues]
    return markdown(
        ["every message is read rightly", "and with no question"], [[share(right), share(at_once)]]
    )


def messages() -> str:
    columns = {kind: judged(cases(path)) for kind, path in HELD_OUT.items()}
    rows = [
        [name, *(share(own.get(name, [])) for own in columns.values())] for name in sorted(columns["sales"])
    ]
    return markdown(["held-out messages", *columns], rows)


def speed() -> str:
    """The time to read a chat line, and e-mails that are joined up to 1,000 characters."""
    found = [case for kind in ("sales", "contracts") for case in cases(HELD_OUT[kind])]
    mails = [case for case in found if "\n" in case.text and len(case.text) > 200]
    long = [
        case._replace(text=" ".join(each.text for each in (case, *others)).replace("\n", " ")[:1000])
        for case, *others in zip(*(mails[n:] for n in range(5)), strict=False)
    ]
    rows = []
    for name, own in {
        "a chat line": [case for case in found if "\n" not in case.text],
        "1,000 characters": long[::5],
    }.items():
        times = []
        for case in own:
            reader = language_of(case.brief).reader
            reader(WRITER, "Hello.", case.context)  # as a talk does when it starts
            started = time.process_time()
            reader(WRITER, f" {case.text}", case.context)
            times.append(1000 * (time.process_time() - started))
        rows.append([name, *(f"{each:.0f}" for each in np.percentile(times, [50, 99]))])
    return markdown(["milliseconds", "median", "99th percentile"], rows)


PARTS = {part.__name__: part for part in (speed, messages, arena, corpora)}


@click.command(help=__doc__)
@click.option("--only", type=click.Choice(list(PARTS)), multiple=True, help="[default: every table]")
def main(only: tuple[str, ...]) -> None:
    if "NEGO_DATA_DIR" not in os.environ:
        raise click.UsageError("Name the folder of the corpora in NEGO_DATA_DIR.")
    os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")
    for part in only or PARTS:
        click.echo(f"{part}:\n\n{PARTS[part]()}\n")


if __name__ == "__main__":
    main()
