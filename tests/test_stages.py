import json
import shutil
from dataclasses import replace

import pytest

from nego_offline import NegoError, finetune, load_agent, load_buffer, offline_train
from nego_offline.buffer.sampling import Sampler
from nego_offline.files import sha256
from nego_offline.games.division.game import DivisionGame
from nego_offline.games.division.observer import DivisionObserver
from nego_offline.learning.dsac import DSAC
from nego_offline.progress import listening


def weights(model):
    return sha256(model.path / "weights.safetensors")


def stop_at(stage, epoch):
    def track(steps, description):
        for step in steps:
            if (description, step) == (stage, epoch):
                raise KeyboardInterrupt
            yield step

    return listening(track=track)


def test_the_seed_decides_the_weights(model, buffer, tiny, tmp_path):
    same, other = (offline_train(buffer, tmp_path / str(n), **tiny, seed=n) for n in (0, 1))
    assert weights(model) == weights(same) != weights(other)


@pytest.mark.parametrize("stop", [("clone", 1), ("offline", 0), ("offline", 1)])
def test_a_resumed_offline_run_ends_where_an_unbroken_one_does(model, buffer, tiny, tmp_path, stop):
    with pytest.raises(KeyboardInterrupt), stop_at(*stop):
        offline_train(buffer, tmp_path, **tiny)
    assert not load_agent(tmp_path).card.finished
    with pytest.raises(NegoError, match="another seed"):
        offline_train(buffer, tmp_path, **tiny, seed=5, resume=True)
    assert weights(offline_train(buffer, tmp_path, **tiny, resume=True)) == weights(model)


def test_so_does_resumed_fine_tuning(model, tiny, tmp_path):
    settings = tiny | {"finetune_epochs": 5}
    unbroken = finetune(model, tmp_path / "unbroken", **settings)
    with pytest.raises(KeyboardInterrupt), stop_at("finetune", 3):
        finetune(model, tmp_path / "broken", **settings)
    resumed = finetune(model, tmp_path / "broken", **settings, resume=True)
    assert weights(resumed) == weights(unbroken) != weights(model)
    assert sha256(resumed.path / "buffer.h5") == sha256(unbroken.path / "buffer.h5")


def test_fine_tuning_saves_its_games_in_a_new_buffer_and_changes_no_input(model, buffer, tiny, tmp_path):
    before = sha256(buffer.path), weights(model)
    finetune(model, tmp_path / "tuned", **tiny)
    assert (sha256(buffer.path), weights(model)) == before

    grown = load_buffer(tmp_path / "tuned" / "buffer.h5")
    played = grown.episodes().query("source == 'self-play'")
    assert 60 <= len(played) <= 64 and len(grown.episodes()) == len(buffer.episodes()) + len(played)
    assert played.opponent.str.fullmatch(r"self|(script|clone|bully|snapshot)-\d+|partner-model-.+").all()
    assert grown.episodes("validation").equals(buffer.episodes("validation"))
    assert Sampler(grown.split("train"), logged_only=True).size == len(buffer.transitions())
    assert offline_train(grown, tmp_path / "again", **tiny).card.finished


def test_a_nan_loss_stops_the_run_and_keeps_the_last_good_checkpoint(buffer, tiny, tmp_path, monkeypatch):
    run_epoch = DSAC.run_epoch

    def poisoned(self, sampler, epoch):
        if epoch == 1:
            self.critic.embed.weight.data.fill_(float("nan"))
        return run_epoch(self, sampler, epoch)

    monkeypatch.setattr(DSAC, "run_epoch", poisoned)
    with pytest.raises(NegoError, match=r"NaN.*offline epoch 2.*last good checkpoint"):
        offline_train(buffer, tmp_path, planning=0.0, **tiny)
    assert load_agent(tmp_path).card.stage == "offline"  # loading refuses weights that hold NaN
    log = [json.loads(line) for line in (tmp_path / "metrics.jsonl").read_text().splitlines()]
    assert [(row["stage"], row["epoch"]) for row in log] == [("clone", 1), ("clone", 2), ("offline", 1)]


def test_a_clone_can_be_trained_alone_and_fine_tuned(buffer, tiny, tmp_path):
    offline_train(buffer, tmp_path / "bc", **tiny, algo="bc")
    clone = load_agent(tmp_path / "bc")
    assert list(clone.networks) == ["clone"]
    assert "critic" in finetune(clone, tmp_path / "tuned", **tiny).networks


def test_a_model_is_not_overwritten_unasked(model, buffer, tiny):
    with pytest.raises(NegoError, match="already holds a model"):
        offline_train(buffer, model.path, **tiny)
    with pytest.raises(NegoError, match="never changed"):
        finetune(model, model.path, **tiny, overwrite=True)


def test_a_model_refuses_another_games_buffer_and_a_changed_one(model, buffer, tiny, tmp_path):
    buffer_of_ten_turns = replace(buffer, observer=DivisionObserver(DivisionGame(deadline=10)))
    with pytest.raises(NegoError, match="another game"):
        finetune(model, tmp_path, buffer=buffer_of_ten_turns, **tiny)
    with pytest.raises(NegoError, match="has changed"):
        finetune(replace(model, card=replace(model.card, buffer_sha256="0")), tmp_path, **tiny)
    with pytest.raises(NegoError, match="cannot change a model's width"):
        finetune(model, tmp_path, width=8)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        (
            "config.json",
            lambda old: old.replace(b'"format_version": 4', b'"format_version": 5'),
            "version 5.*Upgrade",
        ),
        ("config.json", lambda old: old[:40], "damaged"),
        ("config.json", lambda old: b"{}", "does not describe"),
        ("config.json", lambda old: old.replace(b'"width": 16', b'"width": 17'), "damaged"),
        ("weights.safetensors", lambda old: old[:-100], "damaged"),
        ("weights.safetensors", lambda old: old[:-4] + b"\xff" * 4, "NaN"),
    ],
)
def test_a_damaged_model_is_named(model, tmp_path, name, damage, message):
    path = shutil.copytree(model.path, tmp_path / "copy") / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(NegoError, match=message):
        load_agent(path.parent)
