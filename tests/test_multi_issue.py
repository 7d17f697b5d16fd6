"""The multi-issue game's invariants, beyond those that every game has, and its scripts."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_conformance import random_play

from nego_offline import NegoError, Negotiation, RuleFilter, generate_domain, load_agent
from nego_offline.arena.play import play
from nego_offline.core.player import UniformPlayer
from nego_offline.core.view import View
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.games.multi_issue.bidding import REACH, TARGETS
from nego_offline.games.multi_issue.domain import Domain, Issue, Profile, encode, every_outcome
from nego_offline.games.multi_issue.game import ACCEPT, FIRST_BID, FIRST_TARGET, QUIT, MultiIssueGame
from nego_offline.games.multi_issue.preview import PreviewObserver
from nego_offline.games.multi_issue.scripts import MultiIssueScripts

GAME = MultiIssueGame.of_rounds(6)
OBSERVER = GAME.spec.observer(GAME)
BASELINES, PANEL = MultiIssueScripts.baselines, MultiIssueScripts.panel
seeds = st.integers(0, 2**32)
few = settings(max_examples=20)


@few
@given(st.integers(1, 6), st.sampled_from(["low", "medium", "high"]), seeds)
def test_a_generated_domain_has_its_opposition_and_the_frontier_that_enumeration_finds(issues, level, seed):
    domain = generate_domain(issues, level, seed)
    points = domain.utilities(every_outcome(domain.profiles[0].sizes))
    opposition = np.hypot(*(1 - points).T).min()
    assert len(domain.issues) == issues and domain.opposition == pytest.approx(opposition)
    assert level == ("low" if opposition < 0.2 else "high" if opposition > 0.4 else "medium")
    assert points.max(axis=0) == pytest.approx([1, 1])
    gains = domain.frontier[:, None] - points
    assert (gains > -1e-9).all(axis=2).any(axis=0).all()  # each outcome is matched by a point of it
    assert not (gains < -1e-9).all(axis=2).any()  # and none beats one


@pytest.mark.parametrize("arguments", [(0,), (2.5,), (24,), (3, "fierce"), (3, "low", 0, 1.5)])
def test_the_generator_refuses_what_it_cannot_make(arguments):
    with pytest.raises(NegoError):
        generate_domain(*arguments)


@few
@given(seeds)
def test_payoffs_are_the_deal_or_the_reservation_value_discounted(seed):
    end = random_play(GAME, seed)[-1]
    for row, payoffs in enumerate(GAME.payoffs(end)):
        moves = end.moves[row, : end.turn[row]]
        bids = int((moves >= FIRST_BID).sum())
        for payoff, profile in zip(payoffs, Domain.of_scenario(end.scenarios[row]).profiles, strict=True):
            worth = profile.worth(end.choices[row, bids - 1]) if moves[-1] == ACCEPT else profile.reservation
            assert payoff == pytest.approx(worth * profile.discount ** (bids // 2 / 6), abs=1e-6)


@few
@given(seeds)
def test_a_target_becomes_a_bid_that_meets_it_and_is_near_it(seed):
    rng, games = np.random.default_rng(seed), np.arange(10)
    state = GAME.init(GAME.draw_scenarios(10, rng))
    assert not GAME.legal(state)[:, ACCEPT].any() and GAME.legal(state)[:, QUIT].all()
    for turn in range(GAME.deadline):
        reachable = GAME.legal(state)[:, FIRST_TARGET:]
        targets = (rng.random(reachable.shape) * reachable).argmax(axis=1)
        state = GAME.step(state, FIRST_TARGET + targets)
        surplus = state.worth[games, turn, turn % 2] - TARGETS[targets]
        assert (surplus > -1e-5).all() and (surplus < REACH + 1e-5).all()
    assert state.done.all() and not GAME.agreed(state).any()


@few
@given(seeds)
def test_nothing_that_a_side_sees_or_bids_depends_on_its_partners_preferences(seed):
    for state in random_play(GAME, seed)[: GAME.deadline : 2]:
        state, turn = state.take(~state.done), state.turn.max()
        if not len(state.turn):
            break
        others = state.scenarios.copy()
        others[:, 1] = np.where(others[:, 1] < 0, others[:, 1], others[:, 1] ** 3)
        twin = GAME.replay(others, state.moves[:, :turn])
        for observer in OBSERVER, PreviewObserver(GAME):
            np.testing.assert_array_equal(observer.observe(twin), observer.observe(state))
        lowest = FIRST_TARGET + GAME.legal(state)[:, FIRST_TARGET:].argmax(axis=1)
        np.testing.assert_array_equal(GAME.step(twin, lowest).moves, GAME.step(state, lowest).moves)


@pytest.mark.parametrize("wanted", [0, 1, 2])
def test_of_equally_good_bids_it_makes_the_one_with_what_the_partner_keeps_asking_for(wanted):
    issues = Issue("price", range(2)), Issue("colour", range(3))
    profile = Profile("", issues, (np.array([0.0, 1.0]), np.zeros(3)))
    state = GAME.init(Domain("", (profile, profile)).scenario()[None])
    state = GAME.step(state, FIRST_BID + encode(np.array([[0, wanted]]), state.sizes))
    state = GAME.step(state, np.array([len(GAME.action_names) - 1]))
    assert state.choices[0, 1].tolist() == [1, wanted]


def test_a_sampled_domain_still_offers_the_best_bid_and_the_whole_range():
    scenario = generate_domain(20, "medium", 0).scenario()[None]
    state = GAME.init(scenario)
    assert GAME.legal(state)[0, FIRST_TARGET:][TARGETS >= 0.4].all()
    assert GAME.step(state, np.array([len(GAME.action_names) - 1])).worth[0, 0, 0] == pytest.approx(1)


@pytest.mark.parametrize("name", [*BASELINES, *PANEL])
def test_no_script_strikes_a_deal_below_its_reservation_value(name):
    scenarios = GAME.draw_scenarios(30, np.random.default_rng(0))
    scenarios[:, :, 0, :2] = 0.6, 1
    results = EvaluationSet(GAME, "drawn", scenarios).play((BASELINES | PANEL)[name], BASELINES["conceder"])
    assert results.agreed.any() and results.payoff.min() > 0.6 - 1e-5


def test_scripts_concede_in_the_order_of_their_haste_and_tit_for_tat_only_in_return():
    game, scenario = MultiIssueGame(), generate_domain(5, "high", 0).scenario()[None]

    def demand(name, partner):
        players = [BASELINES[name], BASELINES[partner]]
        moves = play(game, scenario, players, np.array([[0, 1]]), np.random.default_rng(0))
        return game.replay(scenario, moves).worth[0, 14, 0]

    demands = [demand(name, "hardliner") for name in ("conceder", "linear", "hardliner")]
    assert 0 < demands[0] < demands[1] < demands[2] == pytest.approx(1)
    assert 0 < demand("tit-for-tat", "linear") < demand("tit-for-tat", "hardliner") - 0.1


@settings(max_examples=5)
@given(seeds)
def test_the_preview_of_a_target_is_the_bid_that_it_becomes(seed):
    rng, games = np.random.default_rng(seed), np.arange(10)
    state = GAME.init(GAME.draw_scenarios(10, rng))
    for turn in range(GAME.deadline):
        position, reachable = GAME.position(state), GAME.legal(state)[:, FIRST_TARGET:]
        (bids, worth), targets = (
            position.preview(position),
            (rng.random(reachable.shape) * reachable).argmax(1),
        )
        state = GAME.step(state, FIRST_TARGET + targets)
        np.testing.assert_array_equal(bids[games, targets], state.choices[:, turn])
        np.testing.assert_allclose(worth[games, targets], state.worth[:, turn, turn % 2], atol=1e-6)


def test_only_the_newer_observer_lets_a_model_turn_down_a_last_offer():
    scenarios = generate_domain(3, "low", 0).scenario()[None].repeat(50, axis=0)
    state = GAME.init(scenarios)
    for _ in range(GAME.deadline - 1):
        state = GAME.step(state, np.full(50, len(GAME.action_names) - 1))
    player, rng = RuleFilter(UniformPlayer()), np.random.default_rng(0)
    first, newer = (set(player.act(View.of_state(o, state), rng)) for o in (OBSERVER, PreviewObserver(GAME)))
    assert (first, newer) == ({ACCEPT}, {ACCEPT, QUIT})


@pytest.mark.parametrize("seed", range(3))
def test_the_second_model_plays_one_game_as_it_does_in_a_batch(seed):
    game, domain = MultiIssueGame(), generate_domain(4, "high", seed)
    players, scenario = [load_agent("multi-issue-2"), BASELINES["boulware"]], domain.scenario()[None]
    end = game.replay(scenario, play(game, scenario, players, np.array([[0, 1]]), np.random.default_rng(0)))
    negotiation = Negotiation(max_round=30, domain=domain, seed=0)
    for player in players:
        negotiation.add(player)
    assert negotiation.run().payoffs == pytest.approx(game.payoffs(end)[0], abs=1e-5)
