"""Trains a reader on dialogues with no labels: a recorded deal says what the last offer must have been."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from ..buffer.contents import Buffer
from ..buffer.split import AMOUNT
from ..core.bargaining import BargainingGame
from ..core.corpus import DEAL, Dialogue
from ..core.game import Array
from ..core.turn import FORMAL, Turn
from ..language.analysis import SILENT
from ..language.fitting import Evidence, fit
from ..language.reader import LearnedReader
from ..language.scorer import as_arrays, from_arrays, is_current
from ..workers import Spread, in_process

FEWEST_DEALS, MOST_DEALS = 50, 1500  # with words. More would add little but time
LAST_MESSAGES = 8  # of a dialogue: its deal is nearly always stated among these
STIFFNESS, UNSPOKEN = 2.0, 0.005
_CHUNK = 250  # dialogues in a task


def spoken_deals(dialogues: Sequence[Dialogue]) -> list[Dialogue]:
    return [d for d in dialogues if d.deal and d.has_words]


def train_reader(
    game: BargainingGame, deals: Sequence[Dialogue], spread: Spread = in_process
) -> dict[str, Array]:
    """Stored weights near the shipped ones, under which the dialogues arrive at their deals."""
    reader, count = replace(game.spec.language.reader, live=False), min(len(deals), MOST_DEALS)
    chosen = [deals[at * len(deals) // count] for at in range(count)]
    chunks = [chosen[start : start + _CHUNK] for start in range(0, count, _CHUNK)]
    parts = spread(lambda chunk: [_evidence(game, reader, dialogue) for dialogue in chunk], chunks)
    return as_arrays(
        fit(list(chain.from_iterable(parts)), from_arrays(reader.weights), STIFFNESS, UNSPOKEN, steps=30)
    )


def _evidence(game: BargainingGame, reader: LearnedReader, dialogue: Dialogue) -> list[Evidence]:
    """The last messages' candidates, each in the context that the reader makes of the messages before it."""
    context = game.spec.language.brief.of_scenario(game, dialogue.scenario, dialogue.title)[0].first_context()
    context = context.as_logged(dialogue.texts)
    deal, evidence = (dialogue.deal, context.mirror(dialogue.deal)), []
    for speaker, text in (message for message in dialogue.messages if not isinstance(message, Turn)):
        analysis = reader.analyse(speaker, text, context)
        evidence.append(Evidence(analysis.candidates, analysis.wanted(deal[speaker]), SILENT))
        context = context.after(reader.choose(analysis).turn)
    return evidence[-LAST_MESSAGES:]


def current_weights(buffer: Buffer) -> Mapping[str, Array] | None:
    """A buffer's reader, or None for the shipped one. An older one is trained again from its text."""
    if is_current(buffer.reader_weights):
        return buffer.reader_weights
    if buffer.provenance.simulated or not isinstance(buffer.game.spec.language.reader, LearnedReader):
        return None
    if len(deals := list(_stored_deals(buffer))) >= FEWEST_DEALS:
        return train_reader(buffer.game, deals)
    note_shipped_reader(buffer.path or "The buffer")
    return None


def note_shipped_reader(stored: object) -> None:
    warnings.warn(
        f"{stored} has an older reader, and too little text at hand to train that again. "
        "The shipped one reads for it.",
        stacklevel=1,
    )


def _stored_deals(buffer: Buffer) -> Iterator[Dialogue]:
    """The training dialogues that have words and a deal, as a corpus would give them."""
    game, train = buffer.game, buffer.split("train")
    table, said = train.dialogues, dict[int, list[tuple[int, str]]]()
    for row, speaker, text, intent in zip(
        *(train.messages[n] for n in ("dialogue", "speaker", "text", "intent")), strict=True
    ):
        if text and intent != FORMAL and table["agreed"][row]:
            said.setdefault(row, []).append((int(speaker), text))
    for row, messages in said.items():
        scenario, title, end = (
            table["scenario"][row],
            table["title"][row],
            game.replay(table["scenario"][[row]], table["moves"][[row]]),
        )
        brief = game.spec.language.brief.of_scenario(game, scenario, title)[0]
        deal = (
            float(table[AMOUNT][row])
            if np.isfinite(table[AMOUNT][row])
            else brief.offer_at(game, end.offer[0])
        )
        yield Dialogue(
            "",
            scenario,
            tuple(messages),
            brief.first_context().mirror(deal) if end.proposer[0] else deal,
            DEAL,
            title,
        )
