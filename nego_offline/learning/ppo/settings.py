"""The settings of PPO, with their defaults."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

from ...games.base import Game
from ..settings import Settings

GAME_DEFAULTS: dict[str, dict[str, Any]] = {
    "trade": {
        "gae_lambda": 0.25,  # rewards come trade by trade, so looking far ahead adds mostly noise
        "goodwill": 0.62,  # the optimum needs trades in which one side loses, and selfish agents make none
    },
}


@dataclass(frozen=True)
class PPOSettings(Settings):
    """A step is one move of the learner's. Of the inherited settings, the shape's and the league's count."""

    ALGORITHMS: ClassVar = ("ppo",)

    timesteps: int = 1_000_000  # rounded up to whole epochs
    eval_interval: int = 100_000
    selfplay_interval: int = 50_000
    rollout_steps: int = 10_000  # an epoch, rounded to as many steps at each table as a game has turns
    passes: int = 3  # over each rollout
    clip_range: float = 0.2
    gae_lambda: float = 0.9
    goodwill: float = 0.0  # the weight of the partner's gain in the reward, against itself and its snapshots
    anneal_steps: int = 300_000  # the learning rate and entropy bonus are halved by then, and keep falling

    algo: str = "ppo"
    batch_size: int = 1000
    learning_rate: float = 4e-3
    entropy: float = 0.012
    width: int = 64
    blocks: int = 1
    heads: int = 2
    move_width: int = 16
    self_share: float = 0.15
    snapshot_share: float = 0.2
    least_threat: float = 0.5  # there is much to gain from opponents that it always beats
    play_temperature: float = 1.0  # two agents that always play their likeliest move can deadlock
    opponents_per_epoch: int = 25
    pool_size: int = 20

    @classmethod
    def for_game(cls, game: Game, **chosen: Any) -> Self:
        return cls(**GAME_DEFAULTS.get(game.name, {}) | chosen)

    def annealing(self, steps: int) -> float:
        """It ignores `timesteps`, so that a shorter run is the start of a longer one."""
        return 1 / (1 + steps / self.anneal_steps)
