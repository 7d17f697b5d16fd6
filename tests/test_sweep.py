"""A sweep of algorithms and fractions. test_workers.py and test_overwriting.py have sweeps of styles."""

import json
from pathlib import Path

import pytest

import nego_offline
from nego_offline import NegoError, load_agent, load_buffer
from nego_offline.evaluation.panel import find_opponents
from nego_offline.games.bargaining.scripts import BargainingScripts
from nego_offline.reports.sweeps import sweep_plot, sweep_text
from nego_offline.workflow import sweeps


@pytest.fixture(autouse=True)
def two_groups(monkeypatch):
    """A few scripts alone, since the panel's clone takes seconds to train."""
    baselines = {name: BargainingScripts.baselines[name] for name in ("conceder", "boulware")}
    monkeypatch.setattr(BargainingScripts, "baselines", baselines)

    def groups(logs):
        names = {"panel": "steady", "soft": "conceder"}
        return {group: find_opponents(each, logs.game, logs) for group, each in names.items()}

    monkeypatch.setattr(sweeps, "opponent_groups", groups)


def points(figures):
    return figures["points_per_game"]["mean"]


def dialogues(run, split="train"):
    """Those in the buffer that the run's model names, each with its number of episodes."""
    data = load_buffer(load_agent(run).card.buffer).split(split)
    columns = data.dialogues["scenario"], data.dialogues["moves"]
    sides = data.episodes["dialogue"].tolist()
    return {(a.tobytes(), b.tobytes(), sides.count(n)) for n, (a, b) in enumerate(zip(*columns, strict=True))}


def test_algorithms_are_compared_stage_by_stage_on_the_same_observations_and_opponents(nego, buffer, config):
    algos = "--algo", "IQL", "--algo", "dsac,d3rlpy:DiscreteBC"
    printed = nego(
        "sweep", "--buffer", buffer.path, *algos, "--fraction", 0.5, "--seeds", 1, "--epochs", 1, *config
    ).stdout
    result = json.loads(Path("runs/simulated-sweep/results.json").read_text())
    rows = result["rows"]
    assert [(row["stage"], row["algo"], row["style"]) for row in rows] == [
        *(
            ("offline", *player)
            for player in [("iql", None), ("dsac", "neutral"), ("d3rlpy:DiscreteBC", None)]
        ),
        *(("finetuned", *player) for player in [("iql", None), ("dsac", "neutral")]),
    ]
    runs = {run for row in rows for run in row["runs"]}
    assert {load_agent(run).observer.id() for run in runs} == {result["observer"]} != {buffer.observer.id()}
    assert len({frozenset(dialogues(run)) for run in runs}) == 1

    iql, dsac = rows[3:]
    assert dsac["lead"][iql["name"]]["mean"] == pytest.approx(points(dsac) - points(iql))
    alone = nego_offline.evaluate(Path(*iql["runs"], "finetuned"), buffer=buffer, opponent="steady,conceder")
    against = {name: points(next(iter(players.values()))) for name, players in alone["by_opponent"].items()}
    assert iql["by_opponent"]["steady"]["mean"] == pytest.approx(against["steady"])
    assert iql["by_group"]["soft"]["mean"] == pytest.approx(against["conceder"])
    best = max(result["baselines"], key=lambda name: points(result["baselines"][name]))
    offline, tuned = printed.split("After fine-tuning")
    assert "| d3rlpy:DiscreteBC" in offline and "d3rlpy" not in tuned
    assert "points, soft" in tuned and f"lead on {best}" in tuned
    assert Path(result["plot"]).read_bytes().startswith(b"\x89PNG")


def test_fractions_are_whole_nested_dialogues_that_the_seed_draws(buffer, tiny):
    settings = {name: value for name, value in tiny.items() if name != "least_epoch_size"}
    result = nego_offline.sweep(
        buffer, "out", algo="bc", fraction=[1, 0.1, 0.5], seeds=2, epochs=1, **settings
    )
    whole, tenth, half = (dialogues(next(iter(row["runs"]))) for row in result["rows"])
    assert tenth < half < whole and dialogues("out/clone-fraction-0.1-1") != tenth
    assert [row["dialogues"] for row in result["rows"]] == [len(whole), len(tenth), len(half)]
    assert len(tenth) == round(len(whole) / 10)
    assert dialogues("out/clone-fraction-0.1-0", "validation") == dialogues("out/clone-0", "validation")
    epoch = load_agent("out/clone-fraction-0.1-0").card.settings["least_epoch_size"]
    assert epoch == len(buffer.transitions())

    for row in result["rows"]:
        assert points(row) == pytest.approx(sum(map(points, row["runs"].values())) / 2)
        for name, script in result["baselines"].items():
            assert row["lead"][name]["mean"] == pytest.approx(points(row) - points(script))
    [axes] = sweep_plot(result).axes
    assert axes.lines[0].get_xydata().tolist() == sorted([r["fraction"], points(r)] for r in result["rows"])
    assert "fine-tuning" not in sweep_text(result)


def test_a_sweep_of_fractions_is_overwritten_and_resumed(buffer, tiny):
    def sweep(**options):
        return nego_offline.sweep(buffer, "out", algo=["bc", "iql"], fraction=0.2, seeds=1, **tiny, **options)

    nego_offline.offline_train(buffer, "out/clone-fraction-0.2-0/offline", algo="bc", epochs=1, **tiny)
    with pytest.raises(NegoError, match="already holds a model"):
        sweep()
    first = sweep(overwrite=True, epochs=1)
    assert len(dialogues("out/clone-fraction-0.2-0")) == first["rows"][0]["dialogues"]
    assert sweep(resume=True, epochs=2)["rows"][:2] == first["rows"][:2]  # only fine-tuning goes on
    assert len(Path("out/iql-fraction-0.2-0/finetuned/metrics.jsonl").read_text().splitlines()) == 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--fraction 0", "above 0 and at most 1, not 0.0"),
        ("--fraction 0.5 --fraction 5", "above 0 and at most 1, not 5.0"),
        ("--fraction nan", "above 0 and at most 1, not nan"),
        ("--fraction 0.0001", "keeps no training dialogue"),
        ("--algo dsac --algo sarsa", "Unknown algorithm 'sarsa'"),
        ("--algo bc --styles aggressive", "bc has none"),
        ("--config one.toml", "iql has none"),
    ],
)
def test_a_bad_request_is_named_before_any_training(nego, buffer, words, cause):
    Path("one.toml").write_text('algo = "iql"\nfraction = 0.5\nstyles = "aggressive"')
    result = nego("sweep", "--buffer", buffer.path, *words.split())
    assert result.exit_code == 1 and cause in result.stderr and not Path("runs").exists()
