"""Training on the cores that are there."""

from unittest.mock import Mock

import loky
import numpy as np
import pytest
from conftest import CAMPING
from test_conformance import random_play

import nego_offline as nego
from nego_offline.core.player import observer_of
from nego_offline.core.view import View
from nego_offline.files import sha256
from nego_offline.workflow import cores


@pytest.fixture
def pools(monkeypatch):
    """Any run is worth a pool. It counts those that start."""
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr(cores, "WORTH_A_POOL", 1)
    monkeypatch.setattr(loky, "ProcessPoolExecutor", started := Mock(wraps=loky.ProcessPoolExecutor))
    return started


@pytest.mark.usefixtures("short_panel")
def test_a_run_gives_the_same_model_games_and_figures_on_one_core_and_on_two(
    tiny, pools, monkeypatch, tmp_path
):
    def run(count):
        monkeypatch.setattr(loky, "cpu_count", lambda: count)
        result = nego.run(out := tmp_path / str(count), logs=CAMPING, **tiny, shard_games=20)
        return result["overall"], nego.load_agent(out).weights_sha256, sha256(out / "finetuned" / "buffer.h5")

    assert (alone := run(1)) == run(2) and pools.call_count == 1
    afterwards = nego.evaluate(tmp_path / "2")["overall"]  # a run plays the scripts' games beforehand
    assert afterwards["linear"] == alone[0]["linear"] and afterwards["agent"] == alone[0]["finetuned"]


def test_a_users_own_opponent_stays_in_its_process(model, tiny, pools):
    seen = []

    def opponent(observation, mask):
        seen.append(observation)
        return mask.argmax()

    nego.finetune(model, "tuned", opponent=opponent, **tiny)
    assert seen and not pools.called


@pytest.mark.parametrize("name", ["division", "price"])
def test_scripts_see_the_same_features_through_their_cheaper_observer(name):
    state = random_play(game := nego.make_game(name), 0, games=100)[3]
    observers = observer_of(game.spec.scripts.baselines["linear"], game), game.spec.observer(game)
    plain, full = (View.of_state(observer, state.take(~state.done)) for observer in observers)
    assert len(plain.moves) < len(full.moves)
    for name in plain.observer.feature_names:
        np.testing.assert_array_equal(plain.feature(name), full.feature(name))
    for name in set(plain.observer.move_feature_names) - {"evenness"}:  # which only models of people read
        np.testing.assert_array_equal(plain.move_feature(name), full.move_feature(name))
