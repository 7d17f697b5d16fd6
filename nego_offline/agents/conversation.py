"""A live negotiation: a reader hears the partner, a player chooses the move, and a speaker words it."""

import math
from collections.abc import Callable, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import asdict, replace
from typing import Any, Self, cast

import numpy as np

from ..core.bargaining import Act
from ..core.game import MOST_ROUNDS, Array
from ..core.language import Brief, Reader, Speaker, plain
from ..core.mandate import Mandate, is_last_of_patience, under_mandate
from ..core.player import Player, checked_act, fresh_memory, observer_of
from ..core.registry import language_of, require_firmness
from ..core.rule_filter import Stakes, bargain_in_good_faith
from ..core.turn import CLARIFY, CONFIRM, FORMAL, UNCLEAR, Move, Turn
from ..core.view import View
from ..errors import NegoError, require_whole
from ..files import Place
from ..language.llm import LanguageModel, LLMReader, LLMSpeaker
from ..language.reader import read_text
from ..language.wordings import owners_wordings
from .adapters import as_player
from .saved_conversation import pack, unpack

AGENT, PARTNER = 0, 1
REMINDERS = 2  # how often the agent lets a partner talk past its final offer before it leaves
FREE_ASIDES = 12  # questions, small talk and unsure readings that cost no turn of the deadline
Message = str | Sequence[str] | Move | None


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
        deadline: int | None = None,
        wordings: Place | Mapping[str, Any] | None = None,
        llm: LanguageModel | None = None,
    ) -> None:
        """A `model` lends its game, reader and wordings. Without one, the game is made to fit the brief."""
        model, minimum = _lender(model, player), plain(minimum)
        self._language = model.game.spec.language if model else language_of(brief)
        if not (self._language and isinstance(brief, self._language.brief)):
            raise NegoError(f"This model plays {model.game.name}, and cannot use a {type(brief).__name__}.")
        game = model.game if model else brief.game()
        if model and model.plays(fitted := brief.fit(game)):
            game = fitted
        self.brief, self._minimum, self._floor = brief, minimum, brief.floor(minimum)
        if game.no_deal_payoff:
            self._floor = max(self._floor, game.no_deal_payoff * brief.unit)
        self._parts = {"model": model, "player": player, "reader": reader, "speaker": speaker}
        self._player = as_player(player, game)
        if deadline is not None:
            require_whole("The deadline, in turns,", deadline, 2, 2 * MOST_ROUNDS)
        self._game = game = game if deadline is None else replace(game, deadline=int(deadline))
        self._wordings = owners_wordings(wordings, self._language.wordings()) if wordings else {}
        self._reader = reader or (model.reader if model else self._language.reader)
        self._speaker = speaker or self._language.speaker(model.templates if model else {}, self._wordings)
        self._language.reader(AGENT, "", brief.context())  # warms it up, so that the first reply is quick too
        if llm:
            self._reader = LLMReader(llm, self._reader, brief.checked_offer)
            self._speaker = LLMSpeaker(llm, self._speaker, self._language.reader)
        self._state, self._context = game.init(brief.scenario(game)[None]), brief.context()
        self._list_offers()
        self._rng, self._memory, self._reminders = np.random.default_rng(seed), fresh_memory(1), 0
        self._spent = self._asides = 0  # turns of the deadline, and exchanges that cost none
        self._aside = self._warned = False
        self._mandate = self._draw_mandate(getattr(player, "mandate", None), plain(firmness))
        self.turns: list[Turn] = []
        self.decision: View | None = None
        self.deal: Any = None
        self.done = False

    def reply(self, text: Message) -> Turn:
        """The agent's answer to a text, a list of texts or a move. None has it open, or later is a pass.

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
        return pack(self._settings(), self._parts, self.brief, self.turns, self._rng)

    @classmethod
    def restore(cls, saved: Mapping[str, Any], player: Any, **parts: Any) -> Self:
        """A saved conversation, which goes on as the first would have. It takes the same parts as that."""
        stored = unpack(saved, parts | {"player": player, "model": _lender(parts.get("model"), player)})
        parts |= {name: stored.get(name) for name in ("deadline", "wordings")}
        talk = cls(stored["brief"], player, None, stored["minimum"], **parts)
        talk._replay(stored)
        return talk

    def move_of(self, action: int) -> Move:
        """An action id as a move."""
        act = Act(self._game.acts[action])
        return Move(act.label, copy(self._offers[self._game.offers[action]]) if act >= Act.PROPOSE else None)

    def _settings(self) -> dict[str, Any]:
        """What is saved beside the parts, the brief, the turns and the random stream."""
        talk = {"game": self._game.name, "minimum": self._minimum, "memory": self._memory[0]}
        talk |= {"deadline": self._game.deadline, "wordings": self._wordings, "warned": self._warned}
        return talk | {"mandate": self._mandate and asdict(self._mandate) | {"limit": None}}

    def _replay(self, stored: Mapping[str, Any]) -> None:
        self._warned = stored.get("warned", False)
        self._rng.bit_generator.state, self._memory[0] = stored["rng"], stored["memory"]
        self._mandate = stored.get("mandate") and Mandate(**stored["mandate"])
        for turn in stored["turns"]:
            self._note(turn)

    def _list_offers(self) -> None:
        self._offers = self.brief.offers(self._game, self._state)
        self._worths = np.array(
            [np.nan if offer is None else self.brief.worth(offer) for offer in self._offers]
        )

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

    def _answer(self, message: Message) -> Move:
        heard, said_final = self._hear(message), self._state.final[0]
        self._note(heard)
        return self._decide(heard, said_final, passed=message is None)

    def _decide(self, heard: Turn, said_final: bool, passed: bool = False) -> Move:
        move, offered = self._react(heard, said_final, passed), self._context.acceptable(AGENT)
        if move.act == "accept" and not self.brief.is_spelled_out(offered, self.turns):
            return Move("propose", offered)
        return move

    def _react(self, heard: Turn, said_final: bool, passed: bool) -> Move:
        self.decision = None
        unread = heard.in_doubt or (heard.intent == UNCLEAR and not passed)
        if self._aside:
            return CLARIFY if unread else self._hold()
        if not unread and (heard.act == "accept" or self._stakes().demand_met):
            return Move("accept")
        if (heard.act == "quit" and not unread) or self._spent >= self._game.deadline:
            return Move("quit")
        if said_final and (heard.act in ("reject", "final") or self._reminders > REMINDERS):
            return Move("quit")
        if unread:
            return self._in_time(CLARIFY)
        # The game allows no third answer to a final offer, but people give one.
        return self._in_time(self._hold()) if said_final else self._choose()

    def _hear(self, message: Message) -> Turn:
        if isinstance(message, Move):
            return self._checked(Turn(PARTNER, "", message.act, FORMAL, message.offer))
        if message is None:
            return Turn(PARTNER, "", "talk", UNCLEAR)
        several = isinstance(message, list | tuple) and all(isinstance(text, str) for text in message)
        context = self._context
        heard = read_text(
            self._reader, PARTNER, "\n".join(message) if several else cast(str, message), context
        )
        heard = self._checked(heard) if self._parts["reader"] else self.brief.chosen(heard)
        known = heard.offer in (
            None,
            context.offers[PARTNER],
            context.in_question and context.in_question.offer,
        )
        if known or self.brief.worth(context.mirror(heard.offer)) < self._floor:
            return heard
        return heard.doubted(heard.condition) if context.is_surprising(PARTNER, heard.offer) else heard

    def _choose(self) -> Move:
        view = View.of_state(observer_of(self._player, self._game), self._state, self._memory)
        if self.brief.offers_vary:
            self._list_offers()
        if self._context.proposer == PARTNER and self._context.acceptable(AGENT) is None:
            view = view.only(view.actions != Act.TALK)  # an offer that is not whole calls for one that is
        stakes = self._stakes(self._worths[self._game.offers[view.actions]])
        self.decision = bargain_in_good_faith(view, stakes)
        warns = False
        if self._mandate:
            limit = math.nan if self._minimum is None else self._floor / self.brief.unit
            offered = stakes.on_table / self.brief.unit if math.isfinite(stakes.on_table) else None
            self.decision = under_mandate(self.decision, replace(self._mandate, limit=limit), offered)
            warns = is_last_of_patience(view, limit, offered)
        move = self.move_of(checked_act(self._player, self.decision, self._rng)[0])
        if move.act == "quit" and not (self._warned or self._state.final[0]):
            move, warns = self._hold(), True
        self._context = replace(self._context, warning="patience" * warns)
        return self._in_time(move)

    def _hold(self) -> Move:
        """The agent's last offer again, or else a question."""
        if (own := self._context.offers[AGENT]) is None:
            return Move("talk")
        return Move("final" if self._state.final[0] else "propose", own)

    def _in_time(self, move: Move) -> Move:
        """The move, or else a goodbye where the deadline leaves the partner no turn to answer it."""
        return move if move.act == "accept" or self._spent + 1 < self._game.deadline else Move("quit")

    def _stakes(self, offers: Any = None) -> Stakes:
        """The stakes by what was really said. The game knows only the nearest of its own offers."""
        offered, asked = self._context.acceptable(AGENT), self._context.offers[AGENT]
        on_table = -math.inf if offered is None else self.brief.worth(offered)
        asked = math.inf if asked is None else self.brief.worth(asked)
        may_leave = self._spent > 1 or self._state.final[0]
        return Stakes(offers, on_table, asked, self._floor, self.brief.ceiling(asked, self._floor), may_leave)

    def _checked(self, turn: Turn, speaker: int = PARTNER) -> Turn:
        """A turn that a caller or its reader made up, if it is legal."""
        if not isinstance(turn, Turn) or turn.speaker != speaker:
            raise NegoError(f"A reader must give a Turn of the speaker that it was given, not {turn!r}.")
        if turn.act not in (acts := [act.label for act in Act]):
            raise NegoError(f"A move's act is one of {', '.join(acts)}, not {turn.act!r}.")
        if turn.act in ("propose", "final"):
            return replace(turn, offer=self.brief.checked_offer(turn.offer))
        standing = self._context.acceptable(speaker) if turn.act == "accept" else None
        if turn.act == "accept" and standing is None:
            other = "agent" if speaker == PARTNER else "partner"
            raise NegoError(f"There is nothing to accept: no offer of the {other}'s stands.")
        if turn.offer is not None and (standing is None or self.brief.checked_offer(turn.offer) != standing):
            raise NegoError(f"{turn.act!r} cannot name {turn.offer!r}: that offer is not on the table.")
        return replace(turn, offer=None)

    def _say(self, move: Move) -> Turn:
        last_round = self._spent + (not self._aside) + 2 >= self._game.deadline
        context = replace(self._context, warning="deadline" if last_round else self._context.warning)
        self._context, self._warned = replace(context, warning=""), self._warned or bool(context.warning)
        text = self._speaker(AGENT, move, context, self._rng)
        if move == CLARIFY:
            self._note(Turn(AGENT, text, "talk", CONFIRM if self.turns[-1].in_doubt else "ask"))
        else:
            self._note(Turn(AGENT, text, move.act, context.intent_of_move(AGENT, move), move.offer))
        return self.turns[-1]

    def _note(self, turn: Turn) -> None:
        """Take a turn into the game and the transcript. Nothing else changes them, so turns can replay."""
        self._play(turn)
        self._write(turn)

    def _play(self, turn: Turn) -> None:
        game, state = self._game, self._state
        if turn.speaker == PARTNER:
            chats = (
                turn.act == "talk" and turn.text and (turn.intent == UNCLEAR or self._context.is_aside(turn))
            )
            self._aside = bool(turn.in_doubt or chats) and self._asides < FREE_ASIDES
            self._asides += self._aside
            if not (self._spent or self._aside):  # seat 0 is the opener's
                state = game.init(game.swap_seats(state.scenarios))
            if self._spent or not self._aside:
                state = self.brief.hear(game, state, turn)
        if state.final[0]:
            self._reminders += turn.speaker == PARTNER and not self._aside
        elif not self._aside:
            # A yes or a goodbye leaves the game open: only the agent's closing turn ends the talk.
            move = np.array([Act.TALK if turn.act in ("accept", "quit") else self.brief.action(game, turn)])
            legal = game.legal(state)[
                0, game.as_actions(state, move)[0]
            ]  # a "no" may have no offer to refuse
            state = game.step(state, move if legal and not turn.in_doubt else np.array([Act.TALK]))
        self._state = state
        self._spent += not self._aside

    def _write(self, turn: Turn) -> None:
        if turn.speaker == AGENT and turn.act in ("accept", "quit"):
            self.done, self.deal = True, self._context.acceptable(AGENT) if turn.act == "accept" else None
        self._context = self._context.after(turn)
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
