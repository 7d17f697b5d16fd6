"""The trade game's invariants, its optimum and its scripts."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nego_offline import NegoError
from nego_offline.arena.play import play
from nego_offline.core.registry import make_game
from nego_offline.core.view import View
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.games.trade.belief import belief_of
from nego_offline.games.trade.evaluation import TradeEvaluation
from nego_offline.games.trade.game import ACCEPT, FIRST_TRADE, PASS, STOCKS, VALUES, TradeGame
from nego_offline.games.trade.scripts import Constant, TradeScripts, constant_actions

BASELINES = TradeScripts.baselines
games = st.builds(TradeGame, st.integers(2, 16), st.integers(1, 4), st.integers(1, 4), st.integers(1, 10))
seeds = st.integers(0, 2**32)
few = settings(max_examples=40)


def steps(game, seed, count=8):
    """Each state of random games with its actions and the next state. Half of the offers are accepted."""
    rng = np.random.default_rng(seed)
    state = game.init(game.draw_scenarios(count, rng))
    for _ in range(game.deadline):
        liking = rng.random((count, len(game.action_names)))
        liking[:, [ACCEPT, PASS]] += rng.random((count, 2)) < [0.5, 0.2]
        actions = np.where(game.legal(state), liking, -1).argmax(axis=1)
        yield state, actions, (state := game.step(state, actions))


def observe(game, state):
    return game.spec.observer(game).observe(state)


def named_trade(game, action):
    """Read from the action's name, so that it does not rest on the game's own table."""
    changes = {word[0]: int(word[1:]) for word in game.action_names[action].split()[1:]}
    return np.array([changes.get(item, 0) for item in game.item_names])


@few
@given(games, seeds)
def test_goods_are_conserved_and_no_stock_goes_negative(game, seed):
    for _, _, state in steps(game, seed):
        np.testing.assert_array_equal(state.stocks.sum(axis=1), state.scenarios[:, :, STOCKS].sum(axis=1))
        assert (state.stocks >= 0).all()


@few
@given(games, seeds)
def test_only_the_other_sides_offer_is_accepted_and_as_it_was_proposed(game, seed):
    standing = {}
    for before, actions, after in steps(game, seed):
        seat = before.seat[0]
        for row, action in enumerate(actions):
            maker, trade = standing.get(row, (None, None))
            assert game.legal(before)[row, ACCEPT] == (maker == 1 - seat)
            change = np.zeros((2, game.items))
            if action == ACCEPT:
                change[maker], change[seat] = trade, -trade
                del standing[row]
            elif action >= FIRST_TRADE:
                standing[row] = seat, named_trade(game, action)
            np.testing.assert_array_equal(after.stocks[row] - before.stocks[row], change)
            reward = game.payoffs(after)[row] - game.payoffs(before)[row]
            np.testing.assert_array_equal(reward, (change * before.scenarios[row, :, VALUES]).sum(axis=1))


@few
@given(games, seeds)
def test_the_seats_are_symmetric(game, seed):
    """After an opening pass, the swapped game is the same game with the seats exchanged."""
    played = list(steps(game, seed))
    mirror = game.step(game.init(game.swap_seats(played[0][0].scenarios)), np.full(8, PASS))
    timeless = [
        n for n, name in enumerate(game.spec.observer(game).feature_names) if ":" in name or "gain" in name
    ]
    for before, actions, after in played[:-1]:
        np.testing.assert_array_equal(game.legal(mirror), game.legal(before))
        np.testing.assert_allclose(observe(game, mirror)[:, timeless], observe(game, before)[:, timeless])
        mirror = game.step(mirror, actions)
        np.testing.assert_array_equal(game.payoffs(mirror)[:, ::-1], game.payoffs(after))


@few
@given(games, seeds)
def test_an_observation_holds_nothing_of_the_partners_values(game, seed):
    for state, _, _ in steps(game, seed):
        other = state.scenarios.copy()
        other[:, 1 - state.seat[0], VALUES] += 1
        replayed = game.replay(other, state.moves[:, : state.turn[0]])
        np.testing.assert_array_equal(observe(game, replayed), observe(game, state))


@few
@given(games, seeds)
def test_a_moves_own_payoff_is_the_gain_that_it_brings(game, seed):
    for before, actions, after in steps(game, seed):
        view, seat = View.of_state(game.spec.observer(game), before), before.seat[0]
        promised = view.move_feature("own_payoff")[view.actions == actions[:, None]] * game.max_value / 2
        gained = (game.payoffs(after) - game.payoffs(before))[:, seat]
        proposed = [named_trade(game, a) @ v for a, v in zip(actions, before.values[:, seat], strict=True)]
        np.testing.assert_allclose(promised, gained + proposed, atol=1e-4)


def test_the_optima_are_those_of_trying_every_allocation():
    game = TradeGame(items=3, max_stock=3)
    scenarios = game.draw_scenarios(30, np.random.default_rng(0))
    for ((own, own_values), (other, values)), optima in zip(
        scenarios, game.optimal_gains(scenarios), strict=True
    ):
        moved = np.array(list(product(*map(np.arange, -own, other + 1))))
        first, second = moved @ own_values, -moved @ values
        total = first + second
        assert optima.tolist() == [total.max(), total[(first >= 0) & (second >= 0)].max()]


def test_greedy_asks_for_its_best_trade_and_takes_any_gain():
    game = TradeGame(items=2)
    state = game.init(np.array([[[[1, 1], [3, 4]], [[0, 2], [5, 4]]]], np.float32))

    def greedy_after(*names):
        after = game.replay(state.scenarios, np.array([[game.action_names.index(n) for n in names]], int))
        view = View.of_state(game.spec.observer(game), after)
        return game.action_names[BASELINES["greedy"].act(view, np.random.default_rng(0))[0]]

    assert greedy_after() == "propose B+1"
    assert greedy_after("propose A-1 B+1") == "accept"
    assert greedy_after("propose B+1") == "propose A+1 B+1"


def test_the_trader_learns_what_its_partner_wants_and_never_loses():
    game, rng = TradeGame(), np.random.default_rng(0)
    scenarios = game.draw_scenarios(100, rng)
    end = game.replay(scenarios, play(game, scenarios, [BASELINES["trader"]], np.zeros((100, 2), int), rng))
    assert (game.payoffs(end) >= 0).all() and game.payoffs(end).sum() > game.optimal_gains(scenarios)[
        :, 0
    ].sum() / 2
    assert np.corrcoef(belief_of(game, end).mean.ravel(), end.values.ravel())[0, 1] > 0.6


def test_the_best_constant_is_found_among_every_kind_of_action():
    game = TradeGame(items=2)
    kinds = {tuple(sorted(game.trades[constant.action])) for constant in constant_actions(game)}
    assert kinds == {tuple(sorted(trade)) for trade in game.trades}
    evaluation, giver = TradeEvaluation(EvaluationSet.of(game, count=10)), Constant(FIRST_TRADE)
    assert evaluation.best_constant(giver) == Constant(ACCEPT)
    assert evaluation.best_constant(Constant(ACCEPT)) == Constant(game.action_names.index("propose A+1 B+1"))


@pytest.mark.parametrize(
    ("rules", "message"),
    [({"items": 7}, "from 1 to 6"), ({"max_stock": 0}, "from 1 to 20"), ({"colour": 1}, "no setting colour")],
)
def test_impossible_settings_are_named(rules, message):
    with pytest.raises(NegoError, match=message):
        make_game("trade", **rules)
