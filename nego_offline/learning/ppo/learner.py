"""An epoch of PPO: one rollout against the league or named opponents, and the updates on it."""

import math

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from ...agents.model import load_agent
from ...agents.network import MoveNetwork
from ...agents.pool import PlayerPool
from ...arena.batch_env import BatchEnv
from ...core.game import Array
from ...core.observer import Observer
from ...core.player import AnyPlayer
from ...errors import NegoError
from ..league import League
from ..learner import Tensors, require_finite, restore_training, training_state, within
from .adapters import MovePolicy, RolloutEnv
from .settings import PPOSettings

_LOGGED = ("value_loss", "approx_kl", "clip_fraction", "explained_variance")


class PPO:
    """A PPO run, on generated scenarios and against the league unless others are given."""

    def __init__(
        self, observer: Observer, settings: PPOSettings, scenarios: Array | None, opponents: PlayerPool | None
    ) -> None:
        self._observer, self._settings, self._scenarios = observer, settings, scenarios
        self._opponents = opponents
        self._game = game = observer.game
        count = math.ceil(settings.rollout_steps / game.deadline)
        self.epoch_steps = count * game.deadline
        self.actor = MoveNetwork(observer, settings.architecture, seed=settings.seed_for("actor"))
        if settings.start:
            self.actor.load_state_dict(self._starting_weights())
        self._env = RolloutEnv(observer, count, settings.reward)
        self._ppo = MaskablePPO(
            MovePolicy,
            self._env,
            n_steps=game.deadline,  # room for two whole games
            batch_size=self._even_batch(),
            n_epochs=settings.passes,
            gamma=settings.discount,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            policy_kwargs={"observer": observer, "actor": self.actor},
            seed=settings.seed_for("value") % 2**32,
            device=settings.torch_device(),
        )
        self._ppo.set_logger(Logger(folder=None, output_formats=[]))
        self.league = League(game, settings, self.actor)

    def _starting_weights(self) -> Tensors:
        model = load_agent(self._settings.start)
        theirs, ours = ({k: v.shape for k, v in n.state_dict().items()} for n in (model.policy, self.actor))
        if model.observer is not type(self._observer) or theirs != ours:
            raise NegoError(
                f"PPO cannot start from {model.name}. It needs one policy with the observer "
                f"{self._observer.id()} and {self._settings.architecture}."
            )
        return model.policy.state_dict()

    def _even_batch(self) -> int:
        """The nearest size that leaves no batch of one step, whose advantage cannot be normalised."""
        size = max(self._settings.batch_size, 2)
        while self.epoch_steps % size == 1:
            size += 1
        return size

    def run_epoch(self, epoch: int) -> dict[str, float]:
        """Run an epoch on new games with a seed of its own, so that a resumed run needs no random state."""
        settings, ppo, rng = self._settings, self._ppo, self._settings.rng("ppo", epoch)
        annealing = settings.annealing(epoch * self.epoch_steps)
        ppo.lr_schedule = lambda _: settings.learning_rate * annealing
        ppo.ent_coef = settings.entropy * annealing
        ppo.set_random_seed(int(rng.integers(2**32)))

        if self._opponents:
            drawn = self._opponents.draw(settings.opponents_per_epoch, rng)
            games = self._play([self._opponents.players[n] for n in drawn], np.zeros(len(drawn)), rng)
        else:
            members = self.league.draw(rng)
            goodwill = settings.goodwill * np.array([self.league.is_learner(member) for member in members])
            games = self._play([self.league.seat(member, rng) for member in members], goodwill, rng)
            for index in np.unique(games[:, 0]):
                self.league.report(members[int(index)], *games[games[:, 0] == index, 1:3].T)
            if self.completes(settings.selfplay_interval, epoch):
                self.league.add_snapshot(epoch)
        require_finite(ppo.policy.parameters())
        return {
            "timesteps": (epoch + 1) * self.epoch_steps,
            "points_per_game": float(games[:, 1].mean()) * self._game.points,
            "agreement": float(games[:, 3].mean()),
            "entropy": -float(ppo.logger.name_to_value["train/entropy_loss"]),
            **{name: float(np.nan_to_num(ppo.logger.name_to_value[f"train/{name}"])) for name in _LOGGED},
            "snapshots": len(self.league.pool),
        }

    def completes(self, interval: int, epoch: int) -> bool:
        """Whether this epoch takes the count of steps to, or past, a multiple of `interval`."""
        return (epoch + 1) * self.epoch_steps // interval > epoch * self.epoch_steps // interval

    def _play(self, opponents: list[AnyPlayer], goodwill: Array, rng: np.random.Generator) -> Array:
        count, game = self._env.num_envs, self._game
        if self._scenarios is None:
            scenarios = game.draw_scenarios(2 * count, rng)
        else:
            scenarios = rng.choice(self._scenarios, count)
            scenarios = np.concatenate([scenarios, game.swap_seats(scenarios)])
        against = np.arange(count) % len(opponents)
        self._env.games = BatchEnv(self._observer, scenarios, opponents, against, rng)
        self._env.goodwill = goodwill[against]
        self._ppo.learn(self.epoch_steps, log_interval=None)  # type: ignore[arg-type]
        return np.concatenate(self._env.finished)

    def state(self) -> Tensors:
        league = {f"league.{name}": tensor for name, tensor in self.league.state().items()}
        return training_state(self._ppo.policy, self._ppo.policy.optimizer) | league

    def restore(self, tensors: Tensors) -> None:
        restore_training(self._ppo.policy, self._ppo.policy.optimizer, tensors)
        self.league.restore(within(tensors, "league."))
