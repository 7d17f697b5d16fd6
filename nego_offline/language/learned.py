"""The reader that weighs a message's candidate readings, and knows when it is unsure."""

import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import safetensors.numpy

from ..core.context import Context
from ..core.game import Array
from ..core.language import Reader
from ..core.turn import CONFIRM, Turn
from .scorer import (
    NO,
    QUIT,
    TALK,
    YES,
    Candidates,
    Reading,
    Weights,
    WeightTable,
    as_arrays,
    from_arrays,
    offer_in,
    offering,
)

SHIPPED = Path(__file__).parents[1] / "shipped" / "readers"
# The confidence under which a reading is asked about: where the rules read the same, and where they do not.
SURE, SURE_ALONE = 0.7, 0.8
SURE_AGAINST = 0.95  # the same for a yes where the rules find a no, a goodbye or another offer
MISTAKEN = 0.25  # the same for a reader that follows the rules, which is to ask only about their mistakes
RULES_FAVOUR = 3  # how much likelier another reading must be, to replace a move that the rules find
_MILD = r"(?:(?:ok+|okay|k+|sure|alright|fine|yeah?|well|then|i)\W+)*"
_NONCOMMITTAL = (
    r"(?:ha(?:ha)+h?|lol|lmao|h+m+|mhm|oh|ah|wow|cool|nice|neat|sweet|right|guess|thanks|thank you|thx|ty)"
)
_WEAK_YES = re.compile(rf"\W*(?:{_MILD}{_NONCOMMITTAL}\W+){{1,3}}{_MILD}", re.IGNORECASE)  # "cool", "haha ok"


@dataclass(frozen=True)
class Analysis:
    """What a game's rules find in a message.

    Attributes:
        ruled: Their own reading.
        candidates: Every reading that it might have, that one among them.
        final: Whether an offer in it is a final one.
        small_talk: Its intent, if it makes no move.
        condition: The words of a condition in it, were it a yes or an offer.
        bargains: Whether it has the words of a yes or an offer, whatever it does with them.
        doubtful: The readings that must be asked about, however likely they are.
    """

    ruled: Turn
    candidates: Candidates
    final: bool
    small_talk: str
    condition: str | None
    bargains: bool
    doubtful: Container[Reading]


@dataclass(frozen=True)
class LearnedReader:
    """A game's reader.

    Attributes:
        name: The game's, which names the shipped weights.
        analyse: Finds the candidates, given the speaker, the text and the context.
        trained: Weights to use in place of the shipped ones.
        follows_rules: Whether it keeps the rules' reading, and only takes its confidence from the weights.
    """

    name: str
    analyse: Callable[[int, str, Any], Analysis]
    trained: Weights | None = field(default=None, repr=False)
    follows_rules: bool = False

    @property
    def weights(self) -> Weights:
        return _shipped(self.name) if self.trained is None else self.trained

    @cached_property
    def _table(self) -> WeightTable:
        return WeightTable(self.weights)

    def as_stored(self, arrays: Mapping[str, Array] | None) -> Self:
        """The reader of a buffer or a model. One that holds no weights was made when rules alone read."""
        return replace(
            self, trained=None if arrays is None else from_arrays(arrays), follows_rules=arrays is None
        )

    def __call__(self, speaker: int, text: str, context: Context) -> Turn:
        return self.choose(self.analyse(speaker, text, context), context)

    def choose(self, analysis: Analysis, context: Context) -> Turn:
        ruled, chances = reading_of(analysis.ruled), analysis.candidates.chances(self._table)
        if (standing := context.acceptable(analysis.ruled.speaker)) is not None:
            # Saying the standing offer back is a yes in other words, so the two are one reading.
            same = [YES, offering(standing)]
            kept = ruled if ruled in same else max(same, key=lambda each: chances.get(each, 0))
            chances[kept] = sum(chances.pop(each, 0) for each in same)
        denies = ruled == NO and context.last and context.last.intent == CONFIRM
        favour = RULES_FAVOUR if denies or ruled not in (TALK, NO) else 1
        best = max(chances, key=lambda each: chances[each] * (favour if each == ruled else 1))
        idle_yes = best == YES != ruled and standing is None and not context.in_question
        reading = ruled if self.follows_rules else TALK if idle_yes else best
        turn = analysis.ruled if reading == ruled else _as_turn(reading, analysis, context)
        turn = replace(turn, confidence=(confidence := min(chances.get(reading, 0), 1)))

        declines = reading == QUIT or (reading == NO and confidence > SURE_ALONE)
        if analysis.condition and not declines and (analysis.bargains or reading not in (TALK, NO)):
            conditional_yes = turn.offer is None and standing is not None
            return (replace(turn, act="accept", intent="agree") if conditional_yes else turn).doubted(
                analysis.condition
            )
        harmless = turn.act in ("talk", "reject") and not context.in_question
        alone = SURE_AGAINST if reading == YES and ruled != TALK else SURE_ALONE
        least = MISTAKEN if self.follows_rules else SURE if reading == ruled else alone
        sure = confidence >= least and reading not in analysis.doubtful
        sure &= not (reading == YES and _WEAK_YES.fullmatch(turn.text[:80] + " "))
        return turn if sure or harmless or reading in (TALK, NO) else turn.doubted()


def reading_of(turn: Turn) -> Reading:
    if turn.intent == "agree":
        return YES
    return (turn.act, None) if turn.offer is None else offering(turn.offer)


def _as_turn(reading: Reading, analysis: Analysis, context: Context) -> Turn:
    speaker, text = analysis.ruled.speaker, analysis.ruled.text
    if reading == YES:
        return Turn(speaker, text, "talk" if context.acceptable(speaker) is None else "accept", "agree")
    if (offer := offer_in(reading)) is not None:
        return Turn(
            speaker, text, "final" if analysis.final else "propose", context.intent_of(speaker, offer), offer
        )
    return Turn(speaker, text, reading[0], {NO: "refuse", QUIT: "quit", TALK: analysis.small_talk}[reading])


def shipped_weights(reader: Reader) -> dict[str, Array] | None:
    """The stored form of a game's reader as it ships; None for one that does not learn."""
    return as_arrays(reader.weights) if isinstance(reader, LearnedReader) else None


@cache
def _shipped(name: str) -> Weights:
    return from_arrays(safetensors.numpy.load_file(SHIPPED / f"{name}.safetensors"))
