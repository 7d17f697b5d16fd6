"""A run on a buffer that is already built, and what it says of the samples that it takes of a large one."""

import json
from pathlib import Path

import pandas as pd
import pytest

import nego_offline
from nego_offline.buffer import columns
from nego_offline.core.presenter import Presenter
from nego_offline.core.registry import presenter_of

LIMITS = {
    "buffer.split.MOST_PARTNERS": 100,
    "workflow.samples.MOST_PARTNERS": 100,
    "evaluation.estimate.MOST_PARTNERS": 100,
    "evaluation.estimate.MOST_DIALOGUES": 150,
    "evaluation.evaluation.MOST_LOGGED": 15,
    "evaluation.evaluation_set.MOST_SCENARIOS": 10,
}


@pytest.fixture
def sales():
    """300 listings of 101 to 400. The seller takes every other bid, each of 80."""
    bids = {"dialogue": range(300), "listing_price": range(101, 401), "answer": ["accept", "decline"] * 150}
    return nego_offline.build_buffer("sales.h5", logs=pd.DataFrame({"role": "buyer", "offer": 80, **bids}))


def test_a_run_on_a_large_buffer_counts_all_the_logs_and_names_each_sample(
    sales, nego, config, short_panel, monkeypatch
):
    monkeypatch.setattr(columns, "LARGE", 0)
    for name, most in LIMITS.items():
        monkeypatch.setattr(f"nego_offline.{name}", most)
    said = nego("run", "--buffer", "sales.h5", "--out", "run", *config).output
    seller = json.loads(Path("run/results.json").read_text())["from_logs"]["seller"]
    assert (seller["dialogues"], seller["total"]["logged"]["mean"]) == (300, 150 * 80)
    for sample in (
        "The partner model is fitted to at most 100 of the 270 training episodes",
        "The agent plays 150 of the 300 dialogues",
        "The model of the partners is fitted to 120 of the 300 episodes",
        "They are evenly spaced among 30.",
        "It counts 15 of 30",
    ):
        assert sample in said


def test_a_built_buffer_takes_no_options_for_building(sales):
    with pytest.raises(nego_offline.NegoError, match="--side is for building a buffer"):
        nego_offline.run(buffer=sales, side="seller")


def test_the_briefs_of_all_episodes_are_those_of_each_alone(sales, buffer):
    for logs in (sales, buffer):
        train = logs.split("train")
        sides = train.by_episode("scenario"), train.episodes["seat"], train.by_episode("title")
        one_by_one = pd.DataFrame(Presenter.brief_table(presenter_of(logs.game), *sides))
        pd.testing.assert_frame_equal(logs.episodes()[list(one_by_one)], one_by_one)
