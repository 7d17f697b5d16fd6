"""Kills, full disks, two runs in one folder, and damaged files."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import CAMPING
from test_promises import VERSION_1

from nego_offline import NegoError, build_buffer, finetune, load_agent, load_buffer, offline_train
from nego_offline.learning.checkpoints import read_metrics

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
NEGO = "from nego_cli.main import main; main()"


def start(*words, before=""):
    command = [sys.executable, "-c", before + NEGO, *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


@posix
@pytest.mark.usefixtures("short_panel")
def test_a_killed_run_resumes_to_the_same_weights_and_holds_its_folder_until_then(nego, config, tiny):
    words = "run", "--logs", CAMPING, "--epochs", 6, *config, "--resume", "--out"
    for moment in ("offline/checkpoint.safetensors", "finetuned/metrics.jsonl"):
        with start(*words, "killed") as process:
            while not Path("killed", moment).exists():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.001)
            process.send_signal(signal.SIGSTOP)
            second = nego(*words, "killed")
            process.kill()
        assert second.exit_code == 1 and "Another run is using killed" in second.stderr
        assert not Path("killed/results.json").exists()

    assert nego(*words, "killed").exit_code == 0
    settings = tiny | {f"{stage}_epochs": 6 for stage in ("clone", "offline", "finetune")}
    offline = offline_train(build_buffer("whole/buffer.h5", logs=CAMPING), "whole/offline", **settings)
    assert (
        finetune(offline, "whole/finetuned", **settings).weights_sha256 == load_agent("killed").weights_sha256
    )
    games = [load_buffer(f"{run}/finetuned/buffer.h5").transitions() for run in ("killed", "whole")]
    assert games[0].equals(games[1])
    assert not list(Path("killed").rglob("*.draft"))


@pytest.mark.usefixtures("short_panel")
def test_a_run_that_is_resumed_with_more_epochs_goes_on_fine_tuning(nego, config):
    words = "run", "--logs", CAMPING, *config, "--resume", "--out", "staged", "--epochs"
    assert nego(*words, 1).exit_code == 0 and nego(*words, 2).exit_code == 0
    stages = [row["stage"] for name in ("offline", "finetuned") for row in read_metrics(Path("staged", name))]
    assert stages == ["clone", "offline", "finetune", "finetune"]
    assert "has had 2 finetune epochs, more than the 1" in nego(*words, 1).stderr


def test_fine_tuning_resumes_from_its_own_model_though_there_is_a_newer_one(
    nego, model, buffer, config, tiny
):
    shutil.copytree(model.path, "runs/first")
    words = "finetune", *config, "--json", "--resume", "--out", "staged", "--epochs"
    nego(*words, 1)
    offline_train(buffer, "runs/newer", **tiny, style="aggressive")
    assert Path(json.loads(nego(*words, 2).stdout)["started_from"]) == Path("runs/first")
    shutil.rmtree("runs/first")
    assert "Name its --model" in nego(*words, 3).stderr


@posix
def test_a_full_disk_leaves_the_earlier_buffer_whole():
    earlier = Path(shutil.copy(VERSION_1 / "buffer.h5", "b.h5"))
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)); "
    with start("collect", "--game", "price", "--games", 50, "--out", earlier, before=limit) as process:
        errors = process.stderr.read()
    assert process.returncode == 1 and "File too large" in errors and "Traceback" not in errors
    assert (
        list(Path().iterdir()) == [earlier] and earlier.read_bytes() == (VERSION_1 / "buffer.h5").read_bytes()
    )


def test_resuming_never_replaces_a_finished_model_that_lacks_its_checkpoint(nego, model, buffer):
    folder = Path(shutil.copytree(model.path, "copy", ignore=shutil.ignore_patterns("checkpoint*")))
    result = nego("offline-train", "--buffer", buffer.path, "--out", folder, "--resume")
    assert "no checkpoint to resume from" in result.stderr
    assert load_agent(folder).weights_sha256 == model.weights_sha256


def put(name, **dataset):
    def damage(h5):
        del h5[name]
        if "link" in dataset:
            h5[name] = dataset["link"]
        else:
            h5.create_dataset(name, **dataset)

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (put("rewards", link=h5py.ExternalLink("other.h5", "rewards")), "is a link"),
        (put("validation", link=h5py.ExternalLink("other.h5", "/")), "is a link"),
        (put("messages", link=h5py.SoftLink("/validation/messages")), "is a link"),
        (put("rewards", shape=(4,), dtype="f4", external=[("other.bin", 0, 16)]), "another file"),
        (put("rewards", shape=(10**12,), dtype="f4", chunks=True), "4,000 GB.*limit is 16 GB"),
        (put("rewards", shape=(10**9,), dtype="f4", chunks=True), "more than the file holds"),
        (lambda h5: h5["rewards"].__setitem__(0, 0.5), "altered"),
        (
            lambda h5: h5.attrs.modify("provenance", h5.attrs["provenance"].replace("simul", "real")),
            "altered",
        ),
        (lambda h5: h5["messages/text"].__setitem__(0, "other words"), "altered"),
    ],
)
def test_a_buffer_that_links_overstates_or_was_altered_is_refused(buffer, damage, message):
    with h5py.File(shutil.copy(buffer.path, "b.h5"), "r+") as h5:
        damage(h5)
    with pytest.raises(NegoError, match=message):
        load_buffer("b.h5")


def test_altered_weights_are_named(model):
    weights = Path(shutil.copytree(model.path, "copy"), "weights.safetensors")
    weights.write_bytes(weights.read_bytes()[:-4] + np.float32(0.25).tobytes())
    with pytest.raises(NegoError, match="altered"):
        load_agent("copy")


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("config.json", b'"deadline": 20', b'"deadline": 30'),
        ("checkpoint.safetensors", b'epoch\\": 2', b'epoch\\": 3'),
        ("checkpoint.safetensors", b"optimiser.1.step", b"optimiser.1.stop"),
    ],
)
def test_an_altered_game_or_checkpoint_is_named(model, buffer, tiny, name, old, new):
    path = Path(shutil.copytree(model.path, "copy"), name)
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(NegoError, match="altered"):
        offline_train(buffer, load_agent("copy").path, resume=True, **tiny)


def test_a_buffer_that_was_edited_on_purpose_loads_without_its_checksum(buffer):
    with h5py.File(shutil.copy(buffer.path, "b.h5"), "r+") as h5:
        h5["rewards"][0] = 0.5
        del h5.attrs["checksum"]
    assert load_buffer("b.h5").transitions()["reward"][0] == 0.5


def test_a_buffer_without_a_file_checksum_is_checked_by_its_arrays(buffer):
    Path("b.h5").write_bytes(bytes(512) + buffer.path.read_bytes()[512:])
    assert load_buffer("b.h5").transitions().equals(buffer.transitions())
    with h5py.File("b.h5", "r+") as h5:
        h5["rewards"][0] = 0.5
    with pytest.raises(NegoError, match="altered"):
        load_buffer("b.h5")


@pytest.mark.parametrize("checksummed", [True, False])
def test_zeros_among_the_strings_do_not_hang_hdf5(buffer, checksummed):
    whole = bytearray((buffer.path if checksummed else VERSION_1 / "buffer.h5").read_bytes())
    first_entry = whole.index(b"GCOL") + 16
    whole[first_entry : first_entry + 512] = bytes(512)
    Path("b.h5").write_bytes(whole)
    with pytest.raises(NegoError, match=r"damaged.*strings break off"):
        load_buffer("b.h5")


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork, and a cap on memory")
def test_no_damaged_file_ends_in_a_traceback_a_hang_or_a_full_memory():
    command = sys.executable, Path(__file__).with_name("fuzzing.py"), "10"
    for case, endings in json.loads(subprocess.check_output(command)).items():
        assert "refused" in endings and endings.keys() <= {"read", "refused"}, case
