"""Two real processes under torchrun, with gloo."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from nego_offline import load_agent, load_buffer


@pytest.fixture(scope="module")
def run(buffer, tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    (folder / "tiny.toml").write_text(
        "".join(f"{k} = {v}\n" for k, v in (tiny | {"shard_games": 12}).items())
    )
    flags = "--config", "tiny.toml", "--device", "cpu"
    train = "offline-train", "--buffer", str(buffer.path), *flags
    commands = [
        (*train, "--out", "offline"),
        ("finetune", "--model", "offline", *flags, "--json"),
        ("finetune", "--model", "offline", *flags, "--out", "stages", "--epochs", "1"),
        ("finetune", "--model", "offline", *flags, "--out", "stages", "--resume"),
        (*train, "--out", "offline"),
        ("run", "--dataset", "simulated"),
    ]
    torchrun = sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"
    script = Path(__file__).with_name("under_torchrun.py")
    words = [*torchrun, "--nproc-per-node=2", script, json.dumps(commands)]
    result = subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return folder, result, [json.loads((folder / f"rank-{rank}.json").read_text()) for rank in (0, 1)]


def test_the_weights_agree_across_ranks_and_after_resuming(run, model):
    folder, _, (chief, other) = run
    offline, finetuned, halfway, resumed = chief["weights"]
    assert chief["weights"] == other["weights"] and chief["gambles"] == other["gambles"]
    assert offline == load_agent(folder / "offline").weights_sha256 != model.weights_sha256
    assert finetuned == load_agent(folder / "finetuned").weights_sha256 == resumed != halfway


def test_only_rank_0_writes_and_reports(run, tiny):
    folder, result, (chief, other) = run
    assert chief["written"] and not other["written"]
    assert result.stdout.count('"new_buffer"') == 1
    sources = load_buffer(folder / "finetuned" / "buffer.h5").episodes()["source"]
    assert (sources == "self-play").sum() == tiny["finetune_epochs"] * tiny["games_per_epoch"]


def test_a_refusal_stops_every_rank(run):
    _, result, seen = run
    assert [rank["codes"][-2:] for rank in seen] == [[1, 1], [1, 1]]
    assert "already holds a model" in result.stderr and "Only offline-train and finetune" in result.stderr


def test_two_ranks_learn_the_known_answer(run):
    """The one that test_learning.py asks of a single process."""
    known = pytest.approx([0, 1], abs=0.15)  # the clone gambles 0.4 of the time at either odds
    assert run[2][0]["gambles"] == known
