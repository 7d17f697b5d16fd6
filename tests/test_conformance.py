"""What every game and each of its observers must do. A game is tested here as soon as it is registered."""

import json
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nego_offline.buffer.split import record
from nego_offline.core.registry import make_game
from nego_offline.core.view import View
from nego_offline.games import GAMES

OTHER_SETTINGS = [make_game("division", deadline=7, items=["food", "water"], max_counts=[3, 5])]
TESTED = [make_game(name) for name in GAMES] + OTHER_SETTINGS
every_game = pytest.mark.parametrize("game", TESTED, ids=repr)
every_observer = pytest.mark.parametrize(
    ("game", "observer"),
    [
        pytest.param(game, kind(game), id=f"{game!r}-{kind.id()}")
        for game in TESTED
        for kind in (*game.spec.observers, *game.spec.more_observers)
    ],
)
seeds = given(seed=st.integers(0, 2**32))
few = settings(max_examples=15)
# As many games as `few` gives, for a test that takes whole batches: a batch costs about the same at any size.
in_bulk, BULK = settings(max_examples=3), 60


def random_play(game, seed, games=12):
    """Every state of some games of uniformly random moves."""
    rng = np.random.default_rng(seed)
    state = game.init(game.draw_scenarios(games, rng))
    # Random final offers would end most games at once, so half the games favour the low action ids.
    reach = rng.choice([0.5, 1], (games, 1)) * len(game.action_names)
    states = [state]
    for _ in range(game.deadline):
        masks = game.legal(state)
        liking = rng.random(masks.shape) + (np.arange(masks.shape[1]) < reach)
        state = game.step(state, np.where(masks, liking, -1).argmax(axis=1))
        states.append(state)
    return states


def live_turns(game, seed, games=12):
    """Every unfinished state of `random_play` as one batch, which is much quicker to observe."""
    states = random_play(game, seed, games)
    names = [name for name, column in vars(states[0]).items() if isinstance(column, np.ndarray)]
    turns = replace(
        states[0], **{name: np.concatenate([vars(each)[name] for each in states]) for name in names}
    )
    return turns.take(~turns.done)


def assert_same(first, second):
    for name, column in vars(first).items():
        if isinstance(column, np.ndarray):
            np.testing.assert_array_equal(column, vars(second)[name], name)


@every_game
@in_bulk
@seeds
def test_a_game_has_a_move_until_it_ends_and_ends_by_the_deadline(game, seed):
    states = random_play(game, seed, BULK)
    for state in states:
        masks = game.legal(state)
        assert masks.shape == (BULK, len(game.action_names))
        assert (masks.any(axis=1) == ~state.done).all()
    assert states[-1].done.all()


@every_game
@in_bulk
@seeds
def test_steps_are_pure_and_finished_games_stay_as_they_are(game, seed):
    states = random_play(game, seed, BULK)
    assert_same(states[0], game.init(states[0].scenarios))
    assert_same(states[-1], game.step(states[-1], np.ones(BULK, int)))
    assert_same(states[-1], game.replay(states[0].scenarios, states[-1].moves))


@every_observer
@few
@seeds
def test_games_in_a_batch_are_independent(game, observer, seed):
    live = live_turns(game, seed)
    observations, masks = observer.observe(live), game.legal(live)
    for turn in range(live.turn.max() + 1):
        rows = np.flatnonzero(live.turn == turn)
        alone = live.take(row := rows[[seed % len(rows)]])
        np.testing.assert_allclose(observer.observe(alone), observations[row], atol=1e-5)
        np.testing.assert_array_equal(game.legal(alone), masks[row])


@every_observer
@in_bulk
@seeds
def test_observations_and_move_features_are_finite_and_named(game, observer, seed):
    view = View.of_state(observer, live := live_turns(game, seed, BULK))
    assert view.observations.shape[1] == len(set(observer.feature_names))
    assert len(view.moves) == len(set(observer.move_feature_names))
    assert np.isfinite(view.observations).all() and np.isfinite(view.moves).all()
    np.testing.assert_array_equal(np.take_along_axis(game.legal(live), view.actions, axis=1), view.allowed)


@every_observer
@in_bulk
@seeds
def test_rewards_add_up_to_the_payoff(game, observer, seed):
    end = random_play(game, seed, BULK)[-1]
    split = record(observer, end.scenarios, end.moves, source="test")
    returns = np.add.reduceat(split.transitions["rewards"], split.bounds[:-1])
    expected = game.payoffs(end)[split.episodes["dialogue"], split.episodes["seat"]]
    np.testing.assert_allclose(returns, expected, atol=1e-6)
    assert not (game.pareto_optimal(end) & ~game.agreed(end)).any()


@every_observer
@settings(max_examples=4)
@seeds
def test_the_mover_sees_nothing_that_is_concealed_from_it(game, observer, seed):
    live = live_turns(game, seed)
    twin = game.replay(game.conceal(live.scenarios, live.seat), live.moves)
    np.testing.assert_array_equal(observer.observe(twin), observer.observe(live))
    np.testing.assert_array_equal(game.legal(twin), game.legal(live))


@every_observer
@pytest.mark.parametrize("seat", [0, 1])
def test_concealing_takes_away_some_of_what_the_partner_sees(game, observer, seat):
    """Or the test above would hold for any observer."""
    state, seats = random_play(game, 0)[2], np.full(12, seat)
    twin = game.replay(game.conceal(state.scenarios, seats), state.moves)
    assert not np.array_equal(observer.observe_as(twin, 1 - seats), observer.observe_as(state, 1 - seats))


@every_game
@few
@seeds
def test_replaying_unfinished_games_of_mixed_length_gives_the_states_that_stepping_gave(game, seed):
    states = random_play(game, seed)
    lengths = np.random.default_rng(seed).integers(states[-1].turn + 1)
    moves = np.array([states[length].moves[row] for row, length in enumerate(lengths)])
    replayed = game.replay(states[0].scenarios, moves)
    for row, length in enumerate(lengths):
        assert_same(*(state.take(np.array([row])) for state in (replayed, states[length])))


@every_observer
@settings(max_examples=3)
@seeds
def test_the_memo_never_changes_an_observation(game, observer, seed):
    def check(state):
        afresh = observer.observe(replace(state, memo={}))
        np.testing.assert_allclose(observer.observe(state), afresh, atol=1e-6)

    states, rng, memo = random_play(game, seed), np.random.default_rng(seed), {}
    for state in states[:: max(game.deadline // 10, 1)]:
        state = replace(state, memo=memo)  # which holds an earlier turn's work
        check(state)
        check(state.take(rng.integers(12, size=7)))
        others = states[rng.integers(len(states))].take(rng.integers(12, size=5))
        check(replace(state, memo=deepcopy(memo)).put(rng.permutation(12)[:5], others))


@every_game
def test_swapping_seats_twice_changes_nothing(game):
    scenarios = game.draw_scenarios(20, np.random.default_rng(0))
    assert not np.array_equal(game.swap_seats(scenarios), scenarios)
    np.testing.assert_array_equal(game.swap_seats(game.swap_seats(scenarios)), scenarios)


@every_game
def test_settings_survive_json_and_actions_have_distinct_names(game):
    assert make_game(**json.loads(json.dumps(game.describe()))) == game
    assert len(set(game.action_names)) == len(game.action_names)
