"""A saved model's games against its league, or other opponents, as episodes to look into."""

import warnings

import numpy as np

from ..agents.model import Model
from ..agents.network import MoveNetwork
from ..agents.pool import PlayerPool
from ..arena.play import play_against
from ..buffer.split import SELF_PLAY, Split, record
from ..core.game import Array, Game
from ..core.player import memory_of, observer_of
from ..errors import NegoError
from ..learning.actor_critic import ActorCriticSettings
from ..learning.checkpoints import CHECKPOINT, read_checkpoint
from ..learning.league import League
from ..learning.learner import Tensors, within
from .evaluation_set import EvaluationSet

TURNS = 80_000  # games times the deadline: 4,000 games of bargaining
DRAWS = 8  # epochs' worth of opponents
GOLDEN_RATIO = (1 + 5**0.5) / 2


def games_to_play(game: Game, scenarios: int) -> int:
    """How many games to roll out: fewer where games are long, or scenarios few."""
    return min(max(TURNS // game.deadline, 40), 20 * scenarios)


def settings_of(model: Model) -> ActorCriticSettings:
    """The settings of a model's league and rewards."""
    shared = ActorCriticSettings.model_fields.keys() - {"reward"}  # a model's files never cause an import
    stored = model.card.settings
    return ActorCriticSettings(**{name: stored[name] for name in shared & {*stored}})


def league_of(model: Model, rng: np.random.Generator) -> PlayerPool:
    """Opponents as the next epochs of training would draw them. Without a checkpoint, no snapshots."""
    if not isinstance(model.policy, MoveNetwork):
        raise NegoError(f"{model.path} is d3rlpy's, and has no league.")
    league = League(
        model.game, settings_of(model), model.policy, model.networks.get("clone"), partner=model.partner
    )
    if state := _league_state(model):
        league.restore(state)
    members = [member for _ in range(DRAWS) for member in league.draw(rng)]
    return PlayerPool([(member.name, [league.seat(member, rng)]) for member in members])


def _league_state(model: Model) -> Tensors:
    if not (path := model.path / CHECKPOINT).exists():
        return {}
    try:
        header, tensors = read_checkpoint(path)
    except NegoError:
        warnings.warn(f"{path} cannot be read, so the league has no snapshots.", stacklevel=1)
        return {}
    return within(tensors, "league.") if header["log"][-1]["stage"] == model.card.stage else {}


def luck_of(games: Array) -> Array:
    """Return the luck that sets each game's threshold in `roll_out`: evenly spread and reproducible."""
    return games * GOLDEN_RATIO % 1


def roll_out(
    model: Model, test_set: EvaluationSet, opponents: PlayerPool | None = None
) -> tuple[Split, Array]:
    """Play the model against its opponents. Return its side of each game, and the bootstrap cluster ids."""
    game, rng = test_set.game, test_set.rng("sparring")  # another name would change a seed's games
    opponents = opponents or league_of(model, rng)
    tables, clusters = test_set.draw(games_to_play(game, test_set.size), rng)
    seats, against = rng.integers(2, size=len(tables)), np.sort(opponents.draw(len(tables), rng))
    seats = game.own_seats(tables, seats)
    memory = memory_of(seats, "luck", luck_of(np.arange(len(seats))))
    moves = play_against(game, model, opponents.players, tables, against, seats, rng, memory)
    labels = {"opponent": opponents.names[against]}
    games = record(observer_of(model, game), tables, moves, source=SELF_PLAY, seats=seats, labels=labels)
    return games, clusters
