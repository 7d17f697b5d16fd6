from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_conformance import random_play

from nego_offline import DivisionBrief, NegoError
from nego_offline.core.bargaining import Act
from nego_offline.core.view import View
from nego_offline.games.division.game import DivisionGame

GAME = DivisionGame()
OBSERVER = GAME.spec.observer(GAME)
SCENARIO = np.array([[[1, 2, 3], [4, 0, 2], [2, 4, 0]]], np.float32)


def offer(*kept, act=Act.PROPOSE):
    return GAME.action(act, GAME.offer_of(kept))


def after(*actions):
    return GAME.replay(SCENARIO, np.array([actions]))


def legal_acts(state):
    return {Act(act) for act in GAME.acts[np.flatnonzero(GAME.legal(state)[0])]}


def feature(state, name):
    return OBSERVER.features(state)[name][0]


def test_a_deal_pays_each_side_its_own_points():
    np.testing.assert_allclose(GAME.payoffs(after(offer(1, 0, 3), Act.ACCEPT)), [[1, 0.8]])
    np.testing.assert_allclose(GAME.payoffs(after(Act.TALK, offer(1, 1, 0), Act.ACCEPT)), [[0.6, 0.6]])


def test_quitting_and_the_deadline_pay_nothing():
    for end in (after(offer(1, 0, 3), Act.QUIT), after(*[offer(1, 0, 3)] * 20)):
        assert end.done[0] and not GAME.payoffs(end).any()


def test_only_the_partners_standing_offer_can_be_accepted():
    assert Act.ACCEPT not in legal_acts(after(Act.TALK))
    assert Act.ACCEPT not in legal_acts(after(offer(1, 0, 3), Act.REJECT))
    assert Act.ACCEPT not in legal_acts(after(offer(1, 0, 3), offer(1, 2, 0), Act.TALK))
    assert Act.ACCEPT in legal_acts(after(offer(1, 0, 3), Act.REJECT, Act.TALK))


def test_a_final_offer_leaves_accept_or_quit():
    assert legal_acts(after(offer(1, 0, 3, act=Act.FINAL))) == {Act.ACCEPT, Act.QUIT}


def test_offers_are_exactly_the_splits_of_the_pool():
    offers = GAME.splits[GAME.possible_offers(SCENARIO)[0]]
    assert set(map(tuple, offers)) == set(product(range(2), range(3), range(4)))


@given(st.integers(0, 2**32))
def test_pareto_optimality_matches_brute_force(seed):
    rng = np.random.default_rng(seed)
    scenarios = GAME.draw_scenarios(1, rng)
    counts, first, second = scenarios[0].astype(int)
    splits = list(product(*(range(count + 1) for count in counts)))
    points = [(first @ kept, second @ (counts - kept)) for kept in splits]
    chosen = rng.integers(len(splits))
    beaten = any(p != points[chosen] and min(np.subtract(p, points[chosen])) >= 0 for p in points)
    end = GAME.replay(scenarios, np.array([[offer(*splits[chosen]), Act.ACCEPT]]))
    assert GAME.pareto_optimal(end)[0] == (not beaten)


@pytest.mark.parametrize("seed", range(5))
def test_an_observation_holds_nothing_of_the_partners_values(seed):
    for state in random_play(GAME, seed):
        scenarios = state.scenarios.copy()
        scenarios[np.arange(12), 2 - state.seat] = np.random.default_rng(seed).integers(1, 9, (12, 3))
        np.testing.assert_array_equal(
            OBSERVER.observe(replace(state, scenarios=scenarios)), OBSERVER.observe(state)
        )


def test_a_moves_payoff_feature_is_what_the_move_would_pay():
    state = after(offer(1, 1, 1))
    view = View.of_state(OBSERVER, state)
    for action, promised in zip(view.actions[0], view.move_feature("own_payoff")[0], strict=True):
        end = GAME.step(state, np.array([action]))
        end = GAME.step(end, np.array([Act.ACCEPT if GAME.acts[action] >= Act.PROPOSE else Act.QUIT]))
        assert promised == pytest.approx(GAME.payoffs(end)[0, 1], abs=1e-6)


def test_the_belief_follows_what_the_partner_asks_for():
    wants_book, wants_balls = after(offer(1, 0, 0)), after(offer(0, 0, 3))
    assert feature(wants_book, "partner_share:book") > 0.4 > feature(wants_balls, "partner_share:book")
    assert feature(wants_balls, "partner_share:ball") > 0.6 > feature(wants_book, "partner_share:ball")


def test_stalls_count_turns_without_a_better_offer_and_repeats_those_without_a_new_one():
    state = after(offer(1, 1, 3), Act.TALK, offer(1, 1, 2), Act.TALK, offer(1, 1, 3))
    assert feature(state, "partner_stalls") * 4 == 2  # balls are worth nothing to seat 1
    assert feature(state, "partner_repeats") * 4 == 1


@pytest.mark.parametrize(
    ("counts", "values", "cause"),
    [
        ({"book": -1}, {"book": 1}, "count of 'book'"),
        ({"book": 1.5}, {"book": 1}, "count of 'book'"),
        ({"book": 1}, {"book": -2}, "value of 'book'"),
        ({"book": 1}, {"book": float("nan")}, "value of 'book'"),
        ({"book": 1}, {"book": "3"}, "value of 'book'"),
        ({"book": 1}, {"hat": 1}, "same items"),
        ({"book": 1, "hat": 0}, {"book": 0, "hat": 5}, "worth anything"),
        ({}, {}, "worth anything"),
        ([1, 2], [3, 4], "dictionaries"),
    ],
)
def test_an_impossible_brief_is_refused(counts, values, cause):
    with pytest.raises(NegoError, match=cause):
        DivisionBrief(counts, values)
