"""Our agents in NegMAS's mechanisms. NegMAS is AGPL, and an optional extra."""

from typing import Any

import numpy as np

from ..core.player import Player, name_of
from ..errors import MissingExtra, NegoError
from ..games.multi_issue.agent import Agent, as_agent, take_turn
from ..games.multi_issue.game import MultiIssueGame
from ..games.multi_issue.side import ACCEPT, Side

try:
    from negmas import ResponseType, SAONegotiator, SAOState

    from .negmas_profiles import Translation
except ImportError as error:
    raise MissingExtra("NegMAS", "negmas") from error

USUAL_ROUNDS = MultiIssueGame().rounds


def as_negotiator(agent: Agent | Player, seed: int | None = None, **keywords: Any) -> "Negotiator":
    """Wrap an agent or a model as a NegMAS negotiator, which plays by its ufun in any `SAOMechanism`.

    `keywords` go to `SAONegotiator`: `name`, `ufun` and so on.

    The ufun is scaled so that its best outcome is worth 1. A continuous issue, or a range of over 10,000
    integers, is played at 101 levels. Under a time limit, the rounds left are estimated from the pace so far.

    An `ExpDiscountedUFun` is supported if its `factor` is `relative_time`, `step` with `n_steps`, or `time`
    with only a `time_limit`. Any other discount, such as a `LinDiscountedUFun`, raises `NegoError`.
    """
    return Negotiator(as_agent(agent), seed, **{"name": name_of(agent)} | keywords)


class Negotiator(SAONegotiator):
    """A NegMAS negotiator whose moves one of our agents chooses."""

    def __init__(self, agent: Agent, seed: int | None = None, **keywords: Any) -> None:
        self._agent, self._rng = agent, np.random.default_rng(seed)
        self._side: Side | None = None
        super().__init__(**keywords)

    def on_negotiation_start(self, state: SAOState) -> None:
        super().on_negotiation_start(state)
        self._heard: dict[Any, Any] = {}  # the partner's outcomes, by the nearest of ours
        self._decided: tuple[Any, Any] = (None, None)
        self._side = None
        if self.ufun is not None:
            self._new_side()

    def respond(self, state: SAOState, source: str | None = None) -> ResponseType:
        return self._decide(state)[0]

    def propose(self, state: SAOState, dest: str | None = None) -> Any:
        return self._decide(state)[1]

    def _new_side(self) -> Side:
        """Read the ufun, and keep what has been heard so far."""
        if self.ufun is None:
            hint = "Add it with mechanism.add(negotiator, ufun=...)."
            raise NegoError(f"{self.name} has no utility function. {hint}")
        self._read_ufun = self.ufun
        self._translation = Translation(self.ufun, self.nmi)
        first = self.nmi.negotiator_index(self.id) == 0
        self._side = Side(self._translation.profile, USUAL_ROUNDS, first, self._rng)
        for outcome in list(self._heard.values()):
            self._hear(self._side, outcome)
        return self._side

    def _hear(self, side: Side, outcome: Any) -> None:
        bid = self._translation.bid(outcome)
        self._heard[self._translation.outcome(bid)] = outcome
        side.hear(bid, self._translation.utility(outcome))

    def _decide(self, state: SAOState) -> tuple[ResponseType, Any]:
        """The agent's one move, which NegMAS asks for twice: as a response, and then as a proposal."""
        moment = state.step, state.current_offer
        if self._decided[0] != moment:
            self._decided = moment, self._move(state)
        return self._decided[1]

    def _move(self, state: SAOState) -> tuple[ResponseType, Any]:
        side = self._side if self._side and self._read_ufun is self.ufun else self._new_side()
        if state.current_offer is not None:
            self._hear(side, state.current_offer)
        side.round, side.rounds = self._clock(state)
        move = take_turn(self._agent, side)
        if isinstance(move, str):
            return ResponseType.ACCEPT_OFFER if move == ACCEPT else ResponseType.END_NEGOTIATION, None
        outcome = self._translation.outcome(move)
        return ResponseType.REJECT_OFFER, self._heard.get(outcome, outcome)

    def _clock(self, state: SAOState) -> tuple[int, int]:
        """This round, and how many there will be."""
        nmi = self.nmi
        steps_a_round = nmi.n_negotiators if nmi.one_offer_per_step else 1
        played, rounds = state.step // steps_a_round, None
        if nmi.n_steps is not None:
            rounds = played + 1 + (nmi.n_steps - 1 - state.step) // steps_a_round
        if nmi.time_limit < np.inf:
            # Extrapolate from the pace so far, less a margin: a round that runs late would cost the deal.
            time_left = max(0.98 * nmi.time_limit - state.time, 0)
            left = played * time_left / max(state.time, 1e-9) if played else np.inf
            rounds = int(min(played + 1 + left, rounds or (np.inf if played else USUAL_ROUNDS)))
        if rounds is None:  # with no deadline, the agent reaches its final terms and stays there
            return min(played, USUAL_ROUNDS - 2), USUAL_ROUNDS
        return played, rounds
