"""A live negotiation: a reader hears the partner, a player chooses the move, and a speaker words it."""

import math
from collections.abc import Callable, Mapping
from copy import copy, deepcopy
from dataclasses import asdict, replace
from typing import Any, Self

import numpy as np

from ..core.bargaining import NO_OFFER, Act
from ..core.game import Array
from ..core.language import Brief, Reader, Speaker, plain
from ..core.mandate import Mandate, under_mandate
from ..core.player import Player, checked_act, fresh_memory, observer_of
from ..core.registry import language_of, require_firmness
from ..core.rule_filter import Stakes, bargain_in_good_faith
from ..core.turn import CLARIFY, FORMAL, Move, Turn
from ..core.view import View
from ..errors import NegoError
from ..language.reader import read_text
from .adapters import as_player
from .saved_conversation import pack, unpack

AGENT, PARTNER = 0, 1
REMINDERS = 2  # how often the agent lets a partner talk past its final offer before it leaves


class Conversation:
    """One negotiation in words or structured moves. `Model.negotiate` starts one, and so can any player.

    Attributes:
        turns: Both sides' messages, the agent's as speaker 0.
        done: Whether it is over.
        deal: The agent's agreed share, or the price; None without a deal.
        decision: What the player saw for the latest reply, or None where a rule gave that reply.
    """

    def __init__(
        self,
        brief: Brief,
        player: Player | Callable[[Array, Array], Any],
        seed: int | None = None,
        minimum: float | None = None,
        *,
        firmness: float | None = None,
        reader: Reader | None = None,
        speaker: Speaker | None = None,
        model: Any = None,
    ) -> None:
        """A `model` lends its game and its wordings. Without one, the game is made to fit the brief."""
        model, minimum = _lender(model, player), plain(minimum)
        self._language = model.game.spec.language if model else language_of(brief)
        if not (self._language and isinstance(brief, self._language.brief)):
            raise NegoError(f"This model plays {model.game.name}, and cannot use a {type(brief).__name__}.")
        self.brief, self._minimum, self._floor = brief, minimum, brief.floor(minimum)
        self._game = game = model.game if model else brief.game()
        self._parts = {"model": model, "player": player, "reader": reader, "speaker": speaker}
        self._player = as_player(player, game)
        self._reader = reader or self._language.reader
        self._speaker = speaker or self._language.speaker(model.templates if model else {})
        self._state, self._context = game.init(brief.scenario(game)[None]), brief.context()
        self._offers = [brief.offer_at(game, offer) for offer in range(len(game.offer_names))]
        self._worths = np.array([brief.worth(offer) for offer in self._offers])
        self._language.reader(AGENT, "", self._context)  # warms it up, so that the first reply is quick too
        self._rng, self._memory, self._reminders = np.random.default_rng(seed), fresh_memory(1), 0
        self._mandate = self._draw_mandate(getattr(player, "mandate", None), plain(firmness))
        self.turns: list[Turn] = []
        self.decision: View | None = None
        self.deal: Any = None
        self.done = False

    def reply(self, text: str | Move | None) -> Turn:
        """The agent's answer to a message or a move. With None it opens, or takes its partner to have passed.

        A reply that raises, as it does to an illegal move, leaves the conversation as it was.
        """
        if self.done:
            return self.turns[-1]
        before = vars(self) | {"_rng": deepcopy(self._rng), "_memory": deepcopy(self._memory)}
        spoken = len(self.turns)
        try:
            return self._say(self._choose() if text is None and not self.turns else self._answer(text))
        except BaseException:
            vars(self).update(before)
            del self.turns[spoken:]
            raise

    def save(self) -> dict[str, Any]:
        """The conversation as plain JSON. It holds the agent's brief and threshold, so keep it private."""
        talk = {"game": self._game.name, "minimum": self._minimum, "memory": self._memory[0]}
        talk["mandate"] = self._mandate and asdict(self._mandate) | {"limit": None}
        return pack(talk, self._parts, self.brief, self.turns, self._rng)

    @classmethod
    def restore(cls, saved: Mapping[str, Any], player: Any, **parts: Any) -> Self:
        """A saved conversation, which goes on as the first would have. It takes the same parts as that."""
        stored = unpack(saved, parts | {"player": player, "model": _lender(parts.get("model"), player)})
        talk = cls(stored["brief"], player, None, stored["minimum"], **parts)
        talk._rng.bit_generator.state, talk._memory[0] = stored["rng"], stored["memory"]
        talk._mandate = stored.get("mandate") and Mandate(**stored["mandate"])
        for turn in stored["turns"]:
            talk._note(turn)
        return talk

    def move_of(self, action: int) -> Move:
        """An action id as a move."""
        act = Act(self._game.acts[action])
        return Move(act.label, copy(self._offers[self._game.offers[action]]) if act >= Act.PROPOSE else None)

    def _draw_mandate(self, own: Any, firmness: float | None) -> Mandate | None:
        """The player's own mandate or a plain one, with this talk's firmness and luck, or None."""
        own = own if isinstance(own, Mandate) else None
        if firmness is not None:
            require_firmness(firmness, self._game)
        if not (own or firmness):
            return None
        if self._floor > np.nanmax(self._worths):
            best = self.brief.describe(self._offers[np.nanargmax(self._worths)])
            raise NegoError(f"No deal can meet the minimum of {self._minimum:g}: its best offer is {best}.")
        mandate = replace(own or Mandate(), luck=self._rng.random())
        return mandate if firmness is None else replace(mandate, firmness=float(firmness))

    def _answer(self, message: str | Move | None) -> Move:
        if isinstance(message, Move):
            heard = self._checked(Turn(PARTNER, "", message.act, FORMAL, message.offer))
        elif message is None:
            heard = Turn(PARTNER, "", "talk", "unclear")
        else:
            heard = read_text(self._reader, PARTNER, message, self._context)
            heard = self._checked(heard) if self._parts["reader"] else heard
        unread, said_final = heard.intent == "unclear" and message is not None, self._state.final[0]
        self.decision = None
        self._note(heard)
        if heard.act == "accept" or self._stakes().demand_met:
            return Move("accept")
        if heard.act == "quit" or len(self.turns) >= self._game.deadline:
            return Move("quit")
        if said_final and (heard.act in ("reject", "final") or self._reminders > REMINDERS):
            return Move("quit")
        if unread:
            return self._in_time(CLARIFY)
        if said_final:  # the game allows no third answer to a final offer, but people give one
            return self._in_time(Move("final", self._context.offers[AGENT]))
        return self._choose()

    def _choose(self) -> Move:
        view = View.of_state(observer_of(self._player, self._game), self._state, self._memory)
        stakes = self._stakes(self._worths[self._game.offers[view.actions]])
        self.decision = bargain_in_good_faith(view, stakes)
        if self._mandate:
            limit = math.nan if self._minimum is None else self._floor / self.brief.unit
            offered = stakes.on_table / self.brief.unit if math.isfinite(stakes.on_table) else None
            self.decision = under_mandate(self.decision, replace(self._mandate, limit=limit), offered)
        return self._in_time(self.move_of(checked_act(self._player, self.decision, self._rng)[0]))

    def _in_time(self, move: Move) -> Move:
        """The move, or else a goodbye where the deadline leaves the partner no turn to answer it."""
        return move if move.act == "accept" or len(self.turns) + 1 < self._game.deadline else Move("quit")

    def _stakes(self, offers: Any = None) -> Stakes:
        """The stakes by what was really said. The game knows only the nearest of its own offers."""
        offered, asked = self._context.acceptable(AGENT), self._context.offers[AGENT]
        on_table = -math.inf if offered is None else self.brief.worth(offered)
        asked = math.inf if asked is None else self.brief.worth(asked)
        may_leave = len(self.turns) > 1 or self._state.final[0]
        return Stakes(offers, on_table, asked, self._floor, self.brief.ceiling(asked, self._floor), may_leave)

    def _checked(self, turn: Turn) -> Turn:
        """A turn that a caller or its reader made up, if it is legal."""
        if not isinstance(turn, Turn) or turn.speaker != PARTNER:
            raise NegoError(f"A reader must give a Turn of the speaker that it was given, not {turn!r}.")
        if turn.act not in (acts := [act.label for act in Act]):
            raise NegoError(f"A move's act is one of {', '.join(acts)}, not {turn.act!r}.")
        if turn.act in ("propose", "final"):
            return replace(turn, offer=self.brief.checked_offer(turn.offer))
        standing = self._context.acceptable(PARTNER) if turn.act == "accept" else None
        if turn.act == "accept" and standing is None:
            raise NegoError("There is nothing to accept: no offer of the agent's stands.")
        if turn.offer is not None and (standing is None or self.brief.checked_offer(turn.offer) != standing):
            raise NegoError(f"{turn.act!r} cannot name {turn.offer!r}: that offer is not on the table.")
        return replace(turn, offer=None)

    def _say(self, move: Move) -> Turn:
        text = self._speaker(AGENT, move, self._context, self._rng)
        said = read_text(self._language.reader, AGENT, text, self._context)  # for its intent
        move = Move("talk") if move == CLARIFY else move
        if Move(said.act, said.offer) != move:  # another speaker's words are not ours to read
            said = Turn(AGENT, text, move.act, self._context.intent_of_move(AGENT, move), move.offer)
        self._note(said)
        return said

    def _note(self, turn: Turn) -> None:
        """Take a turn into the transcript and the game. Nothing else changes them, so turns can replay."""
        game, state = self._game, self._state
        if not self.turns and turn.speaker == PARTNER:  # seat 0 is the opener's
            state = game.init(game.swap_seats(state.scenarios))
        if turn.speaker == AGENT and turn.act in ("accept", "quit"):
            self.done, self.deal = True, self._context.acceptable(AGENT) if turn.act == "accept" else None
        elif state.final[0]:
            self._reminders += turn.speaker == PARTNER
        else:
            state = self._language.hear(game, state, turn.text) if turn.speaker == PARTNER else state
            offer = NO_OFFER if turn.offer is None else self.brief.offer_id(game, turn.offer)
            action = game.action(Act[turn.act.upper()], offer)
            legal = game.legal(state)[0, action]  # a "no" may have no offer to refuse
            state = game.step(state, np.array([action if legal else Act.TALK]))
        self._state, self._context = state, self._context.after(turn)
        self.turns.append(turn)


def _lender(model: Any, player: Any) -> Any:
    """The model that lends its game and wordings: the given one, or else the player if it is one."""
    return model or (player if hasattr(player, "negotiate") else None)


def converse(opener: Conversation, other: Conversation) -> list[Turn]:
    """Let two agents talk to the end, each hearing only the other's words, and return what they said."""
    said = [opener.reply(None)]
    while not (opener.done or other.done):
        said.append((opener, other)[len(said) % 2].reply(said[-1].text))
    (opener, other)[len(said) % 2].reply(said[-1].text)
    return said
