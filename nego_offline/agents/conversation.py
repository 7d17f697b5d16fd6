"""A live negotiation: text in, text out."""

import numpy as np

from ..games.bargaining import Act, BargainingState
from ..games.brief import DivisionBrief
from ..games.division import DivisionGame
from ..games.view import View
from ..language.context import Context
from ..language.generator import NOT_UNDERSTOOD, word_move
from ..language.parser import parse_message
from ..language.remarks import find_remarks
from ..language.templates import Templates
from ..language.turn import Share, Turn
from .base import Player

AGENT, PARTNER = 0, 1
REMINDERS = 2  # how often the agent lets a partner talk past its final offer before it leaves


class Conversation:
    """`turns` holds both sides' messages, the agent's as speaker 0. `deal` is the agent's agreed share."""

    def __init__(
        self, game: DivisionGame, player: Player, templates: Templates, brief: DivisionBrief, seed: int | None
    ) -> None:
        self._game, self._player, self._templates = game, player, templates
        self._state: BargainingState = game.init(brief.scenario(game)[None])
        self._context = Context({item: int(count) for item, count in brief.counts.items()})
        self._rng = np.random.default_rng(seed)
        self._reminders = 0
        self.turns: list[Turn] = []
        self.deal: Share | None = None
        self.done = False

    def reply(self, text: str | None) -> Turn:
        """The agent's answer. With None it opens the talk, or later takes its partner to have passed."""
        if self.done:
            return self.turns[-1]
        if text is None and not self.turns:
            return self._move()
        heard = parse_message(PARTNER, "" if text is None else text, self._context)
        unread = heard.intent == "unclear" and text is not None
        # The agent stands by its offer when the partner says it back.
        echoed = heard.offer is not None and heard.offer == self._context.acceptable(PARTNER)
        self._note(heard)

        if heard.act == "accept" or echoed:
            return self._say("accept")
        if heard.act == "quit" or len(self.turns) >= self._game.deadline:
            return self._say("quit")
        if self._state.final[0]:
            return self._hold_firm(heard, unread)
        self._state = self._game.hear(self._state, find_remarks(heard.text, self._game.items))
        self._play(Act[heard.act.upper()], heard.offer)
        return self._move(unread)

    def _move(self, unread: bool = False) -> Turn:
        game = self._game
        action = Act.TALK
        if not unread:
            view = View.of(game, game.observe(self._state), game.legal(self._state))
            action = self._player.act(view, self._rng)[0]
        act = Act(game.acts[action])
        offer = game.share_of(game.offers[action]) if act >= Act.PROPOSE else None
        self._play(act, offer)
        if self._state.done[0] and act != Act.ACCEPT:
            return self._say("quit")
        return self._ask_again() if unread else self._say(act.label, offer)

    def _hold_firm(self, heard: Turn, unread: bool) -> Turn:
        """The game allows no third answer to a final offer, but people give one."""
        self._reminders += 1
        if (
            heard.act in ("reject", "final")
            or self._reminders > REMINDERS
            or len(self.turns) + 1 >= self._game.deadline
        ):
            return self._say("quit")
        return self._ask_again() if unread else self._say("final", self._context.offers[AGENT])

    def _play(self, act: Act, offer: Share | None) -> None:
        game = self._game
        action = (
            game.action(act)
            if offer is None
            else game.action(act, game.offer_of([offer[i] for i in game.items]))
        )
        if not game.legal(self._state)[0, action]:
            action = Act.TALK  # a "no" with no offer to refuse
        self._state = game.step(self._state, np.array([action]))

    def _ask_again(self) -> Turn:
        return self._note(parse_message(AGENT, NOT_UNDERSTOOD, self._context))

    def _say(self, act: str, offer: Share | None = None) -> Turn:
        self.done = act in ("accept", "quit")
        if act == "accept":
            self.deal = self._context.acceptable(AGENT)
        return self._note(word_move(AGENT, act, offer, self._context, self._templates, self._rng))

    def _note(self, turn: Turn) -> Turn:
        self.turns.append(turn)
        self._context = self._context.after(turn)
        return turn
