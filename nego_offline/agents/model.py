"""A trained model, and the folder that stores it. Loading one runs no pickle."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.torch
from safetensors import SafetensorError
from torch import nn

from ..errors import DAMAGE, NegoError, check_format_version
from ..files import write_text
from ..games import describe_game, make_game
from ..games.bargaining import BargainingGame
from ..games.base import Array, Game
from ..games.brief import BRIEFS, Brief
from ..games.multi_issue.game import MultiIssueGame
from ..games.view import View
from .multi_issue.agent import Agent
from .multi_issue.prudence import imprudent
from .multi_issue.side import Move, Side
from .network import Architecture, MoveNetwork, NetworkPlayer, Policy
from .peer import PeerNetwork
from .scripted import above_floor
from .tensors import checksum, is_altered, load_tensors, save_tensors

if TYPE_CHECKING:
    from ..language.templates import Templates
    from .conversation import Conversation

FORMAT = "nego-offline model"
FORMAT_VERSION = 1
CONFIG, WEIGHTS = "config.json", "weights.safetensors"
TEMPLATES, SCENARIOS = "templates.json", "scenarios.json"
STAGE_FOLDERS = ("finetuned", "offline")  # of a run, the furthest trained first
PEER = "d3rlpy"  # the stage of a model that d3rlpy trained
_NETWORKS = {"clone": ("clone",), "ppo": ("actor",), PEER: ()}  # of the stages that lack a critic
SHIPPED = Path(__file__).parents[1] / "shipped"


@dataclass(frozen=True)
class ModelCard:
    """How a model was made, and how it plays."""

    stage: str  # "clone", "offline", "finetune", "ppo" or PEER
    finished: bool
    style: str
    temperature: float
    buffer: (
        str  # the path of the buffer that it was trained on; empty where there is none, as in a shipped model
    )
    buffer_sha256: str
    dataset: str
    simulated: bool
    settings: dict[str, Any]


@dataclass(frozen=True)
class Model(Agent):
    """A batched player of its game. A multi-issue model is an `Agent` too."""

    game: Game
    card: ModelCard
    architecture: Architecture = field(repr=False)
    networks: dict[str, MoveNetwork] = field(repr=False)
    templates: "Templates" = field(repr=False)
    scenarios: list[dict[str, Any]] = field(repr=False)  # a few of the buffer's, to chat on
    path: Path
    peer: PeerNetwork | None = field(default=None, repr=False)  # in place of `networks`

    @property
    def policy(self) -> Policy:
        return self.peer or self.networks["actor" if "actor" in self.networks else "clone"]

    @property
    def has_quantiles(self) -> bool:
        return "critic" in self.networks and self.networks["critic"].state_output.weight.shape[2] > 1

    def require_quantiles(self) -> None:
        if not self.has_quantiles:
            raise NegoError(f"{self.name} has no quantile critic to calibrate. Only --algo dsac trains one.")

    def as_clone(self) -> "Model":
        """The clone that the model was trained from, which draws its moves."""
        card = replace(self.card, stage="clone", style="clone", temperature=1.0)
        return replace(self, card=card, networks={"clone": self.networks["clone"]})

    def with_floor(self, points: float) -> "Model":
        """The model, held to deals that are worth so many points to it."""
        if not 0 <= points <= self.game.points:
            raise NegoError(f"A floor is from 0 to {self.game.points:g} points, not {points:g}.")
        return replace(self, card=replace(self.card, settings=self.card.settings | {"floor": points}))

    @property
    def starting_networks(self) -> dict[str, MoveNetwork]:
        """For a learner to go on from. A PPO model has a policy alone, as a clone has."""
        if self.peer:
            raise NegoError(
                f"{self.path} is d3rlpy's, and cannot be fine-tuned here. Train one with --algo dsac or cql."
            )
        return self.networks if "critic" in self.networks else {"clone": next(iter(self.networks.values()))}

    def act(self, view: View, rng: np.random.Generator) -> Array:
        view = above_floor(view, self.card.settings.get("floor", 0) / self.game.points)
        preferences = NetworkPlayer(self.policy, self.card.temperature).preferences(view, rng)
        if isinstance(self.game, MultiIssueGame):
            preferences[imprudent(view)] = -np.inf
        return view.best(preferences)

    @cached_property
    def name(self) -> str:  # type: ignore[override]
        return self.path.name if self.path.parent == SHIPPED else str(self.path)

    def respond(self, side: Side) -> Move:
        return side.ask(self)

    def require_ready(self) -> None:
        if not isinstance(self.game, MultiIssueGame):
            raise NegoError(
                f"{self.path} plays the {self.game.name} game, and a multi-issue model is needed."
            )

    def negotiate(
        self, brief: Brief, seed: int | None = None, minimum: float | None = None
    ) -> "Conversation":
        """Start a talk on the side that `brief` describes.

        The agent never proposes or accepts worse than `minimum`: points in a division, a price in a sale.
        """
        from .conversation import Conversation  # brings in spaCy, which the arena does without

        if not (isinstance(brief, BRIEFS.get(self.game.name, ())) and isinstance(self.game, BargainingGame)):
            raise NegoError(
                f"This model plays the {self.game.name} game, and cannot use a {type(brief).__name__}."
            )
        return Conversation(self.game, self, self.templates, brief, seed, minimum)

    @property
    def weights_sha256(self) -> str:
        weights = _modules(self.networks, self.peer).state_dict()
        return hashlib.sha256(safetensors.torch.save(weights)).hexdigest()

    def save(self) -> None:
        config = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "game": describe_game(self.game),
            "architecture": asdict(self.architecture),
            **asdict(self.card),
        }
        weights = _modules(self.networks, self.peer).state_dict()
        save_tensors(self.path / WEIGHTS, weights, checksum(weights, config["game"]))
        write_text(self.path / TEMPLATES, json.dumps(self.templates, indent=1))
        write_text(self.path / SCENARIOS, json.dumps(self.scenarios))
        write_text(
            self.path / CONFIG, json.dumps(config, indent=2) + "\n"
        )  # last: it makes the folder a model


def _modules(networks: dict[str, MoveNetwork], peer: PeerNetwork | None) -> nn.Module:
    return nn.ModuleDict({"peer": peer} if peer else networks)


def shipped_models() -> dict[str, Path]:
    return {config.parent.name: config.parent for config in sorted(SHIPPED.glob(f"*/{CONFIG}"))}


def _model_folder(path: str | Path) -> Path | None:
    candidates = [Path(path), *(Path(path) / stage for stage in STAGE_FOLDERS)]
    candidates += [folder for name, folder in shipped_models().items() if name == str(path)]
    return next((folder for folder in candidates if (folder / CONFIG).is_file()), None)


def is_model(path: str | Path) -> bool:
    return _model_folder(path) is not None


def load_agent(path: str | Path) -> Model:
    """The model in a folder, the furthest trained model of a run, or else a shipped model of that name."""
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
    check_format_version(config.pop("format_version"), FORMAT_VERSION, folder)
    weights, metadata = load_tensors(folder / WEIGHTS)
    if not all(tensor.isfinite().all() for tensor in weights.values()):
        raise ValueError("its weights hold NaN or infinity")
    if is_altered(weights, config["game"], metadata):
        raise ValueError(f"its weights, or the game in its {CONFIG}, were altered after they were saved")
    game, architecture = make_game(**config.pop("game")), Architecture(**config.pop("architecture"))
    card = ModelCard(**config)
    if not (isinstance(card.temperature, int | float) and 0 <= card.temperature < np.inf):
        raise ValueError("its temperature is no number of 0 or more")
    networks = {}
    for name in _NETWORKS.get(card.stage, ("clone", "actor", "critic")):
        members, _, outputs = weights[f"{name}.state_output.weight"].shape
        networks[name] = MoveNetwork(game, architecture, members, outputs)
    peer = None
    if card.stage == PEER:
        sizes = len(game.feature_names), len(game.action_names)
        peer = PeerNetwork.shaped(*sizes, weights, float(card.settings["flexibility"]))
    try:
        _modules(networks, peer).load_state_dict(weights)
    except RuntimeError as error:
        raise ValueError(f"its weights do not fit the game and the architecture in its {CONFIG}") from error
    templates, scenarios = _read_templates(folder), _read_scenarios(folder, game)
    return Model(game, card, architecture, networks, templates, scenarios, folder, peer)


def _read_templates(folder: Path) -> "Templates":
    """It has no checksum, so that a user can take wordings out."""
    with suppress(*DAMAGE):
        templates = json.loads((folder / TEMPLATES).read_text(encoding="utf-8-sig"))
        if all(type(n) is int and 0 < n < 2**31 for uses in templates.values() for n in uses.values()):
            return templates
    raise ValueError(f"{TEMPLATES} holds no templates with their counts")


def _read_scenarios(folder: Path, game: Game) -> list[dict[str, Any]]:
    with suppress(*DAMAGE):
        scenarios = json.loads((folder / SCENARIOS).read_text(encoding="utf-8-sig"))
        if not isinstance(game, BargainingGame):
            return scenarios
        tables = np.array([kept["scenario"] for kept in scenarios])
        fit = tables.shape[1:] == game.draw_scenarios(1, np.random.default_rng(0)).shape[1:]
        if fit and np.isfinite(tables).all() and all(isinstance(kept["title"], str) for kept in scenarios):
            return scenarios
    raise ValueError(f"{SCENARIOS} holds no scenarios of its game")
