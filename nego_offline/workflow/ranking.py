"""From names and folders to a round-robin."""

from collections.abc import Mapping, Sequence
from os import fspath
from typing import Any

from ..agents.base import Contestant
from ..agents.lineup import find_player, require_plays
from ..agents.model import Model, is_model, load_agent
from ..agents.rosters import baselines
from ..arena.tournament import round_robin
from ..arena.venue import Venue
from ..buffer.contents import Buffer
from ..errors import NegoError
from ..files import Place
from ..games import make_game
from ..games.base import Game
from ..games.scenarios import Scenarios
from ..interop.outsiders import outsiders
from ..learning import stages
from ..learning.assessment import own_part
from ..progress import Track, untracked
from ..workers import on_ray


def tournament(
    players: Sequence[Model | Place] | Mapping[str, Model | Place],
    *,
    buffer: Buffer | None = None,
    game: str | None = None,
    domains: Scenarios | None = None,
    split: str = "validation",
    scenarios: int | None = None,
    with_baselines: bool | None = None,
    seed: int = 0,
    track: Track = untracked,
    workers: int = 1,
) -> dict[str, Any]:
    """A round-robin of models and named scripts. Where all are models, the baselines join them."""
    given = dict(players) if isinstance(players, Mapping) else {_name(p): p for p in players}
    models = {
        name: player if isinstance(player, Model) else load_agent(fspath(player))
        for name, player in given.items()
        if isinstance(player, Model) or is_model(fspath(player))
    }
    first = next(iter(models.values()), None)
    rules = _game_of(first, buffer, game or ("multi-issue" if domains else None))
    if domains and rules.name != "multi-issue":
        raise NegoError(f"Domains are for the multi-issue game, and this is the {rules.name} game.")
    only_models = len(models) == len(given)
    if first and "clone" in first.networks:
        models = {name: first.as_clone() for name in given if name.lower() == "clone"} | models
    field: dict[str, Contestant] = {
        name: require_plays(models[name], rules)
        if name in models
        else find_player(_name(player), rules, outsiders)
        for name, player in given.items()
    }
    if only_models if with_baselines is None else with_baselines:
        field = baselines(rules) | field
    if first and first.card.buffer and not (buffer or domains):
        buffer = own_part(first, stages.buffer_for(first, None), split)
    if buffer and not domains:
        venue = Venue.held_out(buffer, split, seed, scenarios)
    else:
        venue = Venue.of(rules, domains, seed, scenarios)
    made_up = buffer.provenance.simulated if buffer else not domains
    simulated = made_up or any(model.card.simulated for model in models.values())
    with on_ray(workers) as spread:
        return round_robin(field, venue, track, spread) | {"simulated": simulated}


def _name(player: Model | Place) -> str:
    return player.name if isinstance(player, Model) else fspath(player)


def _game_of(model: Model | None, buffer: Buffer | None, name: str | None) -> Game:
    """A buffer's, else a model's, else the named one. A name must agree with the others."""
    game = buffer.game if buffer else model.game if model else None
    if game and name and make_game(name).name != game.name:
        owner = buffer.path if buffer else model and model.name
        raise NegoError(f"{owner} is of the {game.name} game, not the {make_game(name).name} game.")
    if game is None and name is None:
        raise NegoError("Scripts alone do not say which game to play. Name a model, a --buffer or a --game.")
    return game or make_game(str(name))
