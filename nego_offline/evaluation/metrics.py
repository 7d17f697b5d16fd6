"""What a player's games add up to, with intervals."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypedDict

import numpy as np

from ..core.game import Array, Game

RESAMPLES = 1000
ENOUGH = 10  # scenarios, for an interval over them
REPEATED = "repeated games"
METRICS = {
    "agreement": "agreement",
    "points_per_deal": "points a deal",
    "points_per_game": "points a game",
    "pareto_optimal": "Pareto",
    "welfare": "welfare",
    "length": "length",
    "score": "score",
}


class Interval(TypedDict):
    """A mean and its 95% interval. One scenario gives no ends, and nothing to average no mean either."""

    mean: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Results:
    """The outcomes of games from one player's side, a row for each."""

    scenario: Array  # games with one number here are not independent, and are resampled together
    payoff: Array
    partner_payoff: Array
    agreed: Array
    pareto_optimal: Array
    length: Array
    price: Array  # the deal's, relative to its scenario; NaN without one

    @classmethod
    def of(cls, game: Game, scenarios: Array, moves: Array, seats: Array, scenario_ids: Array) -> Self:
        end = game.replay(scenarios, moves)
        payoffs, rows = game.payoffs(end), np.arange(len(seats))
        outcome = game.agreed(end), game.pareto_optimal(end), end.turn
        prices = game.relative_prices(scenarios, game.deal_prices(end))
        return cls(scenario_ids, payoffs[rows, seats], payoffs[rows, 1 - seats], *outcome, prices)

    def take(self, rows: Array) -> "Results":
        return Results(**{name: column[rows] for name, column in vars(self).items()})

    @classmethod
    def pooled(cls, games: Iterable[Self]) -> Self:
        parts = list(games)
        return cls(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})

    def totals(self) -> Array:
        """[scenarios, 7]: the sums that every metric is made of."""
        welfare, agreed = self.payoff + self.partner_payoff, self.agreed
        on_deals = self.payoff * agreed, welfare * agreed, self.pareto_optimal
        columns = np.ones(len(agreed)), agreed, self.payoff, *on_deals, self.length
        return np.column_stack([np.bincount(self.scenario, column) for column in columns])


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


def _bootstrap(totals: Array) -> Array:
    """Sums over draws of scenarios, if there are two or more. They are fixed, so differences are paired."""
    if totals.any(axis=1).sum() < 2:
        return totals[:0]
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(totals), size=len(totals)) for _ in range(RESAMPLES))
    return np.array([totals[rows].sum(axis=0) for rows in draws])


def average(clusters: Array, figures: Array) -> Interval:
    """The mean of a figure of each game. Rows with one number in `clusters` are resampled together."""
    return ratio(clusters, figures, np.ones(len(figures)))


def ratio(clusters: Array, above: Array, below: Array) -> Interval:
    """The sum of one figure of each game over the sum of another."""
    totals = np.column_stack([np.bincount(clusters, column) for column in (above, below)])
    with np.errstate(invalid="ignore", divide="ignore"):
        return interval(np.divide(*totals.sum(axis=0)), np.divide(*_bootstrap(totals).T))


def interval(mean: float, draws: Array) -> Interval:
    if not np.isfinite(mean):
        return Interval(mean=None, low=None, high=None)
    if not len(draws):
        return Interval(mean=float(mean), low=None, high=None)
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    return Interval(mean=float(mean), low=float(low), high=float(high))


def lead(games: Results, others: Results, points: float) -> Interval:
    """The paired difference in points a game. Scenarios differ far more than players do."""
    return average(games.scenario, (games.payoff - others.payoff) * points)


def summarise(results: Results, points: float) -> dict[str, Any]:
    """Each metric with its interval."""
    totals = results.totals()
    means, draws = metrics(totals.sum(axis=0), points), metrics(_bootstrap(totals), points)
    return {name: interval(float(mean), draws[name]) for name, mean in means.items()}


def with_margin(figure: Mapping[str, Any], decimals: int = 2) -> str:
    """An interval as text: the mean, and the longer arm."""
    if figure["mean"] is None:
        return "-"
    if figure["low"] is None:
        return f"{figure['mean']:.{decimals}f}"
    margin = max(figure["high"] - figure["mean"], figure["mean"] - figure["low"])
    return f"{figure['mean']:.{decimals}f} ±{margin:.{decimals}f}"
