"""Builds a buffer from a corpus, by parsing its dialogues and replaying them through the game."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from ..buffer.contents import Buffer, Provenance
from ..buffer.file import load_buffer, require_replaceable, save_in_parts
from ..buffer.spill import spilled
from ..buffer.split import (
    AMOUNT,
    CONTEXT,
    MESSAGE_COLUMNS,
    Split,
    Table,
    join,
    record,
)
from ..core.bargaining import NO_OFFER, BargainingGame
from ..core.corpus import DEAL, NO_AGREEMENT, Copies, Corpus, Dialogue, Layout
from ..core.game import NO_MOVE, Array
from ..core.language import Reader
from ..display import plural
from ..errors import NegoError
from ..language.reader import LearnedReader, stored_weights
from ..progress import tracked
from ..workers import Spread, on_cores, on_ray
from . import copies
from .copies import NO_SLOT, Models
from .garbage import seldom_collected
from .parsing import ParsedDialogue
from .redaction import redacted, without_words
from .training import FEWEST_DEALS, spoken_deals, train_reader

_CHUNK = 250  # dialogues that a task parses
_PART = 2**21  # the dialogues that a task replays, times the game's actions
_WORTH_A_PROCESS = 600  # dialogues with words, which take a few times as long to parse as a worker to start
_WORTH_A_REPLAY = 100_000  # dialogues, likewise
_LOGGED = "scenario", "moves", "remarks", "owner", "inferred", "limits", "agreed", AMOUNT


class _Part(NamedTuple):
    """Some consecutive dialogues of a split, with the columns that were `fitted` to all the logs."""

    split: str
    number: int
    models: Models
    copies: Copies
    fitted: Table


def write_buffer(
    corpus: Corpus,
    path: Path,
    keep: bool = False,
    overwrite: bool = False,
    redact: bool = False,
    workers: int = 1,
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
    buffer, parts = _prepared(corpus, workers)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(".parts", f".{path.name}.", path.parent) as folder:
        replay = partial(_record_in, Path(folder), redact, buffer.game, corpus.layout, corpus.source)
        return save_in_parts(redacted(buffer) if redact else buffer, _replayed(replay, parts), path)


def corpus_buffer(corpus: Corpus) -> Buffer:
    """Build a buffer in memory."""
    buffer, parts = _prepared(corpus)
    splits = _replayed(partial(_record, buffer.game, corpus.layout, corpus.source), parts)
    return replace(buffer, splits={name: join(own) for name, own in splits.items()})


@seldom_collected()
def _prepared(corpus: Corpus, workers: int = 1) -> tuple[Buffer, list[_Part]]:
    """The buffer without its splits, and the parts that they are replayed from."""
    parts, report = list[_Part](), {}
    spoken = sum(dialogue.has_words for dialogues in corpus.splits.values() for dialogue in dialogues)
    with on_cores(spoken // _WORTH_A_PROCESS) if workers == 1 else on_ray(workers) as spread:
        weights, note = _reader_weights(corpus, spread)
        reader = corpus.game.spec.language.reader_with(weights)
        reader = replace(reader, live=False) if isinstance(reader, LearnedReader) else reader
        parse = partial(_parse, corpus.game, corpus.layout, reader)
        for name, dialogues in corpus.splits.items():
            chunks = [dialogues[start : start + _CHUNK] for start in range(0, len(dialogues), _CHUNK)]
            parsed = tracked(spread(parse, chunks), len(chunks), f"parsing {name}")
            models, own = (
                Models.joined([each for each, _ in parsed]),
                corpus.copies.get(name) or copies.one_each(len(dialogues)),
            )
            repairs = [reasons for _, each in parsed for reasons in each]
            report[name] = _report(repairs, np.bincount(own.columns["model"]), corpus.dropped.get(name, {}))
            for part in copies.cut(own, -(-_PART // len(corpus.game.action_names))):
                used, part = copies.renumbered(part)
                parts.append(_Part(name, len(parts), models.take(used), part, {}))
    game, found = _complete(corpus, parts)
    about = corpus.name, corpus.source, corpus.credit, corpus.licence, corpus.checksums
    provenance = Provenance(
        *about, corpus.notes + found + note, report, corpus.dropped_ids, corpus.repaired_ids
    )
    return Buffer(game.spec.observer(game), {}, provenance, reader_weights=weights), parts


def _replayed(replay: Callable[[_Part], Split], parts: list[_Part]) -> dict[str, list[Split]]:
    splits: dict[str, list[Split]] = {part.split: [] for part in parts}
    with on_cores(sum(len(part.copies.columns["model"]) for part in parts) // _WORTH_A_REPLAY) as spread:
        for part, split in zip(parts, tracked(spread(replay, parts), len(parts), "replaying"), strict=True):
            splits[part.split].append(split)
    parts.clear()  # to make room for the writing
    return splits


def _complete(corpus: Corpus, parts: list[_Part]) -> tuple[BargainingGame, list[str]]:
    """Fill in the private values that users' logs lack. Returns the game that suits them, and any note."""
    if corpus.layout is None:
        return corpus.game, []
    ends = np.cumsum([len(part.copies.columns["model"]) for part in parts])
    spans, logged, notes = list(map(slice, [0, *ends], ends)), {}, []
    for part, span in zip(parts, spans, strict=True):
        table = copies.dialogues(corpus.game, corpus.layout, part.models, part.copies)
        for name in (*_LOGGED, *[CONTEXT] * bool(corpus.context)):
            if name not in logged:
                logged[name] = np.zeros((ends[-1], *table[name].shape[1:]), table[name].dtype)
            if name == CONTEXT or table[name].any():  # zeros that are never written take no memory
                logged[name][span] = table[name]
    game = corpus.layout.suit(corpus.game, logged)
    if count := int((inferred := logged["inferred"] >= 0).sum()):
        rows = slice(None) if inferred.all() else inferred
        unknown = {name: each[rows] for name, each in logged.items()}
        rng = np.random.default_rng([corpus.seed, *b"infer"])
        logged["scenario"][rows] = corpus.layout.infer(game, unknown, rng)
        notes = [f"In {plural(count, 'dialogue')}, one side's private values are inferred from its moves."]
    notes += corpus.layout.limit_notes(game, logged)
    if corpus.context:
        game, logged["scenario"], logged[CONTEXT] = corpus.layout.in_context(game, logged, corpus.context)
        notes += corpus.layout.context_notes(game)
    for part, span in zip(parts, spans, strict=True):
        part.copies.columns.pop(CONTEXT, None)
        part.fitted.update({name: logged[name][span] for name in ("scenario", CONTEXT) if name in logged})
    return game, notes


