"""A saved model's games against its league, or other opponents, as episodes to look into."""

import warnings
from dataclasses import fields

import numpy as np

from ..agents.lineup import Lineup
from ..agents.model import Model
from ..arena.play import challenge
from ..arena.venue import Venue
from ..buffer.split import SELF_PLAY, Split, record
from ..errors import NegoError
from ..games.base import Array, Game
from .journal import CHECKPOINT, read_checkpoint
from .league import League
from .learner import Tensors, within
from .ppo.settings import PPOSettings
from .settings import Settings

TURNS = 80_000  # games times the deadline: 4,000 games of bargaining
DRAWS = 8  # epochs' worth of opponents


def games_to_play(game: Game, scenarios: int) -> int:
    """Fewer where games are long, or scenarios few."""
    return min(max(TURNS // game.deadline, 40), 20 * scenarios)


def settings_of(model: Model) -> Settings:
    kind = PPOSettings if model.card.stage == "ppo" else Settings
    known = {field.name for field in fields(kind)}
    return kind(**{name: value for name, value in model.card.settings.items() if name in known})


def league_of(model: Model, rng: np.random.Generator) -> Lineup:
    """Drawn as the next epochs of training would draw it. Without a checkpoint, it has no snapshots."""
    if model.peer:
        raise NegoError(f"{model.path} is d3rlpy's, and has no league.")
    networks = model.starting_networks
    actor, clone = networks.get("actor", networks["clone"]), model.networks.get("clone")
    league = League(model.game, settings_of(model), actor, clone)
    if state := _league_state(model):
        league.restore(state)
    members = [member for _ in range(DRAWS) for member in league.draw(rng)]
    return Lineup([(member.name, [league.seat(member, rng)]) for member in members])


def _league_state(model: Model) -> Tensors:
    if not (path := model.path / CHECKPOINT).exists():
        return {}
    try:
        header, tensors = read_checkpoint(path)
    except NegoError:
        warnings.warn(f"{path} cannot be read, so the league has no snapshots.", stacklevel=1)
        return {}
    return within(tensors, "league.") if header["log"][-1]["stage"] == model.card.stage else {}


def spar(model: Model, venue: Venue, opponents: Lineup | None = None) -> tuple[Split, Array]:
    """The model's side of each game, and the numbers that the games are resampled by."""
    game, rng = venue.game, venue.rng("sparring")
    opponents = opponents or league_of(model, rng)
    tables, clusters = venue.deal(games_to_play(game, venue.size), rng)
    seats, against = rng.integers(2, size=len(tables)), np.sort(opponents.draw(len(tables), rng))
    moves = challenge(game, model, opponents.players, tables, against, seats, rng)
    labels = {"opponent": opponents.names[against]}
    return record(game, tables, moves, source=SELF_PLAY, seats=seats, labels=labels), clusters
