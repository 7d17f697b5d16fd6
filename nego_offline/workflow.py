"""The commands' work, as functions for scripts and notebooks."""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from .agents.base import Contestant
from .agents.lineup import find_player, require_plays
from .agents.model import STAGE_FOLDERS, Model, is_model, load_agent
from .agents.rosters import baselines
from .arena.tournament import round_robin
from .arena.venue import Venue
from .buffer.build import write_buffer
from .buffer.contents import Buffer
from .buffer.file import load_buffer
from .corpora.datasets import read_corpus
from .errors import NegoError
from .files import write_text
from .games import make_game
from .games.base import Game
from .games.scenarios import Scenarios
from .interop.outsiders import outsiders
from .learning import stages
from .learning.assessment import Assessment, own_part
from .learning.journal import Job
from .learning.settings import Settings, spelled
from .progress import Track, untracked
from .reports.page import buffer_page, model_page, require_html

Place = str | PathLike[str]


def build_buffer(
    out: Place,
    *,
    dataset: str | None = None,
    logs: Place | None = None,
    data_dir: Place | None = None,
    seed: int = 0,
) -> Buffer:
    """Parse a corpus, or your own logs, into the file `out`."""
    logs_path, folder = (Path(place) if place else None for place in (logs, data_dir))
    return write_buffer(read_corpus(dataset, logs_path, folder, seed), Path(out))


def train(
    buffer: Buffer, out: Place, *, resume: bool = False, overwrite: bool = False, **settings: Any
) -> Model:
    """Learn offline, into the folder `out`. It takes `style` and any setting."""
    chosen = Settings.for_game(buffer.game, **spelled(settings))
    return train_with(buffer, chosen, Path(out), Job(resume, overwrite))


def train_with(buffer: Buffer, settings: Settings, out: Path, job: Job) -> Model:
    if not settings.is_peer:
        return stages.train_offline(buffer, settings, out, job)
    from .interop.d3rlpy_training import train_peer  # d3rlpy takes seconds to import

    return train_peer(buffer, settings, out, job)


def finetune(
    model: Model, out: Place, *, resume: bool = False, overwrite: bool = False, **settings: Any
) -> Model:
    """Improve an offline model against its league, into the folder `out`."""
    chosen = stages.finetune_settings(model, **spelled(settings))
    if not model.card.buffer:
        raise NegoError(f"{model.name} has no buffer. `nego finetune` makes one for it.")
    return stages.finetune(model, stages.buffer_for(model, None), chosen, Path(out), Job(resume, overwrite))


def assess(*models: Model | Place, seed: int = 0) -> Assessment:
    """What the tables and plots of `show` are made from. The first model is the one that is looked into."""
    if not models:
        raise NegoError("Name at least one model to assess.")
    return Assessment.of([m if isinstance(m, Model) else load_agent(fspath(m)) for m in models], seed=seed)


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
    return round_robin(field, venue, track) | {"simulated": simulated}


def report(
    sources: Buffer | Model | Place | Sequence[Model | Place],
    out: Place,
    *,
    buffer: Buffer | None = None,
    turn: int = 1,
    seed: int = 0,
    track: Track = untracked,
) -> dict[str, Any]:
    """Write one HTML file about a buffer, or about models and runs."""
    require_html(out := Path(out))
    given = [sources] if isinstance(sources, Buffer | Model | str | PathLike) else sources
    found = [thing for source in given for thing in _contents(source)]
    models = [thing for thing in found if isinstance(thing, Model)]
    if len(found) == 1 and isinstance(only := found[0], Buffer):
        in_run = isinstance(given[0], str | PathLike) and Path(given[0]).is_dir()
        notes = ["This run was cut short before it saved a model. Here is its buffer."] * in_run
        page, simulated = buffer_page(only, notes), only.provenance.simulated
    elif models and len(models) == len(found):
        assessment = Assessment.of(models, buffer, seed, track)
        page, simulated, notes = model_page(assessment, turn), assessment.simulated, assessment.notes
    else:
        raise NegoError("A report is of one buffer, or of models and runs that have saved a model.")
    write_text(out, page)
    return {"path": str(out), "bytes": out.stat().st_size, "notes": notes, "simulated": simulated}


def _contents(source: Buffer | Model | Place) -> Sequence[Buffer | Model]:
    """A run stands for each of its models, or for its buffer where it has none."""
    if isinstance(source, Buffer | Model):
        return [source]
    path = Path(source)
    if stages_done := [path / stage for stage in STAGE_FOLDERS if is_model(path / stage)]:
        return [load_agent(folder) for folder in stages_done]
    if is_model(fspath(source)):
        return [load_agent(fspath(source))]
    if not (path.is_file() or (path / stages.BUFFER).is_file()):
        raise NegoError(f"There is no buffer, model or run at {path}.")
    return [load_buffer(path if path.is_file() else path / stages.BUFFER)]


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
