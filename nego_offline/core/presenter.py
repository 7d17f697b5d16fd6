"""How a game is shown to people: in narrations, DataFrames, tables and plots."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic

import numpy as np

from ..display import Table, plural
from .game import Array
from .observer import G

GRID = 30  # payoffs are gathered in so many steps along each axis
Columns = Mapping[str, Array]


@dataclass(frozen=True)
class Presenter(Generic[G]):
    """A game's descriptions and plots. The defaults work for any game, and a game may override them."""

    scenario_noun: ClassVar[str] = "scenario"
    about: ClassVar[str] = "Two sides negotiate."
    points_are: ClassVar[str] = "what an outcome is worth to a side, out of 10"
    glossary: ClassVar[Mapping[str, str]] = {}  # what its scripts' names and its briefs' columns mean
    hidden_metrics: ClassVar[tuple[str, ...]] = ()  # metrics that mean nothing in this game
    episode_columns: ClassVar[Mapping[str, str]] = {}  # extra `Buffer.episodes` columns, and their sources
    frontier_note: ClassVar[str] = ""
    league_note: ClassVar[str] = ""
    game: G

    def title(self, stored: str) -> str:
        """A dialogue's stored title in words."""
        return stored

    def brief(self, scenario: Array, seat: int) -> dict[str, Any]:
        """What a seat knows at the start."""
        return {"scenario": self.game.conceal(scenario[None], np.array([seat]))[0].tolist()}

    def brief_columns(self, scenario: Array, seat: int) -> dict[str, Any]:
        """The brief as a DataFrame's columns."""
        columns: dict[str, Any] = {}
        for name, fact in self.brief(scenario, seat).items():
            columns |= {f"{name}_{k}": fact[k] for k in fact} if isinstance(fact, dict) else {name: fact}
        return columns

    def brief_table(self, scenarios: Array, seats: Array, titles: Array) -> Columns:
        """The `brief_columns` of many sides, each under its title's names. A game may have a faster way."""
        import pandas  # training never needs it

        places, named = pandas.factorize(titles)
        presenters = [replace(self, game=self.game.titled(title)) for title in named]
        sides = np.column_stack([scenarios.reshape(len(seats), -1), seats, places])
        _, firsts, side = np.unique(sides, return_index=True, return_inverse=True, axis=0)
        briefs = pandas.DataFrame(
            [presenters[places[n]].brief_columns(scenarios[n], seats[n]) for n in firsts]
        )
        return {str(name): column.to_numpy()[side] for name, column in briefs.items()}

    def moves(self, scenarios: Array, seats: Array, moves: Array) -> list[str]:
        """Recorded moves in words."""
        return [self.game.action_names[move] for move in moves]

    def offer_payoffs(self, scenarios: Array, seats: Array, moves: Array) -> Array:
        """[moves, 2]: what each seat would gain by a recorded move's offer; NaN for a move without one."""
        return np.full((len(moves), 2), np.nan)

    def terms(self, offer: int, price: float) -> str:
        """A message's stored offer in words; empty without one."""
        return ""

    def inventories(self, state: Any) -> list[dict[str, int]] | None:
        """What each seat holds in the first game, where goods change hands during play."""
        return None

    def demands(self, scenarios: Array, seats: Array, moves: Array) -> tuple[Array, str]:
        """Return what each move asks for, or NaN, and its unit: the y axis of a concession curve."""
        own = self.offer_payoffs(scenarios, seats, moves)[np.arange(len(seats)), seats]
        return own * self.game.points, "points asked for"

    def curves(self, scenarios: Array, seats: Array, agreed: Array) -> Columns:
        """The episodes in each of two concession curves, by its name."""
        return {"ended in a deal": agreed, "no deal": ~agreed}

    def roles(self, scenarios: Array, seats: Array) -> Columns:
        """The episodes of each role, by its name."""
        return {"side": np.ones(len(seats), bool)}

    def earnings(self, episodes: Columns) -> tuple[Array, str]:
        """Return what each episode's seat earned, in money if the game has money, and the unit's name.

        `episodes` has the seat, and its dialogue's scenario, limits, agreed, payoffs and `deal_columns`.
        """
        seats = episodes["seat"]
        return episodes["payoffs"][np.arange(len(seats)), seats] * self.game.points, "points"

    def plot_deals(self, axes: Any, deals: Columns) -> str:
        """Draw rows of a buffer's dialogues on Matplotlib's axes, and say how to read the plot."""
        points = deals["payoffs"].astype(float) * self.game.points
        step = max(np.ceil(np.ptp(points) / GRID * 2) / 2, 0.5)
        gridded = np.rint(points / step) * step
        spots, spot, counts = np.unique(gridded, return_inverse=True, return_counts=True, axis=0)
        optimal, most = np.bincount(spot, deals["pareto_optimal"]) / counts, int(counts.max())
        dots = axes.scatter(
            *spots.T, 4 + 160 * counts / most, optimal, vmin=0, vmax=1, cmap="viridis_r", lw=0
        )
        for count in sorted({1, (most + 3) // 4, most}):
            axes.scatter([], [], 4 + 160 * count / most, color="0.5", lw=0, label=plural(count, "deal"))
        axes.figure.legend(loc="outside lower center", ncols=3)
        axes.figure.colorbar(dots, label="share Pareto optimal")
        axes.set(xlabel="first mover's points", ylabel="second mover's points")
        return (
            "A disc stands for the deals that gave about those points, and is larger for more deals. Its "
            "colour is the share of them that were Pareto optimal: no other deal gives one side more and "
            "the other no less."
        )

    def legend(self, report: Mapping[str, Any]) -> str:
        """The note under an evaluation's table."""
        return (
            "Pareto (the share that cannot be bettered for both) and welfare (both sides' points) "
            "are over deals."
        )

    def more_tables(self, report: Mapping[str, Any]) -> list[Table]:
        """Tables of the figures that the game's own evaluation adds."""
        return []

    def evaluation_text(self, report: Mapping[str, Any]) -> str | None:
        """Return an evaluation as text, for a game that the usual table does not suit."""
        return None
