"""Parses a corpus and replays it through the game."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..corpora.corpus import Corpus, Dialogue
from ..errors import NegoError
from ..games.bargaining import NO_OFFER, Act
from ..games.base import NO_MOVE
from ..games.brief import DivisionBrief
from ..games.division import DivisionGame
from ..language.parser import parse_dialogue
from ..language.turn import Turn
from ..progress import Track, untracked
from .contents import Buffer, Provenance
from .file import load_buffer, require_replaceable, save_buffer
from .repair import Move, ends_on_deal, fit_moves
from .split import MESSAGE_COLUMNS, Split, record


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
    for name, dialogues in corpus.splits.items():
        splits[name], repairs = _build_split(corpus, name, track)
        report[name] = {
            "kept": len(dialogues),
            "kept_unrepaired": repairs.count(set()),
            "repaired": dict(Counter(reason for reasons in repairs for reason in sorted(reasons))),
            "dropped": dict(corpus.dropped.get(name, {})),
        }
    provenance = Provenance(
        corpus.name, corpus.source, corpus.credit, corpus.licence, corpus.checksums, corpus.notes, report
    )
    return Buffer(corpus.game, splits, provenance)


def read_turns(game: DivisionGame, dialogue: Dialogue) -> list[Turn]:
    counts, values = (dict(zip(game.items, row.tolist(), strict=True)) for row in dialogue.scenario[:2])
    brief = DivisionBrief({item: int(count) for item, count in counts.items()}, values)
    return parse_dialogue([(at % 2, text) for at, text in enumerate(dialogue.messages)], brief)


def move_of(game: DivisionGame, turn: Turn) -> Move:
    offer = NO_OFFER if turn.offer is None else game.offer_of([turn.offer[item] for item in game.items])
    return Move(Act[turn.act.upper()], offer)


def recorded_deal(game: DivisionGame, dialogue: Dialogue) -> Sequence[int] | None:
    """The deal as each seat would propose it."""
    if dialogue.deal is None:
        return None
    rest = dialogue.scenario[0].astype(int) - dialogue.deal
    return game.offer_of(dialogue.deal), game.offer_of(rest.tolist())


def states_deal(game: DivisionGame, dialogue: Dialogue) -> bool:
    """Whether the last offer parsed from the words alone is the recorded deal: the parser's benchmark."""
    deal = recorded_deal(game, dialogue)
    return deal is not None and ends_on_deal(
        [move_of(game, turn) for turn in read_turns(game, dialogue)], deal
    )


def _build_split(corpus: Corpus, name: str, track: Track) -> tuple[Split, list[set[str]]]:
    game, dialogues = corpus.game, corpus.splits[name]
    actions = np.full((len(dialogues), game.deadline), NO_MOVE, np.int16)
    messages, repairs = [], []
    for index in track(range(len(dialogues)), f"parsing {name}"):
        turns = read_turns(game, dialogues[index])
        said = [move_of(game, turn) for turn in turns]
        moves, reasons = fit_moves(said, recorded_deal(game, dialogues[index]), game.deadline)
        actions[index, : len(moves)] = [game.action(*move) for move in moves]
        repairs.append(reasons)
        messages += [
            (index, t.speaker, t.text, t.act, t.intent, m.offer) for t, m in zip(turns, said, strict=True)
        ]
    columns = zip(MESSAGE_COLUMNS.items(), zip(*messages, strict=True), strict=True)
    split = record(
        game,
        np.array([dialogue.scenario for dialogue in dialogues]),
        actions,
        source=corpus.source,
        agreed=np.array([dialogue.deal is not None for dialogue in dialogues]),
        labels={key: np.array([getattr(d, key) for d in dialogues], object) for key in ("origin", "outcome")},
        messages={column: np.array(values, kind) for (column, kind), values in columns},
    )
    return split, repairs
