"""The settings of PPO, with their defaults."""

from dataclasses import dataclass
from typing import ClassVar

from ..settings import Settings


@dataclass(frozen=True)
class PPOSettings(Settings):
    """A step is one move of the learner's. Of the inherited settings, the shape's and the league's count."""

    ALGORITHMS: ClassVar = ("ppo",)

    timesteps: int = 1_000_000
    eval_interval: int = 100_000
    selfplay_interval: int = 50_000
    rollout_steps: int = 10_000  # an epoch, rounded to as many steps at each table as a game has turns
    passes: int = 3  # over each rollout
    clip_range: float = 0.2
    gae_lambda: float = 0.9
    anneal_steps: int = (
        500_000  # the learning rate and the entropy bonus are halved by then, and keep falling
    )

    algo: str = "ppo"
    batch_size: int = 500
    learning_rate: float = 2e-3
    entropy: float = 0.02
    width: int = 64
    blocks: int = 1
    heads: int = 2
    move_width: int = 16
    self_share: float = 0.2
    snapshot_share: float = 0.3
    opponents_per_epoch: int = 25
    pool_size: int = 20

    def annealing(self, steps: int) -> float:
        """It ignores `timesteps`, so that a shorter run is the start of a longer one."""
        return 1 / (1 + steps / self.anneal_steps)
