"""Trains d3rlpy's own algorithms on a buffer, into a model that plays as any other does."""

import io
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from ..agents.model import PEER, Model
from ..agents.peer import PeerNetwork
from ..buffer.contents import Buffer
from ..buffer.sampling import TransitionSampler
from ..games.base import Game
from ..learning.folders import claim
from ..learning.journal import Job, Journal
from ..learning.learner import Diverged, Tensors, require_finite, restore_training, training_state
from ..learning.mining import mine_templates, sample_scenarios
from ..learning.settings import Settings
from ..learning.stages import model_card, part_of

with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # its old Gym prints a notice
    import d3rlpy


def train_peer(buffer: Buffer, settings: Settings, out: Path, job: Job) -> Model:
    with claim(out, job.reuse):
        sampler = TransitionSampler(part_of(buffer, settings.part).split("train"))
        card, peer = model_card(buffer, settings, PEER), Peer(buffer.game, settings)
        journal = Journal(out, settings, {"buffer": card.buffer_sha256}, job)
        words = mine_templates(buffer), sample_scenarios(buffer)
        model = Model(buffer.game, card, settings.architecture, {}, *words, out, peer.network)
        journal.run(peer, model, settings.offline_epochs, lambda epoch: peer.run_epoch(sampler, epoch))
        return journal.finish(model)


class Peer:
    """The networks and the updates are d3rlpy's. The batches are ours, which are faster to draw."""

    def __init__(self, game: Game, settings: Settings) -> None:
        self._game, self._settings = game, settings
        self.algorithm = _config(settings).create(device=f"{settings.torch_device().type}:0")
        with torch.random.fork_rng(devices=[]):  # d3rlpy draws its first weights from the global generator
            torch.manual_seed(settings.seed_for(PEER))
            self.algorithm.create_impl((len(game.feature_names),), len(game.action_names))
        parts = self.algorithm.impl.modules
        self._networks, self._optimiser = nn.ModuleDict(parts.get_torch_modules()), parts.optim.optim
        layers = {
            head: [layer for layer in self._networks[part].modules() if isinstance(layer, nn.Linear)]
            for head, part in (("q", "q_funcs"), ("logits", "imitator"))
            if part in self._networks
        }
        hidden = next(iter(layers.values()))[:-1]  # BCQ's two heads share theirs
        heads = {head: stack[-1] for head, stack in layers.items()}
        self.network = PeerNetwork(hidden, heads, settings.flexibility)

    def run_epoch(self, sampler: TransitionSampler, epoch: int) -> dict[str, float]:
        settings, rng = self._settings, self._settings.rng(PEER, epoch)
        updates, loss = settings.offline_updates(sampler.size), 0.0
        for _ in range(updates):
            table = sampler.draw(settings.batch_size, rng)
            columns = {
                "actions": table["actions"],
                "rewards": table["rewards"] * self._game.reward_scale,
                "terminals": table["terminals"],
                "next_actions": 0 * table["actions"],  # which none of the three reads
                "intervals": np.ones(settings.batch_size),
            }
            batch = d3rlpy.dataset.TransitionMiniBatch(
                observations=table["observations"],
                next_observations=table["next_observations"],
                transitions=[],
                **{name: column[:, None].astype(np.float32) for name, column in columns.items()},
            )
            try:
                loss += self.algorithm.update(batch)["loss"] / updates
            except ValueError as error:  # torch's Categorical refuses such logits
                raise Diverged("The policy became NaN or infinite.") from error
        require_finite([torch.tensor(loss), *self._networks.parameters()])
        return {"loss": loss}

    def state(self) -> Tensors:
        tensors = training_state(self._networks, self._optimiser)
        steps = torch.tensor(self.algorithm.grad_step)
        return {name: tensor.clone() for name, tensor in tensors.items()} | {
            "steps": steps
        }  # some are shared

    def restore(self, tensors: Tensors) -> None:
        restore_training(self._networks, self._optimiser, tensors)
        self.algorithm.set_grad_step(int(tensors["steps"]))


def _config(settings: Settings) -> Any:
    name = settings.algo.removeprefix("d3rlpy:")
    q_learning = {"gamma": settings.discount, "target_update_interval": settings.target_interval}
    own = {
        "DiscreteBC": {},
        "DiscreteCQL": q_learning | {"alpha": settings.conservatism},
        "DiscreteBCQ": q_learning | {"action_flexibility": max(settings.flexibility, 1e-30)},
    }
    return getattr(d3rlpy.algos, f"{name}Config")(
        batch_size=settings.batch_size, learning_rate=settings.learning_rate, **own[name]
    )
