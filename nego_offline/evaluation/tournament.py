"""A round-robin, with its payoff matrix and ranking."""

from dataclasses import replace
from itertools import combinations_with_replacement
from typing import Any

from ..arena.play import play_tasks
from ..core.player import Players, count_forfeits
from ..errors import NegoError
from ..progress import tracked
from ..workers import Spread, in_process
from .evaluation_set import EvaluationSet
from .metrics import Interval, Results, average, lead

MOST_PLAYERS = 40


def round_robin(players: Players, test_set: EvaluationSet, spread: Spread = in_process) -> dict[str, Any]:
    """Play every pair. Each player meets itself too, so that all are ranked against the same opponents."""
    if not 2 <= len(players) <= MOST_PLAYERS:
        raise NegoError(f"A tournament takes from 2 to {MOST_PLAYERS} different players, not {len(players)}.")
    names, points = sorted(players), test_set.game.points
    pairs = list(combinations_with_replacement(names, 2))
    games: dict[tuple[str, str], Results] = {}

    def play(pair: tuple[str, str]) -> Results:
        return test_set.play(players[pair[0]], players[pair[1]], "tournament")

    played = play_tasks(spread, players.values(), play, pairs)
    for (one, other), results in zip(pairs, tracked(played, len(pairs), "playing"), strict=True):
        games[other, one] = replace(results, payoff=results.partner_payoff, partner_payoff=results.payoff)
        games[one, other] = results

    overall = {name: Results.pooled([games[name, other] for other in names]) for name in names}
    ranked = sorted(names, key=lambda name: -overall[name].payoff.mean())

    def mean_points(results: Results) -> Interval:
        return average(results.scenario, results.payoff * points)

    def matrix(figure: Any) -> dict[str, dict[str, Any]]:
        return {one: {other: figure(one, other) for other in ranked} for one in ranked}

    leads = matrix(lambda one, other: lead(overall[one], overall[other], points))
    return {
        **test_set.describe(),
        "games_per_pair": len(results.payoff),
        "ranking": [
            {
                "rank": rank,
                "player": name,
                "points_per_game": mean_points(overall[name]),
                "agreement": average(overall[name].scenario, overall[name].agreed),
                "lead_over_next": leads[name][ranked[rank]] if rank < len(ranked) else None,
            }
            for rank, name in enumerate(ranked, 1)
        ],
        "payoffs": matrix(lambda *pair: mean_points(games[pair])),
        "leads": leads,
        "forfeits": count_forfeits(players),
    }
