"""The reader that weighs a message's candidate readings, and knows when it is unsure."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Self

import safetensors.numpy

from ..core.context import Context
from ..core.game import Array
from ..core.language import Reader
from ..core.turn import UNCLEAR, Turn
from .scorer import (
    NO,
    QUIT,
    TALK,
    YES,
    Candidates,
    Reading,
    Weights,
    as_arrays,
    from_arrays,
    offer_in,
    offering,
)

SHIPPED = Path(__file__).parents[1] / "shipped" / "readers"
# The confidence under which a reading is asked about: where the rules read the same, and where they do not.
SURE, SURE_ALONE = 0.7, 0.85
WORTH_ASKING = (
    0.2  # a likelier yes, or offer that the rules find, is asked about even where mere talk is likelier still
)


@dataclass(frozen=True)
class Analysis:
    """What a game's rules find in a message.

    Attributes:
        ruled: Their own reading.
        candidates: Every reading that it might have, that one among them.
        final: Whether an offer in it is a final one.
        small_talk: Its intent, if it makes no move.
        condition: The words of a condition in it.
        garbled: Whether an offer in it must be asked about, however likely it is.
    """

    ruled: Turn
    candidates: Candidates
    final: bool
    small_talk: str
    condition: str | None
    garbled: bool = False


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

    def as_stored(self, arrays: Mapping[str, Array] | None) -> Self:
        """The reader of a buffer or a model. One that holds no weights was made when rules alone read."""
        return replace(
            self, trained=None if arrays is None else from_arrays(arrays), follows_rules=arrays is None
        )

    def __call__(self, speaker: int, text: str, context: Context) -> Turn:
        return self.choose(self.analyse(speaker, text, context), context)

    def choose(self, analysis: Analysis, context: Context) -> Turn:
        ruled, chances = analysis.ruled, analysis.candidates.chances(self.weights)
        # Saying the standing offer back is a yes in other words.
        standing = context.acceptable(ruled.speaker)
        yeses = {YES} if standing is None else {YES, offering(standing)}

        def chance(reading: Reading) -> float:
            return sum(chances.get(each, 0) for each in (yeses if reading in yeses else [reading]))

        def merit(reading: Reading) -> tuple[float, float]:
            return chance(reading), chances.get(reading, 0)

        reading = reading_of(ruled) if self.follows_rules else max(chances, key=merit)
        if reading in (TALK, NO) and not self.follows_rules:
            rivals = [YES] * (standing is not None and reading == TALK) + [offering(ruled.offer)] * bool(
                ruled.offer
            )
            reading = max(
                (each for each in rivals if chance(each) > WORTH_ASKING), key=merit, default=reading
            )
        turn = ruled if self.follows_rules else _as_turn(reading, analysis, context)
        confidence = min(chance(reading), 1)
        if analysis.condition and reading != QUIT and (reading != NO or confidence < SURE_ALONE):
            if turn.offer is None:
                turn = replace(turn, act="talk", intent="agree" if standing is not None else turn.intent)
            return replace(turn, condition=analysis.condition, confidence=confidence)
        least = SURE if reading_of(ruled) in (yeses if reading in yeses else [reading]) else SURE_ALONE
        unsure = reading not in (TALK, NO) and (confidence < least or (analysis.garbled and turn.offer))
        return replace(turn, intent=UNCLEAR if unsure else turn.intent, confidence=confidence)


def reading_of(turn: Turn) -> Reading:
    if turn.intent == "agree":
        return YES
    return (turn.act, None) if turn.offer is None else offering(turn.offer)


def _as_turn(reading: Reading, analysis: Analysis, context: Context) -> Turn:
    speaker, text = analysis.ruled.speaker, analysis.ruled.text
    if reading == YES:
        if analysis.ruled.intent == "agree":  # the rules know when a yes gives in to an earlier offer
            return analysis.ruled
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
