"""Metrics of a player's games, with bootstrap intervals."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self, TypedDict

import numpy as np

from ..buffer.split import Table, stack
from ..core.game import Array, Game

RESAMPLES = 1000
ENOUGH = 10  # the fewest scenarios for an interval over scenarios
TAIL = 0.2  # the share of worst or best games on which a risk style is measured
REPEATED = "repeated games"
METRICS = {
    "points_per_game": "points a game",
    "agreement": "agreement",
    "points_per_deal": "points a deal",
    "pareto_optimal": "Pareto",
    "welfare": "welfare",
    "length": "length",
    "score": "alpha-Nego's formula",
}


class Interval(TypedDict):
    """A mean and its interval, usually 95%. One scenario gives no ends, and no data gives no mean."""

    mean: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Results:
    """The outcomes of games from one player's side, a row for each."""

    scenario: Array  # games with the same id are not independent, and are resampled together
    payoff: Array
    partner_payoff: Array
    agreed: Array
    pareto_optimal: Array
    length: Array
    deals: Table = field(default_factory=dict)  # with the game's `deal_columns`
    run: Array = field(default_factory=lambda: np.zeros(0, int))  # its training run, where there are several

    def __post_init__(self) -> None:
        if not len(self.run):
            object.__setattr__(self, "run", np.zeros(len(self.scenario), int))

    @classmethod
    def of(cls, game: Game, scenarios: Array, moves: Array, seats: Array, scenario_ids: Array) -> Self:
        end = game.replay(scenarios, moves)
        payoffs, rows = game.payoffs(end), np.arange(len(seats))
        outcome = game.agreed(end), game.pareto_optimal(end), end.turn, game.deal_columns(end)
        return cls(scenario_ids, payoffs[rows, seats], payoffs[rows, 1 - seats], *outcome)

    def _columns(self) -> Table:
        return {name: column for name, column in vars(self).items() if name != "deals"}

    def take(self, rows: Array) -> "Results":
        deals = {name: column[rows] for name, column in self.deals.items()}
        return Results(**{name: column[rows] for name, column in self._columns().items()}, deals=deals)

    @classmethod
    def pooled(cls, games: Iterable[Self]) -> Self:
        parts = list(games)
        columns = {name: np.concatenate([vars(each)[name] for each in parts]) for name in parts[0]._columns()}
        return cls(**columns, deals=stack([part.deals for part in parts]))

    @classmethod
    def of_runs(cls, runs: Iterable[Self]) -> Self:
        """The games of models that differ in their seed alone. Their intervals then cover the seeds too."""
        return cls.pooled(replace(games, run=np.full(len(games.run), n)) for n, games in enumerate(runs))

    def totals(self) -> Array:
        """[runs, scenarios, 7]: the sums that every metric is made of."""
        welfare, agreed = self.payoff + self.partner_payoff, self.agreed
        on_deals = self.payoff * agreed, welfare * agreed, self.pareto_optimal
        columns = np.ones(len(agreed)), agreed, self.payoff, *on_deals, self.length
        return _totals(self.scenario, self.run, columns)


def scenario_ids(game: Game, scenarios: Array) -> Array:
    """One number for each distinct scenario, whichever side moves first."""
    ids: dict[bytes, int] = {}
    keys = (min(a.tobytes(), b.tobytes()) for a, b in zip(scenarios, game.swap_seats(scenarios), strict=True))
    return np.array([ids.setdefault(key, len(ids)) for key in keys])


