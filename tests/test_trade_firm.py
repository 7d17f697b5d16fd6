"""The firm trader's observer, and its rule against ending at a loss."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nego_offline import RuleFilter, load_agent
from nego_offline.arena.play import play_against
from nego_offline.core.view import View
from nego_offline.games.trade.firm import FirmObserver
from nego_offline.games.trade.game import FIRST_TRADE, PASS, VALUES, TradeGame
from nego_offline.games.trade.scripts import TradeScripts

GAME, SCRIPTS = TradeGame(), TradeScripts.baselines


class Reckless:
    """It gives away all that it may, and passes now and then, which leaves its offer standing."""

    observer = FirmObserver

    def act(self, view, rng):
        whim = rng.random(view.actions.shape)
        return view.best(
            whim - view.move_feature("own_payoff") * (whim > 0.5) + 9 * (view.actions == PASS) * (whim < 0.3)
        )


class Lurker:
    """It lets offers stand, takes them late, and makes offers of every kind."""

    def act(self, view, rng):
        whim = rng.random(view.actions.shape)
        return view.best(whim + (view.actions < FIRST_TRADE) * (whim > 0.6))


def final_state(game, player, partner, seed, games=40):
    rng, seats = np.random.default_rng(seed), np.arange(games) % 2
    scenarios = game.draw_scenarios(games, rng)
    return game.replay(
        scenarios, play_against(game, player, [partner], scenarios, 0 * seats, seats, rng)
    ), seats


def gains(game, player, partner, seed):
    end, seats = final_state(game, player, partner, seed)
    return game.payoffs(end)[np.arange(len(seats)), seats]


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.integers(2, 30), st.integers(1, 4), st.integers(1, 20), st.integers(1, 100))
def test_no_policy_ends_at_a_loss_under_the_rule(seed, deadline, items, max_stock, max_value):
    game = TradeGame(deadline, items, max_stock, max_value)
    assert gains(game, RuleFilter(Reckless()), Lurker(), seed).min() >= 0


def test_the_rule_is_what_saves_a_firm_trader_and_leaves_other_models_alone():
    firm = load_agent("trade-firm")
    wild = replace(firm, card=replace(firm.card, temperature=1e3))
    assert (
        gains(GAME, wild, SCRIPTS["trader"], 0).min()
        >= 0
        > gains(GAME, Reckless(), SCRIPTS["trader"], 0).min()
    )
    assert gains(GAME, load_agent("trade-2m"), SCRIPTS["trader"], 0).min() < 0


@pytest.mark.parametrize("seat", [0, 1])
def test_the_plain_belief_learns_what_a_greedy_partner_takes_and_sees_through_a_random_one(seat):
    def view_against(partner):
        end, seats = final_state(GAME, load_agent("trade-firm"), SCRIPTS[partner], 0)
        state = GAME.replay(end.scenarios, end.moves[:, : 30 + seat]).take(seats == seat)
        return state, View.of_state(FirmObserver(GAME), state)

    state, view = view_against("greedy")
    takes = (GAME.trades[view.actions] * state.scenarios[:, 1 - seat, None, VALUES]).sum(axis=2) < 0
    proposals = view.allowed & (view.actions >= FIRST_TRADE)
    assert np.abs(view.move_feature("plain_chance") - takes)[proposals].mean() < 0.15
    assert view.feature("partner_never_slips").mean() > 0.9
    assert view_against("random")[1].feature("partner_never_slips").mean() < 0.1