def _report(repairs: list[set[str]], counts: Array, dropped: dict[str, int]) -> dict[str, object]:
    """`repairs` are each model's, and `counts` say how many dialogues it stands for."""
    reasons, unrepaired = Counter[str](), 0
    for together, count in zip(repairs, counts.tolist(), strict=True):
        reasons.update(dict.fromkeys(sorted(together), count))
        unrepaired += count * (not together)
    kept = {"kept": int(counts.sum()), "kept_unrepaired": unrepaired}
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
) -> tuple[Models, list[set[str]]]:
    """The dialogues as tables, and the repairs that each took."""

    def column(name: str, kind: type | None = None) -> Array:
        return np.array([getattr(dialogue, name) for dialogue in dialogues], kind)

    scenarios, titles = column("scenario"), column("title", object)
    played, messages, deals, deal_slots, repairs = [], [], [], [], []
    settings = game.spec.language.brief.settings(game, scenarios, titles)
    for index, (dialogue, setting) in enumerate(zip(dialogues, settings, strict=True)):
        parsed = ParsedDialogue(game, dialogue, reader, setting)
        mended = parsed.mend(layout, dialogue.terms) if layout else ()
        moves, reasons = parsed.moves()
        amounts, offers = dialogue.amounts, list(map(parsed.offer_id, dialogue.amounts))
        played += [
            (index, turn, game.action(act, offer), said, _slot(offers, offer, NO_OFFER))
            for turn, (act, offer, said) in enumerate(moves)
        ]
        repairs.append({*reasons, *mended, *dialogue.repairs})
        deals.append(parsed.deal)
        deal_slots.append(_slot(amounts, parsed.deal))
        messages += [
            (
                index,
                t.speaker,
                t.text,
                t.act,
                t.intent,
                parsed.offer_id(t.offer),
                _amount(t.offer),
                _slot(amounts, t.offer),
            )
            for t in parsed.turns
        ]
    actions = np.full((len(dialogues), game.deadline), NO_MOVE, game.init(scenarios[:1]).moves.dtype)
    remarks, slots = np.zeros(actions.shape, np.int16), np.full(actions.shape, NO_SLOT, np.int8)
    rows, turns, *made = np.array(played).T
    actions[rows, turns], remarks[rows, turns], slots[rows, turns] = made
    agreed, outcomes = np.array([deal is not None for deal in deals]), column("outcome", object)
    table = {"scenario": scenarios, "moves": actions, "remarks": remarks, "agreed": agreed, "title": titles}
    table |= {"origin": column("origin", object), AMOUNT: np.array(list(map(_amount, deals)))}
    table |= {
        "outcome": np.where(~agreed & (outcomes == DEAL), NO_AGREEMENT, outcomes),
        "limits": column("limits"),
    }
    table |= {name: column(name, np.int8) for name in ("owner", "inferred")}
    table |= {"move_slots": slots, "deal_slot": np.array(deal_slots, np.int8)}
    columns = zip((MESSAGE_COLUMNS | {"slot": np.int8}).items(), zip(*messages, strict=True), strict=True)
    return Models(table, {name: np.array(values, kind) for (name, kind), values in columns}), repairs


def _slot(amounts: Sequence[Any], offer: Any, none: Any = None) -> int:
    return amounts.index(offer) if amounts and offer != none else NO_SLOT


def _record(game: BargainingGame, layout: Layout | None, source: str, part: _Part) -> Split:
    table = (
        copies.dialogues(game, layout, part.models, part.copies)
        | copies.labels(part.models, part.copies)
        | part.fitted
    )
    labels = "origin", "outcome", "title", AMOUNT, "inferred", "limits", *[CONTEXT] * bool(game.context_names)
    return record(
        game.spec.observer(game),
        table["scenario"],
        table["moves"],
        source=source,
        seats=table["owner"],
        agreed=table["agreed"],
        payoffs=game.deal_payoffs(table["scenario"], table[AMOUNT], table["limits"]),
        labels={name: table[name] for name in labels},
        messages=copies.messages(part.models, part.copies),
        remarks=table["remarks"],
    )


def _record_in(
    folder: Path, redact: bool, game: BargainingGame, layout: Layout | None, source: str, part: _Part
) -> Split:
    split = _record(game, layout, source, part)
    return spilled(without_words(split) if redact else split, folder / str(part.number))


def _amount(offer: object) -> float:
    return offer if isinstance(offer, float) else np.nan
