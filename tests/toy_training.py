"""Logs of the toy game, and learners trained on them."""

import numpy as np
import torch
from toy_game import GAMBLE, TOY, TOY_OBSERVER

from nego_offline.agents.network import Inputs
from nego_offline.buffer.sampling import Sampler
from nego_offline.buffer.split import record
from nego_offline.core.view import View
from nego_offline.learning.cloning import Cloner, CloneSettings
from nego_offline.learning.dsac import DSAC, DSACSettings

SMALL = {
    "width": 16,
    "move_width": 16,
    "blocks": 1,
    "batch_size": 128,
    "learning_rate": 5e-3,
    "device": "cpu",
}
OPENINGS = TOY.init(np.array([[0.3, 0], [0.7, 0]]))
FIRST_MOVE = View.of_state(TOY_OBSERVER, OPENINGS)
FIRST_INPUTS = Inputs.of(FIRST_MOVE, torch.device("cpu"))


def logs_of_gamblers():
    """Players who gamble 40% of the time, and then pick a door at random."""
    rng = np.random.default_rng(0)
    moves = rng.random((8000, 3)) < [0.4, 0.5, 0.5]
    end = TOY.replay(TOY.draw_scenarios(8000, rng), moves.astype(int))
    return Sampler(
        record(TOY_OBSERVER, end.scenarios, end.moves, source="simulated", seats=np.zeros(8000, int))
    )


def trained_clone(logs):
    cloner = Cloner(TOY_OBSERVER, CloneSettings(**SMALL, clone_epochs=4))
    for epoch in range(4):
        cloner.run_epoch(logs, epoch)
    return cloner.clone


def trained(logs, clone, alpha, kl=0.05, epochs=10, fitted=True):
    settings = DSACSettings(**SMALL, alpha=alpha, offline_epochs=epochs, offline_kl=kl, fitted_actor=fitted)
    learner = DSAC(TOY_OBSERVER, settings, {"clone": clone}, offline=True)
    for epoch in range(epochs):
        learner.run_epoch(logs, epoch)
    return learner


def trained_neutral(logs, clone):
    """With the default actor and KL. At 0.05 that actor may settle before the critic has learned."""
    return trained(logs, clone, alpha=0.5, kl=DSACSettings().offline_kl, fitted=False)


def gamble_chance(network):
    return network.log_policy(FIRST_INPUTS).exp()[:, GAMBLE].tolist()
