"""`nego remake`: each recipe on a tiny scale, and its folder."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from nego_offline import NegoError, load_agent, make_game, remake
from nego_offline.agents.model import SHIPPED, shipped_models
from nego_offline.games import GAMES

PPO = {"timesteps": 40, "rollout_steps": 40}
EPOCHS = {
    "clone_epochs": 1,
    "offline_epochs": 1,
    "finetune_epochs": 1,
    "least_epoch_size": 1,
    "batch_size": 16,
}
DSAC = EPOCHS | {"games": 8, "games_per_epoch": 4, "opponents_per_epoch": 2, "updates_per_epoch": 1}
ITERATION = {"recordings": 1, "domains": 1, "iterations": 1, "batch_size": 8}
SMALL = {
    "trade-250k": ("sb3_contrib", PPO),
    "trade-firm": ("sb3_contrib", PPO | {"games": 4, "clone_epochs": 1}),
    "multi-issue": ("negmas", DSAC | {"domains": 2}),
    "multi-issue-2": ("negmas", ITERATION),
}


def test_every_shipped_model_has_a_recipe():
    assert {name for spec in GAMES.values() for name in spec.ready} == set(shipped_models())


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_card_names_its_command(name):
    assert load_agent(name).summary()["command"] == f"nego remake {name}"


@pytest.mark.parametrize("name", SMALL)
def test_a_recipe_has_the_settings_that_the_shipped_card_records(name):
    library, small = SMALL[name]
    pytest.importorskip(library)
    ours, shipped = load_agent(remake(name, **small).path), load_agent(name)

    same = ours.card.settings.keys() & shipped.card.settings.keys() - {*small, "conservatism"}  # CQL's alone
    assert {key: ours.card.settings[key] for key in same} == {key: shipped.card.settings[key] for key in same}
    for part in "stage", "finished", "style", "temperature", "buffer", "dataset", "simulated", "firmness":
        assert getattr(ours.card, part) == getattr(shipped.card, part), part
    assert (ours.game, ours.observer, ours.architecture) == (
        shipped.game,
        shipped.observer,
        shipped.architecture,
    )
    assert ours.path == Path("runs", name) and set(ours.networks) == set(shipped.networks)


def test_a_spoken_model_has_its_games_usual_rules_and_nothing_of_its_logs():
    model = load_agent(remake("terms", "mine", **DSAC).path)
    assert model.game == make_game("terms") != load_agent("mine/remaking/finetuned").game
    assert model.card.buffer == "" and {kept["title"] for kept in model.scenarios} == {""}


def test_the_card_names_a_command_that_resumes_the_run_and_no_other_does(nego):
    pytest.importorskip("negmas")
    model = remake("multi-issue-2", **ITERATION)
    _, *words = model.card.command.split()
    recording = model.path / "remaking" / "recordings" / "0.npz"
    recorded = recording.stat().st_mtime_ns

    assert "already holds a model" in nego(*words).stderr
    (model.path / "config.json").unlink()  # as if it had been interrupted
    assert model.card.command in nego(*words).stderr
    assert model.card.command in nego(*words, "--set", "envy=0", "--resume").stderr
    printed = json.loads(nego(*words, "--resume", "--json").stdout)
    assert printed["command"] == model.card.command and printed["simulated"]
    assert load_agent(printed["model"]).fingerprint == model.fingerprint
    assert recording.stat().st_mtime_ns == recorded

    assert remake("multi-issue-2", overwrite=True, envy=0, **ITERATION).fingerprint != model.fingerprint
    assert recording.stat().st_mtime_ns != recorded


def test_another_model_is_not_resumed_and_the_package_is_never_written():
    with pytest.raises(NegoError, match="holds other work"):
        remake("price", shutil.copytree(SHIPPED / "trade-1m", "mine"), resume=True, **DSAC)
    with pytest.raises(NegoError, match="inside the package"):
        remake("price", SHIPPED / "new", games=0)


@pytest.mark.parametrize(
    ("words", "error"),
    [
        ("prize", "price, multi-issue, multi-issue-2"),
        ("price --set envy=0", "no setting envy"),
        ("price --set games", "envy=0"),
        ("price --set out=1", "out is no setting"),
    ],
)
def test_a_slip_is_named_before_any_game_is_played(nego, words, error):
    result = nego("remake", *words.split())
    assert result.exit_code and error in result.stderr and not Path("runs").exists()


def test_a_missing_extra_is_named(nego, monkeypatch):
    for module in "nego_offline.interop.anac", "nego_offline.ready.multi_issue":
        monkeypatch.delitem(sys.modules, module, raising=False)
    monkeypatch.setitem(sys.modules, "negmas", None)
    assert 'pip install "nego-offline[negmas]"' in nego("remake", "multi-issue-2").stderr
