"""The settings that algorithms share. Each algorithm has one class of settings, which builds on these."""

import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pydantic
import torch

from ..agents.weights import Architecture
from ..buffer.sampling import Batch
from ..core.game import Array
from ..core.player import name_of
from ..core.registry import import_object
from ..errors import NegoError

Count = Annotated[int, pydantic.Field(gt=0, description="above 0")]
Whole = Annotated[int, pydantic.Field(ge=0, description="0 or more")]
Positive = Annotated[float, pydantic.Field(gt=0, description="above 0")]
Weight = Annotated[float, pydantic.Field(ge=0, description="0 or more")]
Proportion = Annotated[float, pydantic.Field(ge=0, le=1, description="between 0 and 1")]
Epochs = Annotated[
    tuple[Count, ...],
    pydantic.BeforeValidator(lambda given: tuple(given) if isinstance(given, list) else given),
    pydantic.PlainSerializer(list),
]
Reward = Annotated[
    Callable[[Batch], Array] | None,
    pydantic.BeforeValidator(lambda given: import_object(given) if isinstance(given, str) else given),
    pydantic.BeforeValidator(lambda given: given or None),  # runs first: "" is no reward
    pydantic.PlainSerializer(lambda given: f"{given.__module__}:{name_of(given)}" if given else ""),
]


