"""Parses one dialogue into turns, and those into the game's moves."""

from dataclasses import replace
from itertools import groupby
from typing import Any

from ..core.bargaining import NO_OFFER, Act, BargainingGame
from ..core.corpus import Dialogue
from ..core.language import Reader
from ..core.turn import FORMAL, Turn
from ..language.reader import read_dialogue
from .repair import ParsedMove, fit_moves


class ParsedDialogue:
    """A recorded dialogue, with each message read as a turn."""

    def __init__(self, game: BargainingGame, dialogue: Dialogue, reader: Reader | None = None) -> None:
        self._game, reader = game, reader or game.spec.language.reader
        self._brief = game.spec.language.brief.of_scenario(game, dialogue.scenario, dialogue.title)[0]
        # The recorded deal, as each seat would propose it.
        self._deal = dialogue.deal and (dialogue.deal, self._brief.context().mirror(dialogue.deal))
        self.turns = read_dialogue(dialogue.messages, self._brief.context(), reader)

    def offer_id(self, offer: Any) -> int:
        return NO_OFFER if offer is None else self._brief.offer_id(self._game, offer)

    def moves(self) -> tuple[list[ParsedMove], set[str]]:
        """Legal moves that end as recorded, and the repairs that they took."""
        runs = groupby(self._up_to_formal_answer(), lambda turn: turn.speaker)
        said = [self._move_of(list(run)) for _, run in runs]
        deal = self._deal and [self.offer_id(offer) for offer in self._deal]
        return fit_moves(said, deal, self._game.deadline)

    def _move_of(self, run: list[Turn]) -> ParsedMove:
        """The move that one speaker's run of messages makes: an offer, else a stance, else mere talk."""
        turn = max(
            reversed(run), key=lambda turn: (turn.offer is not None, turn.act != "talk", turn.maybe_yes)
        )
        remarks = self._game.spec.language.remarks(self._game, "\n".join(turn.text for turn in run))
        return ParsedMove(
            Act[(turn.act if turn.condition else turn.move.act).upper()], self.offer_id(turn.offer), remarks
        )

    def states_deal(self, turns: list[Turn]) -> bool:
        """Whether the last offer among `turns` is the recorded deal."""
        last = next((turn for turn in reversed(turns) if turn.offer is not None), None)
        return bool(self._deal and last and last.offer == self._deal[last.speaker])

    def _up_to_formal_answer(self) -> list[Turn]:
        """The turns up to the answer to a formal offer, which can only be taken or left."""
        formal = [turn for turn in self.turns if turn.intent == FORMAL]
        offers = [turn for turn in formal if turn.act == "final"]
        if not offers:
            return self.turns
        offer = next((turn for turn in offers if self.states_deal([turn])), offers[0])
        before = self.turns[: self.turns.index(offer)]
        said = [turn for turn in before if turn.move.act != "talk"]
        if said and said[-1].move.act == "accept" and self.states_deal(before):
            return before  # the formal offer only files a deal that was struck in words
        answers = [turn for turn in formal if turn.speaker != offer.speaker and turn.act != "final"]
        return [*before, offer, *(replace(t, act="quit") if t.act == "reject" else t for t in answers[:1])]


def states_deal(game: BargainingGame, dialogue: Dialogue, reader: Reader | None = None) -> bool:
    """Whether the last offer parsed from the words alone is the recorded deal: the readers' benchmark."""
    words = tuple(message for message in dialogue.messages if not isinstance(message, Turn))
    parsed = ParsedDialogue(game, replace(dialogue, messages=words), reader)
    return parsed.states_deal(parsed.turns)
