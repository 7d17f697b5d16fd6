"""Builds a buffer from a corpus, by parsing its dialogues and replaying them through the game."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..buffer.contents import Buffer, Provenance
from ..buffer.file import load_buffer, require_replaceable, save_buffer
from ..buffer.split import AMOUNT, CONTEXT, MESSAGE_COLUMNS, Split, Table, join, record, stack
from ..core.bargaining import BargainingGame
from ..core.corpus import DEAL, NO_AGREEMENT, Corpus, Dialogue, Layout
from ..core.game import NO_MOVE, Array
from ..core.language import Reader
from ..display import plural
from ..errors import NegoError
from ..language.reader import LearnedReader, stored_weights
from ..progress import tracked
from ..workers import Spread, on_cores
from .garbage import seldom_collected
from .parsing import ParsedDialogue
from .redaction import redacted
from .training import FEWEST_DEALS, spoken_deals, train_reader

_CHUNK, _WORDLESS_CHUNK = 250, 4000  # dialogues in a task
_WORTH_A_PROCESS = 600  # dialogues with words, which take a few times as long to parse as a worker to start


class _Parsed(NamedTuple):
    dialogues: Table
    messages: Table
    repairs: Counter[frozenset[str]]


def write_buffer(
    corpus: Corpus, path: Path, keep: bool = False, overwrite: bool = False, redact: bool = False
) -> Buffer:
    """Build a buffer and save it. With `keep`, return the one that is there, as a resumed run must."""
    if keep and path.exists():
        kept = load_buffer(path)
        same = list(kept.provenance.checksums.values()) == list(corpus.checksums.values())
        if (
            not same
            or kept.provenance.redacted != redact
            or not (redact or kept.provenance.dataset == corpus.name)
        ):
            raise NegoError(f"{path} was built from other data. Start afresh with --overwrite.")
        return kept
    require_replaceable(path, overwrite)
    buffer = corpus_buffer(corpus)
    return save_buffer(redacted(buffer) if redact else buffer, path)


@seldom_collected()
def corpus_buffer(corpus: Corpus) -> Buffer:
    spoken = sum(dialogue.has_words for dialogues in corpus.splits.values() for dialogue in dialogues)
    size, parsed = _CHUNK if spoken else _WORDLESS_CHUNK, {}
    with on_cores(spoken // _WORTH_A_PROCESS) as spread:
        weights, note = _reader_weights(corpus, spread)
        reader = corpus.game.spec.language.reader_with(weights)
        reader = replace(reader, live=False) if isinstance(reader, LearnedReader) else reader
        parse = partial(_parse, corpus.game, corpus.layout, reader)
        for name, dialogues in corpus.splits.items():
            chunks = [dialogues[start : start + size] for start in range(0, len(dialogues), size)]
            parsed[name] = list(tracked(spread(parse, chunks), len(chunks), f"parsing {name}"))
        game, found = _complete(corpus, [part.dialogues for parts in parsed.values() for part in parts])
        report = {name: _report(parts, corpus.dropped.get(name, {})) for name, parts in parsed.items()}
        replay = partial(_record, game, corpus.source)
        splits = {name: join(list(spread(replay, parsed.pop(name)))) for name in corpus.splits}
    about = corpus.name, corpus.source, corpus.credit, corpus.licence, corpus.checksums
    provenance = Provenance(
        *about, corpus.notes + found + note, report, corpus.dropped_ids, corpus.repaired_ids
    )
    return Buffer(game.spec.observer(game), splits, provenance, reader_weights=weights)


def _complete(corpus: Corpus, parts: list[Table]) -> tuple[BargainingGame, list[str]]:
    """Fill in the private values that users' logs lack. Returns the game that suits them, and any note."""
    if corpus.layout is None:
        return corpus.game, []
    names = "scenario", "moves", "remarks", "owner", "inferred", "limits", "agreed", AMOUNT, CONTEXT
    logged, notes = stack([{name: part[name] for name in names} for part in parts]), []
    game = corpus.layout.suit(corpus.game, logged)
    if len(rows := np.flatnonzero(logged["inferred"] >= 0)):
        unknown = {name: each[rows] for name, each in logged.items()}
        rng = np.random.default_rng([corpus.seed, *b"infer"])
        logged["scenario"][rows] = corpus.layout.infer(game, unknown, rng)
        notes = [
            f"In {plural(len(rows), 'dialogue')}, one side's private values are inferred from its moves."
        ]
    notes += corpus.layout.limit_notes(game, logged)
    if corpus.context:
        game, logged["scenario"], logged[CONTEXT] = corpus.layout.in_context(game, logged, corpus.context)
        notes += corpus.layout.context_notes(game)
    ends = np.cumsum([0, *(len(part["moves"]) for part in parts)])
    for part, (start, end) in zip(parts, pairwise(ends), strict=True):
        part |= {name: logged[name][start:end] for name in ("scenario", CONTEXT)}
    return game, notes


