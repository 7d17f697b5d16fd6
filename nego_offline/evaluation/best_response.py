"""A best response: a learner trained against a frozen player, to measure what can be taken from it."""

from collections import deque
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..agents.model import Model
from ..agents.network import MoveNetwork, NetworkPlayer
from ..arena.play import play_against
from ..buffer.sampling import Sampler
from ..buffer.split import SELF_PLAY, Split, join, record
from ..core.game import Array, Game
from ..core.player import AnyPlayer, Player, Wrapper
from ..core.scenarios import Scenarios
from ..core.view import View
from ..learning.algorithms import settings_for
from ..learning.dsac import DSAC
from ..progress import listener
from .evaluation import Evaluation
from .evaluation_set import EvaluationSet
from .metrics import average, lead

EPOCHS = 30
CURIOSITY = 1.0  # moves made at random in a game that runs to the deadline
GENERATED = 1000  # scenarios to train on, where none are given
RESPONSE, ITSELF = "best response", "itself"
# It plays for the game's own payoff, and nothing holds it to the logs.
_SELFISH = dict.fromkeys(("pareto_bonus", "retreat_penalty", "no_deal_penalty", "finetune_kl"), 0.0)
_BRIEFLY = {"replay_epochs": 10, "finetune_epochs": EPOCHS}


@dataclass(frozen=True)
class Curious(Wrapper):
    """A player that now and then plays any legal move: a weakness may lie where it would never go."""

    def act(self, view: View, rng: np.random.Generator) -> Array:
        strays = rng.random(len(view.actions)) < CURIOSITY / max(view.game.rounds, 4)
        return np.where(strays, view.best(rng.random(view.actions.shape)), self.player.act(view, rng))


def best_response(
    target: AnyPlayer, game: Game, scenarios: Scenarios | None = None, **chosen: Any
) -> tuple[Player, list[float]]:
    """A response that is trained on `scenarios` or fresh ones, and each epoch's points a game.

    It starts as a copy of the target if that is one of our networks, and else at random.
    """
    model = target if isinstance(target, Model) else None
    shape = asdict(model.architecture) | {"observer": model.observer} if model else {}
    settings = settings_for(game, **_SELFISH | _BRIEFLY | chosen | shape)
    observer, epochs = game.spec.observer(game, settings.observer), settings.finetune_epochs
    start = {"clone": MoveNetwork(observer, settings.architecture, seed=settings.seed_for(RESPONSE))}
    if model and isinstance(model.policy, MoveNetwork):
        start = dict(model.starting_networks)
        if not model.has_quantiles or model.card.settings.get("quantiles") != settings.quantiles:
            start.pop("critic", None)
    tables = (scenarios or Scenarios.generated(game, GENERATED, settings.rng("scenarios"))).tables
    tables = np.concatenate([tables, game.swap_seats(tables)])
    learner = DSAC(observer, settings, start, offline=False)
    explorer, seats = Curious(NetworkPlayer(learner.actor)), np.arange(settings.games_per_epoch) % 2
    recent: deque[Split] = deque(maxlen=settings.replay_epochs)
    curve = []
    for epoch in listener().track(range(epochs), RESPONSE):
        rng = settings.rng(RESPONSE, epoch)
        drawn = rng.choice(tables, len(seats))
        moves = play_against(game, explorer, [target], drawn, 0 * seats, seats, rng)
        recent.append(record(observer, drawn, moves, source=SELF_PLAY, seats=seats))
        payoffs = recent[-1].dialogues["payoffs"][np.arange(len(seats)), seats]
        curve.append(float(payoffs.mean()) * game.points)
        mix = [(Sampler(join(list(recent))), settings.batch_size)]
        learner.train(mix, settings.updates_per_epoch, epoch / epochs, rng)
    return NetworkPlayer(learner.actor, temperature=0), curve


def measure_exploits(
    target: AnyPlayer, test_set: EvaluationSet, scenarios: Scenarios | None, **chosen: Any
) -> dict[str, Any]:
    """What a best response, the target itself and each baseline earn against the target, and leave to it."""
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
