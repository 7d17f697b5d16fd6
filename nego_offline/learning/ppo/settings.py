"""The settings of PPO."""

from typing import ClassVar, Literal

from ..settings import Count, LeagueSettings, Positive, Proportion, Weight


class PPOSettings(LeagueSettings):
    """The settings of `nego ppo-train`. A step is one move by the learner.

    Attributes:
        start: A model whose policy training starts from, with the same observer and shape; empty for none.
        timesteps: The steps to train for, rounded up to whole epochs.
        rollout_steps: The steps of an epoch, rounded up to a multiple of the game's deadline in turns.
        passes: How often the updates go over each rollout.
        goodwill: The weight of the partner's gain in the reward, when the learner plays itself or a snapshot.
        anneal_steps: The steps after which the decaying learning rate and entropy bonus have halved.
    """

    family: ClassVar[str] = "ppo"

    algo: Literal["ppo"] = "ppo"
    start: str = ""
    timesteps: Count = 1_000_000
    eval_interval: Count = 100_000
    selfplay_interval: Count = 50_000
    rollout_steps: Count = 10_000
    passes: Count = 3
    clip_range: Positive = 0.2
    gae_lambda: Proportion = 0.9
    goodwill: Proportion = 0.0
    anneal_steps: Count = 300_000
    entropy: Positive = 0.012
    batch_size: Count = 1000
    learning_rate: Positive = 4e-3
    width: Count = 64
    blocks: Count = 1
    heads: Count = 2
    move_width: Count = 16
    self_share: Proportion = 0.15
    snapshot_share: Proportion = 0.2
    least_threat: Positive = 0.5  # there is much to gain from opponents that it always beats
    play_temperature: Weight = 1.0  # two agents that always play their likeliest move can deadlock
    opponents_per_epoch: Count = 25
    pool_size: Count = 20

    def annealing(self, steps: int) -> float:
        """The learning rate's factor. It ignores `timesteps`, so a short run begins like a long one."""
        return 1 / (1 + steps / self.anneal_steps)
