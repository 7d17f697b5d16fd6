import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from test_corpora import DEAL, LOST, SAME_DEAL

from nego_offline import load_agent
from nego_offline.evaluation.metrics import METRICS
from nego_offline.games.division import simulated
from nego_offline.games.division.simulated import simulate_corpus


def test_build_buffer_reports_what_it_kept_repaired_and_dropped(nego, tmp_path):
    (tmp_path / "train.txt").write_text("\n".join([DEAL, SAME_DEAL, LOST, DEAL.replace("book and ", "")]))
    text = nego("build-buffer", "--dataset", "dealornodeal", "--data-dir", tmp_path).stdout
    assert "kept 2 dialogues, repaired 1 of them, dropped 2 records" in text and "simulated" not in text
    summary = json.loads(nego("inspect", "buffers/dealornodeal.h5", "--json").stdout)
    assert summary["report"]["train"]["repaired"] == {"the words do not state the recorded deal": 1}
    assert (
        json.loads(nego("export", summary["path"], "--format", "d3rlpy", "--out", "v2.h5", "--json").stdout)[
            "episodes"
        ]
        == 4
    )
    for command in (
        ("build-buffer", "--dataset", "dealornodeal", "--data-dir", ".", "--out", "train.txt"),
        ("export", summary["path"], "--out", summary["path"]),
    ):
        assert "never replaced" in nego(*command).stderr


def test_finetune_takes_the_newest_offline_model_and_says_so(nego, buffer, config):
    for style in ("aggressive", "conservative", "aggressive"):
        assert (
            nego("offline-train", "--buffer", buffer.path, "--style", style, "--epochs", 1, *config).exit_code
            == 0
        )
    newest = Path("runs/simulated-aggressive-2")
    assert (
        f"{newest / 'offline'} (the newest offline model) with {buffer.path}"
        in nego("finetune", *config).stdout
    )
    card = load_agent(newest).card
    assert (card.stage, card.style) == ("finetune", "aggressive")
    assert "self-play" in nego("inspect", newest / "finetuned" / "buffer.h5").stdout


def test_flags_outrank_the_config_file(nego, buffer, config):
    with config[1].open("a") as file:
        file.write('style = "aggressive"\nlearning-rate = 0.002\nalgo = "bc"\n')
    result = nego("offline-train", "--buffer", buffer.path, *config, "--alpha", 0.3, "--epochs", 1, "--json")
    settings = json.loads(result.stdout)["settings"]
    assert [settings[name] for name in ("alpha", "learning_rate", "clone_epochs", "width")] == [
        0.3,
        0.002,
        1,
        16,
    ]


def test_run_goes_through_every_stage_and_labels_every_simulated_line(nego, config, monkeypatch):
    monkeypatch.setattr(simulated, "simulate_corpus", partial(simulate_corpus, 100))
    result = nego("run", "--dataset", "simulated", "--out", "run", *config)
    assert all(line.startswith("[simulated] ") for line in result.output.splitlines())
    assert [load_agent(f"run/{stage}").card.finished for stage in ("offline", "finetuned")] == [True, True]
    report = json.loads(Path("run/results.json").read_text())
    scripts = ["hardliner", "boulware", "linear", "conceder", "tit-for-tat", "random"]
    assert list(report["overall"]) == ["finetuned", "offline", "clone", *scripts]
    assert report["simulated"] and len(report["opponents"]) == 7 and "humans" not in result.output

    Path("train.txt").write_text(DEAL)
    Path("val.txt").write_text(DEAL)
    refused = nego("run", "--dataset", "dealornodeal", "--data-dir", ".", "--out", "run", "--resume", *config)
    assert "built from other data" in refused.stderr


@pytest.mark.usefixtures("short_panel")
def test_evaluate_plays_named_opponents_and_models(nego, model):
    command = ("evaluate", "--model", model.path, "--opponent", "linear", "--opponent", model.path, "--json")
    report = json.loads(nego(*command).stdout)
    assert report == json.loads(nego(*command).stdout) != json.loads(nego(*command, "--seed", 1).stdout)
    assert report["opponents"] == ["linear", str(model.path)]
    for metric in METRICS:
        figure = report["overall"]["linear"][metric]
        assert figure["low"] <= figure["mean"] <= figure["high"] and figure["low"] < figure["high"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("build-buffer --dataset dealornodeal --data-dir nowhere", "No train.txt in nowhere"),
        ("build-buffer --dataset chess", "Unknown dataset"),
        ("inspect nowhere.h5", "no buffer file"),
        ("inspect notes.txt", "not a buffer"),
        ("inspect \x1b[2J", "\\x1b[2J"),
        ("export BUFFER --out notes.txt/v2.h5", "notes.txt"),
        ("offline-train --buffer BUFFER --style reckless", "conservative, neutral, aggressive"),
        ("offline-train --buffer BUFFER --style neutral --alpha 0.2", "not both"),
        ("offline-train --buffer BUFFER --alpha 1.5", "between 0 and 1"),
        ("offline-train --buffer BUFFER --algo magic", "dsac, bc"),
        ("offline-train --buffer BUFFER --batch-size 0", "above 0"),
        ("offline-train --buffer BUFFER --device abacus", "no device"),
        ("offline-train --buffer BUFFER --learning-rate 1e30", "NaN"),
        ("offline-train --buffer BUFFER --config notes.txt", "not a TOML file"),
        ("offline-train --buffer BUFFER --config typo.toml", "sets epocs"),
        ("offline-train --buffer BUFFER --out notes.txt", "is a file"),
        ("finetune", "No finished offline model"),
        ("evaluate --model nowhere", "no model at nowhere"),
        ("evaluate --model MODEL --opponent nobody", "boulware"),
        ("evaluate --model MODEL --split test", "no test split"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(nego, buffer, model, tmp_path, words, message):
    Path("notes.txt").write_text("some notes")
    Path("typo.toml").write_text("epocs = 3")
    result = nego(*({"BUFFER": buffer.path, "MODEL": model.path}.get(word, word) for word in words.split()))
    (error,) = [line for line in result.stderr.splitlines() if "Error:" in line]
    assert result.exit_code == 1 and message in error
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.txt", "typo.toml"]


def test_help_imports_nothing_heavy():
    code = "import sys, nego_cli.main; print({'torch', 'scipy', 'd3rlpy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_training_shows_its_latest_points_and_agreement(nego, model, config):
    shown = nego("finetune", "--model", model.path, "--out", "tuned", *config).stderr
    last = json.loads(Path("tuned/metrics.jsonl").read_text().splitlines()[-1])
    assert f"{last['points_per_game']:.2f} points, {last['agreement']:.0%} agreement" in shown
