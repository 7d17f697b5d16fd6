"""A trained model, and the folder that stores it. Loading one runs no pickle."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import SafetensorError

from ..core.game import Array, Game
from ..core.language import Brief, Reader, Speaker, Templates
from ..core.mandate import (
    Mandate,
    Mandated,
    concealed,
    private_limits,
    remembered,
    require_share,
    usual_firmness,
)
from ..core.observer import Observer
from ..core.registry import make_game, require_firmness, require_option
from ..core.rule_filter import RuleFilter
from ..core.styles import alpha_of, style_name
from ..core.view import View
from ..errors import DAMAGE, NegoError, check_format_version
from ..files import Place, write_text
from ..language.llm import LanguageModel
from ..language.scorer import is_current
from ..partners.model import PartnerModel
from ..partners.stored import as_arrays, from_arrays
from .conversation import SYSTEM_CLOCK, Clock, Conversation
from .migration import migrated, migrated_reader
from .model_files import (
    PARTNER,
    READER,
    SCENARIOS,
    TEMPLATES,
    crc_of,
    read_arrays,
    read_scenarios,
    read_templates,
    shareable,
)
from .stored import Networks, stored_networks, weights_of
from .tensors import checksum, is_altered, load_tensors, save_tensors, serialised
from .weights import D3RLPY_NETWORK, Architecture, ArrayPlayer, Weights

if TYPE_CHECKING:
    from .network import Network

FORMAT = "nego-offline model"
FORMAT_VERSION = 4
CONFIG, WEIGHTS = "config.json", "weights.safetensors"
STAGE_FOLDERS = ("finetuned", "offline")  # of a run, the furthest trained first
SHIPPED = Path(__file__).parents[1] / "shipped"


@dataclass(frozen=True)
class ModelCard:
    """How a model was made, and how it plays."""

    stage: str  # "clone", "offline", "finetune", "ppo" or "d3rlpy"
    finished: bool
    style: str
    temperature: float
    buffer: str  # the training buffer's path; empty if there is none, as in a shipped model
    buffer_sha256: str
    dataset: str
    simulated: bool
    settings: dict[str, Any]
    firmness: float = 0.0  # the model's default firmness
    package_version: str = ""  # the nego-offline version that trained it; empty if not recorded
    command: str = ""  # the command that retrains it, if it is a ready model


@dataclass(frozen=True)
class Model:
    """A trained player of one game, with the observer that it was trained with."""

    game: Any
    observer: type[Observer]
    card: ModelCard
    architecture: Architecture = field(repr=False)
    networks: Networks = field(repr=False)
    templates: Templates = field(repr=False)
    scenarios: list[dict[str, Any]] = field(repr=False)  # a few of the buffer's, to chat on
    path: Path
    training: Mapping[str, Any] = field(default_factory=dict, repr=False)  # the run's report; not saved
    reader_weights: dict[str, Array] | None = field(default=None, repr=False)  # in their saved form
    partner: PartnerModel | None = field(default=None, repr=False)  # fitted to its training logs

    @cached_property
    def reader(self) -> Reader | None:
        """The model's reader, in a game played in text. A reader from an older release is retrained."""
        if (language := self.game.spec.language) and not is_current(self.reader_weights):
            return migrated_reader(self.path, self.card, language)
        return language and language.reader_with(self.reader_weights)

    @cached_property
    def name(self) -> str:
        return self.path.name if self.path.parent == SHIPPED else str(self.path)

    @property
    def _role(self) -> str:
        """The role of the network that plays."""
        return next(role for role in ("actor", "clone", D3RLPY_NETWORK) if role in self.networks)

    @property
    def policy(self) -> "Network":
        return self.networks[self._role]

    @cached_property
    def takes_mandates(self) -> bool:
        return "mandate" in weights_of(self.networks, self._role)

    @property
    def has_quantiles(self) -> bool:
        return (
            "critic" in self.networks
            and weights_of(self.networks, "critic")["state_output.bias"].shape[2] > 1
        )

    @property
    def starting_networks(self) -> Networks:
        """The networks that fine-tuning starts from. A PPO model, like a clone, has only a policy."""
        if D3RLPY_NETWORK in self.networks:
            raise NegoError(
                f"{self.path} is d3rlpy's, and cannot be fine-tuned. Use --algo dsac, cql or iql."
            )
        return self.networks if "critic" in self.networks else {"clone": self.policy}

    def plays(self, game: Game) -> bool:
        """Whether the model can play `game`: its own, or one with other items if its observer is portable."""
        portable = self.observer.portable and self._role != D3RLPY_NETWORK
        return self.game.is_like(game) or (
            portable and (game.name, game.rounds) == (self.game.name, self.game.rounds)
        )

    def as_clone(self) -> "Model":
        """Return the behaviour clone that the model was trained from. The clone samples its moves."""
        card = replace(self.card, stage="clone", style="clone", temperature=1.0, firmness=0.0)
        return replace(self, card=card, networks={"clone": self.networks["clone"]})

    def with_floor(self, points: float) -> "Model":
        """Return a copy of the model that only makes deals worth at least `points` to it."""
        require_option("floor", self.game)
        if not 0 <= points <= self.game.points:
            raise NegoError(f"A floor is from 0 to {self.game.points:g} points, not {points:g}.")
        return replace(self, card=replace(self.card, settings=self.card.settings | {"floor": points}))

    def with_mandate(
        self, firmness: float | None = None, style: str | None = None, alpha: float | None = None
    ) -> "Model":
        """The model with another default firmness, or another style. Neither needs training."""
        card = self.card
        if style is not None and alpha is not None:
            raise NegoError("Give a style or an alpha, not both.")
        if (alpha := alpha if style is None else alpha_of(style)) is not None:
            require_share("alpha", alpha)
            if style_name(alpha) != card.style and not (self.takes_mandates and self.has_quantiles):
                raise NegoError(
                    f"{self.name} has only one style, {card.style}, and cannot play {style_name(alpha)}. "
                    "Fine-tune it with DSAC and the default settings, which gives a model of every style."
                )
            card = replace(card, style=style_name(alpha), settings=card.settings | {"alpha": float(alpha)})
            if self.card.firmness == self.usual_firmness:
                card = replace(card, firmness=replace(self, card=card).usual_firmness)
        if firmness is not None:
            require_firmness(firmness, self.game)
            card = replace(card, firmness=float(firmness))
        return replace(self, card=card)

    @property
    def usual_firmness(self) -> float:
        """The default firmness for the model's style and settings; 0 in a game without firmness."""
        if not (haggling := self.game.spec.haggling):
            return 0.0
        settings = self.card.settings
        return float(usual_firmness(settings.get("firmness", haggling.firmness), settings.get("alpha", 0.5)))

    @property
    def mandate(self) -> Mandate | None:
        """The model's default mandate; None if it takes no mandate as input and has no firmness."""
        if not (self.takes_mandates or self.card.firmness):
            return None
        return Mandate(self.card.firmness, self.card.settings.get("alpha", 0.5))

    def act(self, view: View, rng: np.random.Generator) -> Array:
        """One action for each game, from those that the rule filter and its mandate leave."""
        player: Any = ArrayPlayer(weights_of(self.networks, self._role), self.card.temperature)
        if self._role == D3RLPY_NETWORK:
            from .network import NetworkPlayer

            player = NetworkPlayer(self.policy, self.card.temperature)
        if self.mandate or not np.isnan(private_limits(view)).all():
            player = Mandated(player, self.mandate_in)
        floor = self.card.settings.get("floor", 0) / self.game.points
        return RuleFilter(player, floor).act(view, rng)

    def mandate_in(self, view: View, rng: np.random.Generator) -> Mandate:
        """Return the model's mandate in each game, with the minimum and the luck from the view's memory."""
        luck = remembered(view, "luck", rng.random(len(view.actions)))
        return concealed(replace(self.mandate or Mandate(), limit=private_limits(view), luck=luck), view)

    def respond(self, side: Any) -> Any:
        """The model's move for an `Agent` that consults it."""
        return side.ask(self)

    def negotiate(
        self,
        brief: Brief,
        seed: int | None = None,
        minimum: float | None = None,
        *,
        firmness: float | None = None,
        style: str | None = None,
        alpha: float | None = None,
        reader: Reader | None = None,
        player: Any = None,
        speaker: Speaker | None = None,
        deadline: int | None = None,
        wordings: Place | Mapping[str, Any] | None = None,
        llm: LanguageModel | None = None,
        approval: bool = False,
        clock: Clock = SYSTEM_CLOCK,
    ) -> Conversation:
        """Start a conversation on the side that `brief` describes.

        The agent never proposes or accepts worse than `minimum`: points in a division, a price in a sale.
        `firmness`, from 0 to 1, commits the agent to a private threshold above the minimum, drawn from
        `seed`. `firmness` and `style` or `alpha` default to the model's own. `reader`, `player` and `speaker`
        each replace that part of the agent. `deadline` counts both sides' turns. `wordings` is a TOML file of
        the owner's sentences, and `llm` a language model that helps to read and write messages. With
        `approval`, a deal waits for the owner's yes. `clock` gives each event its time.
        """
        player = player or self
        if style is not None or alpha is not None:
            if not isinstance(player, Model):
                raise NegoError("A style is a model's, and this player is none. Leave the style out.")
            player = player.with_mandate(style=style, alpha=alpha)
        parts: dict[str, Any] = {"reader": reader, "speaker": speaker, "model": self, "llm": llm}
        parts |= {"deadline": deadline, "wordings": wordings, "approval": approval, "clock": clock}
        return Conversation(brief, player, seed, minimum, firmness=firmness, **parts)

    def restore(
        self,
        saved: Mapping[str, Any],
        *,
        reader: Reader | None = None,
        player: Any = None,
        speaker: Speaker | None = None,
        llm: LanguageModel | None = None,
        clock: Clock = SYSTEM_CLOCK,
    ) -> Conversation:
        """Restore a conversation from the result of its `save()`. Pass any replaced parts again."""
        return Conversation.restore(
            saved, player or self, reader=reader, speaker=speaker, model=self, llm=llm, clock=clock
        )

    @property
    def _weights(self) -> Weights:
        by_role = {role: weights_of(self.networks, role) for role in self.networks}
        return {f"{role}.{name}": array for role, own in by_role.items() for name, array in own.items()}

    @property
    def weights_sha256(self) -> str:
        return hashlib.sha256(serialised(self._weights)).hexdigest()

    @cached_property
    def fingerprint(self) -> str:
        """A checksum of everything that decides the model's moves. Moving the folder does not change it."""
        floor = self.card.settings.get("floor", 0)
        play = self.game.describe(), self.observer.id(), self.card.temperature, floor
        return hashlib.sha256(json.dumps([self.weights_sha256, *play]).encode()).hexdigest()[:16]

    @property
    def other_names(self) -> list[str]:
        """A ready model's alias, which lets a saved conversation continue after the model is retrained."""
        as_shipped = (
            self.path.parent == SHIPPED and self.card.stage != "clone" and not self.card.settings.get("floor")
        )
        return [f"ready {self.name}"] * as_shipped

    def summary(self) -> dict[str, Any]:
        return {"model": str(self.path), **asdict(self.card), **self.training}

    def save(self) -> None:
        files = {READER: self.reader_weights, PARTNER: self.partner and as_arrays(self.partner)}
        config = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "game": self.game.describe(),
            "observer": self.observer.id(),
            **{Path(name).stem: arrays and crc_of(arrays) for name, arrays in files.items()},
            "architecture": asdict(self.architecture),
            **asdict(self.card),
            "buffer": self.card.buffer and shareable(Path(self.card.buffer), self.path),
        }
        weights = self._weights
        save_tensors(self.path / WEIGHTS, weights, checksum(weights, config["game"]))
        for name, arrays in files.items():
            if arrays:
                save_tensors(self.path / name, arrays)
        write_text(self.path / TEMPLATES, json.dumps(self.templates, indent=1))
        write_text(self.path / SCENARIOS, json.dumps(self.scenarios))
        write_text(self.path / CONFIG, json.dumps(config, indent=2) + "\n")  # last: this makes it a model