def metrics(totals: Array, points: float) -> dict[str, Array]:
    """Every metric, from sums along the last axis. Those taken over deals are NaN without a deal."""
    games, deals, payoff, deal_payoff, welfare, pareto_optimal, turns = np.moveaxis(totals, -1, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        agreement, utility, length = deals / games, deal_payoff / deals, turns / games
        return {
            "agreement": agreement,
            "points_per_deal": utility * points,
            "points_per_game": payoff / games * points,
            "pareto_optimal": pareto_optimal / deals,
            "welfare": welfare / deals * points,
            "length": length,
            "score": (1 - np.minimum(agreement, 0.99)) ** -utility - 0.005 * length + 0.1 * welfare / deals,
        }


def _totals(clusters: Array, runs: Array | None, columns: Iterable[Array]) -> Array:
    """[runs, clusters, columns]: each column's sums."""
    runs = 0 * clusters if runs is None else runs
    shape = runs.max(initial=0) + 1, clusters.max(initial=0) + 1
    cells = runs * shape[1] + clusters
    return np.column_stack([np.bincount(cells, each, math.prod(shape)) for each in columns]).reshape(
        *shape, -1
    )


def _bootstrap(totals: Array) -> Array:
    """Bootstrap the sums over runs and scenarios (two or more). The draws are fixed, so differences pair up.

    A draw takes whole runs, since a seed that is worse is worse on every scenario.
    """
    runs, scenarios, _ = totals.shape
    if totals.any(axis=(0, 2)).sum() < 2:
        return totals[0, :0]
    of_scenarios, of_runs = _draws(runs, scenarios, RESAMPLES)
    by_run = np.concatenate(
        [part @ totals for part in np.array_split(of_scenarios, 10)], axis=1
    )  # to save memory
    return np.einsum("dr,rdc->dc", of_runs, by_run)


@lru_cache(2)
def _draws(runs: int, scenarios: int, resamples: int) -> tuple[Array, Array]:
    """How often each resample takes each scenario, and each run."""
    rng, counts = np.random.default_rng(0), np.empty((resamples, scenarios), np.uint8)
    for row in counts:
        row[:] = np.bincount(rng.integers(scenarios, size=scenarios), minlength=scenarios)
    return counts, rng.multinomial(runs, np.full(runs, 1 / runs), resamples)


def average(clusters: Array, figures: Array, runs: Array | None = None) -> Interval:
    """The mean of a figure of each game. Rows of one of the `clusters`, or `runs`, are drawn together."""
    return ratio(clusters, figures, np.ones(len(figures)), runs)


def ratio(clusters: Array, above: Array, below: Array, runs: Array | None = None) -> Interval:
    """The sum of one figure of each game over the sum of another."""
    totals = _totals(clusters, runs, (above, below))
    with np.errstate(invalid="ignore", divide="ignore"):
        return interval(np.divide(*totals.sum(axis=(0, 1))), np.divide(*_bootstrap(totals).T))


def interval(mean: float, draws: Array) -> Interval:
    if not np.isfinite(mean):
        return Interval(mean=None, low=None, high=None)
    if not len(draws):
        return Interval(mean=float(mean), low=None, high=None)
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    return Interval(mean=float(mean), low=float(low), high=float(high))


def lead(games: Results, others: Results, points: float) -> Interval:
    """The difference in points a game, paired because scenarios differ far more than players do."""
    return average(games.scenario, (games.payoff - others.payoff) * points, games.run)


def tail(results: Results, points: float, best: bool) -> Interval:
    """The mean points of the best or the worst fifth of the games: the measure of a risk style."""
    payoffs = results.payoff * (points if best else -points)
    edge = np.quantile(payoffs, 1 - TAIL)
    # Rockafellar and Uryasev's form is a mean over games, so it can be resampled as any other.
    excess = edge + (payoffs - edge).clip(min=0) / TAIL
    return average(results.scenario, excess if best else 0 - excess, results.run)


def summarise(results: Results, points: float) -> dict[str, Any]:
    """Each metric with its interval."""
    totals = results.totals()
    means, draws = metrics(totals.sum(axis=(0, 1)), points), metrics(_bootstrap(totals), points)
    return {name: interval(float(mean), draws[name]) for name, mean in means.items()}


def under_pressure(games: Mapping[str, Results], points: float) -> dict[str, Any]:
    """What each bully takes from a player and leaves to it, and which of them takes most."""
    by_bully = {
        name: {
            "takes": average(each.scenario, each.partner_payoff * points, each.run),
            "leaves": average(each.scenario, each.payoff * points, each.run),
            "agreement": average(each.scenario, each.agreed, each.run),
        }
        for name, each in games.items()
    }
    worst = max(games, key=lambda name: games[name].partner_payoff.mean())
    return {"worst_bully": worst, **by_bully[worst], "by_bully": by_bully}


def with_margin(figure: Mapping[str, Any], decimals: int = 2) -> str:
    """Format an interval as its mean ± the larger of its two margins."""
    if figure["mean"] is None:
        return "-"
    if figure["low"] is None:
        return f"{figure['mean']:.{decimals}f}"
    margin = max(figure["high"] - figure["mean"], figure["mean"] - figure["low"])
    return f"{figure['mean']:.{decimals}f} ±{margin:.{decimals}f}"
