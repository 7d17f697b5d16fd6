"""The base of DSAC, CQL and users' algorithms: the networks, the training reward and the target network."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from torch import Tensor

from ..agents.network import MoveNetwork
from ..agents.stored import Networks
from ..buffer.sampling import Batch, Sampler
from ..buffer.split import Split
from ..core.game import Array
from ..core.observer import Observer
from ..core.player import name_of
from ..errors import NegoError
from .cloning import CloneSettings
from .learner import Learner, follower
from .settings import Count, Epochs, LeagueSettings, Positive, Proportion, Weight, Whole

TWINS = 2  # twin critics; the lower estimate is used


class ActorCriticSettings(CloneSettings, LeagueSettings):
    """The settings of every algorithm that starts from a clone, and can be fine-tuned.

    Attributes:
        warm_start: Whether a stage starts from the networks of the one before, or from random ones.
        pareto_bonus: The bonus for a Pareto-optimal deal. Without it an agent keeps items it does not value.
        stages: The epochs of fine-tuning after which the model is also kept, in the subfolder `epoch-N`.
        shard_games: How many of an epoch's games one worker plays at a time.
        play_ahead: Whether another core plays an epoch's games while the learner trains on earlier ones.
        replay: How a fine-tuning batch is shared between the logs and the games.
        replay_epochs: Fine-tuning replays the games of this many latest epochs.
        exploiter_interval: The epochs between exploiters, which train against the learner; 0 for none.
        logged_share: The share of each batch that is drawn from the input buffer, in fixed replay.
    """

    usual_replay: ClassVar[str] = "fixed"  # what "auto" stands for

    warm_start: bool = True
    target_rate: Proportion = 0.04
    entropy: Positive = 0.08
    no_deal_penalty: Weight = 0.0
    pareto_bonus: Weight = 1.0
    finetune_epochs: Count = 130
    stages: Epochs = ()
    games_per_epoch: Count = 1024
    shard_games: Count = 256
    play_ahead: bool = False
    updates_per_epoch: Count = 50
    replay: Literal["auto", "fixed", "balanced", "uniform"] = "auto"
    replay_epochs: Count = 30
    logged_share: Proportion = 0.05
    snapshot_interval: Count = 5
    exploiter_interval: Whole = 0

    @property
    def style(self) -> str:
        """The label for this algorithm's models in folder names."""
        return self.algo


def custom_rewards(batch: Batch, reward: Callable[[Batch], Array]) -> Array:
    rewards = np.asarray(reward(batch), np.float32)
    if rewards.shape != batch.rewards.shape or not np.isfinite(rewards).all():
        raise NegoError(f"The reward {name_of(reward)} must give one finite number for each transition.")
    return rewards


def training_rewards(batch: Batch, settings: ActorCriticSettings) -> Array:
    """The user's reward, or else the game's own, in points, with the settings' bonus and penalty."""
    if settings.reward:
        return custom_rewards(batch, settings.reward)
    rewards = batch.rewards * batch.view.game.reward_scale - settings.no_deal_penalty * batch.no_deal
    return rewards + settings.pareto_bonus * batch.pareto_optimal


class ActorCritic(Learner):
    """The base of an algorithm. A subclass defines `loss`, and may have its own `Settings` and networks.

    Attributes:
        actor: The policy that the model plays.
        critic: Scores moves.
        target: A copy of the critic that follows it slowly.
        clone: The behaviour clone, frozen.
        offline: False in fine-tuning.
    """

    Settings: ClassVar[type[ActorCriticSettings]] = ActorCriticSettings

    def __init__(self, observer: Observer, settings: Any, start: Networks, offline: bool) -> None:
        """Copy the networks in `start`, which holds at least a clone, and create any that are missing."""
        self.observer, self.settings, self.offline = observer, settings, offline
        kept = start if settings.warm_start else {}
        actor = kept.get("actor") or self.new_actor(start["clone"])
        critic = kept.get("critic") or self.new_critic()
        actor, critic = (self.adapted(net) for net in (actor, critic))
        self.actor, self.critic = (deepcopy(net).requires_grad_() for net in (actor, critic))
        self.clone, self.target = (deepcopy(net).requires_grad_(False) for net in (start["clone"], critic))
        self.saved_networks = {"clone": self.clone, "actor": self.actor, "critic": self.critic}
        networks = {"actor": self.actor, "critic": self.critic, "clone": self.clone, "target": self.target}
        super().__init__(observer, settings, networks)
        self._follow = follower(self.target, self.critic, settings.target_rate)

    def adapted(self, network: MoveNetwork) -> MoveNetwork:
        """An actor or a critic with the inputs that this algorithm gives it."""
        return network.with_mandates(False) if getattr(network, "takes_mandates", False) else network

    def new_actor(self, clone: MoveNetwork) -> MoveNetwork:
        """The actor at the start of learning."""
        return clone if self.settings.warm_start else self.new_network("actor")

    def new_critic(self) -> MoveNetwork:
        """The critic at the start of learning."""
        return self.new_network("critic")

    def new_network(self, role: str, members: int = 1, outputs: int = 1) -> MoveNetwork:
        """An ensemble of the settings' shape, with random weights."""
        seed = self.settings.seed_for(role)
        return MoveNetwork(self.observer, self.settings.architecture, members, outputs, seed)

    def sampler(self, split: Split) -> Sampler:
        """The source of offline batches: whole episodes."""
        return Sampler(split)

    def rewards_and_discounts(self, batch: Batch) -> Tensor:
        """[2, transitions]: each reward in points, and its discount, which is 0 at the end of a game."""
        pair = training_rewards(batch, self.settings), self.settings.discount * ~batch.terminals
        return torch.as_tensor(np.stack(pair, dtype=np.float32), device=self.device)

    def after_update(self) -> None:
        """Move the target network towards the critic."""
        self._follow()
