"""Fitted Q evaluation: what players would earn against the logs' partners, from the logs alone."""

from copy import deepcopy
from dataclasses import replace
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from ..agents.model import Model
from ..agents.network import Inputs, MoveNetwork
from ..arena.play import play, play_against
from ..buffer.contents import Buffer
from ..buffer.sampling import Batch, Sampler, batches
from ..buffer.split import Split, record
from ..core.game import Array
from ..core.observer import Observer
from ..core.player import AnyPlayer, Players, observer_of
from ..core.view import View
from ..learning.learner import Learner, Tensors, follower
from ..learning.settings import Count, OfflineSettings, Positive, Proportion
from ..progress import listener
from .metrics import Interval, average
from .panel import CLONE, panel_clone, with_baselines
from .rollouts import games_to_play

MEMBERS, T_95 = 5, 2.776  # the ensemble's size, and Student's 95% t for it


class FQESettings(OfflineSettings):
    width: Count = 32
    blocks: Count = 1
    heads: Count = 2
    learning_rate: Positive = 5e-3
    target_rate: Proportion = 0.1
    offline_epochs: Count = 10
    updates_per_epoch: Count = 50

    def offline_updates(self, transitions: int) -> int:
        return self.updates_per_epoch


class FittedQ(Learner):
    """One network, with an output for each player. Each member weighs the dialogues by its own bootstrap."""

    stage = "fqe"

    def __init__(self, observer: Observer, settings: FQESettings, players: list[Any], logs: Split) -> None:
        self._players, self._logs, game = players, logs, observer.game
        seed = settings.seed_for(self.stage)
        self.critic = MoveNetwork(observer, settings.architecture, MEMBERS, len(players), seed)
        self.target = deepcopy(self.critic).requires_grad_(False)
        super().__init__(observer, settings, {"critic": self.critic, "target": self.target})
        weights = settings.rng("bootstrap").exponential(size=(MEMBERS, len(logs.dialogues["moves"])))
        self._weights = weights[:, logs.episodes["dialogue"]].astype(np.float32)
        # Values of moves absent from the logs are guesses, so clamp them to stop errors compounding.
        earned = np.r_[0, logs.transitions["rewards"], logs.dialogues["payoffs"].ravel()] * game.reward_scale
        self._follow = follower(self.target, self.critic, settings.target_rate)
        self._bounds = float(earned.min()), float(earned.max())

    def loss(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, Tensors]:
        inputs, rows = Inputs.of(batch.view, self.device), np.arange(len(batch.slots))
        predicted = self.critic.outputs(self.critic.encode(inputs), inputs.moves[rows, batch.slots])
        columns = batch.rewards * self.game.reward_scale, ~batch.terminals, self._weights[:, batch.episodes]
        rewards, goes_on, weights = (
            torch.as_tensor(column[..., None], dtype=torch.float32, device=self.device) for column in columns
        )
        wanted = rewards + goes_on * self._values(self.target, batch.view, inputs, rng).roll(-1, dims=1)
        return (weights * (predicted - wanted).square()).mean(), {}

    def after_update(self) -> None:
        self._follow()

    @torch.no_grad()
    def _values(self, network: MoveNetwork, view: View, inputs: Inputs, rng: np.random.Generator) -> Tensor:
        """[members, states, players]: the value of the move that each player would make."""
        state, rows, values = network.encode(inputs), np.arange(len(view.actions)), []
        for n, player in enumerate(self._players):
            slots = view.slots_of(player.act(view, rng))
            values.append(network.outputs(state, inputs.moves[rows, slots])[:, :, n])
        return torch.stack(values, dim=2).clamp(*self._bounds)

    def estimates(self) -> Array:
        """[members, players]: points a game, from the episodes' first states."""
        rng, values = self.settings.rng("estimate"), []
        for batch in batches(self.observer, self._logs):
            view = batch.view.take(np.flatnonzero(np.roll(batch.terminals, 1)))
            values.append(self._values(self.critic, view, Inputs.of(view, self.device), rng).cpu().numpy())
        weights = self._weights[:, :, None]
        means = (np.concatenate(values, axis=1) * weights).sum(axis=1) / weights.sum(axis=1)
        return means * self.game.points / self.game.reward_scale


def estimate(
    observer: Observer, players: Players, logs: Split, settings: FQESettings, description: str = "fitting"
) -> dict[str, Interval]:
    """Estimate each player's points a game. The bootstrap interval covers sampling error, not bias."""
    learner, sampler = FittedQ(observer, settings, list(players.values()), logs), Sampler(logs)
    for epoch in listener().track(range(learner.epochs), description):
        learner.run_epoch(sampler, epoch)
    members = learner.estimates().astype(float)
    means, margins = members.mean(axis=0), T_95 * members.std(axis=0, ddof=1)
    varies = len(logs.dialogues["length"]) > 1
    return {
        name: Interval(
            mean=mean, low=mean - margin if varies else None, high=mean + margin if varies else None
        )
        for name, mean, margin in zip(players, means.tolist(), margins.tolist(), strict=True)
    }


def check_estimates(
    observer: Observer, players: Players, stand_in: AnyPlayer, logs: Split, settings: FQESettings
) -> dict[str, dict[str, Any]]:
    """Measure the estimates' error where the truth is known: on logs of `stand_in` playing itself."""
    game, rng, tables = observer.game, settings.rng("rehearsal"), logs.dialogues["scenario"]
    moves = play(game, tables, [stand_in], np.zeros((len(tables), 2), int), rng)
    one_side = np.bincount(logs.episodes["dialogue"]).max() == 1
    seats = np.arange(len(tables)) % 2 if one_side else None
    made_up = record(observer, tables, moves, source="simulated", seats=seats)
    estimates = estimate(observer, players, made_up, settings, "checking the fit")

    count = games_to_play(game, len(tables))
    episodes = rng.integers(len(made_up.bounds) - 1, size=count)
    tables, seats = made_up.by_episode("scenario")[episodes], made_up.episodes["seat"][episodes]
    checks = {}
    for name, player in players.items():
        end = game.replay(tables, play_against(game, player, [stand_in], tables, 0 * seats, seats, rng))
        earned = game.payoffs(end)[np.arange(count), seats] * game.points
        actual = average(np.arange(count) if len(moves) > 1 else np.zeros(count, int), earned)
        error = cast(float, estimates[name]["mean"]) - float(earned.mean())
        checks[name] = {"estimate": estimates[name], "rollouts": actual, "error": error}
    return checks


def evaluate_offline(
    model: Model, buffer: Buffer, split: str = "validation", **chosen: Any
) -> dict[str, Any]:
    """Estimates for the model, a clone and the baselines, from a held-out split alone."""
    game, settings, observer = buffer.game, FQESettings(**chosen), observer_of(model, buffer.game)
    logs = replace(buffer, splits={split: buffer.split(split)}).observed_by(model.observer).split(split)
    players = with_baselines({"agent": model}, game)
    if CLONE not in players:
        players = {"agent": model, CLONE: panel_clone(buffer, "train", model.observer)} | players
    dialogue = logs.episodes["dialogue"]
    earned = logs.dialogues["payoffs"][dialogue, logs.episodes["seat"]] * game.points
    estimates = estimate(observer, players, logs, settings)
    checks = check_estimates(observer, players, players[CLONE], logs, settings)
    return {
        "dataset": buffer.scenarios("train").name,
        "split": split,
        "dialogues": len(logs.dialogues["moves"]),
        "logged": average(dialogue, earned),
        "estimates": estimates,
        "rehearsal": checks,
        "mean_absolute_error": float(np.mean([abs(check["error"]) for check in checks.values()])),
    }
