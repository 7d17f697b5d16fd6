"""Resolves the public functions' arguments into models, buffers, parts of buffers and domains."""

from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from ..agents.model import Model, as_model, is_model
from ..agents.model_files import buffer_places
from ..buffer.contents import Buffer
from ..buffer.file import as_buffer
from ..core.game import Game
from ..core.registry import games, require_option
from ..core.scenarios import Scenarios
from ..errors import NegoError
from ..files import Place, sha256

BUFFER = "buffer.h5"


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def model_in(entrant: Any, game_is_known: object) -> Model | None:
    """Return the entrant as a model, or None. If the game is unknown, a name must refer to a model."""
    must_be = isinstance(entrant, str | PathLike) and not game_is_known
    return as_model(entrant) if must_be or is_model(entrant) else None


def buffer_for(model: Model, buffer: Buffer | Place | None = None) -> Buffer:
    """The given buffer, or else the one that the model was trained on."""
    if buffer is None:
        places = buffer_places(model.path, Path(model.card.buffer))
        buffer = next((p for p in places if sha256(p) == model.card.buffer_sha256), None)
    if buffer is None:
        gone = f"{model.path} was trained on {model.card.buffer}, which is gone or has changed."
        raise NegoError(f"{gone} Name one with --buffer.")
    if not model.plays((buffer := as_buffer(buffer)).game):
        raise NegoError(
            f"{model.path} plays {model.game}, but {buffer.path} holds another game, {buffer.game}. "
            "Use a model and a buffer of one game."
        )
    return buffer


def part_of(buffer: Buffer, part: str) -> Buffer:
    return buffer.part(part.split("/")) if part else buffer


def own_part(model: Model, buffer: Buffer, split: str) -> Buffer:
    """The buffer's games on the domains that the model learned from.

    A small held-out split can miss those domains. The training games then replace it: they have the same
    domains, and callers use only the scenarios.
    """
    part = part_of(buffer, model.card.settings.get("part", ""))
    if split in buffer.splits and split not in part.splits:
        return replace(part, splits=part.splits | {split: part.split("train")})
    return part


def find_domains(
    domain: Scenarios | Place | None, game: Game, buffer: Buffer | None = None
) -> Scenarios | None:
    """The domains in a folder, or else the buffer's domain of that name."""
    if domain is None:
        return None
    require_option("domain", game)
    if isinstance(domain, Scenarios):
        return domain
    if buffer is None or Path(domain).exists():
        return game.spec.read_domains(Path(domain))
    return buffer.part([fspath(domain)]).scenarios("train")


def game_of_domains() -> str:
    """The game that --domain implies, where nothing else names one."""
    return next(name for name, spec in games().items() if spec.read_domains)
