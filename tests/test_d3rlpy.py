"""d3rlpy's algorithms on our buffers, and its files in `nego inspect`."""

import json
from pathlib import Path

import d3rlpy
import h5py
import numpy as np
import pytest
import torch
from conftest import CAMPING
from test_checks import gambles  # noqa: F401
from toy_game import GAMBLE, SAFE, TOY_OBSERVER

import nego_offline
from nego_offline.agents.network import Inputs, NetworkPlayer
from nego_offline.agents.weights import D3RLPY_NETWORK
from nego_offline.buffer.sampling import TransitionSampler
from nego_offline.core.view import View
from nego_offline.learning.d3rlpy import D3RLPY_ALGORITHMS, D3rlpyLearner, D3rlpySettings


@pytest.mark.parametrize("algo", D3RLPY_ALGORITHMS)
def test_an_algorithm_plays_as_d3rlpy_does_among_the_legal_moves(algo, buffer):
    train, rng = buffer.split("train"), np.random.default_rng(0)
    settings = D3rlpySettings(algo=algo, batch_size=32, least_epoch_size=3200)
    learner = D3rlpyLearner(buffer.observer, settings, {}, offline=True)
    learner.run_epoch(TransitionSampler(train), 0)
    observations, masks = (train.transitions[name][:200] for name in ("observations", "action_masks"))
    player, theirs = (
        NetworkPlayer(learner.saved_networks[D3RLPY_NETWORK], 0),
        learner.algorithm.predict(observations),
    )
    assert (player.act(View.of(buffer.observer, observations, masks | True), rng) == theirs).all()

    masks = masks & (np.arange(masks.shape[1]) != theirs[:, None])
    masks[~masks.any(axis=1), 0] = True
    assert masks[np.arange(200), player.act(View.of(buffer.observer, observations, masks), rng)].all()


@pytest.mark.parametrize("algo", D3RLPY_ALGORITHMS[1:])
def test_an_algorithm_learns_when_to_gamble(algo, gambles):  # noqa: F811
    settings = D3rlpySettings(algo=algo, conservatism=0.01, target_interval=20, batch_size=128)
    learner = D3rlpyLearner(TOY_OBSERVER, settings, {}, offline=True)
    for epoch in range(4):
        learner.run_epoch(TransitionSampler(gambles), epoch)
    view = View.of(TOY_OBSERVER, np.array([[0, 0], [1, 0]], np.float32), np.ones((2, 2), bool))
    assert list(
        NetworkPlayer(learner.saved_networks[D3RLPY_NETWORK], 0).act(view, np.random.default_rng(0))
    ) == [SAFE, GAMBLE]


@pytest.mark.usefixtures("short_panel")
def test_an_algorithm_is_a_model_that_resumes_plays_and_talks(nego):
    buffer = nego_offline.build_buffer("b.h5", logs=CAMPING)
    # An epoch is ten updates, so it resumes between two copies of the target.
    # After so few, BCQ rules moves out only at a high flexibility.
    few = {"least_epoch_size": 2560, "target_interval": 7, "flexibility": 0.99}
    Path("few.toml").write_text("".join(f"{name} = {value}\n" for name, value in few.items()))
    train = "offline-train", "--buffer", "b.h5", "--algo", "D3RLPY:discretebcq", "--config", "few.toml"
    whole = nego_offline.offline_train("b.h5", "whole", algo="d3rlpy:DiscreteBCQ", epochs=3, **few)
    nego(*train, "--epochs", 1, "--out", "parts")
    nego(*train, "--epochs", 3, "--out", "parts", "--resume")
    assert Path("whole/weights.safetensors").read_bytes() == Path("parts/weights.safetensors").read_bytes()

    report = json.loads(nego("evaluate", "--model", "whole", "--opponent", "linear", "--json").stdout)
    assert report == nego_offline.evaluate(whole, opponent="linear")  # on d3rlpy's own layers, never stored
    table = buffer.split("train").transitions
    inputs = Inputs.of(
        View.of(buffer.observer, table["observations"], table["action_masks"]), whole.policy.device
    )
    stored = nego_offline.load_agent("whole")
    torch.testing.assert_close(stored.policy.log_policy(inputs), whole.policy.log_policy(inputs))
    assert "agent>" in nego("chat", "--model", "whole", "--explain", typed="hello\n").stdout
    assert "cannot be fine-tuned" in nego("finetune", "--model", "whole").stderr
    assert "risk style" in nego(*train, "--style", "aggressive").stderr
    assert "lower --learning-rate" in nego(*train, "--learning-rate", 1e30).stderr


def write_v1(**changed):
    arrays = {
        "observations": np.zeros((5, 3)),
        "actions": [0, 4, 4, 1, 0],
        "rewards": [0, 1, 0, 0, 3.0],
        "terminals": [0, 1, 0, 0, 0],
        "episode_terminals": [0, 1, 0, 0, 1],
    }
    with h5py.File("theirs.h5", "w") as file:
        for name, array in (arrays | changed).items():
            file[name] = array


def test_both_of_its_formats_get_the_same_summary(nego):
    write_v1()
    with open("theirs.h5", "rb") as old, open("v2.h5", "w+b") as new:
        d3rlpy.dataset.dump(d3rlpy.dataset.load_v1(old), new)
    for name, version in (("theirs.h5", "v1"), ("v2.h5", "v2")):
        summary = json.loads(nego("inspect", name, "--json").stdout)
        assert [summary[key] for key in ("episodes", "timeouts", "transitions", "action_size")] == [
            2,
            1,
            5,
            5,
        ]
        assert summary["returns"] == {"mean": 2, "min": 1, "max": 3} and summary["observation_shapes"] == [
            [3]
        ]
        text = nego("inspect", name).stdout
        assert f"d3rlpy {version}" in text and "lacks" in text and "action masks" in text
        assert "`nego inspect` says" in nego("offline-train", "--buffer", name).stderr


def test_continuous_actions_and_tuple_observations_are_told(nego):
    episode = d3rlpy.dataset.Episode(
        [np.zeros((4, 2)), np.zeros((4, 7))], np.full((4, 3), 0.5), np.ones((4, 1)), True
    )
    with open("v2.h5", "w+b") as file:
        d3rlpy.dataset.dump([episode], file)
    text = nego("inspect", "v2.h5").stdout
    assert "[2] and [7]" in text and "continuous, 3 numbers" in text and "discrete actions" in text


@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        ({"rewards": [0.0]}, "differ in length"),
        ({"rewards": [np.nan] * 5}, "NaN"),
        ({"terminals": [0] * 5, "episode_terminals": [1] * 5}, "holds no transition"),
        ({"actions": [b"a"] * 5}, "no numbers"),
        ({"rewards": h5py.ExternalLink("other.h5", "rewards")}, "link"),
    ],
)
def test_a_bad_file_of_its_kind_is_named(nego, changed, cause):
    write_v1(**changed)
    result = nego("inspect", "theirs.h5")
    assert result.exit_code == 1 and cause in result.stderr


def test_a_file_that_declares_too_much_is_not_read(nego):
    write_v1()
    with h5py.File("theirs.h5", "a") as file:
        del file["actions"]
        file.create_dataset("actions", (10**12,), "i8", chunks=True)
    assert "the limit" in nego("inspect", "theirs.h5").stderr
