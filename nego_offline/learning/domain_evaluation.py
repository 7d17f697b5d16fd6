"""Measures a model beside the baselines on any domains, or in any game on generated scenarios."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..agents.lineup import Outsiders, count_failures, find_player
from ..agents.model import Model
from ..agents.rosters import baselines, panel_scripts
from ..arena.metrics import Results, face, scenario_ids, summarise
from ..buffer.split import SELF_PLAY, Split
from ..games.base import Game
from ..games.multi_issue.game import MultiIssueGame
from ..games.scenarios import Scenarios
from ..progress import Track, untracked
from .evaluation import compare, with_clone

MOST_GENERATED = 100
ENOUGH_DOMAINS = 10  # for an interval over them
REPEATS = 25  # of fewer domains, whose interval is over the repeats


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
    scenarios = scenarios or Scenarios.generated(
        game, MOST_GENERATED, np.random.default_rng([seed, *b"fresh"])
    )
    distinct = np.unique(scenario_ids(game, scenarios.tables), return_index=True)[1]
    generated = scenarios.titles[distinct] == Scenarios.GENERATED
    tables = scenarios.tables[distinct[~generated | (generated.cumsum() <= MOST_GENERATED)]]
    repeats = REPEATS if len(tables) < ENOUGH_DOMAINS else 1

    def play(player: str, opponent: str) -> Results:
        rng = np.random.default_rng([seed, *opponent.encode()])
        results = face(game, players[player], rivals[opponent], np.concatenate([tables] * repeats), rng)
        games = np.arange(len(results.payoff))
        return results if repeats == 1 else replace(results, scenario=games // len(tables) % repeats)

    names, kind = list(players), "domains" if isinstance(game, MultiIssueGame) else "scenarios"
    results = {
        names[n]: {opponent: play(names[n], opponent) for opponent in rivals}
        for n in track(range(len(names)), "playing")
    }
    return {
        "game": game.name,
        "dataset": scenarios.name,
        "scenarios": len(tables),
        "rounds": game.rounds,
        "intervals_over": kind if repeats == 1 else "repeated games",
        "forfeits": count_failures(rivals),
        **compare(results, lambda games: summarise(games, game.points)),
    }


def logged_behaviour(game: Game, split: Split) -> dict[str, Any]:
    """What the side that was logged earned, and against whom."""
    rows = np.flatnonzero(split.by_episode("source") != SELF_PLAY)
    scenarios, moves, opponents = (split.by_episode(name)[rows] for name in ("scenario", "moves", "opponent"))
    results = Results.of(game, scenarios, moves, split.episodes["seat"][rows], np.arange(len(rows)))
    return {"opponents": sorted(set(opponents)), **summarise(results, game.points)}
