"""Fitted Q evaluation: what players would earn against the logs' partners, from the logs alone."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..agents.base import Player
from ..agents.model import Model
from ..agents.network import Inputs, MoveNetwork
from ..agents.rosters import baselines
from ..arena.metrics import clustered_ratio
from ..arena.play import challenge, play
from ..buffer.contents import Buffer
from ..buffer.sampling import Batch, Sampler, batches
from ..buffer.split import Split, record
from ..errors import NegoError
from ..games.base import Array, Game
from ..games.view import View
from ..progress import Track, untracked
from .evaluation import CLONE, panel_clone, with_clone
from .learner import Learner, Tensors, follow
from .settings import Settings
from .sparring import games_to_play
from .stages import part_of

MEMBERS, T_95 = 5, 2.776  # Student's t for so many
FIT: dict[str, Any] = {
    "width": 32,
    "blocks": 1,
    "heads": 2,
    "move_width": 32,
    "learning_rate": 5e-3,
    "target_rate": 0.1,
    "offline_epochs": 10,
    "updates_per_epoch": 50,
}


class FittedQ(Learner):
    """One network, with an output for each player. Each member weighs the dialogues by its own bootstrap."""

    def __init__(self, game: Game, settings: Settings, players: list[Player], logs: Split) -> None:
        self._players, self._logs = players, logs
        self.critic = MoveNetwork(
            game, settings.architecture, MEMBERS, len(players), settings.seed_for("fqe")
        )
        self.target = deepcopy(self.critic).requires_grad_(False)
        super().__init__(game, settings, {"critic": self.critic, "target": self.target})
        weights = settings.rng("bootstrap").exponential(size=(MEMBERS, len(logs.dialogues["moves"])))
        self._weights = weights[:, logs.episodes["dialogue"]].astype(np.float32)
        # Values of moves that the logs lack are guesses, which must not grow on each other.
        earned = np.r_[0, logs.transitions["rewards"], logs.dialogues["payoffs"].ravel()] * game.reward_scale
        self._bounds = float(earned.min()), float(earned.max())

    def fit(self, track: Track, description: str) -> None:
        settings, mix = self.settings, [(Sampler(self._logs), self.settings.batch_size)]
        for epoch in track(range(settings.offline_epochs), description):
            self.train(
                mix, settings.updates_per_epoch, epoch / settings.offline_epochs, settings.rng("fqe", epoch)
            )

    def loss(self, batch: Batch, rng: np.random.Generator) -> tuple[Tensor, Tensors]:
        inputs, rows = Inputs.of(batch.view, self.device), np.arange(len(batch.slots))
        predicted = self.critic.outputs(self.critic.encode(inputs), inputs.moves[rows, batch.slots])
        rewards, goes_on, weights = (
            torch.as_tensor(column[..., None], dtype=torch.float32, device=self.device)
            for column in (
                batch.rewards * self.game.reward_scale,
                ~batch.terminals,
                self._weights[:, batch.episodes],
            )
        )
        wanted = rewards + goes_on * self._values(self.target, batch.view, inputs, rng).roll(-1, dims=1)
        return (weights * (predicted - wanted).square()).mean(), {}

    def after_update(self) -> None:
        follow(self.target, self.critic, self.settings.target_rate)

    @torch.no_grad()
    def _values(self, network: MoveNetwork, view: View, inputs: Inputs, rng: np.random.Generator) -> Tensor:
        """[members, states, players]: of the move that each player would make."""
        state, rows, values = network.encode(inputs), np.arange(len(view.actions)), []
        for n, player in enumerate(self._players):
            slots = (view.actions == player.act(view, rng)[:, None]).argmax(axis=1)
            values.append(network.outputs(state, inputs.moves[rows, slots])[:, :, n])
        return torch.stack(values, dim=2).clamp(*self._bounds)

    def estimates(self) -> Array:
        """[members, players]: points a game, from the episodes' first states."""
        rng, values = self.settings.rng("estimate"), []
        for batch in batches(self.game, self._logs):
            view = batch.view.take(np.flatnonzero(np.roll(batch.terminals, 1)))
            values.append(self._values(self.critic, view, Inputs.of(view, self.device), rng).cpu().numpy())
        weights = self._weights[:, :, None]
        means = (np.concatenate(values, axis=1) * weights).sum(axis=1) / weights.sum(axis=1)
        return means * self.game.points / self.game.reward_scale


