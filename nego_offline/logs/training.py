"""Trains a reader on dialogues with no labels: a recorded deal says what the last offer must have been."""

from collections.abc import Sequence

from ..core.bargaining import BargainingGame
from ..core.corpus import Dialogue
from ..core.turn import Turn
from ..language.fitting import Evidence, fit
from ..language.learned import LearnedReader
from ..language.scorer import Weights, offering

FEWEST_DEALS, MOST_DEALS = 50, 1500  # with words. More would add little but time
LAST_MESSAGES = 8  # of a dialogue: its deal is nearly always stated among these
STIFFNESS, UNSPOKEN = 0.5, 0.001


def spoken_deals(dialogues: Sequence[Dialogue]) -> list[Dialogue]:
    return [d for d in dialogues if d.deal and d.has_words]


def train_reader(game: BargainingGame, reader: LearnedReader, deals: Sequence[Dialogue]) -> Weights:
    """Weights near the reader's own, under which the dialogues arrive at their deals."""
    chosen = [
        deals[at * len(deals) // min(len(deals), MOST_DEALS)] for at in range(min(len(deals), MOST_DEALS))
    ]
    return fit(
        [_evidence(game, reader, dialogue) for dialogue in chosen],
        reader.weights,
        STIFFNESS,
        UNSPOKEN,
        steps=30,
    )


def _evidence(game: BargainingGame, reader: LearnedReader, dialogue: Dialogue) -> list[Evidence]:
    """Each message's candidates, in the context that the reader makes of the messages before it."""
    context = game.spec.language.brief.of_scenario(game, dialogue.scenario, dialogue.title)[0].context()
    deal, evidence = (dialogue.deal, context.mirror(dialogue.deal)), []
    for speaker, text in (message for message in dialogue.messages if not isinstance(message, Turn)):
        analysis = reader.analyse(speaker, text, context)
        evidence.append(Evidence(analysis.candidates, {offering(deal[speaker])}))
        context = context.after(reader.choose(analysis, context))
    return evidence[-LAST_MESSAGES:]
