"""On a real Ray, which the first test starts on this machine."""

import json
import os
import signal
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest
from conftest import SALES
from test_safety import start

import nego_offline
from nego_offline import NegoError, workers
from nego_offline.core.registry import make_game
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.evaluation.tournament import round_robin
from nego_offline.files import sha256
from nego_offline.games.multi_issue.agent import AgentPlayer
from nego_offline.games.multi_issue.scripts import MultiIssueScripts
from nego_offline.workers import in_process, on_ray

LOOPBACK = {"127.0.0.1", "::1"}
RAY_FIRST = """
import json, psutil, ray
from nego_offline.workers import on_ray

with on_ray(2) as spread:
    assert list(spread(abs, [-1, -2])) == [1, 2]
    processes = psutil.Process(), *psutil.Process().children(recursive=True)
    print(json.dumps([c.laddr.ip for p in processes for c in p.net_connections() if c.status == "LISTEN"]))
"""


@pytest.fixture(scope="module")
def spread():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("RAY_ADDRESS", raising=False)
        with on_ray(2) as spread:
            yield spread


def test_a_private_ray_listens_on_loopback_and_gathers_no_statistics(spread):
    assert os.getpid() not in set(spread(lambda _: os.getpid(), range(4)))
    servers = psutil.Process().children(recursive=True)
    listening = [c.laddr.ip for p in servers for c in p.net_connections() if c.status == psutil.CONN_LISTEN]
    assert listening and {ip.removeprefix("::ffff:") for ip in listening} <= LOOPBACK
    assert not any("UsageStats" in " ".join(server.cmdline()) for server in servers)


def test_so_does_one_in_a_program_that_imported_ray_first(monkeypatch):
    """Ray decides on being imported whether it may listen on the network."""
    for name in ("RAY_ADDRESS", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"):
        monkeypatch.delenv(name, raising=False)
    printed = subprocess.check_output([sys.executable, "-c", RAY_FIRST], text=True, timeout=300)
    listening = json.loads(printed.splitlines()[-1])
    assert listening and {ip.removeprefix("::ffff:") for ip in listening} <= LOOPBACK


def test_text_that_is_read_on_ray_gives_the_same_buffer(spread, monkeypatch):
    alone = nego_offline.build_buffer("alone.h5", logs=SALES)
    monkeypatch.setattr("nego_offline.language.analysis.parse", None)  # only a worker can still read
    assert sha256(nego_offline.build_buffer("shared.h5", logs=SALES, workers=2).path) == sha256(alone.path)


def test_a_tasks_refusal_reaches_the_caller(spread):
    with pytest.raises(NegoError, match=r"^There is no buffer file at nowhere"):
        list(spread(nego_offline.load_buffer, ["nowhere"]))


def test_a_command_joins_the_cluster_in_ray_address_and_collects_the_same_games(nego, spread, monkeypatch):
    import ray

    words = "collect", "--game", "price", "--games", 1200, "--out"
    monkeypatch.setenv("RAY_ADDRESS", ray.get_runtime_context().gcs_address)
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # the command stays on loopback too
    with start(*words, "three.h5", "--workers", 3) as process:
        nego(*words, "one.h5")
        assert process.wait() == 0, process.stderr.read()
    assert sha256(Path("one.h5")) == sha256(Path("three.h5"))
    assert len(ray._private.state.jobs()) == 2


def test_fine_tuning_ends_with_the_same_weights_and_games(spread, model, tiny, monkeypatch):
    monkeypatch.setattr(workers, "_map_on_ray", on_workers := Mock(wraps=workers._map_on_ray))
    one, two = (nego_offline.finetune(model, str(n), **tiny, shard_games=10, workers=n) for n in (1, 2))
    assert on_workers.call_count == tiny["finetune_epochs"] and one.weights_sha256 == two.weights_sha256
    assert sha256(one.path / "buffer.h5") == sha256(two.path / "buffer.h5")


def test_a_tournament_has_the_same_results_and_forfeits(spread):
    class Faulty(nego_offline.RandomAgent):
        def respond(self, side):
            return 1 / 0 if side.rng.random() < 0.2 else super().respond(side)

    test_set = EvaluationSet.of(make_game("multi-issue", rounds=3), count=10)
    here, there = (
        round_robin(
            {"faulty": AgentPlayer(Faulty()), "linear": MultiIssueScripts.baselines["linear"]},
            test_set,
            spread=where,
        )
        for where in (in_process, spread)
    )
    assert here == there and here["forfeits"]["faulty"]


@pytest.mark.usefixtures("short_panel")
def test_a_sweep_whose_worker_dies_gives_the_table_of_one_process(
    nego, spread, buffer, tiny, config, tmp_path, monkeypatch
):
    def dying_once(work, tasks):
        def fragile(task):
            from nego_offline.learning.checkpoints import Checkpointer

            def die(*_):
                (tmp_path / "died").touch()
                os.kill(os.getpid(), signal.SIGKILL)

            if task == tasks[0] and not (tmp_path / "died").exists():
                Checkpointer.finish = die  # with checkpoints on disk, and the folder's lock held
            return work(task)

        return spread(fragile, tasks)

    with monkeypatch.context() as patch:
        patch.setattr("nego_offline.workflow.studies.on_ray", lambda *_, **__: nullcontext(dying_once))
        shared = nego_offline.sweep(buffer, "shared", styles=[0.1, 0.7], seeds=2, **tiny)
    words = "sweep", "--buffer", buffer.path, "--styles", "Conservative,0.7", "--seeds", 2, "--out", "alone"
    alone = json.loads(nego(*words, *config, "--json").stdout.replace('"alone', '"shared'))
    assert (tmp_path / "died").exists() and alone == shared and shared["simulated"]
    runs = [run for style in shared["styles"].values() for run in style["runs"]]
    assert len({nego_offline.load_agent(run).weights_sha256 for run in runs}) == 4

    assert "already holds a model" in nego(*words, *config).stderr
    more = "--style", 0.7, "--seed", 2, "--seeds", 1, "--epochs", 3, "--out", "alone", "--resume"
    assert "| alpha-0.7 " in nego(*words[:3], *more, *config).stdout
    added = nego_offline.load_agent("alone/alpha-0.7-2").card.settings
    assert (added["offline_epochs"], added["finetune_epochs"]) == (tiny["offline_epochs"], 3)


def test_without_ray_the_message_names_the_extra(nego, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert "[ray]" in nego("tournament", "linear", "boulware", "--game", "price", "--workers", 2).stderr
