"""A buffer that stays on disk gives what one in memory gives."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from conftest import SALES
from hypothesis import given
from hypothesis import strategies as st

import nego_offline
from nego_offline.buffer import columns
from nego_offline.buffer.file import load_buffer, save_buffer, save_grown
from nego_offline.buffer.sampling import Sampler
from nego_offline.buffer.split import join
from nego_offline.files import sha256
from nego_offline.logs import build
from nego_offline.logs.reader import read_logs


def shrink(patch, large=0):
    for name, size in {"LARGE": large, "_BLOCK": 2**12, "_PIECE": 2**15}.items():
        patch.setattr(columns, name, size)


@pytest.fixture(scope="module")
def stored(buffer, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        shrink(patch)
        return load_buffer(save_buffer(buffer, tmp_path_factory.mktemp("stored") / "b.h5").path)


@given(st.data())
def test_a_stored_column_gives_the_rows_that_an_array_gives(buffer, stored, data):
    table, name = data.draw(st.sampled_from([("transitions", "observations"), ("messages", "text")]))
    array, column = (getattr(each.split("train"), table)[name] for each in (buffer, stored))
    row = st.integers(-len(array), len(array) - 1)
    lists = st.lists(row | st.integers(0, 99)).map(lambda rows: np.array(rows, int))
    masks = lists.map(lambda rows: np.isin(np.arange(len(array)), rows))
    rows = data.draw(row | lists | masks | st.slices(len(array)))
    assert isinstance(column, columns.StoredColumn)
    np.testing.assert_array_equal(column[rows], array[rows], strict=True)


def test_it_trains_to_the_same_weights_and_games(model, buffer, stored, tiny):
    assert (
        nego_offline.offline_train(stored, "plain", **tiny).observer
        is type(stored.observer)
        is not model.observer
    )
    same = nego_offline.offline_train(stored, "offline", observer=model.observer.id(), **tiny)
    assert same.weights_sha256 == model.weights_sha256
    from_memory = nego_offline.finetune(model, "memory", **tiny, replay="balanced")
    with pytest.MonkeyPatch.context() as patch:
        shrink(patch)
        from_disk = nego_offline.finetune(
            nego_offline.load_agent("offline"), "disk", **tiny, replay="balanced"
        )
    assert from_disk.weights_sha256 == from_memory.weights_sha256 and from_disk.templates == model.templates
    grown = [load_buffer(f"{name}/buffer.h5") for name in ("memory", "disk")]
    for view in ("transitions", "episodes", "messages"):
        assert getattr(grown[0], view)().equals(getattr(grown[1], view)())
        assert getattr(stored, view)().equals(getattr(buffer, view)())


def test_every_command_reads_it(nego, config, monkeypatch):
    shrink(monkeypatch)
    nego("build-buffer", "--logs", SALES, "--out", "sales.h5")
    nego("collect", "--games", 20, "--rounds", 4, "--out", "games.h5")
    for words in (
        ["inspect", "sales.h5"],
        ["offline-train", "--buffer", "sales.h5", "--out", "sales", *config],
        ["evaluate", "--model", "sales", "--opponent", "linear"],
        ["report", "sales.h5"],
        ["offline-train", "--buffer", "games.h5", "--domain", "generated", "--out", "games", *config],
        ["finetune", "--model", "games", *config],
        ["tournament", "linear", "boulware", "--buffer", "games.h5"],
    ):
        result = nego(*words)
        assert result.exit_code == 0, result.stderr


def test_writing_loading_and_drawing_hold_only_a_part_of_it(buffer, monkeypatch):
    shrink(monkeypatch, large=2**18)
    train = buffer.split("train")
    size = 60 * sum(column.nbytes for column in train.transitions.values())
    tracemalloc.start()
    save_grown(buffer, [train] * 59, Path("large.h5"))
    batch = Sampler(load_buffer("large.h5").split("train")).draw(256, np.random.default_rng(0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 3
    whole = Sampler(join([train] * 60)).draw(256, np.random.default_rng(0))
    np.testing.assert_equal(batch, whole)


def test_building_on_several_cores_writes_the_same_file(monkeypatch):
    corpus = read_logs(SALES)
    monkeypatch.setattr(build, "_CHUNK", 2)
    alone = build.write_buffer(corpus, Path("alone.h5"))
    monkeypatch.setattr(build, "_WORTH_A_PROCESS", 1)
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    monkeypatch.setattr(build, "ParsedDialogue", None)  # only a worker can still parse
    assert sha256(build.write_buffer(corpus, Path("shared.h5")).path) == sha256(alone.path)
