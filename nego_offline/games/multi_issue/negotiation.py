"""Plays one multi-issue game at a time between two `Agent`s, under the names that DOREA uses."""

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
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ENDINGS = {ACCEPT: "deal", QUIT: "quit", FORFEIT: "forfeit"}
OUTCOMES_DRAWN = 10_000


@dataclass(frozen=True)
class Outcome:
    """The result of a game. Pairs are in the order in which the agents were added."""

    names: tuple[str, ...]
    ending: str  # "deal", "quit", "deadline" or "forfeit"
    deal: Bid | None
    payoffs: tuple[float, ...]  # of the deal, or else the reservation values; discounted
    rounds: int
    bids: list[Bid] = field(repr=False)  # by turn: the first agent made the even ones
    failure: str = ""  # with a forfeit: who raised what

    @property
    def agreed(self) -> bool:
        """Whether there is a deal."""
        return self.deal is not None


class Negotiation:
    """A multi-issue game between two agents. The one that is added first opens, with the first profile.

    Args:
        max_round: The deadline, in rounds of one move by each side.
        issue_num: The number of issues in a generated domain.
        render: True to show each game's bids, or a file in which to save them.
        domain: A domain or a GENIUS folder. Without one, each `reset` generates one.
        seed: The seed of the generated domains and of the agents' random choices.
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
        """Add an `Agent`, a loaded model or any other player, in the next free seat."""
        if len(self.agents) == 2:
            raise NegoError("A negotiation has two agents, and both seats are taken.")
        as_agent(agent)
        self.agents.append(agent)

    def reset(self, opposition: str | None = None, domain: Domain | str | Path | None = None) -> Domain:
        """Set and return the domain: `domain`, or a generated one of low, medium or high `opposition`.

        With neither, a domain that was given stays, and a generated one is drawn anew.
        """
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
        """Play a game on the current domain. An agent that raises loses it, with a warning.

        The outcome has these fields:

        - `ending`: "deal", "quit", "deadline" or "forfeit". `agreed` says whether it is a deal.
        - `deal`: the accepted bid, or None. `bids` has every bid by turn, and `rounds` counts those played.
        - `names` and the discounted `payoffs`, in the order in which the agents were added.
        - `failure`: after a forfeit, which agent raised what.
        """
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
        from ...reports.figures import BLUE, ORANGE, publishing  # matplotlib takes a second to import

        with publishing(path) as figure:
            _draw_bids(figure.add_subplot(), self.domain, self.outcome, (BLUE, ORANGE))
        return figure

    def _play(self) -> Outcome:
        profiles = self.domain.profiles
        players = list(map(AgentPlayer, map(as_agent, self.agents), profiles))
        game, scenario = MultiIssueGame.of_rounds(self.max_round), self.domain.scenario(whole=True)
        moves = play(game, scenario[None], players, np.array([[0, 1]]), self._rng)[0]
        numbers, sizes = moves[moves >= FIRST_BID] - FIRST_BID, np.array(profiles[0].sizes)
        bids = [profiles[0].bid(choices) for choices in decode(numbers, sizes)]
        ending = _ENDINGS[moves[len(bids)]] if len(bids) < len(moves) else "deadline"
        failure = "".join(f"{each.name} forfeits: {cause}" for each in players for cause in each.failures)
        deal, past = bids[-1] if ending == "deal" else None, len(bids) // 2
        time = past / self.max_round
        payoffs = [(own.utility(deal) if deal else own.reservation) * own.discount**time for own in profiles]
        if failure:
            payoffs[len(bids) % 2] = 0.0
        names = tuple(player.name for player in players)
        return Outcome(names, ending, deal, tuple(payoffs), min(past + 1, self.max_round), bids, failure)


def _draw_bids(axes: "Axes", domain: Domain, game: Outcome | None, colours: tuple[str, str]) -> None:
    first, count = domain.profiles[0], domain.outcome_count
    names, bids = (game.names, game.bids) if game else ([profile.name for profile in domain.profiles], [])
    numbers = np.random.default_rng(0).choice(count, min(count, OUTCOMES_DRAWN), replace=False)
    outcomes = domain.utilities(decode(numbers, np.array(first.sizes)))
    label = f"{len(numbers):,} of {count:,} outcomes" if len(numbers) < count else f"{count:,} outcomes"
    axes.scatter(outcomes[:, 0], outcomes[:, 1], s=8, color="0.8", label=label, rasterized=True)
    axes.plot(*domain.frontier.T, ".-", color="0.25", label="Pareto frontier")
    for seat, colour in enumerate(colours):
        if own := [first.choices(bid) for bid in bids[seat::2]]:
            path = domain.utilities(np.array(own)).T
            axes.plot(*path, "o-", color=colour, linewidth=0.5, markersize=5, label=f"bids of {names[seat]}")
    if game and game.deal:
        point = domain.utilities(first.choices(game.deal))
        axes.plot(*point, "*", color="#f0e442", markeredgecolor="black", markersize=18, label="deal")
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), title=domain.name)
    axes.set(xlabel=f"utility of {names[0]}", ylabel=f"utility of {names[1]}")
    axes.legend(loc="lower left")