def shipped_models() -> dict[str, Path]:
    return {config.parent.name: config.parent for config in sorted(SHIPPED.glob(f"*/{CONFIG}"))}


def _model_folder(path: Place) -> Path | None:
    candidates = [Path(path), *(Path(path) / stage for stage in STAGE_FOLDERS)]
    candidates += [folder for name, folder in shipped_models().items() if name == str(path)]
    return next((folder for folder in candidates if (folder / CONFIG).is_file()), None)


def is_model(path: object) -> bool:
    return isinstance(path, Model) or (isinstance(path, str | PathLike) and _model_folder(path) is not None)


def as_model(model: Model | Place) -> Model:
    return model if isinstance(model, Model) else load_agent(model)


def load_agent(path: Place) -> Model:
    """Load the model in a folder, the furthest trained model of a run, or a shipped model by name."""
    if (folder := _model_folder(path)) is None:
        raise NegoError(
            f"There is no model at {path}: no {CONFIG} there. Train one with `nego offline-train`, "
            f"or name a shipped one: {', '.join(shipped_models())}."
        )
    try:
        return _read_model(folder)
    except NegoError:
        raise
    except (*DAMAGE, SafetensorError) as error:
        cause = " ".join(str(error).split())[:200]
        raise NegoError(f"The model at {folder} is damaged or cut off ({cause}). Train it again.") from error