def _report(parts: list[_Parsed], dropped: dict[str, int]) -> dict[str, object]:
    repairs, reasons = sum((part.repairs for part in parts), Counter[frozenset[str]]()), Counter[str]()
    for together, count in repairs.items():
        reasons.update(dict.fromkeys(sorted(together), count))
    kept = {"kept": repairs.total(), "kept_unrepaired": repairs[frozenset()]}
    return {**kept, "repaired": dict(reasons), "dropped": dict(dropped)}


def _reader_weights(corpus: Corpus, spread: Spread) -> tuple[dict[str, Array] | None, list[str]]:
    """The stored form of the reader for a corpus, and any note on it."""
    reader = corpus.game.spec.language.reader
    # A simulation has only our own words. Beside a column of offers, the words need not arrive at the deal.
    if corpus.source == "simulated" or corpus.has_offers or not isinstance(reader, LearnedReader):
        return stored_weights(reader), []
    if len(deals := spoken_deals(corpus.splits["train"])) < FEWEST_DEALS:
        few = f"{plural(len(deals), 'training deal')} in words, and training one takes {FEWEST_DEALS}"
        return stored_weights(reader), [f"The shipped reader is used, since there are too few: {few}."]
    for _ in tracked(range(1), 1, "training the reader"):
        weights = train_reader(corpus.game, deals, spread)
    return weights, []


def _parse(
    game: BargainingGame, layout: Layout | None, reader: Reader, dialogues: Sequence[Dialogue]
) -> _Parsed:
    def column(name: str, kind: type | None = None) -> Array:
        return np.array([getattr(dialogue, name) for dialogue in dialogues], kind)

    scenarios, titles = column("scenario"), column("title", object)
    played, messages, deals, repairs = [], [], [], Counter[frozenset[str]]()
    settings = game.spec.language.brief.settings(game, scenarios, titles)
    for index, (dialogue, setting) in enumerate(zip(dialogues, settings, strict=True)):
        parsed = ParsedDialogue(game, dialogue, reader, setting)
        mended = parsed.mend(layout, dialogue.terms) if layout else ()
        moves, reasons = parsed.moves()
        played += [
            (index, turn, game.action(act, offer), said) for turn, (act, offer, said) in enumerate(moves)
        ]
        repairs[frozenset((*reasons, *mended, *dialogue.repairs))] += 1
        deals.append(parsed.deal)
        messages += [
            (index, t.speaker, t.text, t.act, t.intent, parsed.offer_id(t.offer), _amount(t.offer))
            for t in parsed.turns
        ]
    actions = np.full((len(dialogues), game.deadline), NO_MOVE, game.init(scenarios[:1]).moves.dtype)
    remarks, (rows, turns, made, heard) = np.zeros(actions.shape, np.int16), np.array(played).T
    actions[rows, turns], remarks[rows, turns] = made, heard
    agreed, outcomes = np.array([deal is not None for deal in deals]), column("outcome", object)
    table = {"scenario": scenarios, "moves": actions, "remarks": remarks, "agreed": agreed, "title": titles}
    table |= {"origin": column("origin", object), AMOUNT: np.array(list(map(_amount, deals)))}
    table |= {
        "outcome": np.where(~agreed & (outcomes == DEAL), NO_AGREEMENT, outcomes),
        "limits": column("limits"),
        CONTEXT: column(CONTEXT, object),
    }
    table |= {name: column(name, np.int8) for name in ("owner", "inferred")}
    columns = zip(MESSAGE_COLUMNS.items(), zip(*messages, strict=True), strict=True)
    return _Parsed(table, {name: np.array(values, kind) for (name, kind), values in columns}, repairs)


def _record(game: BargainingGame, source: str, parsed: _Parsed) -> Split:
    table = parsed.dialogues
    labels = [
        "origin",
        "outcome",
        "title",
        AMOUNT,
        "inferred",
        "limits",
        *[CONTEXT] * bool(game.context_names),
    ]
    return record(
        game.spec.observer(game),
        table["scenario"],
        table["moves"],
        source=source,
        seats=table["owner"],
        agreed=table["agreed"],
        payoffs=game.deal_payoffs(table["scenario"], table[AMOUNT], table["limits"]),
        labels={name: table[name] for name in labels},
        messages=parsed.messages,
        remarks=table["remarks"],
    )


def _amount(offer: object) -> float:
    return offer if isinstance(offer, float) else np.nan
