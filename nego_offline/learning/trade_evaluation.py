"""Measures a trade model beside the baselines, and against the most that trade can gain."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from ..agents.base import Contestant
from ..agents.lineup import find_player
from ..agents.model import Model
from ..agents.rosters import baselines, panel_scripts
from ..agents.traders import Constant, constant_actions
from ..arena.metrics import Results, average, face, ratio, scenario_ids, summarise
from ..arena.play import challenge
from ..games.base import Array
from ..games.trade.game import TradeGame, optimal_gains
from ..progress import Track, untracked
from .evaluation import compare, with_clone

SCENARIOS = 200
SEARCH_GAMES = 128  # for each constant action
BEST_CONSTANT = "best constant"


class Market:
    """Scenarios on which every player gets the same draws, so that differences are paired."""

    def __init__(self, game: TradeGame, scenarios: Array, seed: int = 0) -> None:
        self.game, self._seed = game, seed
        self.scenarios = scenarios[np.unique(scenario_ids(game, scenarios), return_index=True)[1]]
        self.optima = optimal_gains(self.scenarios)

    @classmethod
    def fresh(cls, game: TradeGame, count: int = SCENARIOS, seed: int = 0) -> Self:
        return cls(game, game.draw_scenarios(count, np.random.default_rng([seed, *b"fresh"])), seed)

    def play(self, player: Contestant, opponent: Contestant) -> Results:
        return face(
            self.game, player, opponent, self.scenarios, np.random.default_rng([self._seed, *b"play"])
        )

    def figures(self, results: Results) -> dict[str, Any]:
        """Each with its interval. The shares are of both sides' gains together."""
        usual = summarise(results, self.game.points)
        total, (optimum, voluntary) = results.payoff + results.partner_payoff, self.optima[results.scenario].T
        return {
            "points_per_game": usual["points_per_game"],
            "partner_points_per_game": average(results, results.partner_payoff),
            "agreement": usual["agreement"],
            "share_of_optimum": ratio(results, total, optimum),
            "share_of_voluntary_optimum": ratio(results, total, voluntary),
        }

    def best_constant(self, opponent: Contestant) -> Constant:
        """Chosen on other scenarios than it is measured on, where the luckiest would win."""
        rng = np.random.default_rng([self._seed, *b"search"])
        scenarios, games = self.game.draw_scenarios(SEARCH_GAMES, rng), np.arange(SEARCH_GAMES)

        def gain(player: Constant) -> float:
            moves = challenge(self.game, player, [opponent], scenarios, 0 * games, games % 2, rng)
            return self.game.payoffs(self.game.finish(scenarios, moves))[games, games % 2].mean()

        return max(constant_actions(self.game), key=gain)


def evaluate_traders(
    model: Model, market: Market, opponents: Sequence[str] = (), track: Track = untracked
) -> dict[str, Any]:
    """Without `opponents` it plays the baselines."""
    game = market.game
    rivals = {name: find_player(name, game) for name in opponents or panel_scripts(game)}
    players: Mapping[str, Contestant] = with_clone({"agent": model}) | baselines(game)
    names, constants = list(rivals), {}
    results: dict[str, dict[str, Results]] = {player: {} for player in (*players, BEST_CONSTANT)}
    for name in (names[n] for n in track(range(len(names)), "playing")):
        constants[name] = market.best_constant(rivals[name])
        for player, contestant in {**players, BEST_CONSTANT: constants[name]}.items():
            results[player][name] = market.play(contestant, rivals[name])
    optimum, voluntary = market.optima.mean(axis=0).tolist()
    return {
        "scenarios": len(market.scenarios),
        "rounds": game.rounds,
        "optimum": optimum,
        "voluntary_optimum": voluntary,
        "best_constant": {name: game.action_names[constant.action] for name, constant in constants.items()},
        # Scenarios differ far more than players do, so only a paired interval can tell two players apart.
        "lead": {
            name: {
                player: average(games, games.payoff - results[player][name].payoff)
                for player in results
                if player != "agent"
            }
            for name, games in results["agent"].items()
        },
        "self_play": market.figures(market.play(model, model)),
        **compare(results, market.figures),
    }
