"""What a command replaces, and what it leaves whole."""

import errno
import json
import shutil
from pathlib import Path

import h5py
import pytest
from conftest import SALES, fault

import nego_offline
from nego_offline import NegoError
from nego_offline.learning import checkpoints

pytestmark = pytest.mark.usefixtures("short_panel")


def files(folder):
    shown = (path for path in Path(folder).rglob("*") if path.is_file() and "/." not in path.as_posix())
    return {path.relative_to(folder): path.read_bytes() for path in shown}


@pytest.mark.parametrize("command", ["build-buffer", "collect", "export"])
def test_a_command_replaces_only_its_own_kind_unless_it_is_asked(nego, buffer, command):
    flags = {
        "build-buffer": ["--logs", SALES],
        "collect": ["--games", 4, "--rounds", 2],
        "export": [buffer.path],
    }
    write = command, *flags[command], "--out"
    with h5py.File("weights.h5", "w") as file:
        file["layer"] = [1.0]
    shutil.copy(fault("d4rl-no-timeouts.hdf5"), "d4rl.h5")
    if command == "export":
        shutil.copy(buffer.path, "other.h5")
    else:
        nego_offline.export(buffer, "other.h5")
    for name in ("weights.h5", "d4rl.h5", "other.h5"):
        before, result = files("."), nego(*write, name)
        assert result.exit_code == 1 and "--overwrite" in result.stderr and files(".") == before
    assert nego(*write, "weights.h5", "--overwrite").exit_code == nego(*write, "weights.h5").exit_code == 0


def test_an_input_is_not_replaced_even_when_it_is_asked(buffer):
    logs, copy = shutil.copy(SALES, "."), shutil.copy(buffer.path, ".")
    with pytest.raises(NegoError, match="never replaced"):
        nego_offline.build_buffer(logs, logs=logs, overwrite=True)
    with pytest.raises(NegoError, match="never replaced"):
        nego_offline.export(copy, Path(copy).resolve(), overwrite=True)


def fill_the_disk(patch, at):
    def save(path, *contents, save=checkpoints.save_tensors):
        if path.parent.name == at:
            raise OSError(errno.ENOSPC, "No space left on device")
        save(path, *contents)

    patch.setattr(checkpoints, "save_tensors", save)


@pytest.mark.parametrize("command", ["run", "sweep"])
def test_an_old_run_stays_whole_until_the_new_one_is_complete(monkeypatch, tiny, command):
    def train(out, **options):
        if command == "run":
            return nego_offline.run(out, logs=SALES, **tiny, **options)
        return nego_offline.sweep("b.h5", out, styles="neutral", seeds=1, **tiny, **options)

    nego_offline.build_buffer("b.h5", logs=SALES)
    train("run")
    Path("run/notes.txt").write_text("mine")
    old = files("run")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        fill_the_disk(patch, at="finetuned")
        train("run", overwrite=True, learning_rate=0.002)
    assert files("run") == old

    train("run", resume=True, learning_rate=0.002)
    assert files("run").keys() == old.keys() and not list(Path("run").glob(".*/"))
    assert ".new" not in Path("run/results.json").read_text()
    for config in Path("run").rglob("config.json"):
        card = nego_offline.load_agent(config.parent).card
        assert Path(card.buffer).is_file() and card.finished and card.settings["learning_rate"] == 0.002
        assert nego_offline.evaluate(config.parent, opponent="linear")["split"] == "validation"


def test_a_lone_model_stays_until_a_run_has_replaced_it(model, tiny, monkeypatch):
    shutil.copytree(model.path, "run")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        fill_the_disk(patch, at="offline")
        nego_offline.run("run", logs=SALES, overwrite=True, **tiny)
    assert files("run") == files(model.path) and not Path("run/.new").exists()
    nego_offline.run("run", logs=SALES, overwrite=True, **tiny)
    assert nego_offline.load_agent("run").game.name == "price"


def test_so_does_a_ppo_model_until_the_new_ones_first_epoch(monkeypatch):
    small = {"rounds": 2, "timesteps": 1, "rollout_steps": 40, "width": 8}
    nego_offline.ppo_train("price", "ppo", **small)
    old = files("ppo")
    fill_the_disk(monkeypatch, at="ppo")
    with pytest.raises(OSError, match="No space"):
        nego_offline.ppo_train("price", "ppo", overwrite=True, seed=1, **small)
    assert files("ppo") == old


def test_a_model_names_no_home_folder_and_finds_its_buffer_after_a_move(buffer, tiny, tmp_path, monkeypatch):
    def stored(folder):
        return json.loads(Path(folder, "config.json").read_text())["buffer"]

    Path("ann/data").mkdir(parents=True)
    model = nego_offline.offline_train(shutil.copy(buffer.path, "ann/data/b.h5"), "ann/runs/a", **tiny)
    assert stored(model.path) == "../../data/b.h5"
    assert not any(str(tmp_path).encode() in data for data in files(model.path).values())
    shutil.move("ann", "bob")
    assert nego_offline.load_agent("bob/runs/a").card.buffer == str(Path("bob/data/b.h5").resolve())

    monkeypatch.setenv("HOME", str(tmp_path / "bob"))
    alone = shutil.copytree("bob/runs/a", "bob/kept/for/later")
    assert stored(nego_offline.finetune(alone, "scratch", **tiny).path) == "~/data/b.h5"
    assert nego_offline.load_agent("scratch").card.buffer == str(Path("bob/data/b.h5").resolve())
