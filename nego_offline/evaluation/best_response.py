"""A best response: a learner trained against a frozen player, to measure what can be taken from it."""

from dataclasses import asdict
from typing import Any

import numpy as np

from ..agents.model import Model
from ..agents.network import MoveNetwork, NetworkPlayer
from ..core.game import Game
from ..core.player import AnyPlayer, Player
from ..core.scenarios import Scenarios
from ..learning.algorithms import settings_for
from ..learning.dsac import DSAC
from ..learning.exploiter import SELFISH, exploit
from ..progress import tracked
from .evaluation import Evaluation
from .evaluation_set import EvaluationSet
from .metrics import average, lead

EPOCHS = 30
GENERATED = 1000  # scenarios to train on, where none are given
RESPONSE, ITSELF = "best response", "itself"


def best_response(
    target: AnyPlayer, game: Game, scenarios: Scenarios | None = None, **chosen: Any
) -> tuple[Player, list[float]]:
    """Train a best response on `scenarios` or new ones. Return it, and each epoch's points a game.

    The response starts as a copy of the target if that is one of our networks, otherwise from random weights.
    """
    model = target if isinstance(target, Model) else None
    shape = asdict(model.architecture) | {"observer": model.observer} if model else {}
    settings = settings_for(game, **SELFISH | {"finetune_epochs": EPOCHS} | chosen | shape)
    observer, epochs = game.spec.observer(game, settings.observer), settings.finetune_epochs
    start = {"clone": MoveNetwork(observer, settings.architecture, seed=settings.seed_for(RESPONSE))}
    if model and isinstance(model.policy, MoveNetwork):
        start = dict(model.starting_networks)
        if not model.has_quantiles or model.card.settings.get("quantiles") != settings.quantiles:
            start.pop("critic", None)
    tables = (scenarios or Scenarios.generated(game, GENERATED, settings.rng("scenarios"))).tables
    tables = np.concatenate([tables, game.swap_seats(tables)])
    learner = DSAC(observer, settings, start, offline=False)
    curve = tracked(exploit(learner, target, tables, epochs, RESPONSE), epochs, RESPONSE)
    return NetworkPlayer(learner.actor, temperature=0), curve


def measure_exploits(
    target: AnyPlayer, test_set: EvaluationSet, scenarios: Scenarios | None, **chosen: Any
) -> dict[str, Any]:
    """Measure both sides' points when a best response, the target and each baseline play the target."""
    game, points = test_set.game, test_set.game.points
    response, curve = best_response(target, game, scenarios, seed=test_set.seed, **chosen)
    players = {RESPONSE: response, ITSELF: target, **game.spec.scripts.baselines}
    results = Evaluation(test_set).play_pooled(players, {"target": target})
    takings = {
        name: {
            "points_per_game": average(games.scenario, games.payoff * points),
            "model_points_per_game": average(games.scenario, games.partner_payoff * points),
            "agreement": average(games.scenario, games.agreed),
            "gain_over_itself": lead(games, results[ITSELF], points),
        }
        for name, games in results.items()
    }
    return {**test_set.describe(), "games": 4 * test_set.size, "training_curve": curve, "players": takings}
