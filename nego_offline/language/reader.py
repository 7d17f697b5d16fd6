"""The one reader of the spoken games. It weighs a message's readings, and knows when it is unsure."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import safetensors.numpy

from ..core.context import Context
from ..core.game import Array
from ..core.language import FullReader, Reader
from ..core.turn import UNCLEAR, Notes, Reading, Turn
from .analysis import CONDITION, NO, NONSENSE, QUIT, SILENT, TALK, YES, Analysis, Outcome, offer_in, offering
from .encoder import Head, encoder
from .phrases import tags_of
from .questions import add_questions, find_questions
from .scorer import Chances, WeightTable

SHIPPED = Path(__file__).parents[1] / "shipped" / "reader"
_MILD = r"(?:(?:ok+|okay|k+|sure|alright|fine|yeah?|well|then|i)\W+)*"
_NOISES = "(?:ha)+h?|lol|lmao|h+m+|mhm|oh|ah|wow"
_FAINT = rf"(?:{_NOISES}|cool|nice|neat|sweet|right|guess|good for you|thanks?( you)?|thx|ty)"
_WEAK_YES = re.compile(rf"\W*(?:{_MILD}{_FAINT}\W+){{1,3}}{_MILD}", re.IGNORECASE)  # "cool", "haha ok"
_FINAL = re.compile(r"FINAL|(^|NUMBER |MONEY )final$")  # over a clause's tags
_NOT_FINAL = re.compile(r"(NOT (\S+ ){0,3}|your )FINAL")


@dataclass(frozen=True, eq=False)
class LearnedReader(FullReader):
    """The reader, for one game.

    Attributes:
        analysis: The game's `Analysis` class, which gives its vocabulary and builds its offers.
        trained: Stored weights to use in place of the shipped ones.
        live: Whether to use the encoder and look for questions. Logs are read with it off, for speed.
    """

    analysis: type[Analysis]
    trained: Mapping[str, Array] | None = field(default=None, repr=False)
    live: bool = True

    @property
    def weights(self) -> Mapping[str, Array]:
        """The built-in scorer's weights, in their stored form."""
        return self.trained or _shipped("scorer")

    @cached_property
    def _table(self) -> WeightTable:
        return WeightTable(self.trained) if self.trained else _shipped_table("scorer")

    def with_weights(self, weights: Mapping[str, Array] | None) -> Self:
        return replace(self, trained=weights)

    def analyse(self, speaker: int, text: str, context: Context) -> Analysis:
        analysis = self.analysis(speaker, text, context, encoder() if self.live else None)
        if self.live:
            add_questions(analysis)
        return analysis

    def read(self, speaker: int, text: str, context: Context) -> Reading:
        return self.choose(self.analyse(speaker, text, context))

    def choose(self, analysis: Analysis) -> Reading:
        candidates, parts = analysis.candidates, analysis.candidates.unpacked()
        scores = self._table.scores(*parts)
        if analysis.vectors is not None:
            scores += _shipped_table("correction").scores(*parts)
            scores[list(candidates.spans)] += _head().scores(analysis)
        return reading_of(analysis, candidates.chances(scores))


def reading_of(analysis: Analysis, chances: Chances) -> Reading:
    """The likeliest reading, in doubt if it is not likely enough or has a condition."""
    context, speaker, moves = analysis.context, analysis.speaker, dict(analysis.moves(chances))
    asks = any("asks" in each.marks for each in analysis.clauses)
    if (standing := context.acceptable(speaker)) is not None:
        # Saying the standing offer back is a yes in other words, so the two are one reading.
        same = [YES, offering(standing)]
        kept = max(same, key=lambda each: moves.get(each, 0)) if asks or _is_final(analysis) else YES
        moves[kept] = sum(moves.pop(each, 0) for each in same)
    if moves.get(NO, 1) < analysis.sure:  # a no is never confirmed, so an unsure one counts as talk
        moves[NO], moves[TALK] = 0, max(moves[NO], moves[TALK])
    move = max(moves, key=moves.__getitem__)
    questions, unsettled = find_questions(analysis, chances), analysis.unsettled(move)
    settled, terms = unsettled or (move, ())
    turn = _as_turn(settled, analysis, asks or bool(questions))
    turn, plain = replace(turn, confidence=min(moves[move], 1)), chances[CONDITION][None]

    may_agree = standing is not None and move in (TALK, NO) and moves.get(YES, 0) > 0.1
    if turn.offer is not None or turn.act == "accept" or may_agree:
        likeliest = max(chances[CONDITION], key=lambda span: chances[CONDITION][span] * bool(span))
        certain = analysis.objection(turn.offer or standing) if not may_agree else None
        if condition := certain or (plain < 0.5 and likeliest):
            turn = replace(turn, act="accept", intent="agree") if may_agree else turn
            turn = turn.doubted(analysis.quoted(condition))
        elif not may_agree:
            turn = replace(turn, confidence=turn.confidence * plain)
    if move == YES and _WEAK_YES.fullmatch(turn.text[:80] + " "):
        turn = replace(turn, confidence=turn.confidence / 2)
    unsure = turn.confidence < analysis.sure or unsettled or analysis.is_doubtful(move)
    binding = turn.act not in ("talk", "reject") or (move == YES and context.in_question)
    turn = turn.doubted() if unsure and binding and not turn.condition else turn
    notes = Notes(questions, terms, analysis.message.is_mail)
    return Reading(turn, () if unsettled else analysis.alternatives(move), analysis.wishes(move), notes)


def _as_turn(move: Outcome, analysis: Analysis, asks: bool) -> Turn:
    speaker, text, context = analysis.speaker, analysis.text, analysis.context
    if move == YES:
        return context.assent(speaker, text)
    if move not in SILENT:
        offer, act = offer_in(move), "final" if _is_final(analysis) else "propose"
        return Turn(speaker, text, act, context.intent_of(speaker, offer), offer)
    if move in (NO, QUIT):
        return Turn(speaker, text, move[0], "refuse" if move == NO else "quit")
    if move == NONSENSE or not analysis.clauses:
        return Turn(speaker, text, "talk", UNCLEAR)
    tags = tags_of(analysis.words) if len(analysis.words) < 10 else set()
    small_talk = "ask" if asks else "greet" if "GREET" in tags else "thank" if "THANKS" in tags else "inform"
    return Turn(speaker, text, "talk", small_talk if move == TALK else move[0])


def _is_final(analysis: Analysis) -> bool:
    """Whether an offer is called final. That leaves no room for a counter-offer, so it is never guessed."""
    said = (
        " ".join(word.text if word.text in ("your", "final") else word.tag for word in words)
        for clause in analysis.clauses
        if "asks" not in clause.marks and (words := analysis.words[clause.span.start : clause.span.stop])
    )
    return any(_FINAL.search(tags) and not _NOT_FINAL.search(tags) for tags in said)


def stored_weights(reader: Reader) -> dict[str, Array] | None:
    """The stored form of a reader; None for one that does not learn."""
    return dict(reader.weights) if isinstance(reader, LearnedReader) else None


@cache
def _shipped(name: str) -> dict[str, Array]:
    return safetensors.numpy.load_file(SHIPPED / f"{name}.safetensors")


@cache
def _shipped_table(name: str) -> WeightTable:
    return WeightTable(_shipped(name))


@cache
def _head() -> Head:
    return Head(SHIPPED / "head.onnx")
