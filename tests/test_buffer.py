import shutil

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nego_offline import NegoError, load_buffer
from nego_offline.buffer import file
from nego_offline.buffer.sampling import Sampler, draw_batch
from nego_offline.buffer.split import record
from nego_offline.core.bargaining import Act
from nego_offline.games.division.game import DivisionGame
from nego_offline.interop.d3rlpy import export_d3rlpy
from nego_offline.logs import repair
from nego_offline.logs.repair import ParsedMove, fit_moves

GAME = DivisionGame(deadline=8)
SCENARIO = np.array([[[1, 2, 3], [4, 0, 2], [2, 4, 0]]], np.float32)
DEAL = GAME.offer_of((1, 0, 3)), GAME.offer_of((0, 2, 0))
ASK, YES, QUIT, TALK = (
    ParsedMove(Act.PROPOSE, DEAL[0]),
    ParsedMove(Act.ACCEPT),
    ParsedMove(Act.QUIT),
    ParsedMove(Act.TALK),
)


def replay(moves, agreed):
    actions = [GAME.action(move.act, move.offer) for move in moves]
    padded = np.array([actions + [-1] * (GAME.deadline - len(actions))])
    return record(GAME.spec.observer(GAME), SCENARIO, padded, source="human", agreed=np.array([agreed]))


any_move = st.sampled_from([ParsedMove(act) for act in Act if act < Act.PROPOSE]) | st.builds(
    ParsedMove, st.sampled_from([Act.PROPOSE, Act.FINAL]), st.sampled_from([*DEAL, 0])
)


@settings(max_examples=500)
@given(st.lists(any_move, min_size=1, max_size=16), st.booleans())
def test_any_dialogue_is_repaired_into_a_legal_game_with_the_recorded_outcome(said, agreed):
    moves, _ = fit_moves(said, DEAL if agreed else None, GAME.deadline)
    split = replay(moves, agreed)  # raises on an illegal move
    assert split.dialogues["length"][0] == len(moves)
    np.testing.assert_allclose(split.dialogues["payoffs"][0], [1, 0.8] if agreed else [0, 0])
    assert split.transitions["rewards"].sum() == pytest.approx(1.8 * agreed)


@pytest.mark.parametrize(
    ("said", "deal", "moves", "repairs"),
    [
        ([ASK, YES, TALK, TALK], DEAL, [ASK, YES], set()),
        ([ASK], DEAL, [ASK, YES], {repair.UNSTATED_ENDING}),
        ([ParsedMove(Act.PROPOSE, 0), YES], DEAL, [ASK, YES], {repair.UNSTATED_DEAL}),
        ([ASK, QUIT, ASK, YES], DEAL, [ASK, ParsedMove(Act.REJECT), ASK, YES], {repair.FALSE_ENDING}),
        ([ASK, QUIT, TALK, QUIT], None, [ASK, QUIT], set()),
        ([ASK, YES], None, [ASK, YES], {repair.VOID_DEAL}),
        ([ASK, TALK] * 6 + [ASK, YES], DEAL, [ASK, TALK] * 3 + [ASK, YES], {repair.TOO_LONG}),
    ],
)
def test_each_repair_is_named(said, deal, moves, repairs):
    assert fit_moves(said, deal, GAME.deadline) == (moves, repairs)


def test_an_illegal_move_is_never_recorded():
    with pytest.raises(RuntimeError, match="illegal"):
        replay([YES], True)


def test_a_buffer_comes_back_as_it_was_saved(buffer):
    loaded = load_buffer(str(buffer.path))
    assert (loaded.game, loaded.provenance) == (buffer.game, buffer.provenance)
    for name, split in buffer.splits.items():
        for table in ("transitions", "episodes", "dialogues", "messages"):
            np.testing.assert_equal(getattr(loaded.splits[name], table), getattr(split, table))


def test_the_frames_agree_with_each_other(buffer):
    episodes, transitions = buffer.episodes(), buffer.transitions()
    np.testing.assert_allclose(transitions.groupby("episode").reward.sum(), episodes.payoff)
    assert transitions.terminal.sum() == len(episodes) == 2 * episodes.dialogue.nunique()
    assert set(episodes.source) == {"simulated"}


def test_batches_hold_whole_episodes_and_the_moves_made(buffer):
    batch = draw_batch(buffer.observer, [(Sampler(buffer.split("train")), 100)], np.random.default_rng(0))
    assert 100 <= len(batch.slots) < 110 and batch.terminals[-1]
    progress = batch.view.feature("progress")
    np.testing.assert_allclose(np.diff(progress)[~batch.terminals[:-1]], 2 / 19, atol=1e-6)
    accepted = batch.view.actions[np.arange(len(progress)), batch.slots] == Act.ACCEPT
    assert accepted.any()
    np.testing.assert_allclose(
        batch.rewards[accepted], batch.view.feature("offered_last")[accepted], atol=1e-6
    )


def test_d3rlpy_reads_the_file_the_export_and_the_conversion(buffer, tmp_path):
    import d3rlpy

    export_d3rlpy(buffer, tmp_path / "v2.h5")
    with buffer.path.open("rb") as ours, (tmp_path / "v2.h5").open("rb") as exported:
        readings = [
            d3rlpy.dataset.load_v1(ours),
            d3rlpy.dataset.ReplayBuffer.load(exported, d3rlpy.dataset.InfiniteBuffer()).episodes,
            buffer.to_d3rlpy().episodes,
        ]
    for episodes in readings:
        assert sum(episode.transition_count for episode in episodes) == len(buffer.transitions())
        np.testing.assert_allclose(
            [episode.compute_return() for episode in episodes], buffer.episodes().payoff
        )
    assert buffer.to_d3rlpy().dataset_info.action_size == 254


def shorten(h5):
    rewards = h5["rewards"][:-1]
    del h5["rewards"]
    h5["rewards"] = rewards


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda h5: h5.attrs.modify("format_version", 99), "version 99.*Upgrade"),
        (lambda h5: h5.attrs.pop("format"), "not a buffer"),
        (lambda h5: h5.attrs.modify("game", '{"name": "chess"}'), "Unknown game 'chess'"),
        (lambda h5: h5.pop("actions"), "damaged"),
        (lambda h5: h5["dialogues"].pop("payoffs"), "damaged"),
        (lambda h5: h5["observations"].__setitem__((0, 0), np.nan), "NaN"),
        (lambda h5: h5["actions"].__setitem__(0, Act.ACCEPT), "outside its mask"),
        (shorten, "differ in length"),
    ],
)
def test_a_damaged_buffer_is_named(buffer, tmp_path, damage, message):
    path = shutil.copy(buffer.path, tmp_path)
    with h5py.File(path, "r+") as h5:
        damage(h5)
    with pytest.raises(NegoError, match=message):
        load_buffer(path)


@pytest.mark.parametrize(("size", "message"), [(0, "not an HDF5 file"), (5000, "cut off")])
def test_a_cut_off_buffer_is_named(buffer, tmp_path, size, message):
    (tmp_path / "cut.h5").write_bytes(buffer.path.read_bytes()[:size])
    with pytest.raises(NegoError, match=message):
        load_buffer(tmp_path / "cut.h5")


def test_a_failed_write_leaves_the_earlier_file_whole(buffer, tmp_path, monkeypatch):
    def fill_disk(*_):
        raise OSError("No space left on device")

    path = tmp_path / "earlier.h5"
    path.write_bytes(b"earlier")
    monkeypatch.setattr(file, "write_column", fill_disk)
    with pytest.raises(OSError, match="No space"):
        file.save_buffer(buffer, path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"earlier"
