"""Parses a corpus and replays it through the game."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ..corpora.corpus import Corpus, Dialogue
from ..errors import NegoError
from ..games.bargaining import BargainingGame
from ..games.base import NO_MOVE
from ..games.price import PriceGame
from ..progress import Track, untracked
from ..workers import on_cores, tracked
from .contents import Buffer, Provenance
from .file import load_buffer, require_replaceable, save_buffer
from .reading import Reading
from .split import MESSAGE_COLUMNS, Split, join, record

_CHUNK = 250  # dialogues in a task
_WORTH_A_PROCESS = 5000  # dialogues, which take about as long to parse as a worker takes to start


def write_buffer(corpus: Corpus, path: Path, track: Track = untracked, keep: bool = False) -> Buffer:
    """With `keep`, a buffer that is already at `path` stays: a resumed run's models rest on it."""
    if keep and path.exists():
        kept = load_buffer(path)
        if (kept.provenance.dataset, kept.provenance.checksums) != (corpus.name, corpus.checksums):
            raise NegoError(f"{path} was built from other data. Start afresh with --overwrite.")
        return kept
    require_replaceable(path)
    return save_buffer(build_buffer(corpus, track), path)


def build_buffer(corpus: Corpus, track: Track = untracked) -> Buffer:
    splits, report = {}, {}
    build = partial(_build_split, corpus.game, corpus.source)
    with on_cores(sum(map(len, corpus.splits.values())) // _WORTH_A_PROCESS) as spread:
        built = {}
        for name, dialogues in corpus.splits.items():
            chunks = [dialogues[start : start + _CHUNK] for start in range(0, len(dialogues), _CHUNK)]
            built[name] = tracked(spread(build, chunks), len(chunks), f"parsing {name}", track)
    for name, dialogues in corpus.splits.items():
        splits[name] = join([split for split, _ in built[name]])
        repairs = [reasons for _, of_chunk in built.pop(name) for reasons in of_chunk]
        report[name] = {
            "kept": len(dialogues),
            "kept_unrepaired": repairs.count(set()),
            "repaired": dict(Counter(reason for reasons in repairs for reason in sorted(reasons))),
            "dropped": dict(corpus.dropped.get(name, {})),
        }
    provenance = Provenance(
        corpus.name,
        corpus.source,
        corpus.credit,
        corpus.licence,
        corpus.checksums,
        corpus.notes,
        report,
        corpus.dropped_ids,
    )
    return Buffer(corpus.game, splits, provenance)


def _build_split(
    game: BargainingGame, source: str, dialogues: Sequence[Dialogue]
) -> tuple[Split, list[set[str]]]:
    actions = np.full((len(dialogues), game.deadline), NO_MOVE, np.int16)
    messages, repairs = [], []
    for index, dialogue in enumerate(dialogues):
        reading = Reading(game, dialogue)
        moves, reasons = reading.moves()
        actions[index, : len(moves)] = [game.action(*move) for move in moves]
        repairs.append(reasons)
        messages += [
            (index, t.speaker, t.text, t.act, t.intent, reading.offer_id(t.offer), _price(t.offer))
            for t in reading.turns
        ]
    columns = zip(MESSAGE_COLUMNS.items(), zip(*messages, strict=True), strict=True)
    scenarios = np.array([dialogue.scenario for dialogue in dialogues])
    prices = np.array([_price(dialogue.deal) for dialogue in dialogues])
    labels = {
        key: np.array([getattr(d, key) for d in dialogues], object) for key in ("origin", "outcome", "title")
    }
    split = record(
        game,
        scenarios,
        actions,
        source=source,
        agreed=np.array([dialogue.deal is not None for dialogue in dialogues]),
        # People's prices fall between the game's offers.
        payoffs=game.price_payoffs(scenarios, prices[:, None])[:, 0] if isinstance(game, PriceGame) else None,
        labels=labels | {"price": prices},
        messages={column: np.array(values, kind) for (column, kind), values in columns},
    )
    return split, repairs


def _price(offer: object) -> float:
    return offer if isinstance(offer, float) else np.nan
