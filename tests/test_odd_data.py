"""Data on which the usual figures would be wrong: odd episodes, impossible rewards, a single scenario."""

from pathlib import Path

import d3rlpy
import h5py
import numpy as np
import pandas as pd
import pytest
from conftest import SALES, fault

import nego_offline
from nego_offline import NegoError
from nego_offline.games import GAMES

pytestmark = pytest.mark.usefixtures("short_panel")


@pytest.mark.parametrize(
    ("name", "steps", "unfinished", "note"),
    [
        ("open-last-episode", 6, 6, "6 more steps of an unfinished"),
        ("no-timeouts", 12, 12, "Nothing marks the end"),
    ],
)
def test_steps_after_the_last_end_of_an_episode_are_told(nego, name, steps, unfinished, note):
    summary = nego_offline.inspect(path := fault(f"d4rl-{name}.hdf5"))
    assert [summary[key] for key in ("episodes", "transitions", "unfinished_steps")] == [1, steps, unfinished]
    assert summary["returns"]["mean"] == steps and note in nego("inspect", path).stdout


def test_timed_out_episodes_are_counted_as_d3rlpy_counts_them():
    endings = [(1, False), (3, False), (1, True), (1, False), (4, True)]
    episodes = [
        d3rlpy.dataset.Episode(np.zeros((n, 2)), np.zeros((n, 1), int), np.ones((n, 1)), terminated)
        for n, terminated in endings
    ]
    with open("theirs.h5", "w+b") as file:
        d3rlpy.dataset.dump(episodes, file)
        own = d3rlpy.dataset.ReplayBuffer.load(file, d3rlpy.dataset.InfiniteBuffer())
    summary = nego_offline.inspect("theirs.h5")
    assert summary["episodes"] == own.size() == 3 and "2 episodes" in summary["notes"][0]
    assert summary["returns"]["mean"] == pytest.approx(
        np.mean([each.compute_return() for each in own.episodes])
    )


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(
    ("column", "value"), [("rewards", 1e30), ("rewards", -1e3), ("dialogues/payoffs", 1e3)]
)
def test_a_reward_that_the_game_cannot_pay_is_refused_by_its_row(game, column, value):
    nego_offline.load_buffer(nego_offline.collect("b.h5", game=game, games=8, rounds=3).path)
    with h5py.File("b.h5", "r+") as file:
        file[column][3] = value
        del file.attrs["checksum"]
    with pytest.raises(NegoError, match=f"row 3 of its train {Path(column).name} holds"):
        nego_offline.load_buffer("b.h5")


def holding_out(dialogues):
    logs = pd.read_json(SALES, lines=True)
    logs["split"] = np.where(logs.dialogue.isin(logs.dialogue.unique()[:dialogues]), "validation", "train")
    logs.to_csv("logs.csv", index=False)
    return nego_offline.build_buffer("b.h5", logs="logs.csv").path


@pytest.mark.parametrize(
    "command",
    [
        "evaluate --model {}",
        "evaluate --model {} --exploit --offline --calibration --epochs 1",
        "tournament {} --csv t.csv",
    ],
)
def test_one_scenario_gives_no_interval_and_the_reason(nego, sales_model, command):
    words = *command.format(sales_model.path).split(), "--buffer", holding_out(1)
    text = nego(*words).stdout
    assert "no interval: one scenario" in text and "±" not in text and "95%" not in text.split("\n")[1]


def test_nor_has_its_json_or_its_report(nego, sales_model):
    result = nego_offline.evaluate(sales_model, buffer=holding_out(1))
    figure = result["overall"]["agent"]["points_per_game"]
    assert figure["mean"] is not None and figure["low"] is figure["high"] is result["intervals_over"] is None
    assert nego("report", sales_model.path, "--buffer", "b.h5").exit_code == 0
    assert "no interval" in Path("report.html").read_text()


def test_repeating_a_few_scenarios_does_not_narrow_their_interval():
    result = nego_offline.tournament("linear,boulware", buffer=holding_out(4))
    figure = result["payoffs"]["linear"]["boulware"]
    assert result["intervals_over"] == "scenarios" and figure["low"] < figure["high"]
