from dataclasses import replace

import numpy as np
import pytest

from nego_offline.agents.rosters import BASELINES, draw_script, panel_scripts
from nego_offline.agents.scripted import Floored, Impatient, RandomPlayer, Script, Touchy
from nego_offline.arena.metrics import Results, face, summarise, unusual_prices
from nego_offline.arena.play import play
from nego_offline.buffer.split import record
from nego_offline.games.division import DivisionGame
from nego_offline.games.price import PriceGame

GAME = DivisionGame()
SCENARIOS = GAME.draw_scenarios(60, np.random.default_rng(0))


def meet(player, opponent):
    return face(GAME, player, opponent, SCENARIOS, np.random.default_rng(0))


@pytest.mark.parametrize("game", [GAME, PriceGame()], ids=repr)
def test_every_script_plays_only_legal_moves(game):
    rng = np.random.default_rng(0)
    players = [
        *BASELINES.values(),
        *panel_scripts(game).values(),
        *(draw_script(game, rng) for _ in range(40)),
    ]
    scenarios = game.draw_scenarios(1200, rng)
    moves = play(game, scenarios, players, rng.integers(len(players), size=(len(scenarios), 2)), rng)
    assert (
        len(record(game, scenarios, moves, source="test").dialogues["moves"]) == 1200
    )  # record checks legality


def test_slower_conceders_agree_less_and_earn_more_a_deal():
    results = [
        meet(BASELINES[name], BASELINES["linear"]) for name in ("hardliner", "boulware", "linear", "conceder")
    ]
    assert np.all(np.diff([r.agreed.mean() for r in results]) >= 0)
    assert np.all(np.diff([r.payoff[r.agreed].mean() for r in results]) < 0)
    assert results[0].payoff[results[0].agreed].min() == 1


def test_tit_for_tat_concedes_only_to_a_partner_that_does():
    firm, yielding = (meet(BASELINES["tit-for-tat"], BASELINES[name]) for name in ("hardliner", "conceder"))
    assert (firm.payoff == firm.agreed).all() and yielding.payoff[yielding.agreed].mean() < 0.9


def test_an_impatient_player_walks_away_from_a_partner_that_does_not_move():
    patient, impatient = (
        meet(BASELINES["hardliner"], player) for player in (Script(), Impatient(Script(), 2))
    )
    assert patient.length.max() == 20 and impatient.length.max() <= 7


def test_a_touchy_player_leaves_only_a_partner_that_goes_back():
    calm, touchy = BASELINES["hardliner"], Touchy(BASELINES["hardliner"], 0.3)
    assert (
        meet(Script(taste="erratic"), touchy).length.mean()
        < meet(Script(taste="erratic"), calm).length.mean()
    )
    steady = Script(haste=0, taste="generous")
    assert meet(steady, touchy).length.mean() == meet(steady, calm).length.mean()


def test_a_floor_holds():
    free, floored = (
        meet(player, BASELINES["boulware"]) for player in (RandomPlayer(), Floored(RandomPlayer(), 0.6))
    )
    assert free.payoff[free.agreed].min() < 0.599 < floored.payoff[floored.agreed].min()


def test_both_seats_and_briefs_are_played_so_a_mirror_match_is_even():
    results = meet(BASELINES["hardliner"], BASELINES["hardliner"])
    assert len(results.payoff) == 4 * len(SCENARIOS)
    assert results.payoff.mean() == pytest.approx(results.partner_payoff.mean())


def test_metrics_by_hand():
    results = Results(
        *np.array([[0, 1, 2, 3]]),
        *np.array([[1, 0.6, 0.5, 0], [0.4, 0.6, 0.8, 0], [1, 1, 1, 0], [1, 0, 1, 0], [2, 4, 6, 8]]),
        *np.zeros((2, 4)),
    )
    means = {name: figure["mean"] for name, figure in summarise(results, 10).items()}
    expected = {"agreement": 0.75, "points_per_deal": 7, "points_per_game": 5.25, "pareto_optimal": 2 / 3}
    assert means == pytest.approx(expected | {"welfare": 13, "length": 5, "score": 0.25**-0.7 - 0.025 + 0.13})


def coin_flips(scenarios, repeats=1):
    agreed = np.repeat(np.arange(scenarios) % 2, repeats)
    return Results(np.repeat(np.arange(scenarios), repeats), *[agreed] * 7)


def test_an_interval_has_the_textbook_width_and_repeats_of_a_scenario_do_not_narrow_it():
    once, repeated = (summarise(coin_flips(400, repeats), 10)["agreement"] for repeats in (1, 8))
    assert once["high"] - once["low"] == pytest.approx(2 * 1.96 * 0.5 / 20, rel=0.1)
    assert repeated == once


def test_unusual_prices_are_counted_over_deals():
    results = replace(coin_flips(8), price=np.array([np.nan, 0.5, np.nan, 0.6, np.nan, 1, np.nan, 0.8]))
    assert unusual_prices(results, (0.6, 1))["mean"] == 0.25


def test_without_a_deal_there_is_no_figure_for_deals():
    nothing = np.zeros(4)
    summary = summarise(replace(coin_flips(4), agreed=nothing, payoff=nothing, pareto_optimal=nothing), 10)
    assert summary["points_per_deal"]["mean"] is None and summary["points_per_game"]["mean"] == 0
