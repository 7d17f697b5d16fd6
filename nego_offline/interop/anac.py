"""NegMAS negotiators as our agents, among them the past ANAC entrants that negmas-genius-agents ports."""

import random
from collections.abc import Callable
from typing import Any

from ..errors import MissingExtra
from ..games.multi_issue.agent import Agent
from ..games.multi_issue.side import Response, Side

try:
    from negmas import ResponseType, SAOMechanism, SAOState
    from negmas_genius_agents import get_agents

    from .negmas_profiles import as_ufun
except ImportError as error:
    raise MissingExtra("The ANAC agents", "negmas") from error

ENDLESS = ("SAGA",)  # on a small domain, it loops for ever seeking more good bids than exist


def anac_agents() -> dict[str, "NegmasAgent"]:
    """The ANAC agents by name."""
    return {kind.__name__: NegmasAgent(kind) for kind in get_agents() if kind.__name__ not in ENDLESS}


class NegmasAgent(Agent):
    """A NegMAS negotiator as an `Agent`. `make` gives a fresh one for each game."""

    def __init__(self, make: Callable[[], Any], name: str | None = None) -> None:
        super().__init__(name=name or getattr(make, "__name__", None))
        self.make = make

    def respond(self, side: Side) -> Response:
        names = [issue.name for issue in side.profile.issues]
        state = SAOState(
            running=True,
            started=True,
            n_negotiators=2,
            step=side.round,
            relative_time=(side.round + 1) / (side.rounds + 1),
            current_offer=side.offer and tuple(side.offer[name] for name in names),
        )
        if "negotiator" not in side.notes:
            side.notes["negotiator"] = self._start(side, state)
        response = side.notes["negotiator"](state)
        if response.response == ResponseType.ACCEPT_OFFER:
            return self.ACCEPT
        if response.response != ResponseType.REJECT_OFFER or response.outcome is None:
            return self.QUIT
        return dict(zip(names, response.outcome, strict=True))

    def _start(self, side: Side, state: SAOState) -> Any:
        random.seed(int(side.rng.integers(2**32)))  # the ANAC agents draw from Python's shared generator
        ufun, negotiator = as_ufun(side.profile), self.make()
        side.notes["mechanism"] = SAOMechanism(outcome_space=ufun.outcome_space, n_steps=side.rounds)
        ufun.owner = None  # many games share it, and NegMAS warns when it changes hands
        side.notes["mechanism"].add(negotiator, ufun=ufun)
        negotiator.on_negotiation_start(state)
        return negotiator
