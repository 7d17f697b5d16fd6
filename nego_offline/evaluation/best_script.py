"""The best script against some opponents: the baseline that a learner must beat."""

import numpy as np

from ..arena.play import play
from ..core.game import Array, Game
from ..core.player import AnyPlayer, Player

GAMES = 5000  # in each round of the search, at most
KEPT = 4  # one script in this many goes on to the next round


def best_script(
    game: Game, opponents: list[AnyPlayer], scenarios: Array, rng: np.random.Generator, most: int = GAMES
) -> Player:
    """Pick the best tunable script by successive halving. All scripts in a round get the same games."""
    scripts = list(game.spec.scripts.tunable())
    scenarios = np.concatenate([scenarios, game.swap_seats(scenarios)])
    totals = np.zeros(len(scripts))
    while len(scripts) > 1:
        each = max(min(most, 10 * len(scenarios)) // len(scripts), 2)
        tables = np.concatenate([rng.choice(scenarios, each)] * len(scripts))
        ours, games = np.divmod(np.arange(len(tables)), each)
        seats, theirs = game.own_seats(tables, games % 2), len(scripts) + games // 2 % len(opponents)
        seating = np.where(seats[:, None] == np.arange(2), ours[:, None], theirs[:, None])
        end = game.replay(tables, play(game, tables, [*scripts, *opponents], seating, rng))
        totals += np.bincount(ours, game.payoffs(end)[np.arange(len(tables)), seats])
        best = np.argsort(-totals, kind="stable")[: -(-len(scripts) // KEPT)]
        scripts, totals = [scripts[n] for n in best], totals[best]
    return scripts[0]
