"""Every setting of training, with its default."""

import math
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
import torch

from ..agents.network import Architecture
from ..errors import NegoError
from ..games.base import Game
from .styles import alpha_of, style_name

REPLAYS = ("auto", "fixed", "balanced", "uniform")
CRITICS = ("quantile", "mean")
PEERS = ("d3rlpy:DiscreteBC", "d3rlpy:DiscreteCQL", "d3rlpy:DiscreteBCQ")
_SHARES = (
    "alpha",
    "discount",
    "target_rate",
    "logged_share",
    "self_share",
    "snapshot_share",
    "gae_lambda",
    "goodwill",
    "flexibility",
    "hurried_share",
)
_MAY_BE_ZERO = (
    "seed",
    "no_deal_penalty",
    "pareto_bonus",
    "retreat_penalty",
    "offline_kl",
    "finetune_kl",
    "conservatism",
    "play_temperature",
)
GAME_DEFAULTS: dict[str, dict[str, Any]] = {
    # In its logs holding firm pays, and without these an offline agent holds firm past the deadline.
    "price": {"hurried_share": 0.5, "least_epoch_size": 12_800},
    # Its games are three times as long, and it is the game that finds the efficient bids.
    "multi-issue": {
        "clone_epochs": 5,
        "least_epoch_size": 12_800,  # a payoff needs many updates to reach the first of thirty moves
        "finetune_epochs": 40,
        "games_per_epoch": 128,
        "updates_per_epoch": 100,
        "pareto_bonus": 0.0,
        # One move of thirty changes the payoff little, so the usual pull of the logs would outweigh it.
        "offline_kl": 0.05,
        "conservatism": 0.02,
    },
    # Its rewards come trade by trade, and every game runs to the deadline.
    "trade": {
        "clone_epochs": 5,
        "offline_epochs": 10,
        "finetune_epochs": 40,
        "games_per_epoch": 128,
        "pareto_bonus": 0.0,
        "offline_kl": 0.05,
        "conservatism": 0.02,
    },
}
# An ensemble's members are narrow, or five of them would cost far more than DSAC's networks.
ENSEMBLE_SHAPE: dict[str, Any] = {"width": 64, "heads": 2, "move_width": 16}
# d3rlpy's own defaults are for runs of millions of updates. These were tuned as ours were, and for minutes.
PEER_DEFAULTS: dict[str, Any] = {"conservatism": 0.3, "least_epoch_size": 25_600, "offline_epochs": 30}


