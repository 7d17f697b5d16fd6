"""Measures a model beside the baselines on any domains, or in any game on generated scenarios."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..agents.lineup import Outsiders, count_failures, find_player
from ..agents.model import Model
from ..agents.rosters import baselines, panel_scripts
from ..arena.metrics import Results, summarise
from ..arena.venue import Venue
from ..buffer.split import SELF_PLAY, Split
from ..games.base import Game
from ..games.scenarios import Scenarios
from ..progress import Track, untracked
from .evaluation import compare, meet, with_clone


def evaluate_on_domains(
    model: Model,
    game: Game,
    scenarios: Scenarios | None = None,
    opponents: Sequence[str] = (),
    seed: int = 0,
    outsiders: Outsiders = dict,
    track: Track = untracked,
) -> dict[str, Any]:
    """Without `scenarios` it plays fresh generated domains, and without `opponents` the panel."""
    players = with_clone({"agent": model}) | baselines(game)
    rivals = {name: find_player(name, game, outsiders) for name in opponents or panel_scripts(game)}
    venue = Venue.of(game, scenarios, seed)
    results = meet(venue, players, rivals, track)
    return {
        **venue.describe(),
        "forfeits": count_failures(rivals),
        **compare(results, lambda games: summarise(games, game.points)),
    }


def logged_behaviour(game: Game, split: Split) -> dict[str, Any]:
    """What the side that was logged earned, and against whom."""
    rows = np.flatnonzero(split.by_episode("source") != SELF_PLAY)
    scenarios, moves, opponents = (split.by_episode(name)[rows] for name in ("scenario", "moves", "opponent"))
    results = Results.of(game, scenarios, moves, split.episodes["seat"][rows], np.arange(len(rows)))
    return {"opponents": sorted(set(opponents)), **summarise(results, game.points)}
