"""Playing without the training stack."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import nego_offline as nego
from nego_offline.agents.network import Inputs, MoveNetwork
from nego_offline.agents.stored import weights_of
from nego_offline.agents.weights import Architecture, ArrayPlayer
from nego_offline.buffer.sampling import Sampler, draw_batch
from nego_offline.core.mandate import Mandate, allowed_moves

FIXTURES = Path(__file__).with_name("fixtures")
BRIEF = nego.DivisionBrief(counts={"book": 2, "hat": 2, "ball": 1}, values={"book": 1, "hat": 3, "ball": 2})
PLAYS = """
import sys
import numpy as np
import nego_offline as nego
from nego_offline.core.view import View

for path in sys.argv[1:]:
    agent = nego.load_agent(path)
    game, rng = agent.game, np.random.default_rng(0)
    agent.act(View.of_state(agent.observer(game), game.init(game.draw_scenarios(2, rng))), rng)
print(*{"torch", "spacy", "pandas", "h5py", "pydantic"} & set(sys.modules))
"""


@pytest.mark.parametrize(("heads", "members"), [(0, 1), (2, 3)])
@pytest.mark.parametrize("hides_moves", [False, True])
def test_numpy_gives_the_policy_that_torch_does(buffer, heads, members, hides_moves):
    rng = np.random.default_rng(0)
    network = MoveNetwork(buffer.observer, Architecture(width=16, heads=heads), members).with_mandates()
    for weight in network.requires_grad_(False).parameters():  # biases and mandates start at zero
        weight += torch.from_numpy(rng.normal(0, 0.1, weight.shape))
    view = allowed_moves(
        draw_batch(buffer.observer, [(Sampler(buffer.split("train")), 40)], rng).view, Mandate(0.3, 0.9)
    )
    if hides_moves:
        view = replace(view, attended=view.allowed, allowed=view.allowed & (view.actions < 40))
    ours = ArrayPlayer(weights_of({"actor": network}, "actor"), 0).log_policy(view)
    theirs = network.log_policy(Inputs.of(view, network.device)).numpy()
    np.testing.assert_allclose(ours[view.allowed], theirs[view.allowed], atol=1e-4)


def test_loading_and_playing_import_no_training_library(model):
    command = (
        sys.executable,
        "-c",
        PLAYS,
        model.path,
        FIXTURES / "version-1" / "sale",
    )
    assert subprocess.check_output(command, text=True).split() == []


def test_a_loaded_model_plays_and_saves_what_its_torch_networks_hold(model):
    loaded = nego.load_agent(model.path)
    assert loaded.weights_sha256 == model.weights_sha256 and not loaded.networks.made
    assert loaded.policy is loaded.networks["actor"] and loaded.weights_sha256 == model.weights_sha256
    loaded.policy.embed.bias.data += 1
    assert loaded.weights_sha256 != model.weights_sha256


def test_threads_that_share_a_model_get_the_replies_of_one_thread(model):
    def talk(agent, seed):
        conversation = agent.negotiate(BRIEF, seed=seed)
        return [
            conversation.reply(text).text
            for text in ("I want both hats", "one hat and the ball for me", "no")
        ]

    shared = nego.load_agent(model.path)
    with ThreadPoolExecutor(8) as threads:
        together = list(threads.map(talk, [shared] * 24, range(24)))
    assert together == [talk(model, seed) for seed in range(24)]
