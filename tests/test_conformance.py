"""What every game must do. A game is tested here as soon as it is in `GAMES`."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nego_offline.buffer.split import record
from nego_offline.games import GAMES, describe_game, make_game
from nego_offline.games.view import View

OTHER_SETTINGS = [make_game("division", deadline=7, items=["food", "water"], max_counts=[3, 5])]
pytestmark = pytest.mark.parametrize("game", [make_game(name) for name in GAMES] + OTHER_SETTINGS, ids=repr)
seeds = given(seed=st.integers(0, 2**32))
few = settings(max_examples=15)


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


def assert_same(first, second):
    for name, column in vars(first).items():
        if isinstance(column, np.ndarray):
            np.testing.assert_array_equal(column, vars(second)[name], name)


@few
@seeds
def test_a_game_has_a_move_until_it_ends_and_ends_by_the_deadline(game, seed):
    states = random_play(game, seed)
    for state in states:
        masks = game.legal(state)
        assert masks.shape == (12, len(game.action_names))
        assert (masks.any(axis=1) == ~state.done).all()
    assert states[-1].done.all()


@few
@seeds
def test_steps_are_pure_and_finished_games_stay_as_they_are(game, seed):
    states = random_play(game, seed)
    assert_same(states[0], game.init(states[0].scenarios))
    assert_same(states[-1], game.step(states[-1], np.ones(12, int)))
    assert_same(states[-1], game.finish(states[0].scenarios, states[-1].moves))


@few
@seeds
def test_games_in_a_batch_are_independent(game, seed):
    row = np.array([seed % 12])
    for state in random_play(game, seed):
        if not state.done[row]:
            np.testing.assert_allclose(game.observe(state.take(row)), game.observe(state)[row], atol=1e-5)
            np.testing.assert_array_equal(game.legal(state.take(row)), game.legal(state)[row])


@few
@seeds
def test_observations_and_move_features_are_finite_and_named(game, seed):
    for state in random_play(game, seed):
        live = state.take(~state.done)
        if len(live.done):
            view = View.of(game, game.observe(live), game.legal(live))
            assert view.observations.shape[1] == len(set(game.feature_names))
            assert len(view.moves) == len(set(game.move_feature_names))
            assert np.isfinite(view.observations).all() and np.isfinite(view.moves).all()
            assert (
                np.take_along_axis(game.legal(live), view.actions, axis=1).tolist() == view.allowed.tolist()
            )


@few
@seeds
def test_rewards_add_up_to_the_payoff(game, seed):
    end = random_play(game, seed)[-1]
    split = record(game, end.scenarios, end.moves, source="test")
    returns = np.add.reduceat(split.transitions["rewards"], split.bounds[:-1])
    expected = game.payoffs(end)[split.episodes["dialogue"], split.episodes["seat"]]
    np.testing.assert_allclose(returns, expected, atol=1e-6)
    assert not (game.pareto_optimal(end) & ~game.agreed(end)).any()


def test_swapping_seats_twice_changes_nothing(game):
    scenarios = game.draw_scenarios(20, np.random.default_rng(0))
    assert not np.array_equal(game.swap_seats(scenarios), scenarios)
    np.testing.assert_array_equal(game.swap_seats(game.swap_seats(scenarios)), scenarios)


def test_settings_survive_json_and_actions_have_distinct_names(game):
    assert make_game(**json.loads(json.dumps(describe_game(game)))) == game
    assert len(set(game.action_names)) == len(game.action_names)
