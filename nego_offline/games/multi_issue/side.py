"""The view that an `Agent` has of one game in progress."""

from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from ...core.game import Array
from ...core.observer import stacked
from ...core.player import Player, checked_act, fresh_memory, observer_of
from ...core.view import View
from ...errors import NegoError
from .bidding import SHOWN, TARGETS, TOLERANCE, Bids, Ladder, Position, ladder_of
from .domain import Bid, Profile
from .game import FIRST_TARGET, MultiIssueGame, legal_actions

ACCEPT, QUIT = "accept", "quit"
Response = Bid | float | str  # a bid, a target utility, ACCEPT or QUIT
_GAME = MultiIssueGame()  # its features mean the same at any deadline


class Side:
    """One side's view of a game in progress, which `Agent.respond` is given.

    Attributes:
        profile: This side's preferences.
        round: The current round, from 0, of `rounds` in all.
        first: Whether this side opens each round.
        sent: Its bids so far, oldest first.
        received: The partner's bids.
        notes: Whatever the agent wants to remember during this game.
        rng: The generator for its random choices.
    """

    def __init__(self, profile: Profile, rounds: int, first: bool, rng: np.random.Generator) -> None:
        self.profile, self.rounds, self.first, self.rng = profile, rounds, first, rng
        self.round = 0
        self.sent: list[Bid] = []
        self.received: list[Bid] = []
        self.notes: dict[str, Any] = {}
        self._memory = fresh_memory(1)  # the memory of a batched player
        self._sent, self._received = _Log(profile), _Log(profile)
        self._ladder = Ladder.stack([ladder_of(profile)], len(profile.issues))  # now, so that no move waits

    @property
    def time(self) -> float:
        """The time: 0 in the first round, and 1 in the last."""
        return self.round / max(self.rounds - 1, 1)

    @property
    def offer(self) -> Bid | None:
        """The partner's latest bid, which can be accepted, or None."""
        return self.received[-1] if self.received else None

    def utility(self, bid: Bid) -> float:
        """This side's undiscounted utility of a bid."""
        return self.profile.utility(bid)

    def bid_near(self, target: float) -> Bid:
        """The bid just above a target utility that the partner seems to like most, or else the best bid."""
        reachable = np.flatnonzero(self._ladder.reachable[0])
        level = reachable[np.searchsorted(TARGETS[reachable[:-1]], target - TOLERANCE)]
        return self.profile.bid(self._ladder.choose(np.zeros(1, int), level[None], self._position())[0])

    def ask(self, player: Player) -> Response:
        """Ask a batched player, such as a model, for its response."""
        observer: Any = observer_of(player, _GAME)
        observations = stacked(observer.position_features(self._position()))
        masks = legal_actions(np.array([bool(self.received)]), self._ladder.reachable)
        action = checked_act(player, View.of(observer, observations, masks, memory=self._memory), self.rng)[0]
        return (ACCEPT, QUIT)[action] if action < FIRST_TARGET else float(TARGETS[action - FIRST_TARGET])

    def hear(self, bid: Bid, utility: float | None = None) -> None:
        """Record the partner's bid, for the referee. Pass `utility` if `bid` is only an approximation."""
        self._received.add(bid, utility)
        self.received.append(dict(bid))

    def play(self, move: Response) -> Bid | str:
        """Check and record the agent's move, for the referee. A target becomes its bid."""
        if isinstance(move, str) and (move == QUIT or (move == ACCEPT and self.received)):
            return move
        if isinstance(move, Real) and not isinstance(move, bool) and np.isfinite(float(move)):
            move = self.bid_near(float(move))
        if not isinstance(move, dict):
            accept = "ACCEPT" if self.received else "(once there is an offer) ACCEPT"
            raise NegoError(f"A move is a bid, a target utility, QUIT or {accept}, not {move!r}.")
        self._sent.add(move)
        self.sent.append(dict(move))
        return dict(move)

    def _position(self) -> Position:
        turn, profile = 2 * self.round + (not self.first), self.profile
        terms = np.array([[profile.reservation], [profile.discount]], np.float32)
        sent, received, sizes = self._sent.bids(), self._received.bids(), np.array([profile.sizes])
        clock, preview = (np.array([turn]), 2 * self.rounds), partial(self._ladder.preview, np.zeros(1, int))
        return Position(*clock, terms[0], terms[1], sent, received, max(profile.sizes), sizes, preview)


class _Log:
    """One side's bids as arrays, brought up to date only when they are read."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._choices, self._worth = np.zeros((SHOWN, len(profile.issues)), int), np.zeros(SHOWN)
        self._unread: list[tuple[Array, float | None]] = []

    def add(self, bid: Bid, utility: float | None = None) -> None:
        self._unread.append((self._profile.choices(bid), utility))

    def bids(self) -> Bids:
        for choices, utility in self._unread:
            self._choices = np.vstack([choices, self._choices])
            self._worth = np.r_[self._profile.worth(choices) if utility is None else utility, self._worth]
        self._unread.clear()
        made = np.arange(len(self._worth)) < len(self._worth) - SHOWN
        return Bids(self._choices[None], self._worth[None], made[None])
