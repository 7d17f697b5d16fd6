"""One multi-issue game at a time, between `Agent`s, with DOREA's names."""

import warnings
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .agents.multi_issue.agent import Agent, require_agent, take_turn
from .agents.multi_issue.guest import describe_failure
from .agents.multi_issue.side import ACCEPT, Side
from .corpora.genius import load_domain
from .errors import NegoError
from .games.multi_issue.domain import Bid, Domain
from .games.multi_issue.game import MultiIssueGame
from .games.multi_issue.generator import generate_domain

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Outcome:
    """Pairs are in the order in which the agents were added."""

    names: tuple[str, ...]
    ending: str  # "deal", "quit", "deadline" or "forfeit"
    deal: Bid | None
    payoffs: tuple[float, ...]  # of the deal, or else the reservation values; discounted
    rounds: int
    bids: list[Bid] = field(repr=False)  # by turn: the first agent made the even ones
    failure: str = ""  # with a forfeit: who raised what

    @property
    def agreed(self) -> bool:
        return self.deal is not None


class Negotiation:
    """The agent that is added first opens, and has the domain's first profile.

    `render` is True to show each game's bids, or a file in which to save them. Without a `domain`, which may
    be a GENIUS folder, each `reset` generates one with `issue_num` issues.
    """

    def __init__(
        self,
        max_round: int = 30,
        issue_num: int = 3,
        render: bool | str | PathLike[str] = False,
        domain: Domain | str | Path | None = None,
        seed: int | None = None,
    ) -> None:
        self.max_round, self.issue_num = MultiIssueGame.of_rounds(max_round).rounds, issue_num
        self._render, self._rng, self._generates = render, np.random.default_rng(seed), domain is None
        self.agents: list[Agent] = []
        self.outcome: Outcome | None = None  # of the latest game
        self.reset(domain=domain)

    def add(self, agent: Agent) -> None:
        if len(self.agents) == 2:
            raise NegoError("A negotiation has two agents, and both seats are taken.")
        self.agents.append(require_agent(agent))

    def reset(self, opposition: str | None = None, domain: Domain | str | Path | None = None) -> Domain:
        """Take up `domain`, or generate one of low, medium or high `opposition`. A given domain stays."""
        if domain is not None and opposition is not None:
            raise NegoError("Give a domain or an opposition, not both.")
        if domain is not None:
            self.domain = domain if isinstance(domain, Domain) else load_domain(domain)
            self._generates = False
        elif self._generates or opposition is not None:
            self.domain = generate_domain(self.issue_num, opposition or "medium", self._rng)
            self._generates = True
        self.outcome = None
        return self.domain

    def run(self) -> Outcome:
        """Play a game on the current domain. An agent that raises loses it, with a warning."""
        if len(self.agents) < 2:
            raise NegoError(f"A negotiation needs two agents, and has {len(self.agents)}. Call add(agent).")
        self.outcome = self._play()
        if self.outcome.failure:
            warnings.warn(self.outcome.failure, stacklevel=2)
        if self._render:
            self.render(self._render if isinstance(self._render, str | PathLike) else None)
        return self.outcome

    def render(self, path: str | PathLike[str] | None = None) -> "Figure":
        """Draw the latest game's bids over the outcomes and the Pareto frontier, in `path` or shown."""
        from .reports.bids import draw_bids  # matplotlib takes a second to import
        from .reports.figures import publishing

        game = self.outcome
        with publishing(path) as figure:
            draw_bids(figure, self.domain, *((game.names, game.bids, game.deal) if game else ()))
        return figure

    def _play(self) -> Outcome:
        profiles = self.domain.profiles
        sides = [Side(profile, self.max_round, seat == 0, self._rng) for seat, profile in enumerate(profiles)]
        bids: list[Bid] = []
        ending, failure = "deadline", ""
        while len(bids) < 2 * self.max_round:
            agent, side = self.agents[len(bids) % 2], sides[len(bids) % 2]
            side.round = len(bids) // 2
            if bids:
                side.hear(bids[-1])
            try:
                move = take_turn(agent, side)
            except Exception as error:
                ending, failure = "forfeit", f"{agent.name} forfeits: {describe_failure(error)}"
                break
            if isinstance(move, str):
                ending = "deal" if move == ACCEPT else "quit"
                break
            bids.append(move)

        deal, past = bids[-1] if ending == "deal" else None, len(bids) // 2
        payoffs = [
            (profile.utility(deal) if deal else profile.reservation)
            * profile.discount ** (past / self.max_round)
            for profile in profiles
        ]
        if failure:
            payoffs[len(bids) % 2] = 0.0
        names = tuple(agent.name for agent in self.agents)
        return Outcome(names, ending, deal, tuple(payoffs), min(past + 1, self.max_round), bids, failure)
