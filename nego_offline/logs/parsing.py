"""Parses one dialogue into turns, and those into the game's moves."""

from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from typing import Any

from ..core.bargaining import NO_OFFER, Act, BargainingGame
from ..core.corpus import DEAL, Dialogue, Layout
from ..core.language import Reader, Setting
from ..core.turn import FORMAL, Turn
from ..language.dialogue import read_dialogue, read_with
from .acts import FAR_OFF, MISTYPED, as_talk
from .repair import ParsedMove, fit_moves

_ACTS = {act.label: act for act in Act}
_fit_moves = lru_cache(2**16)(fit_moves)  # threads without words are short, and most have been seen before


class ParsedDialogue:
    """A recorded dialogue, with each message read as a turn.

    Attributes:
        deal: As `Dialogue.deal`, even where only the acts say what it was.
    """

    def __init__(
        self,
        game: BargainingGame,
        dialogue: Dialogue,
        reader: Reader | None = None,
        setting: Setting | None = None,
    ) -> None:
        language = game.spec.language
        setting = setting or language.brief.settings(game, dialogue.scenario[None], [dialogue.title])[0]
        self._setting, self._deadline, context = setting, game.deadline, setting.context
        self.turns = [message for message in dialogue.messages if isinstance(message, Turn)]
        self._wishes: dict[str, list[Any]] = {}  # by a message's text
        if len(self.turns) < len(dialogue.messages) or any(turn.text for turn in self.turns):
            context = context.as_logged(dialogue.texts)
            readings = read_dialogue(dialogue.messages, context, reader := reader or language.reader)
            stated = (read_with(reader, turn.speaker, turn.text, context) for turn in self.turns if turn.text)
            self._wishes = {each.turn.text: each.wishes for each in (*readings, *stated) if each.wishes}
            self.turns = [reading.turn for reading in readings]
        self.deal = self._accepted() if dialogue.deal is None and dialogue.outcome == DEAL else dialogue.deal
        if self.offer_id(self.deal) == NO_OFFER:  # a yes to an offer that lacks a term
            self.deal = None
        self._deal = self.deal and (self.deal, context.mirror(self.deal))  # as each seat would propose it

    def mend(self, layout: Layout, terms: Any) -> set[str]:
        """Make talk of far-off offers in words, and the deal of a mistyped last offer. Returns any repair."""
        repairs = set()
        for at, turn in enumerate(self.turns):
            if turn.offer is not None and layout.is_mistyped(turn.offer, terms, self.deal):
                self.turns[at] = as_talk(turn)
                repairs.add(FAR_OFF)
        offered = [at for at, turn in enumerate(self.turns) if _offers(turn)] if self._deal else []
        if offered and (last := self.turns[offered[-1]]).offer is None and not self.states_deal(self.turns):
            self.turns[offered[-1]] = replace(last, act="propose", offer=self._deal[last.speaker])
        return repairs

    def offer_id(self, offer: Any) -> int:
        return NO_OFFER if offer is None else self._setting.offer_id(offer)

    def _accepted(self) -> Any:
        """The other side's last offer before the last formal accept, from seat 0's side."""
        at = max(at for at, turn in enumerate(self.turns) if (turn.act, turn.intent) == ("accept", FORMAL))
        for turn in reversed(self.turns[:at]):
            if _offers(turn) and turn.speaker != self.turns[at].speaker:
                return turn.offer and self._setting.context.mirror(turn.offer) if turn.speaker else turn.offer
        return None

    def moves(self) -> tuple[list[ParsedMove], set[str]]:
        """Legal moves that end as recorded, and the repairs that they took. Neither may be changed."""
        runs = groupby(self._up_to_formal_answer(), attrgetter("speaker"))
        said = tuple(self._move_of(list(run)) for _, run in runs)
        return _fit_moves(said, self._deal and tuple(map(self.offer_id, self._deal)), self._deadline)

    def _move_of(self, run: list[Turn]) -> ParsedMove:
        """The move that one speaker's run of messages makes: an offer, else a stance, else mere talk."""
        turn, game = run[0], self._setting.game
        if len(run) > 1:
            turn = max(
                reversed(run), key=lambda turn: (turn.offer is not None, turn.act != "talk", turn.maybe_yes)
            )
        act = "accept" if turn.maybe_yes and not turn.condition else turn.act
        if (offer := self.offer_id(turn.offer)) == NO_OFFER and turn.offer is not None:
            act = "talk"
        wishes = [wish for each in run for wish in self._wishes.get(each.text, ())] if self._wishes else []
        return ParsedMove(_ACTS[act], offer, game.spec.language.remarks(game, wishes) if wishes else 0)

    def states_deal(self, turns: list[Turn]) -> bool:
        """Whether the last offer among `turns` is the recorded deal."""
        last = next((turn for turn in reversed(turns) if turn.offer is not None), None)
        return bool(self._deal and last and last.offer == self._deal[last.speaker])

    def _up_to_formal_answer(self) -> list[Turn]:
        """The turns up to the answer to a formal offer, which can only be taken or left."""
        if not (offers := [turn for turn in self.turns if turn.act == "final" and turn.intent == FORMAL]):
            return self.turns
        offer = next((turn for turn in offers if self.states_deal([turn])), offers[0])
        before = self.turns[: self.turns.index(offer)]
        said = [turn for turn in before if turn.move.act != "talk"]
        if said and said[-1].move.act == "accept" and self.states_deal(before):
            return before  # the formal offer only files a deal that was struck in words
        formal = (turn for turn in self.turns if turn.intent == FORMAL)
        answers = [turn for turn in formal if turn.speaker != offer.speaker and turn.act != "final"]
        return [*before, offer, *(replace(t, act="quit") if t.act == "reject" else t for t in answers[:1])]


def _offers(turn: Turn) -> bool:
    """Whether it has an offer, or was meant to."""
    return turn.offer is not None or turn.intent == MISTYPED


def states_deal(game: BargainingGame, dialogue: Dialogue, reader: Reader | None = None) -> bool:
    """Whether the last offer parsed from the words alone is the recorded deal: the readers' benchmark."""
    words = tuple(message for message in dialogue.messages if not isinstance(message, Turn))
    parsed = ParsedDialogue(game, replace(dialogue, messages=words), reader)
    return parsed.states_deal(parsed.turns)
