"""A conversation in which a person stays in charge: its owner can take over, and can approve the deal."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from ..core.bargaining import Act, BargainingGame
from ..core.context import Context
from ..core.turn import FORMAL, Move, Turn
from ..core.view import View
from ..errors import NegoError
from ..language.reader import read_text
from .conversation import AGENT, PARTNER, Conversation, Message

PENDING = "pending"  # the intent of the turn that says that a deal waits for the owner


class Supervised(Conversation):
    """A conversation with an owner. A call that raises may leave it changed: restore it from its last save.

    Attributes:
        approval: Whether a deal waits for the owner's yes.
        taken_over: Whether the owner answers, and the agent is silent.
        pending: Whether the partner has agreed to a deal that waits for the owner.
    """

    approval = taken_over = pending = False
    _manual: frozenset[int] = frozenset()  # the turns at which the agent was not in charge
    _played = 0  # the turns that the game has caught up with

    @property
    def game(self) -> BargainingGame:
        """The model's game, as it was fitted to the brief."""
        return self._game

    @property
    def table(self) -> Context:
        """The offers that can be agreed to. A doubtful one is gone, and an unanswered yes is an offer."""
        context = self._context
        if context.without_last:
            return replace(context.without_last, recent=context.recent)
        if context.last and context.last.speaker == PARTNER and context.last.act == "accept":
            agreed = Turn(PARTNER, "", "propose", FORMAL, context.standing(PARTNER))
            return replace(context.after(agreed), recent=context.recent)
        return context

    @property
    def owners_turns(self) -> list[int]:
        """Where in `turns` the owner spoke."""
        turns = ((at, turn) for at, turn in enumerate(self.turns) if at in self._manual)
        return [at for at, turn in turns if turn.speaker == AGENT and turn.intent != PENDING]

    def receive(self, message: Message) -> None:
        """Take the partner's message, and answer it unless that is for the owner to do."""
        if not (self.taken_over or self.pending):
            self.reply(message)
            return
        self._context = self.table
        self._note_manual(heard := self._hear(message))
        if heard.act == "quit" and not heard.in_doubt:
            self._say(Move("quit"))
        elif not (self.taken_over or self.pending):
            self._resume()

    def speak(self, text: str | None = None, move: Move | None = None) -> None:
        """Say something as the owner. Words alone are read for their move, and a move alone is worded."""
        self._context = context = self.table
        if move is None:
            self._note_manual(self._read_owner(text or ""))
            return
        move = self._checked(Turn(AGENT, "", move.act, FORMAL, move.offer), AGENT).move
        text = text or self._speaker(AGENT, move, context, self._rng)
        self._note_manual(Turn(AGENT, text, move.act, context.intent_of_move(AGENT, move), move.offer))

    def hand_back(self) -> None:
        """Put the agent in charge again. It answers the partner, if the partner spoke last."""
        self.taken_over = False
        if self.pending and not self.approval:
            self._context = self.table
            self._say(Move("accept"))
        elif not self.pending and self.turns and self.turns[-1].speaker == PARTNER:
            self._resume()

    def deciding(self, turn: int) -> "Supervised":
        """A copy at the moment of one of the agent's turns, whose `decision` is the one for that turn."""
        parts: dict[str, Any] = self._parts | {"deadline": self._game.deadline}
        earlier = Supervised(self.brief, minimum=self._minimum, **parts)
        said = {"turns": self.turns[: max(turn - 1, 0)], "rng": self._rng.bit_generator.state, "memory": {}}
        earlier._replay(self._settings() | said)
        if not turn:
            earlier._choose()
        elif (heard := self.turns[turn - 1]).speaker == PARTNER:
            if turn - 1 not in self._manual:
                earlier._catch_up(PARTNER)
            said_final = earlier._state.final[0]
            earlier._note(heard)
            if not (earlier.pending or heard.act == "quit"):
                earlier._catch_up(AGENT)
                earlier._decide(heard, said_final, passed=not heard.text)
        return earlier

    def _read_owner(self, text: str) -> Turn:
        """The move in the owner's words. A misreading must not give away what the minimum protects."""
        context = self._context
        turn = read_text(self._reader, AGENT, text, context)
        offers = turn.offer is not None
        partial = offers and context.after(turn).acceptable(PARTNER) is None
        if turn.in_doubt or partial or (offers and context.is_surprising(AGENT, turn.offer)):
            return Turn(AGENT, text, "talk", "inform")
        deal = context.acceptable(AGENT) if turn.act == "accept" else turn.offer
        if deal is not None and self.brief.worth(deal) < self._floor:
            raise NegoError(
                f"These words read as agreeing to {self.brief.describe(deal)}, which is past the minimum. "
                'Send them with that move if you mean it, or else with the move "talk".'
            )
        return turn

    def _resume(self) -> None:
        said_final = self._state.final[0]
        self._catch_up(AGENT)
        self._say(self._decide(self.turns[-1], said_final))

    def _answer(self, message: Message) -> Move:
        self._catch_up(PARTNER)
        return super()._answer(message)

    def _choose(self) -> Move:
        move, view = super()._choose(), cast(View, self.decision)
        may_offer = (view.allowed & (self._game.acts[view.actions] >= Act.PROPOSE)).any()
        if may_offer or move.act == "accept" or self._state.final[0] or not self.owners_turns:
            return move
        # Its owner has given more than its firmness would have, so it stands by that offer.
        self._context, self.decision = replace(self._context, warning=""), None
        return self._in_time(self._hold())

    def _say(self, move: Move) -> Turn:
        if not (move.act == "accept" and self.approval):
            return super()._say(move)
        self._context = replace(self._context, warning="")
        terms = self.brief.describe(self.table.standing(PARTNER), "you ")
        text = f"That works for me: {terms}. A person has to approve it before it is a deal."
        self._note_manual(Turn(AGENT, text, "talk", PENDING))
        return self.turns[-1]

    def _note_manual(self, turn: Turn) -> None:
        self._manual |= {len(self.turns)}
        self._note(turn)

    def _note(self, turn: Turn) -> None:
        if len(self.turns) not in self._manual:
            self._catch_up(turn.speaker)
            if self.pending:  # a goodbye or a yes closes it
                self._context, self.pending = self.table, False
            super()._note(turn)
            self._played = len(self.turns)
            return
        if turn.intent == PENDING:  # the agent chose it, on a game that had caught up
            self._catch_up(AGENT)
        self._context = self.table
        self._write(turn)
        if turn.intent == PENDING or (turn.speaker == PARTNER and turn.act == "accept"):
            self.pending = True
        elif (turn.offer is not None and not turn.in_doubt) or (turn.speaker == AGENT and turn.act != "talk"):
            self.pending = False
        if turn.speaker == AGENT and turn.offer is not None:  # the agent stands by its owner's word
            self._floor = min(self._floor, self.brief.worth(turn.offer))

    def _catch_up(self, speaker: int) -> None:
        """Play each side's last offer of those that the game has missed, and leave `speaker` to move.

        However long people have talked, that takes at most four turns of the deadline.
        """
        if not (missed := self.turns[self._played :]):
            return
        last = {t.speaker: at for at, t in enumerate(missed) if t.offer is not None and not t.in_doubt}
        offers = [missed[at] for at in sorted(last.values())]
        mover = 1 - self.turns[self._played - 1].speaker if self._spent else None
        self._played, self._aside = len(self.turns), False
        for turn in offers:
            if mover == 1 - turn.speaker:
                self._play(Turn(mover, "", "talk", FORMAL))
            self._play(turn if turn is missed[-1] else replace(turn, act="propose"))  # it was talked past
            mover = 1 - turn.speaker
        if mover == 1 - speaker:
            self._play(Turn(mover, "", "talk", FORMAL))

    def _settings(self) -> dict[str, Any]:
        own = {"approval": self.approval, "taken_over": self.taken_over, "manual": sorted(self._manual)}
        return super()._settings() | own

    def _replay(self, stored: Mapping[str, Any]) -> None:
        self.approval, self.taken_over = stored["approval"], stored["taken_over"]
        self._manual = frozenset(stored["manual"])
        super()._replay(stored)