@dataclass(frozen=True)
class Settings:
    """Weights, penalties and bonuses are in points, of which a game's best payoff is ten."""

    ALGORITHMS: ClassVar[tuple[str, ...]] = ("dsac", "bc", "cql", *PEERS)

    algo: str = "dsac"
    alpha: float = 0.5
    part: str = ""  # the buffer's domains to learn from, by name with "/" between; empty for all of it
    seed: int = 0
    device: str = "auto"
    batch_size: int = 256
    learning_rate: float = 1e-3
    clone_epochs: int = 15
    offline_epochs: int = 20
    finetune_epochs: int = 130
    epoch_size: int = 25_600  # an offline epoch draws as many transitions as the buffer has, this at most
    least_epoch_size: int = 1  # and this at least

    width: int = Architecture.width
    blocks: int = Architecture.blocks
    heads: int = Architecture.heads
    move_width: int = Architecture.move_width

    critic: str = "quantile"  # DSAC's; "mean" learns one number by squared error
    quantiles: int = 51
    warm_start: bool = True  # without it, the actor and the critic of a stage start at random
    discount: float = 1.0
    target_rate: float = 0.04
    entropy: float = 0.08
    offline_kl: float = 0.3
    finetune_kl: float = 0.01
    hurried_share: float = 0.0  # in bargaining, of an offline batch's episodes: moved up against the deadline
    no_deal_penalty: float = 0.0
    pareto_bonus: float = 1.0  # without it, an agent has no reason to hand over what it has no use for
    retreat_penalty: float = 1.0  # for going back on a price: programs put up with that, and people do not
    ensemble: int = 5  # CQL's members
    conservatism: float = 0.1  # CQL's, offline
    target_interval: int = 100  # d3rlpy's updates between copies to its target network
    flexibility: float = 0.3  # BCQ plays only moves that the logs make this likely, next to the likeliest
    play_temperature: float = 0.0  # of the trained actor, once saved; a clone always plays at 1

    games_per_epoch: int = 1024
    shard_games: int = 256  # of an epoch's, that one worker plays at a time
    updates_per_epoch: int = 50
    replay: str = "auto"  # balanced for CQL, and fixed for DSAC
    replay_epochs: int = 30  # fine-tuning replays the games of this many latest epochs
    logged_share: float = 0.05  # of each batch, drawn from the input buffer in fixed replay
    self_share: float = 0.05
    snapshot_share: float = 0.15  # clones and scripts get the rest
    least_threat: float = 0.05  # in the league's draw, so that nobody is forgotten altogether
    opponents_per_epoch: int = 32
    league_scripts: int = 200
    league_clones: int = 100  # the one clone, at various temperatures and tempers
    snapshot_interval: int = 5
    pool_size: int = 50

    def __post_init__(self) -> None:
        for field in fields(self):
            _check(field.name, getattr(self, field.name), type(field.default))
        for what, value, known in (
            ("algorithm", self.algo, self.ALGORITHMS),
            ("replay", self.replay, REPLAYS),
            ("critic", self.critic, CRITICS),
        ):
            if value not in known:
                raise NegoError(f"Unknown {what} {value!r}. Choose one of {', '.join(known)}.")
        if self.algo == "cql" and self.alpha != 0.5:
            raise NegoError(
                "CQL learns only the mean return, so it has no risk style. Use --algo dsac for one."
            )
        if (self.is_peer or self.critic == "mean") and self.alpha != 0.5:
            lacking = self.algo if self.is_peer else "a mean critic"
            raise NegoError(f"A risk style needs the quantiles of DSAC's critic, and {lacking} has none.")
        if self.self_share + self.snapshot_share > 1:
            raise NegoError("The settings self_share and snapshot_share must not add up to more than 1.")

    @classmethod
    def for_game(cls, game: Game, **chosen: Any) -> Self:
        """With the defaults that suit the game and the algorithm."""
        if unknown := sorted(chosen.keys() - {field.name for field in fields(cls)}):
            raise NegoError(
                f"There is no setting {unknown[0]}, only: {', '.join(f.name for f in fields(cls))}."
            )
        algo = chosen.get("algo")
        usual = ENSEMBLE_SHAPE if algo == "cql" else PEER_DEFAULTS if algo in PEERS else {}
        return cls(**GAME_DEFAULTS.get(game.name, {}) | usual | chosen)

    @property
    def is_peer(self) -> bool:
        """Whether the algorithm is d3rlpy's."""
        return self.algo in PEERS

    @property
    def style(self) -> str:
        if self.is_peer:
            return self.algo.replace(":", "-")  # it names folders
        return {"bc": "clone", "cql": "cql", "ppo": "ppo"}.get(self.algo, style_name(self.alpha))

    @property
    def replay_kind(self) -> str:
        return self.replay if self.replay != "auto" else "balanced" if self.algo == "cql" else "fixed"

    @property
    def architecture(self) -> Architecture:
        return Architecture(self.width, self.blocks, self.heads, self.move_width)

    def offline_updates(self, transitions: int) -> int:
        """Of an epoch, which is about one pass over a buffer's `transitions`."""
        return math.ceil(min(max(transitions, self.least_epoch_size), self.epoch_size) / self.batch_size)

    def rng(self, purpose: str, epoch: int = 0) -> np.random.Generator:
        """A stream of its own for each purpose and epoch, so that a resumed run needs no random state."""
        return np.random.default_rng([self.seed, epoch, *purpose.encode()])

    def seed_for(self, purpose: str) -> int:
        return int(self.rng(purpose).integers(2**62))

    def torch_device(self) -> torch.device:
        available = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
        if self.device == "auto":
            return torch.device("cuda" if available["cuda"] else "cpu")
        if not available.get(self.device):
            usable = ", ".join(name for name, here in available.items() if here)
            raise NegoError(f"There is no device {self.device!r} here. Choose auto, or one of: {usable}.")
        return torch.device(self.device)


def spelled(chosen: dict[str, Any]) -> dict[str, Any]:
    """A user's choices as settings: a style becomes its alpha, and letter case does not matter in a name."""
    chosen, names = dict(chosen), {name.lower(): name for name in PEERS}
    if "style" in chosen:
        if "alpha" in chosen:
            raise NegoError("Give a style or an alpha, not both.")
        chosen["alpha"] = alpha_of(chosen.pop("style"))
    for key in chosen.keys() & {"algo", "replay", "critic"}:
        chosen[key] = names.get(name := str(chosen[key]).lower(), name)
    return chosen


def _check(name: str, value: Any, kind: type) -> None:
    if type(value) is not kind and (kind, type(value)) != (float, int):
        raise NegoError(f"The setting {name} must be of type {kind.__name__}, not {value!r}.")
    if kind in (str, bool):
        return
    if name in _SHARES:
        valid, bounds = 0 <= value <= 1, "between 0 and 1"
    elif name in _MAY_BE_ZERO:
        valid, bounds = 0 <= value < math.inf, "0 or more"
    else:
        valid, bounds = 0 < value < math.inf, "above 0"
    if not valid:
        raise NegoError(f"The setting {name} must be {bounds}, not {value}.")
