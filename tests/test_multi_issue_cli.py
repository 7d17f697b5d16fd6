import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import CAMPING, SALES
from test_genius import edit, write_ranges

from nego_offline import load_agent, load_buffer
from nego_offline.agents.model import SHIPPED
from nego_offline.evaluation.fqe import FQESettings
from nego_offline.files import sha256


@pytest.fixture
def logs(nego, holiday):
    write_ranges(holiday.with_name("sums"), [5, 5])
    edit(shutil.copytree(holiday, holiday.with_name("torn")) / "hiker.xml", "</objective>", "")
    words = "--opponents", "boulware, linear", "--behaviour", "random,mix", "--games", 80, "--rounds", 5
    result = nego("collect", "--domain", holiday.parent, *words)
    assert "Left out torn" in result.stderr and result.stdout.startswith("[simulated]")
    return Path("buffers/domains.h5")


def test_collect_logs_the_behaviour_on_each_domain_from_both_seats(logs):
    buffer = load_buffer(logs)
    episodes = buffer.episodes()
    assert episodes.groupby(["domain", "seat"]).size().to_dict() == {
        (domain, seat): 20 for domain in ("holiday", "sums") for seat in (0, 1)
    }
    assert set(episodes.opponent) == {"boulware", "linear"} and set(episodes.origin) == {"random", "mix"}
    returns = buffer.transitions().groupby("episode").reward.sum()
    np.testing.assert_allclose(returns, episodes.payoff, atol=1e-6)
    assert len(buffer.episodes("validation")) == 8 and episodes.length.max() <= 10


def test_doreas_spellings_train_on_one_domain_and_fine_tune_on_another(nego, logs, config):
    words = "--buffer_filename", logs, "--algo", "CQL", "--domain", "Holiday", "--save_model_dir", "cql"
    assert nego("offline_train", *words, *config).exit_code == 0
    model = load_agent("cql")
    assert model.card.settings["part"] == "holiday" and len(model.policy.embed.weight) == 5
    report = json.loads(nego("evaluate", "--model", "cql", "--opponent", "conceder", "--json").stdout)
    assert (report["dataset"], report["games_per_opponent"], report["rounds"]) == ("holiday", 100, 5)
    assert (
        report["overall"]["boulware"]["points_per_game"]["low"] > report["logged"]["points_per_game"]["low"]
    )

    result = nego("finetune", "--model", "cql", "--domain", "sums", "--opponent", "conceder", *config)
    assert "nego evaluate --model cql-finetuned --domain sums --opponent conceder" in result.stdout
    played = load_buffer("cql-finetuned/buffer.h5").episodes().query("source == 'self-play'")
    assert set(zip(played.domain, played.opponent, strict=True)) == {("sums", "conceder")}


def test_a_domain_without_held_out_games_is_still_evaluated(nego, logs, config):
    nego(
        "collect", "--domain", "domains", "--opponents", "linear", "--games", 8, "--rounds", 3, "--out", logs
    )
    nego("offline-train", "--buffer", logs, "--domain", "sums", "--algo", "bc", "--out", "clone", *config)
    report = json.loads(nego("evaluate", "--model", "clone", "--opponent", "linear", "--json").stdout)
    assert report["dataset"] == "sums" and "logged" not in report
    ranking = json.loads(nego("tournament", "clone", "linear", "--json").stdout)
    assert ranking["dataset"] == "domains, train split"
    assert "no validation games on sums" in nego("evaluate", "--model", "clone", "--offline").stderr


def test_an_estimate_from_logs_keeps_to_the_domain_asked_for(nego, logs, config, monkeypatch):
    monkeypatch.setattr(FQESettings, "offline_updates", lambda *_: 1)
    nego("offline-train", "--buffer", logs, "--domain", "holiday", "--algo", "bc", "--out", "clone", *config)
    words = "evaluate", "--model", "clone", "--offline", "--epochs", 1, "--json"
    result = nego(*words, "--domain", "Sums", "--rounds", 9)
    report, held_out = json.loads(result.stdout)["offline"], load_buffer(logs).episodes("validation")
    assert report["dataset"] == "sums" and "in 5 rounds" in result.stderr
    assert report["logged"]["mean"] == pytest.approx(10 * held_out.query("domain == 'sums'").payoff.mean())