def estimate(
    game: Game,
    players: Mapping[str, Player],
    logs: Split,
    settings: Settings,
    track: Track = untracked,
    description: str = "fitting",
) -> dict[str, dict[str, float]]:
    """Points a game. The interval is the bootstrap's, which knows of chance and nothing of bias."""
    learner = FittedQ(game, settings, list(players.values()), logs)
    learner.fit(track, description)
    members = learner.estimates().astype(float)
    means, margins = members.mean(axis=0), T_95 * members.std(axis=0, ddof=1)
    return {
        name: {"mean": mean, "low": mean - margin, "high": mean + margin}
        for name, mean, margin in zip(players, means.tolist(), margins.tolist(), strict=True)
    }


def rehearse(
    game: Game,
    players: Mapping[str, Player],
    stand_in: Player,
    logs: Split,
    settings: Settings,
    track: Track = untracked,
) -> dict[str, dict[str, Any]]:
    """The estimates' error where the truth can be had: on as many games of `stand_in` against itself."""
    rng, tables = settings.rng("rehearsal"), logs.dialogues["scenario"]
    moves = play(game, tables, [stand_in], np.zeros((len(tables), 2), int), rng)
    one_side = np.bincount(logs.episodes["dialogue"]).max() == 1
    seats = np.arange(len(tables)) % 2 if one_side else None
    made_up = record(game, tables, moves, source="simulated", seats=seats)
    estimates = estimate(game, players, made_up, settings, track, "checking the fit")

    count = games_to_play(game, len(tables))
    episodes = rng.integers(len(made_up.bounds) - 1, size=count)
    tables, seats = made_up.by_episode("scenario")[episodes], made_up.episodes["seat"][episodes]
    checks = {}
    for name, player in players.items():
        end = game.finish(tables, challenge(game, player, [stand_in], tables, 0 * seats, seats, rng))
        earned = game.payoffs(end)[np.arange(count), seats] * game.points
        actual = clustered_ratio(np.arange(count), earned, np.ones(count))
        error = estimates[name]["mean"] - float(earned.mean())
        checks[name] = {"estimate": estimates[name], "rollouts": actual, "error": error}
    return checks


def evaluate_offline(
    model: Model,
    buffer: Buffer,
    split: str = "validation",
    track: Track = untracked,
    *,
    domains: Sequence[str] = (),
    **chosen: Any,
) -> dict[str, Any]:
    """The model, a clone and the baselines, on a held-out split of these domains, or else of the model's."""
    game, settings = buffer.game, Settings(**FIT | chosen)
    part = buffer.part(domains) if domains else part_of(buffer, model.card.settings.get("part", ""))
    if split in buffer.splits and split not in part.splits:
        raise NegoError(
            f"{buffer.path} has no {split} games on {part.scenarios('train').name}. Collect more."
        )
    logs = part.split(split)
    clone = with_clone({"agent": model}).get(CLONE) or panel_clone(buffer, track)
    players = {"agent": model, CLONE: clone, **baselines(game)}
    dialogue = logs.episodes["dialogue"]
    earned = logs.dialogues["payoffs"][dialogue, logs.episodes["seat"]] * game.points
    estimates = estimate(game, players, logs, settings, track)
    checks = rehearse(game, players, clone, logs, settings, track)
    return {
        "dataset": buffer.provenance.dataset if part is buffer else part.scenarios("train").name,
        "split": split,
        "dialogues": len(logs.dialogues["moves"]),
        "logged": clustered_ratio(dialogue, earned, np.ones(len(earned))),
        "estimates": estimates,
        "rehearsal": checks,
        "mean_absolute_error": float(np.mean([abs(check["error"]) for check in checks.values()])),
    }
