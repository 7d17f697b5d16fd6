"""The Pareto frontier of a scenario, in any game."""

import numpy as np

from .bargaining import BargainingGame
from .base import Array, Game
from .multi_issue.domain import Domain
from .pareto import additive_frontier
from .trade.game import TradeGame, frontier


def frontier_of(game: Game, scenario: Array) -> Array:
    """[points, 2]: the two seats' payoffs, before any discount."""
    if isinstance(game, BargainingGame):
        offers = np.flatnonzero(game.possible_offers(scenario[None])[0])
        return additive_frontier(game.offer_payoffs(scenario[None], offers[None], np.zeros(1, int)))
    return frontier(scenario) if isinstance(game, TradeGame) else Domain.of_scenario(scenario).frontier