@pytest.mark.parametrize("flags", [("--algo", "cql"), ("--style", "aggressive")], ids=str)
def test_resumed_fine_tuning_ends_with_the_same_weights(nego, logs, config, holiday, flags):
    nego("offline-train", "--buffer", logs, "--out", "start", *flags, *config)
    words = "finetune", "--model", "start", "--domain", holiday, *config
    nego(*words, "--out", "whole")
    nego(*words, "--out", "halves", "--epochs", 1)
    assert "another opponent" in nego(*words, "--out", "halves", "--resume", "--opponent", "linear").stderr
    nego(*words, "--out", "halves", "--resume")
    assert sha256(Path("whole/weights.safetensors")) == sha256(Path("halves/weights.safetensors"))


@pytest.mark.parametrize("name", ["multi-issue", "multi-issue-2"])
def test_the_shipped_model_is_evaluated_and_fine_tuned_with_no_buffer(nego, holiday, name):
    before = {path: sha256(path) for path in SHIPPED.glob("*/*")}
    words = "--model", name, "--domain", holiday, "--opponent", "linear"
    text = nego("evaluate", *words, "--rounds", 4).stdout
    assert "4 rounds" in text and "| closer" in text and "not against people" in text
    Path("few.toml").write_text("games_per_epoch = 8\nupdates_per_epoch = 2")
    assert nego("finetune", *words, "--epochs", 1, "--config", "few.toml").exit_code == 0
    assert load_agent(f"runs/{name}-finetuned").card.finished
    assert before == {path: sha256(path) for path in SHIPPED.glob("*/*")}
    assert sum(path.stat().st_size for path in before if path.parent.name == name) < 1e6
    assert sum(path.stat().st_size for path in before) < 20e6


@pytest.mark.usefixtures("short_panel")
def test_cql_and_balanced_replay_run_on_the_other_games(nego, config):
    with config[1].open("a") as file:
        file.write("logged_share = 0.9\n")  # which only fixed replay follows
    for logs, flags in ((CAMPING, ("--algo", "cql")), (SALES, ("--replay", "balanced"))):
        assert nego("run", "--logs", logs, "--out", logs.stem, *flags, *config).exit_code == 0
        last = json.loads(Path(logs.stem, "finetuned/metrics.jsonl").read_text().splitlines()[-1])
        assert 0 <= last["logged_share"] < 0.5 and ("optimism" in last) == ("cql" in flags)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("collect --opponents linear --domain nowhere", "no folder at nowhere"),
        ("collect --opponents linear --domain domains/torn", "hiker.xml, line"),
        ("collect --opponents linear --domain domains", "holds earlier logs"),
        ("collect --opponents ,", "list of players is empty"),
        ("collect --opponents linear --games 1000000000", "must be from 1 to"),
        ("collect --opponents linear --rounds 0", "must be from 1 to"),
        ("collect --opponents linear --out domains/holiday/hiker.xml", "never replaced"),
        ("collect --opponents linear --behaviour {model}", "another game"),
        ("offline-train --buffer {logs} --domain Laptop", "its domains are: holiday, sums"),
        ("offline-train --buffer {logs} --algo cql --style aggressive", "no risk style"),
        ("offline-train --buffer {buffer} --domain holiday", "for the multi-issue game"),
        ("finetune --model multi-issue --algo cql", "cannot change a model's algo"),
        ("finetune --model multi-issue --replay newest", "Unknown replay"),
        ("evaluate --model {model} --rounds 3", "not the division game"),
        ("chat --model multi-issue", "no words"),
    ],
)
def test_mistakes_are_named(nego, logs, buffer, model, words, message):
    result = nego(*(word.format(logs=logs, buffer=buffer.path, model=model.path) for word in words.split()))
    assert result.exit_code == 1 and message in result.stderr
