"""A round-robin, with its payoff matrix and ranking."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import Any

from ..agents.base import Contestant
from ..agents.lineup import count_failures
from ..errors import NegoError
from ..progress import Track, untracked
from ..workers import Spread, in_process, tracked
from .metrics import Results, average
from .shards import play_tasks
from .venue import Venue

MOST_PLAYERS = 40


def round_robin(
    players: Mapping[str, Contestant], venue: Venue, track: Track = untracked, spread: Spread = in_process
) -> dict[str, Any]:
    """Each player meets itself too, so that all are ranked against the same opponents."""
    if not 2 <= len(players) <= MOST_PLAYERS:
        raise NegoError(f"A tournament takes from 2 to {MOST_PLAYERS} different players, not {len(players)}.")
    names, points = sorted(players), venue.game.points
    pairs = list(combinations_with_replacement(names, 2))
    games: dict[tuple[str, str], Results] = {}
    played = play_tasks(
        spread,
        players.values(),
        lambda pair: venue.play(players[pair[0]], players[pair[1]], "tournament"),
        pairs,
    )
    for (one, other), results in zip(pairs, tracked(played, len(pairs), "playing", track), strict=True):
        games[other, one] = replace(results, payoff=results.partner_payoff, partner_payoff=results.payoff)
        games[one, other] = results

    overall = {name: Results.pooled([games[name, other] for other in names]) for name in names}
    ranked = sorted(names, key=lambda name: -overall[name].payoff.mean())

    def lead(one: str, other: str) -> dict[str, float | None]:
        return average(overall[one], (overall[one].payoff - overall[other].payoff) * points)

    def matrix(figure: Any) -> dict[str, dict[str, Any]]:
        return {one: {other: figure(one, other) for other in ranked} for one in ranked}

    leads = matrix(lead)
    return {
        **venue.describe(),
        "games_per_pair": len(results.payoff),
        "ranking": [
            {
                "rank": rank,
                "player": name,
                "points_per_game": average(overall[name], overall[name].payoff * points),
                "agreement": average(overall[name], overall[name].agreed),
                "lead_over_next": leads[name][ranked[rank]] if rank < len(ranked) else None,
            }
            for rank, name in enumerate(ranked, 1)
        ],
        "payoffs": matrix(lambda *pair: average(games[pair], games[pair].payoff * points)),
        "leads": leads,
        "forfeits": count_failures(players),
    }
