"""The served agents. The store keeps each model's files, so a conversation outlives the model's folder."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ..agents.model import CONFIG, SCENARIOS, TEMPLATES, WEIGHTS, Model, is_model, load_agent
from ..agents.model_files import PARTNER, READER
from ..core.game import Game
from ..core.language import Brief, Wordings
from ..errors import BadField, NegoError, checking
from ..files import Place
from ..games import GAMES
from ..language.wordings import owners_wordings
from .refusals import Invalid, Unavailable
from .store import Store

FILES = CONFIG, WEIGHTS, TEMPLATES, SCENARIOS, READER, PARTNER
RETIRED_IN_MEMORY = 8


@dataclass(frozen=True)
class Served:
    """A model under its name, or a script that chooses the moves and borrows the model's words."""

    name: str
    model: Model
    script: str | None = None
    wordings: Wordings = field(default_factory=dict)  # the owner's

    @property
    def kind(self) -> Any:
        """The class of its briefs."""
        return self.model.game.spec.language.brief

    def player(self, style: str | None = None) -> Any:
        if self.script and style:
            raise BadField("A style is a model's, and this is a script. Leave the style out.", "style")
        with checking("style"):
            return self.script or (self.model.with_mandate(style=style) if style else self.model)

    def briefs(self, scenario: int, played: Game, seat: int = 0) -> tuple[Brief, Brief]:
        """The briefs of one of the model's scenarios: first that seat's, or the role's that is `played`."""
        game, kept = self.model.game, self.model.scenarios[scenario]
        table = np.array(kept["scenario"])
        if played.own_seats(table[None], np.array([seat]))[0]:
            table = game.swap_seats(table[None])[0]
        return self.kind.of_scenario(game, table, kept["title"])


def find_agents(given: Sequence[Place]) -> list[Served]:
    """The agents that --model names: `NAME`, `DIR`, `NAME=DIR`, or a script. By default, the ready models."""
    given = given or [name for name, spec in GAMES.items() if spec.language and is_model(name)]
    known = {name for spec in GAMES.values() if spec.language for name in spec.scripts.named}
    scripts = [str(each) for each in given if each in known and not is_model(each)]
    agents = [_load(str(each)) for each in given if each not in scripts]
    lenders = {agent.model.game.name: agent.model for agent in reversed(agents)}
    for script in scripts:
        if not (able := [model for model in lenders.values() if script in model.game.spec.scripts.named]):
            raise NegoError(f"The script {script} needs the words of a model of its game. Name one too.")
        agents += [Served(f"{model.game.name}-{script}", model, script) for model in able]
    names = [agent.name for agent in agents]
    if twice := [name for name in names if names.count(name) > 1]:
        raise NegoError(f"Two models would be served as {twice[0]}. Name each, as in --model NAME=DIR.")
    return agents


def with_wordings(agents: Sequence[Served], file: Place) -> list[Served]:
    """The agents, with the owner's wordings for those whose game has the file's occasions and slots."""
    fitting, causes = {}, []
    for game, language in {each.model.game.name: each.model.game.spec.language for each in agents}.items():
        try:
            fitting[game] = owners_wordings(file, language.wordings())
        except NegoError as error:
            causes.append(f"For {game}: {error}")
    if not fitting:
        raise NegoError("\n".join(causes))
    return [replace(each, wordings=fitting.get(each.model.game.name, {})) for each in agents]


def _load(given: str) -> Served:
    name, _, place = ("", "", given) if is_model(given) or "=" not in given else given.partition("=")
    if not (model := load_agent(place)).game.spec.language:
        raise NegoError(
            f"{place} plays the {model.game.name} game, which has no words, and cannot be served."
        )
    return Served(name or Path(os.path.abspath(place)).name, model)


class Roster:
    """The agents that begin conversations, and the models that go on with earlier ones."""

    def __init__(self, agents: Sequence[Served], store: Store) -> None:
        self.agents = {agent.name: agent for agent in agents}
        self._store = store
        self.checksums = {agent.name: self._keep(agent.model) for agent in agents}
        self._models = {self.checksums[agent.name]: agent.model for agent in agents}
        self._retired = lru_cache(RETIRED_IN_MEMORY)(self._load_retired)

    def named(self, name: str | None, field: str = "model") -> Served:
        if name is None or name not in self.agents:
            raise Invalid(f"No model is served by that name. Choose {', '.join(self.agents)}.", field)
        return self.agents[name]

    def model(self, checksum: str) -> Model:
        return self._models.get(checksum) or self._retired(checksum)

    def _keep(self, model: Model) -> str:
        files = {name: (model.path / name).read_bytes() for name in FILES if (model.path / name).exists()}
        checksum = hashlib.sha256(b"".join(files.values())).hexdigest()[:16]
        self._store.keep_model(checksum, files)
        return checksum

    def _load_retired(self, checksum: str) -> Model:
        files = self._store.model_files(checksum)
        with TemporaryDirectory(prefix="nego-model-") as folder:
            for name in files.keys() & FILES:
                Path(folder, name).write_bytes(files[name])
            try:
                return load_agent(folder)
            except NegoError as error:
                raise Unavailable(
                    "The store's copy of this conversation's model cannot be loaded."
                ) from error