def _read_model(folder: Path) -> Model:
    config = json.loads((folder / CONFIG).read_text(encoding="utf-8-sig"))
    if not isinstance(config, dict) or config.pop("format", None) != FORMAT:
        raise NegoError(f"{folder / CONFIG} does not describe a nego-offline model.")
    check_format_version(version := config.pop("format_version"), FORMAT_VERSION, folder)
    weights, metadata = load_tensors(folder / WEIGHTS)
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise ValueError("its weights hold NaN or infinity")
    if is_altered(weights, config["game"], metadata):
        raise ValueError(f"its weights, or the game in its {CONFIG}, were altered after they were saved")
    reader, partner = (
        read_arrays(folder / name, config.pop(Path(name).stem, None)) for name in (READER, PARTNER)
    )
    game, architecture = make_game(**config.pop("game")), Architecture(**config.pop("architecture"))
    config = migrated(config, version, game, weights)
    if stored := config["buffer"]:  # absolute in format 1
        config["buffer"] = os.path.normpath(folder.resolve() / os.path.expanduser(stored))
    observer, card = game.spec.observer(game, str(config.pop("observer"))), ModelCard(**config)
    if not (isinstance(card.temperature, int | float) and 0 <= card.temperature < np.inf):
        raise ValueError("its temperature is no number of 0 or more")
    if not (isinstance(card.firmness, int | float) and 0 <= card.firmness <= 1):
        raise ValueError("its firmness is no number from 0 to 1")
    try:
        networks = stored_networks(observer, architecture, weights, card.settings)
    except RuntimeError as error:
        raise ValueError(f"its weights do not fit the game and the architecture in its {CONFIG}") from error
    templates, scenarios = read_templates(folder), read_scenarios(folder, game)
    fitted = from_arrays(partner) if partner else None
    return Model(
        game, type(observer), card, architecture, networks, templates, scenarios, folder, {}, reader, fitted
    )
