"""Measures the readers: on the corpora in NEGO_DATA_DIR, on hard messages, and for time."""

import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np
from common import share, timed

import nego_offline as nego
from nego_offline.core.corpus import Corpus, Dialogue
from nego_offline.display import markdown
from nego_offline.language.scorer import offering
from nego_offline.logs.datasets import read_dataset
from nego_offline.logs.parsing import states_deal

CORPORA = "casino", "dealornodeal", "craigslistbargain"
OWN = Path(__file__).parents[1] / "tests" / "fixtures" / "messages"
# The brief that a case is written to, the offer that it answers, and that offer from the writer's side.
SETTINGS: dict[str, tuple[Any, str, Any]] = {
    "price": (nego.PriceBrief("seller", 200, title="Road bike"), "I can do $180.", 180),
    "division": (
        nego.DivisionBrief({"book": 3, "hat": 2, "ball": 1}, {"book": 0, "hat": 3, "ball": 4}),
        "I'd like the hats and the ball, you can have the books.",
        {"book": 3, "hat": 0, "ball": 0},
    ),
}
BANDS = 0, 0.6, 0.8, 0.95, 1  # of confidence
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


def words(corpus: Corpus, dialogue: Dialogue) -> tuple[Any, list[tuple[int, str]]]:
    """Seat 0's brief, and the messages without the buttons."""
    brief = corpus.game.spec.language.brief.of_scenario(corpus.game, dialogue.scenario, dialogue.title)[0]
    return brief, [message for message in dialogue.messages if not isinstance(message, nego.Turn)]


def within_reach(corpus: Corpus, dialogue: Dialogue, reader: Any) -> bool:
    """Whether the deal is a candidate reading of any message. No weights can recover one that is not."""
    brief, messages = words(corpus, dialogue)
    context = brief.context()
    deal = dialogue.deal, context.mirror(dialogue.deal)
    for speaker, text in messages:
        analysis = reader.analyse(speaker, text, context)
        if any(reading == offering(deal[speaker]) for reading, _ in analysis.candidates.derivations):
            return True
        context = context.after(reader.choose(analysis, context))
    return False


def corpora() -> str:
    columns = []
    for corpus in map(read_dataset, CORPORA):
        shipped: Any = corpus.game.spec.language.reader
        trained, seconds = built(corpus.name)
        deals = [dialogue for dialogue in corpus.splits["validation"] if dialogue.deal]
        cells = [
            share([states_deal(corpus.game, dialogue, reader) for dialogue in deals])
            for reader in (shipped.as_stored(None), shipped)
        ]
        started = time.process_time()
        cells.append(share([states_deal(corpus.game, dialogue, trained) for dialogue in deals]))
        each = (time.process_time() - started) / sum(len(words(corpus, dialogue)[1]) for dialogue in deals)
        cells.append(share([within_reach(corpus, dialogue, trained) for dialogue in deals]))
        columns.append([*cells, f"{1000 * each:.1f}", f"{seconds:.0f}"])
    names = "rules alone", "shipped", "trained", "ceiling", "ms a message", "build, processor seconds"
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


def case_turns(path: Path) -> Iterator[tuple[Record, nego.Turn, Any, Any]]:
    """Each case, its turn, the deal that the turn names and the one that its writer gave."""
    for case in records(path):
        brief, opening, standing = SETTINGS[case["game"]]
        turn = nego.parse_dialogue([(0, opening), (1, case["text"])], brief)[-1]
        meant = {"accept": standing, "offer": case["offer"]}.get(case["expect"])
        yield case, turn, standing if turn.move.act == "accept" else turn.offer, meant


def messages() -> str:
    rows = []
    for name, path in {
        "examples": data("messages", "cases.jsonl"),
        "held out": OWN / "held-out.jsonl",
    }.items():
        cases = [(None if turn.in_doubt else named, meant) for _, turn, named, meant in case_turns(path)]
        false = [bound not in (None, meant) for bound, meant in cases]
        rows.append([name, share(false), share([bound == meant for bound, meant in cases if meant])])
    table = markdown(["messages", "bound to what was not said", "plain ones read at once"], rows)
    amounts = [
        (nego.parse_dialogue([(1, case["text"])], nego.PriceBrief("seller", case["listing_price"]))[0], case)
        for case in records(data("messages", "amounts.jsonl"))
    ]
    safe = [turn.offer == case["offer"] or turn.intent == "unclear" for turn, case in amounts]
    return f"{table}\n\nAmounts that are read rightly, or asked about: {share(safe)}."


def calibration() -> str:
    """How often a yes or an offer is right, by its confidence. A condition is no part of a reading."""
    cases = case_turns(OWN / "held-out.jsonl")
    sets = {
        "held-out messages": [
            (turn, named == meant) for case, turn, named, meant in cases if case["expect"] != "conditional"
        ],
        "NegotiationArena": [marked for dialogue in arena_turns() for marked in dialogue],
    }
    rows = []
    for name, marked in sets.items():
        moves = [(t.confidence, right) for t, right in marked if t.move.act in ("accept", "propose", "final")]
        for band in range(len(BANDS) - 1):
            if inside := [move for move in moves if np.digitize(move[0], BANDS[1:-1]) == band]:
                confidence, right = zip(*inside, strict=True)
                between = f"{BANDS[band]} to {BANDS[band + 1]}"
                rows.append([name, between, f"{np.mean(confidence):.2f}", share(right)])
    return markdown(["yeses and offers in", "confidence", "its mean", "right"], rows)


PARTS = {part.__name__: part for part in (corpora, arena, messages, calibration)}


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
