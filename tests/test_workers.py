"""On a real Ray, which the first test starts on this machine."""

import json
import os
import signal
import sys
from pathlib import Path

import psutil
import pytest
from test_safety import start

import nego_offline
from nego_offline import NegoError
from nego_offline.agents.multi_issue.guest import AgentGuest
from nego_offline.agents.multi_issue.rosters import BASELINES
from nego_offline.arena.tournament import round_robin
from nego_offline.arena.venue import Venue
from nego_offline.files import sha256
from nego_offline.games import make_game
from nego_offline.learning.journal import Job
from nego_offline.learning.settings import Settings
from nego_offline.learning.sweep import sweep
from nego_offline.workers import in_process, on_ray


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
    assert listening and {ip.removeprefix("::ffff:") for ip in listening} <= {"127.0.0.1", "::1"}
    assert not any("UsageStats" in " ".join(server.cmdline()) for server in servers)


def test_a_tasks_refusal_reaches_the_caller(spread):
    with pytest.raises(NegoError, match=r"^There is no buffer file at nowhere"):
        list(spread(nego_offline.load_buffer, ["nowhere"]))


def test_a_command_joins_the_cluster_in_ray_address_and_collects_the_same_games(nego, spread, monkeypatch):
    import ray

    words = "collect", "--game", "price", "--games", 1200, "--out"
    monkeypatch.setenv("RAY_ADDRESS", ray.get_runtime_context().gcs_address)
    with start(*words, "three.h5", "--workers", 3) as process:
        nego(*words, "one.h5")
        assert process.wait() == 0, process.stderr.read()
    assert sha256(Path("one.h5")) == sha256(Path("three.h5"))
    assert len(ray._private.state.jobs()) == 2


def test_fine_tuning_ends_with_the_same_weights_and_games(spread, model, tiny):
    one, two = (nego_offline.finetune(model, str(n), **tiny, shard_games=10, workers=n) for n in (1, 2))
    assert one.weights_sha256 == two.weights_sha256
    assert sha256(one.path / "buffer.h5") == sha256(two.path / "buffer.h5")


def test_a_tournament_has_the_same_results_and_forfeits(spread):
    class Faulty(nego_offline.RandomAgent):
        def respond(self, side):
            return 1 / 0 if side.rng.random() < 0.2 else super().respond(side)

    venue = Venue.of(make_game("multi-issue", rounds=3), None, count=10)
    here, there = (
        round_robin({"faulty": AgentGuest(Faulty()), "linear": BASELINES["linear"]}, venue, spread=where)
        for where in (in_process, spread)
    )
    assert here == there and here["forfeits"]["faulty"]


def test_a_sweep_whose_worker_dies_gives_the_table_of_one_process(
    nego, spread, buffer, tiny, config, tmp_path
):
    def dying_once(work, tasks):
        def fragile(task):
            from nego_offline.learning.journal import Journal

            def die(*_):
                (tmp_path / "died").touch()
                os.kill(os.getpid(), signal.SIGKILL)

            if task == tasks[0] and not (tmp_path / "died").exists():
                Journal.finish = die  # with checkpoints on disk, and the folder's lock held
            return work(task)

        return spread(fragile, tasks)

    styles = [Settings(**tiny, alpha=alpha) for alpha in (0.1, 0.7)]
    shared = sweep(buffer, styles, 2, Path("shared"), Job(spread=dying_once))
    words = "sweep", "--buffer", buffer.path, "--styles", "Conservative,0.7", "--seeds", 2, "--out", "alone"
    alone = json.loads(nego(*words, *config, "--json").stdout.replace('"alone/', '"shared/'))
    assert (tmp_path / "died").exists() and alone == shared | {"simulated": True}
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
