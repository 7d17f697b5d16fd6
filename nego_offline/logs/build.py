"""Builds a buffer from a corpus, by parsing its dialogues and replaying them through the game."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ..buffer.contents import Buffer, Provenance
from ..buffer.file import load_buffer, require_replaceable, save_buffer
from ..buffer.split import MESSAGE_COLUMNS, Split, join, record
from ..core.bargaining import BargainingGame
from ..core.corpus import Corpus, Dialogue
from ..core.game import NO_MOVE, Array
from ..core.language import Reader
from ..display import plural
from ..errors import NegoError
from ..language.learned import LearnedReader, shipped_weights
from ..language.scorer import as_arrays
from ..progress import tracked
from ..workers import on_cores
from .parsing import ParsedDialogue
from .training import FEWEST_DEALS, spoken_deals, train_reader

_CHUNK = 250  # dialogues in a task
_WORTH_A_PROCESS = 1500  # dialogues, which take about as long to parse as a worker takes to start


def write_buffer(corpus: Corpus, path: Path, keep: bool = False, overwrite: bool = False) -> Buffer:
    """Build a buffer and save it. With `keep`, return the one that is there, as a resumed run must."""
    if keep and path.exists():
        kept = load_buffer(path)
        if (kept.provenance.dataset, kept.provenance.checksums) != (corpus.name, corpus.checksums):
            raise NegoError(f"{path} was built from other data. Start afresh with --overwrite.")
        return kept
    require_replaceable(path, overwrite)
    return save_buffer(corpus_buffer(corpus), path)


def corpus_buffer(corpus: Corpus) -> Buffer:
    splits, report = {}, {}
    weights, note = _reader_weights(corpus)
    build = partial(_build_split, corpus.game, corpus.source, corpus.game.spec.language.reader_with(weights))
    with on_cores(sum(map(len, corpus.splits.values())) // _WORTH_A_PROCESS) as spread:
        for name, dialogues in corpus.splits.items():
            chunks = [dialogues[start : start + _CHUNK] for start in range(0, len(dialogues), _CHUNK)]
            built = tracked(spread(build, chunks), len(chunks), f"parsing {name}")
            splits[name] = join([split for split, _ in built])
            repairs = [reasons for _, of_chunk in built for reasons in of_chunk]
            report[name] = {
                "kept": len(dialogues),
                "kept_unrepaired": repairs.count(set()),
                "repaired": dict(Counter(reason for reasons in repairs for reason in sorted(reasons))),
                "dropped": dict(corpus.dropped.get(name, {})),
            }
    about = corpus.name, corpus.source, corpus.credit, corpus.licence, corpus.checksums, corpus.notes + note
    provenance = Provenance(*about, report, corpus.dropped_ids)
    return Buffer(corpus.game.spec.observer(corpus.game), splits, provenance, reader_weights=weights)


def _reader_weights(corpus: Corpus) -> tuple[dict[str, Array] | None, list[str]]:
    """The stored form of the reader for a corpus, and any note on it."""
    reader, deals = corpus.game.spec.language.reader, spoken_deals(corpus.splits["train"])
    if corpus.source == "simulated" or not isinstance(
        reader, LearnedReader
    ):  # the first has only our own words
        return shipped_weights(reader), []
    if len(deals) < FEWEST_DEALS:
        few = f"{plural(len(deals), 'training deal')} in words, and training one takes {FEWEST_DEALS}"
        return shipped_weights(reader), [f"The shipped reader is used, since there are too few: {few}."]
    for _ in tracked(range(1), 1, "training the reader"):
        weights = train_reader(corpus.game, reader, deals)
    return as_arrays(weights), []


def _build_split(
    game: BargainingGame, source: str, reader: Reader, dialogues: Sequence[Dialogue]
) -> tuple[Split, list[set[str]]]:
    actions = np.full((len(dialogues), game.deadline), NO_MOVE, np.int16)
    remarks, messages, repairs = np.zeros_like(actions), [], []
    for index, dialogue in enumerate(dialogues):
        parsed = ParsedDialogue(game, dialogue, reader)
        moves, reasons = parsed.moves()
        actions[index, : len(moves)] = [game.action(move.act, move.offer) for move in moves]
        remarks[index, : len(moves)] = [move.remarks for move in moves]
        repairs.append(reasons)
        messages += [
            (index, t.speaker, t.text, t.act, t.intent, parsed.offer_id(t.offer), _price(t.offer))
            for t in parsed.turns
        ]
    columns = zip(MESSAGE_COLUMNS.items(), zip(*messages, strict=True), strict=True)
    scenarios = np.array([dialogue.scenario for dialogue in dialogues])
    prices = np.array([_price(dialogue.deal) for dialogue in dialogues])
    labels = {k: np.array([getattr(d, k) for d in dialogues], object) for k in ("origin", "outcome", "title")}
    split = record(
        game.spec.observer(game),
        scenarios,
        actions,
        source=source,
        agreed=np.array([dialogue.deal is not None for dialogue in dialogues]),
        payoffs=game.exact_payoffs(scenarios, prices),
        labels=labels | {"price": prices},
        messages={column: np.array(values, kind) for (column, kind), values in columns},
        remarks=remarks,
    )
    return split, repairs


def _price(offer: object) -> float:
    return offer if isinstance(offer, float) else np.nan