class Settings(pydantic.BaseModel):
    """The settings of every algorithm. Weights, penalties and bonuses are in points: a best deal is ten.

    Attributes:
        preset: A published method, whose settings replace the game's defaults: "alpha-nego".
        alpha: The risk style, from 0 (most cautious) to 1 (boldest). Only a quantile critic supports styles.
        firmness: The model's default firmness, in a game that has firmness.
        observer: The id of the observer to learn with; by default the game's choice.
        reward: A function, or its `module:name`, from a `Batch` to each transition's reward in points. It
            replaces the game's reward, and the bonus and penalties.
        blocks: The residual blocks that the state passes through; 0 for none.
        heads: The number of attention heads from the state to the moves; 0 for none.
        play_temperature: The temperature at which the saved actor plays. A clone always plays at 1.
        others: Other algorithms' settings, so that one file serves several and a clone passes them on.
        chosen: The names of the settings that the user chose. A resumed run reads the rest from a checkpoint.
    """

    model_config = pydantic.ConfigDict(frozen=True, strict=True, extra="forbid", allow_inf_nan=False)
    family: ClassVar[str] = "actor-critic"  # which of a game's defaults apply
    has_styles: ClassVar[bool] = True

    algo: str = ""
    preset: str = ""
    alpha: Proportion = 0.5
    firmness: Proportion = 0.5
    observer: str = "default"
    reward: Reward = None
    seed: Whole = 0
    device: str = "auto"
    batch_size: Count = 256
    learning_rate: Positive = 1e-3
    discount: Proportion = 1.0
    width: Count = Architecture.width
    blocks: Whole = Architecture.blocks
    heads: Whole = Architecture.heads
    move_width: Count = Architecture.move_width
    play_temperature: Weight = 0.0
    others: dict[str, Any] = pydantic.Field(default={}, exclude=True, repr=False)
    chosen: frozenset[str] = pydantic.Field(default=frozenset(), exclude=True, repr=False)

    def __init__(self, **chosen: Any) -> None:
        try:
            super().__init__(**chosen)
        except pydantic.ValidationError as error:
            raise NegoError(self._explain(error.errors()[0])) from None

    @pydantic.model_validator(mode="after")
    def _style_is_possible(self) -> Self:
        if self.alpha != 0.5 and not self.has_styles:
            raise NegoError(
                f"{self.algo} learns no quantiles, so it has no risk style. Use --algo dsac for one."
            )
        return self

    @classmethod
    def _explain(cls, error: Any) -> str:
        if error["type"] == "value_error":
            return str(error["ctx"]["error"])
        name, given = error["loc"][0], error["input"]
        if error["type"] == "literal_error":
            return f"Unknown {name} {given!r}. Choose {error['ctx']['expected']}."
        if error["type"].endswith("_type"):
            kind = error["type"].removesuffix("_type")
            return f"The setting {name} must be of type {kind}, not {given!r}."
        if name in cls.model_fields and (bounds := cls.model_fields[name].description):
            return f"The setting {name} must be {bounds}, not {given}."
        return f"The setting {name} cannot be {given!r}: {error['msg']}."

    def resumed(self, recorded: Mapping[str, Any]) -> Self:
        """The settings, with the `recorded` value of each that the user did not choose."""
        # Code must be given again, since a stored file never causes an import.
        free = type(self).model_fields.keys() - self.chosen - {"algo", "reward", "device"}
        return self.model_copy(update={name: recorded[name] for name in free & recorded.keys()})

    def flat(self) -> dict[str, Any]:
        """Every setting, as a model records them."""
        return self.model_dump() | self.others

    @property
    def style(self) -> str:
        """The label for this algorithm's models in folder names."""
        return self.algo.replace(":", "-")

    @property
    def architecture(self) -> Architecture:
        """The shape of the networks."""
        return Architecture(self.width, self.blocks, self.heads, self.move_width)

    def rng(self, purpose: str, epoch: int = 0) -> np.random.Generator:
        """A random stream for one purpose and epoch, so that a resumed run needs no random state."""
        return np.random.default_rng([self.seed, epoch, *purpose.encode()])

    def seed_for(self, purpose: str) -> int:
        """A seed for one purpose, such as a network's first weights."""
        return int(self.rng(purpose).integers(2**62))

    def torch_device(self) -> torch.device:
        """The device to train on: for "auto", a CUDA GPU if there is one."""
        available = {"cpu": True, "cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
        if self.device == "auto":
            return torch.device("cuda" if available["cuda"] else "cpu")
        if not available.get(self.device):
            usable = ", ".join(name for name, here in available.items() if here)
            raise NegoError(f"There is no device {self.device!r} here. Choose auto, or one of: {usable}.")
        return torch.device(self.device)


class OfflineSettings(Settings):
    """The settings of every algorithm that learns from a buffer.

    Attributes:
        part: The buffer's domains to learn from, by name with "/" between; empty for all of it.
        epoch_size: The most transitions of an offline epoch, which otherwise draws as many as the buffer has.
        least_epoch_size: The fewest transitions of an offline epoch.
    """

    part: str = ""
    offline_epochs: Count = 20
    epoch_size: Count = 25_600
    least_epoch_size: Count = 1

    def offline_updates(self, transitions: int) -> int:
        """The updates of an epoch, which is about one pass over a buffer's `transitions`."""
        return math.ceil(min(max(transitions, self.least_epoch_size), self.epoch_size) / self.batch_size)


class LeagueSettings(Settings):
    """The settings of every algorithm that plays a league.

    Attributes:
        self_share: The share of opponents that are the learner itself.
        snapshot_share: The share that are its snapshots.
        people_share: The partner model's share of the remaining opponents. The others are clones and scripts.
        least_threat: The least weight of an opponent in the draw, so that none is forgotten altogether.
        league_clones: How many variants of the clone there are, each with its temperature and manner.
        league_bullies: The number of bullies: scripts that never concede.
    """

    self_share: Proportion = 0.05
    snapshot_share: Proportion = 0.15
    people_share: Proportion = 0.0
    least_threat: Positive = 0.05
    opponents_per_epoch: Count = 32
    league_scripts: Count = 200
    league_clones: Whole = 100
    league_bullies: Whole = 30
    pool_size: Count = 50

    @pydantic.model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.self_share + self.snapshot_share > 1:
            raise NegoError("The settings self_share and snapshot_share must not add up to more than 1.")
        return self
