"""Trains a reader on dialogues with no labels: a recorded deal says what the last offer must have been."""

from collections.abc import Sequence
from itertools import chain

from ..core.bargaining import BargainingGame
from ..core.context import Context
from ..core.corpus import Dialogue
from ..core.language import Reader
from ..core.turn import Turn
from ..language.fitting import Evidence, fit
from ..language.learned import Analysis, LearnedReader
from ..language.scorer import Weights, offering
from ..workers import Spread

FEWEST_DEALS, MOST_DEALS = 50, 1500  # with words. More would add little but time
LAST_MESSAGES = 8  # of a dialogue: its deal is nearly always stated among these
STIFFNESS, UNSPOKEN = 0.5, 0.001
_MOST_KEPT = 24  # analyses of a dialogue's messages, which take memory until it is parsed
_CHUNK = 250  # dialogues in a task
Analysed = list[tuple[Context, Analysis]]  # a dialogue's messages, each in the context that it was read in


def spoken_deals(dialogues: Sequence[Dialogue]) -> list[Dialogue]:
    return [d for d in dialogues if d.deal and d.has_words]


def train_reader(
    game: BargainingGame, reader: LearnedReader, deals: Sequence[Dialogue], spread: Spread
) -> tuple[Weights, dict[int, Analysed]]:
    """Weights near the reader's own, under which the dialogues arrive at their deals.

    With them comes what was analysed on the way, by the `id` of the dialogue, for `recalling`.
    """
    count = min(len(deals), MOST_DEALS)
    chosen = [deals[at * len(deals) // count] for at in range(count)]
    chunks = [chosen[start : start + _CHUNK] for start in range(0, count, _CHUNK)]
    parts = spread(lambda chunk: [_analyse(game, reader, dialogue) for dialogue in chunk], chunks)
    analysed = list(chain.from_iterable(parts))
    weights = fit(list(map(_evidence, chosen, analysed)), reader.weights, STIFFNESS, UNSPOKEN, steps=30)
    return weights, dict(zip(map(id, chosen), analysed, strict=True))


def recalling(reader: LearnedReader, analysed: Analysed) -> Reader:
    """The reader, spared analysing a message again in the same context. No analysis depends on weights."""
    known = {(each.ruled.speaker, each.ruled.text): (context, each) for context, each in analysed}

    def read(speaker: int, text: str, context: Context) -> Turn:
        before, analysis = known.get((speaker, text), (None, None))
        if analysis and before == context:
            return reader.choose(analysis, context)
        return reader(speaker, text, context)

    return read


def _analyse(game: BargainingGame, reader: LearnedReader, dialogue: Dialogue) -> Analysed:
    """The last messages' candidates, each in the context that the reader makes of the messages before it."""
    context = game.spec.language.brief.of_scenario(game, dialogue.scenario, dialogue.title)[0].context()
    analysed: Analysed = []
    for speaker, text in (message for message in dialogue.messages if not isinstance(message, Turn)):
        if analysed:
            context = context.after(reader.choose(analysed[-1][1], context))
        analysed.append((context, reader.analyse(speaker, text, context)))
    return analysed[-_MOST_KEPT:]


def _evidence(dialogue: Dialogue, analysed: Analysed) -> list[Evidence]:
    deal = dialogue.deal, analysed[0][0].mirror(dialogue.deal)
    return [
        Evidence(analysis.candidates, {offering(deal[analysis.ruled.speaker])})
        for _, analysis in analysed[-LAST_MESSAGES:]
    ]
