"""The evaluation of trade, which adds the best constant action and the most that trade can gain."""

from functools import cached_property
from typing import Any

import numpy as np

from ...arena.play import play_against
from ...core.game import Array
from ...core.player import AnyPlayer, Players
from ...evaluation.evaluation import Evaluation
from ...evaluation.metrics import Results, average, ratio
from .game import TradeGame
from .scripts import Constant, constant_actions

SEARCH_GAMES = 128  # for each constant action
BEST_CONSTANT = "best constant"


class TradeEvaluation(Evaluation):
    game: TradeGame
    uses_logs = False

    @cached_property
    def optima(self) -> Array:
        return self.game.optimal_gains(self.test_set.tables)

    def play(self, player: AnyPlayer, opponent: AnyPlayer, opponent_name: str = "") -> Results:
        return self.test_set.play(player, opponent, "play")  # the same draws against every opponent

    def figures(self, results: Results) -> dict[str, Any]:
        """The usual figures, and both sides' gains together as shares of the optima."""
        total, (optimum, voluntary) = results.payoff + results.partner_payoff, self.optima[results.scenario].T
        return super().figures(results) | {
            "partner_points_per_game": average(results.scenario, results.partner_payoff),
            "share_of_optimum": ratio(results.scenario, total, optimum),
            "share_of_voluntary_optimum": ratio(results.scenario, total, voluntary),
        }

    def best_constant(self, opponent: AnyPlayer) -> Constant:
        """The constant action that gains most. It is chosen on other scenarios, or the luckiest would win."""
        game, rng, games = self.game, self.test_set.rng("search"), np.arange(SEARCH_GAMES)
        scenarios = game.draw_scenarios(SEARCH_GAMES, rng)

        def gain(player: Constant) -> float:
            moves = play_against(game, player, [opponent], scenarios, 0 * games, games % 2, rng)
            return game.payoffs(game.replay(scenarios, moves))[games, games % 2].mean()

        return max(constant_actions(game), key=gain)

    def logged(self) -> None:
        return None

    def report(self, players: Players, opponents: Players) -> dict[str, Any]:
        results, agent = self.play_all(players, opponents), next(iter(players.values()))
        constants = {name: self.best_constant(opponent) for name, opponent in opponents.items()}
        results[BEST_CONSTANT] = {name: self.play(constants[name], opponents[name]) for name in opponents}
        optimum, voluntary = self.optima.mean(axis=0).tolist()
        return self.compare(results, opponents) | {
            "optimum": optimum,
            "voluntary_optimum": voluntary,
            "best_constant": {name: self.game.action_names[each.action] for name, each in constants.items()},
            "self_play": self.figures(self.play(agent, agent)),
        }
