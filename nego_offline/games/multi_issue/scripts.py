"""The scripts of the multi-issue game: the time-dependent and tit-for-tat families."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...core.game import Array
from ...core.player import Player, Scripts, sometimes
from ...core.view import View
from .agent import Agent, AgentPlayer, PlayerAgent
from .bidding import TOLERANCE


@dataclass(frozen=True)
class Tactic:
    """A script that asks for, and accepts, whatever meets an aspiration that falls from `start` to a floor.

    It falls as (time / horizon) ** (1 / haste), and by `reciprocity` times the partner's concessions.
    """

    haste: float = 1.0  # 0 never concedes with time, below 1 is Boulware, above 1 a conceder
    floor: float = 0.0  # or the reservation value, if that is higher
    start: float = 1.0
    horizon: float = 1.0
    reciprocity: float = 0.0
    mirrors: str = "offered_best"  # the feature whose rise over the first offer counts as a concession
    noise: float = 0.0  # the spread of its aspiration from turn to turn
    closes: bool = False  # whether, on its last move, it takes anything above its reservation value

    def demands(self, view: View, rng: np.random.Generator) -> tuple[Array, Array]:
        """Its aspiration in each game, and the least that it accepts."""
        reservation = view.feature("reservation")
        floor = np.maximum(self.floor, reservation)
        time = np.minimum(view.feature("progress") / self.horizon, 1)
        aspiration = self.start - (self.start - floor) * (time ** (1 / self.haste) if self.haste else 0)
        aspiration -= self.reciprocity * (view.feature(self.mirrors) - view.feature("offered_first"))
        aspiration = (aspiration + self.noise * rng.standard_normal(len(time))).clip(floor, 1)
        last_move = view.feature("last_turn") + view.feature("last_bid") * view.feature("moved_first") > 0
        return aspiration, np.where(self.closes & last_move, reservation, aspiration)

    def act(self, view: View, rng: np.random.Generator) -> Array:
        (aspiration, least), payoff = self.demands(view, rng), view.move_feature("own_payoff")
        accepts = payoff >= least[:, None] - TOLERANCE
        # The lowest target that meets the aspiration; if none does, the highest.
        nearness = np.where(payoff >= aspiration[:, None] - TOLERANCE, 4 - payoff, 1 + payoff)
        return view.best(9 * accepts * view.move_feature("accept") + nearness * view.move_feature("propose"))


@dataclass(frozen=True)
class RandomTactic:
    """A script that bids any target above its reservation value. It accepts such an offer one time in ten."""

    def act(self, view: View, rng: np.random.Generator) -> Array:
        whim = rng.random(view.actions.shape)
        wanted = (1 + whim) * view.move_feature("propose") + 3 * (whim < 0.1) * view.move_feature("accept")
        acceptable = view.move_feature("over_reservation") >= -TOLERANCE
        return view.best(wanted * acceptable + view.move_feature("quit") / 2)


class RandomAgent(PlayerAgent):
    """An agent that bids at random and now and then accepts, never below its reservation value."""

    def __init__(self, max_round: int | None = None, name: str | None = None) -> None:
        super().__init__(RandomTactic(), max_round, name)


class MultiIssueScripts(Scripts):
    baselines: Mapping[str, Player] = {
        "hardliner": Tactic(haste=0),
        "boulware": Tactic(haste=0.2),
        "linear": Tactic(haste=1),
        "conceder": Tactic(haste=3),
        "tit-for-tat": Tactic(haste=0.05, reciprocity=1),
        "closer": Tactic(haste=0.1, floor=0.5, closes=True),
        "random": RandomTactic(),
    }
    panel: Mapping[str, Player] = {
        "slow": Tactic(haste=0.35, floor=0.5),
        "steady": Tactic(haste=1.1, floor=0.4, start=0.9, horizon=0.7),
        "eager": Tactic(haste=2.2, floor=0.45, closes=True),
        "mirror": Tactic(haste=0.3, floor=0.5, reciprocity=0.7, mirrors="offered_1"),
        "erratic": Tactic(haste=0.6, floor=0.55, noise=0.06),
        "tough": Tactic(haste=0.07, floor=0.7, closes=True),
    }
    demo = "multi-issue-2", "linear"
    external = "nego_offline.interop.anac:anac_agents"

    def draw(self, rng: np.random.Generator) -> Player:
        return Tactic(
            haste=float(np.exp(rng.uniform(np.log(0.03), np.log(4)))),
            floor=sometimes(rng, 0.75, 0.2, 0.85),
            start=sometimes(rng, 0.3, 0.75, 1, otherwise=1),
            horizon=sometimes(rng, 0.2, 0.5, 1, otherwise=1),
            reciprocity=sometimes(rng, 0.25, 0.3, 1.2),
            mirrors=rng.choice(["offered_best", "offered_1", "offered_lately"]),
            noise=sometimes(rng, 0.5, 0, 0.1),
            closes=rng.random() < 0.5,
        )

    def adapt(self, agent: object) -> AgentPlayer | None:
        return AgentPlayer(agent) if isinstance(agent, Agent) else None
