"""A live negotiation: text in, text out."""

from typing import Any

import numpy as np

from ..games.bargaining import Act, BargainingGame
from ..games.base import Array
from ..games.brief import Brief, PriceBrief
from ..games.division import DivisionGame
from ..games.view import View
from ..language.division.remarks import find_remarks
from ..language.generator import ask_again, word_move
from ..language.parser import open_context, parse_message
from ..language.templates import Templates
from ..language.turn import Turn
from .base import Player

AGENT, PARTNER = 0, 1
REMINDERS = 2  # how often the agent lets a partner talk past its final offer before it leaves


class Conversation:
    """`turns` holds both sides' messages, the agent's as speaker 0.

    `deal` is the agent's agreed share, or the price. `decision` is what the player saw for the latest reply,
    or None where a rule gave that reply.
    """

    def __init__(
        self,
        game: BargainingGame,
        player: Player,
        templates: Templates,
        brief: Brief,
        seed: int | None,
        minimum: float | None = None,
    ) -> None:
        self._game, self._player, self._templates, self._brief = game, player, templates, brief
        self._state = game.init(brief.scenario(game)[None])
        self._floor = brief.least_worth(minimum)
        self._offers: list[Any] = [brief.offer_at(game, offer) for offer in range(len(game.offer_names))]
        self._worths = np.array([brief.worth(offer) for offer in self._offers])
        self._context = open_context(brief)
        ask_again(AGENT, self._context)  # builds the parser now, so that the first reply is quick too
        self._rng = np.random.default_rng(seed)
        self._reminders = 0
        self.turns: list[Turn] = []
        self.decision: View | None = None
        self.deal: Any = None
        self.done = False

    def reply(self, text: str | None) -> Turn:
        """The agent's answer. With None it opens the talk, or later takes its partner to have passed."""
        if self.done:
            return self.turns[-1]
        if text is None and not self.turns:
            return self._move()
        if not self.turns:  # the partner opens, so seat 0 is its own
            self._state = self._game.init(self._game.swap_seats(self._state.scenarios))
        self.decision = None
        heard = self._note(parse_message(PARTNER, "" if text is None else text, self._context))
        unread = heard.intent == "unclear" and text is not None

        if heard.act == "accept" or self._grants_demand(heard):
            return self._say("accept")
        if heard.act == "quit" or len(self.turns) >= self._game.deadline:
            return self._say("quit")
        if self._state.final[0]:
            return self._hold_firm(heard, unread)
        if isinstance(self._game, DivisionGame):
            self._state = self._game.hear(self._state, find_remarks(heard.text, self._game.items))
        self._play(Act[heard.act.upper()], heard.offer)
        return self._move(unread)

    def move_of(self, action: int) -> tuple[str, Any]:
        """An action id as an act and an offer."""
        act = Act(self._game.acts[action])
        return act.label, self._offers[self._game.offers[action]] if act >= Act.PROPOSE else None

    def _grants_demand(self, heard: Turn) -> bool:
        """The agent stands by its last offer when the partner says it back, or betters it."""
        demand = self._context.offers[AGENT]
        if heard.offer is None or demand is None:
            return False
        return self._brief.worth(self._context.mirror(heard.offer)) >= self._brief.worth(demand)

    def _move(self, unread: bool = False) -> Turn:
        action = Act.TALK
        if not unread:
            self.decision = View.of(self._game, self._game.observe(self._state), self._choices())
            action = self._player.act(self.decision, self._rng)[0]
        act, offer = self.move_of(action)
        self._state = self._game.step(self._state, np.array([action]))
        if self._state.done[0] and act != "accept":
            return self._say("quit")
        return self._ask_again() if unread else self._say(act, offer)

    def _choices(self) -> Array:
        """The legal moves, less those under the floor, and offers that undercut the table or go back.

        It goes by what was really said: the game knows only the nearest of its own prices.
        """
        offered = self._context.acceptable(AGENT)
        on_table = -np.inf if offered is None else self._brief.worth(offered)
        worths = self._worths[self._game.offers[:-1]]
        fit = (worths >= max(self._floor, on_table)) & (worths <= self._ceiling())
        fit[: Act.PROPOSE] = True
        fit[Act.ACCEPT] = on_table >= self._floor
        fit[Act.QUIT] = len(self.turns) > 1 or self._state.final[0]  # it does not open by leaving
        return self._game.legal(self._state) & fit

    def _ceiling(self) -> float:
        """In a sale the agent never goes back on its price, and as a seller it starts from the listing."""
        brief, asked = self._brief, self._context.offers[AGENT]
        if not isinstance(brief, PriceBrief):
            return np.inf
        if asked is None:
            return brief.listing_price if brief.selling and self._floor <= brief.listing_price else np.inf
        return brief.worth(asked)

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

    def _play(self, act: Act, offer: Any) -> None:
        game = self._game
        action = game.action(act) if offer is None else game.action(act, self._brief.offer_id(game, offer))
        if not game.legal(self._state)[0, action]:
            action = Act.TALK  # a "no" with no offer to refuse
        self._state = game.step(self._state, np.array([action]))

    def _ask_again(self) -> Turn:
        return self._note(ask_again(AGENT, self._context))

    def _say(self, act: str, offer: Any = None) -> Turn:
        self.done = act in ("accept", "quit")
        if act == "accept":
            self.deal = self._context.acceptable(AGENT)
        return self._note(word_move(AGENT, act, offer, self._context, self._templates, self._rng))

    def _note(self, turn: Turn) -> Turn:
        self.turns.append(turn)
        self._context = self._context.after(turn)
        return turn
