"""Runs that earlier versions stored can be evaluated and resumed."""

import json
import shutil
from pathlib import Path

import pytest
from safetensors.numpy import load_file

from nego_offline import NegoError, finetune, load_agent, offline_train

# Made from made-up data by the versions that wrote them. Never remake one.
FIXTURES = Path(__file__).with_name("fixtures")
BUFFER, OFFLINE = FIXTURES / "version-1" / "buffer.h5", FIXTURES / "version-1" / "offline"
FINETUNED = FIXTURES / "checkpoints" / "finetuned"  # from OFFLINE, in a league without bullies
TRADE = FIXTURES / "checkpoints" / "trade"  # stopped after two offline epochs of three


@pytest.mark.parametrize("folder", [OFFLINE, FINETUNED], ids=["offline", "finetuned"])
def test_a_model_without_mandates_is_calibrated_against_its_league(nego, folder):
    result = nego("evaluate", "--model", folder, "--buffer", BUFFER, "--calibration", "--json")
    assert json.loads(result.stdout)["calibration"]["against"] == "its league"


def test_a_run_keeps_its_shape_whatever_the_defaults_are_now():
    stored, folder = load_agent(OFFLINE), shutil.copytree(OFFLINE, "copy")
    with pytest.raises(NegoError, match="another width: 8, not 9"):
        offline_train(BUFFER, folder, resume=True, width=9)
    for epochs in (11, 12):  # the second goes on from a checkpoint that records every setting
        resumed = offline_train(BUFFER, folder, resume=True, epochs=epochs)
        assert (resumed.observer, resumed.takes_mandates) == (stored.observer, False)
        stored = load_agent(folder)


def test_a_finished_run_is_left_as_it_is_by_a_bare_resume():
    folder = shutil.copytree(OFFLINE, "copy")
    assert offline_train(BUFFER, folder, resume=True).weights_sha256 == load_agent(OFFLINE).weights_sha256


def test_fine_tuning_goes_on_with_the_league_that_it_stored():
    folder = shutil.copytree(FINETUNED, "copy")
    for epochs in (3, 4):
        resumed = finetune(OFFLINE, folder, buffer=BUFFER, resume=True, epochs=epochs)
        assert len((resumed.path / "metrics.jsonl").read_text().splitlines()) == epochs


@pytest.mark.parametrize(
    ("buffer", "run", "done"), [(BUFFER, OFFLINE, 10), (TRADE / "buffer.h5", TRADE / "offline", 2)]
)
def test_the_optimiser_goes_on_from_its_stored_moments(buffer, run, done):
    folder = shutil.copytree(run, "copy")
    offline_train(buffer, folder, resume=True, epochs=done + 1)
    before, after = (load_file(Path(each, "checkpoint.safetensors")) for each in (run, folder))
    weights = [name.removesuffix(".step") for name in before if name.endswith(".step")]
    assert any(before[f"{weight}.exp_avg_sq"].any() for weight in weights)
    for weight in weights:
        steps = before[f"{weight}.step"] / done  # of an epoch
        assert after[f"{weight}.step"] == steps * (done + 1)
        # A step keeps 0.999 of the mean squared gradient, and adds to it.
        assert (after[f"{weight}.exp_avg_sq"] >= 0.998**steps * before[f"{weight}.exp_avg_sq"]).all()
