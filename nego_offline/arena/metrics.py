"""What a player's games add up to, with intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..agents.base import Contestant
from ..games.base import Array, Game
from ..games.price import LISTING, SELLER, PriceGame
from .play import challenge

RESAMPLES = 1000


@dataclass(frozen=True)
class Results:
    """One row for each game, from one player's side."""

    scenario: Array  # games with one number here are not independent, and are resampled together
    payoff: Array
    partner_payoff: Array
    agreed: Array
    pareto_optimal: Array
    length: Array
    price: Array  # the deal's, as a share of the listing price; NaN without one, and outside the price game
    selling: Array

    @classmethod
    def of(cls, game: Game, scenarios: Array, moves: Array, seats: Array, scenario_ids: Array) -> Self:
        end = game.finish(scenarios, moves)
        payoffs, rows = game.payoffs(end), np.arange(len(seats))
        own, partner = payoffs[rows, seats], payoffs[rows, 1 - seats]
        outcome = game.agreed(end), game.pareto_optimal(end), end.turn
        return cls(
            scenario_ids, own, partner, *outcome, *sale_columns(game, scenarios, game.deal_prices(end), seats)
        )

    def take(self, rows: Array) -> "Results":
        return Results(**{name: column[rows] for name, column in vars(self).items()})

    @classmethod
    def pooled(cls, parts: Sequence[Self]) -> Self:
        return cls(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})

    def totals(self) -> Array:
        """[scenarios, 7]: the sums that every metric is made of."""
        welfare = self.payoff + self.partner_payoff
        columns = (
            np.ones(len(welfare)),
            self.agreed,
            self.payoff,
            self.payoff * self.agreed,
            welfare * self.agreed,
            self.pareto_optimal,
            self.length,
        )
        return np.column_stack([np.bincount(self.scenario, column) for column in columns])


def sale_columns(game: Game, scenarios: Array, prices: Array, seats: Array) -> tuple[Array, Array]:
    if not isinstance(game, PriceGame):
        return prices, np.zeros(len(prices), bool)
    return prices / scenarios[:, LISTING], scenarios[:, SELLER] == seats


def scenario_ids(game: Game, scenarios: Array) -> Array:
    """One number for each distinct scenario, whichever side moves first."""
    ids: dict[bytes, int] = {}
    keys = (min(a.tobytes(), b.tobytes()) for a, b in zip(scenarios, game.swap_seats(scenarios), strict=True))
    return np.array([ids.setdefault(key, len(ids)) for key in keys])


def face(
    game: Game, player: Contestant, opponent: Contestant, scenarios: Array, rng: np.random.Generator
) -> Results:
    """Play every scenario four ways: with each side's brief, moving first and second."""
    tables = np.concatenate([scenarios, game.swap_seats(scenarios)] * 2)
    seats = np.repeat([0, 1], len(tables) // 2)
    moves = challenge(game, player, [opponent], tables, np.zeros_like(seats), seats, rng)
    return Results.of(game, tables, moves, seats, np.tile(scenario_ids(game, scenarios), 4))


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


def resample(results: Results, points: float) -> dict[str, Array]:
    return metrics(_bootstrap(results.totals()), points)


def _bootstrap(totals: Array) -> Array:
    """Sums over draws of scenarios. The draws are fixed, so differences are paired."""
    rng = np.random.default_rng(0)
    return np.array(
        [totals[rng.integers(len(totals), size=len(totals))].sum(axis=0) for _ in range(RESAMPLES)]
    )


def unusual_prices(results: Results, usual: Sequence[float]) -> dict[str, float | None]:
    """The share of deals whose price lies outside the `usual` range, with its interval."""
    outside = (results.price < usual[0] - 1e-9) | (results.price > usual[1] + 1e-9)
    return ratio(results, outside, results.agreed)


def average(results: Results, figures: Array) -> dict[str, float | None]:
    """The mean of a figure of each game, with its interval."""
    return ratio(results, figures, np.ones(len(figures)))


def ratio(results: Results, above: Array, below: Array) -> dict[str, float | None]:
    """The sum of one figure of each game over the sum of another, with its interval."""
    return clustered_ratio(results.scenario, above, below)


def clustered_ratio(clusters: Array, above: Array, below: Array) -> dict[str, float | None]:
    """Rows with one number in `clusters` are resampled together."""
    totals = np.column_stack([np.bincount(clusters, column) for column in (above, below)])
    with np.errstate(invalid="ignore", divide="ignore"):
        return interval(np.divide(*totals.sum(axis=0)), np.divide(*_bootstrap(totals).T))


def interval(mean: float, draws: Array) -> dict[str, float | None]:
    if not np.isfinite(mean):
        return dict.fromkeys(("mean", "low", "high"))
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    return {"mean": float(mean), "low": float(low), "high": float(high)}


def summarise(results: Results, points: float) -> dict[str, Mapping[str, float | None]]:
    """Each metric with its 95% interval."""
    means, draws = metrics(results.totals().sum(axis=0), points), resample(results, points)
    return {name: interval(float(mean), draws[name]) for name, mean in means.items()}
