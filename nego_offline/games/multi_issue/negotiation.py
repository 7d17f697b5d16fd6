"""One multi-issue game at a time, between `Agent`s, with DOREA's names."""

import warnings
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...arena.play import play
from ...core.player import Player
from ...errors import NegoError
from .agent import Agent, AgentPlayer, as_agent
from .domain import Bid, Domain, decode
from .game import ACCEPT, FIRST_BID, FORFEIT, QUIT, MultiIssueGame
from .generator import generate_domain
from .genius import load_domain

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_ENDINGS = {ACCEPT: "deal", QUIT: "quit", FORFEIT: "forfeit"}


@dataclass(frozen=True)
class Outcome:
    """How a game ended. Pairs are in the order in which the agents were added."""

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
    """A multi-issue game between two agents. The one that is added first opens, with the first profile.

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
        self.agents: list[Agent | Player] = []
        self.outcome: Outcome | None = None  # of the latest game
        self.reset(domain=domain)

    def add(self, agent: Agent | Player) -> None:
        """Seat an `Agent`, a loaded model or any other player."""
        if len(self.agents) == 2:
            raise NegoError("A negotiation has two agents, and both seats are taken.")
        as_agent(agent)
        self.agents.append(agent)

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
        from ...reports.figures import publishing  # matplotlib takes a second to import
        from .plots import draw_bids

        game = self.outcome
        with publishing(path) as figure:
            draw_bids(figure, self.domain, *((game.names, game.bids, game.deal) if game else ()))
        return figure

    def _play(self) -> Outcome:
        profiles = self.domain.profiles
        players = [
            AgentPlayer(as_agent(agent), own) for agent, own in zip(self.agents, profiles, strict=True)
        ]
        game, scenario = MultiIssueGame.of_rounds(self.max_round), self.domain.scenario(whole=True)
        moves = play(game, scenario[None], players, np.array([[0, 1]]), self._rng)[0]
        numbers, sizes = moves[moves >= FIRST_BID] - FIRST_BID, np.array(profiles[0].sizes)
        bids = [profiles[0].bid(choices) for choices in decode(numbers, sizes)]
        ending = _ENDINGS[moves[len(bids)]] if len(bids) < len(moves) else "deadline"
        failure = "".join(
            f"{player.name} forfeits: {cause}" for player in players for cause in player.failures
        )
        deal, past = bids[-1] if ending == "deal" else None, len(bids) // 2
        payoffs = [
            (profile.utility(deal) if deal else profile.reservation)
            * profile.discount ** (past / self.max_round)
            for profile in profiles
        ]
        if failure:
            payoffs[len(bids) % 2] = 0.0
        names = tuple(player.name for player in players)
        return Outcome(names, ending, deal, tuple(payoffs), min(past + 1, self.max_round), bids, failure)
