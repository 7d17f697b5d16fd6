"""A newer observer learns from old buffers, and plays beside models of the older one."""

import json
import shutil

import numpy as np
import pytest
from test_promises import VERSION_1

import nego_offline as nego
from nego_offline.files import sha256
from nego_offline.games import GAMES
from nego_offline.games.division.observer import DivisionObserver
from nego_offline.interop.gymnasium import make_env

BRIEF = nego.DivisionBrief({"book": 1, "hat": 2, "ball": 3}, {"book": 4, "hat": 0, "ball": 2})


class Counting(DivisionObserver):
    version = 3

    def features(self, state):
        return {"turns": state.turn, **super().features(state)}  # first, so that every other feature moves


@pytest.fixture
def newer(monkeypatch):
    """A release in which the game has a second observer."""
    monkeypatch.setitem(vars(GAMES["division"]), "observers", [DivisionObserver, Counting])
    monkeypatch.setitem(vars(GAMES["division"]), "defaults", {})


@pytest.mark.parametrize("game", GAMES)
def test_observations_are_derived_again_from_the_moves_of_any_episodes(game):
    split = nego.collect("b.h5", game=game, games=12, rounds=4).filter("episode % 3 > 0").split("train")
    stored = split.transitions["observations"].copy()
    split.transitions["observations"][:] = 0
    observer = GAMES[game].observer(nego.make_game(game, rounds=4))
    np.testing.assert_allclose(split.observed_by(observer).transitions["observations"], stored, atol=1e-6)


def test_training_with_a_newer_observer_leaves_the_file_and_old_models_as_they_are(newer, tiny):
    path = shutil.copy(VERSION_1 / "buffer.h5", "old.h5")
    before, old = sha256(VERSION_1 / "buffer.h5"), nego.load_agent(VERSION_1)
    tuned = nego.finetune(nego.offline_train(path, "run/offline", **tiny), **tiny)
    new, grown = nego.load_agent("run"), nego.load_buffer(tuned.path / "buffer.h5")
    assert (old.observer, new.observer, sha256(nego.load_buffer(path).path)) == (
        DivisionObserver,
        Counting,
        before,
    )
    assert json.loads((new.path / "config.json").read_text())["observer"] == "division-v3"

    rows = grown.transitions().merge(grown.episodes()[["episode", "seat"]])
    assert (rows.turns == rows.seat + 2 * rows.step).all()
    assert len(nego.tournament([old, new, "linear"], scenarios=10)["ranking"]) == 3
    assert nego.evaluate(new, opponent=old, offline=False)["opponents"] == [old.name]
    assert new.negotiate(BRIEF, seed=0).reply("i want the book").text
    assert (
        nego.finetune(old, "old-tuned", epochs=1, games_per_epoch=8, updates_per_epoch=1).observer
        is DivisionObserver
    )


def test_an_observer_of_ones_own_is_chosen_by_name_and_needed_to_load(buffer, tiny, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(vars(GAMES["division"]), "more_observers", [])
        patch.setitem(vars(GAMES["division"]), "defaults", {})
        nego.register_observer("division", Counting)
        assert nego.offline_train(buffer, "usual", algo="bc", **tiny).observer is DivisionObserver
        assert (
            nego.offline_train(buffer, "mine", algo="bc", observer="division-v3", **tiny).observer is Counting
        )
        assert make_env("division", observer="division-v3").observer.feature_names[0] == "turns"
        with pytest.raises(nego.NegoError, match="another observer"):
            nego.offline_train(buffer, "mine", algo="bc", observer="division-v1", resume=True, **tiny)
        with pytest.raises(nego.NegoError, match="another version"):
            nego.register_observer("division", DivisionObserver)
        with pytest.raises(nego.NegoError, match="another version"):
            nego.register_observer("division", type("Other", (Counting,), {}))
    with pytest.raises(nego.NegoError, match="no observer 'division-v3'"):
        nego.load_agent("mine")
