from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from nego_offline.arena.play import play
from nego_offline.buffer.split import record
from nego_offline.core.bargaining import Act
from nego_offline.core.rule_filter import RuleFilter
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.evaluation.metrics import Results, summarise
from nego_offline.games.bargaining.scripts import BargainingScripts, Impatient, RandomPlayer, Script, Touchy
from nego_offline.games.division.game import DivisionGame
from nego_offline.games.price.evaluation import PriceEvaluation
from nego_offline.games.price.game import PriceGame

GAME = DivisionGame()
SCENARIOS = GAME.draw_scenarios(60, np.random.default_rng(0))


BASELINES = BargainingScripts.baselines
play_both_sides = EvaluationSet(GAME, "drawn", SCENARIOS).play


@pytest.mark.parametrize("game", [GAME, PriceGame()], ids=repr)
def test_every_script_plays_only_legal_moves(game):
    rng = np.random.default_rng(0)
    players = [
        *BASELINES.values(),
        *game.spec.scripts.panel.values(),
        *(game.spec.scripts.draw(rng) for _ in range(40)),
    ]
    scenarios = game.draw_scenarios(1200, rng)
    moves = play(game, scenarios, players, rng.integers(len(players), size=(len(scenarios), 2)), rng)
    split = record(game.spec.observer(game), scenarios, moves, source="test")  # raises on an illegal move
    assert len(split.dialogues["moves"]) == 1200


def test_slower_conceders_agree_less_and_earn_more_a_deal():
    results = [
        play_both_sides(BASELINES[name], BASELINES["linear"])
        for name in ("hardliner", "boulware", "linear", "conceder")
    ]
    assert np.all(np.diff([r.agreed.mean() for r in results]) >= 0)
    assert np.all(np.diff([r.payoff[r.agreed].mean() for r in results]) < 0)
    assert results[0].payoff[results[0].agreed].min() == 1


def test_tit_for_tat_concedes_only_to_a_partner_that_does():
    firm, yielding = (
        play_both_sides(BASELINES["tit-for-tat"], BASELINES[name]) for name in ("hardliner", "conceder")
    )
    assert (firm.payoff == firm.agreed).all() and yielding.payoff[yielding.agreed].mean() < 0.9


def test_an_impatient_player_walks_away_from_a_partner_that_does_not_move():
    patient, impatient = (
        play_both_sides(BASELINES["hardliner"], player) for player in (Script(), Impatient(Script(), 2))
    )
    assert patient.length.max() == 20 and impatient.length.max() <= 7


def test_a_touchy_player_leaves_only_a_partner_that_goes_back():
    calm, touchy = BASELINES["hardliner"], Touchy(BASELINES["hardliner"], 0.3)
    assert (
        play_both_sides(Script(taste="erratic"), touchy).length.mean()
        < play_both_sides(Script(taste="erratic"), calm).length.mean()
    )
    steady = Script(haste=0, taste="generous")
    assert play_both_sides(steady, touchy).length.mean() == play_both_sides(steady, calm).length.mean()


def test_a_floor_holds():
    free, floored = (
        play_both_sides(player, BASELINES["boulware"])
        for player in (RandomPlayer(), RuleFilter(RandomPlayer(), 0.6, conduct=False))
    )
    assert free.payoff[free.agreed].min() < 0.599 < floored.payoff[floored.agreed].min()


def test_every_brief_is_played_once_from_each_seat():
    seen = []

    class Leaver:
        def act(self, view, rng):
            seen.extend(
                zip(view.scenarios[:, :2].tolist(), view.feature("moved_first").tolist(), strict=True)
            )
            return np.full(len(view.actions), Act.QUIT)

    play_both_sides(Leaver(), BASELINES["hardliner"])
    briefs = [[counts, own] for counts, *values in SCENARIOS.tolist() for own in values]
    assert sorted(seen) == sorted(product(briefs, (0, 1)))


def test_a_mirror_match_is_even_though_the_opener_takes_all():
    class Grabber:
        def act(self, view, rng):
            return view.best(9 * view.move_feature("accept") + view.move_feature("own_payoff"))

    results = play_both_sides(Grabber(), Grabber())
    assert len(results.payoff) == 4 * len(SCENARIOS) and (results.payoff != results.partner_payoff).any()
    assert results.payoff.mean() == pytest.approx(results.partner_payoff.mean())


def test_metrics_by_hand():
    results = Results(
        *np.array([[0, 1, 2, 3]]),
        *np.array([[1, 0.6, 0.5, 0], [0.4, 0.6, 0.8, 0], [1, 1, 1, 0], [1, 0, 1, 0], [2, 4, 6, 8]]),
    )
    means = {name: figure["mean"] for name, figure in summarise(results, 10).items()}
    expected = {"agreement": 0.75, "points_per_deal": 7, "points_per_game": 5.25, "pareto_optimal": 2 / 3}
    assert means == pytest.approx(expected | {"welfare": 13, "length": 5, "score": 0.25**-0.7 - 0.025 + 0.13})


def coin_flips(scenarios, repeats=1):
    agreed = np.repeat(np.arange(scenarios) % 2, repeats)
    return Results(np.repeat(np.arange(scenarios), repeats), *[agreed] * 5)


def test_an_interval_has_the_textbook_width_and_repeats_of_a_scenario_do_not_narrow_it():
    once, repeated = (summarise(coin_flips(400, repeats), 10)["agreement"] for repeats in (1, 8))
    assert once["high"] - once["low"] == pytest.approx(2 * 1.96 * 0.5 / 20, rel=0.1)
    assert repeated == once


def test_unusual_prices_are_counted_over_deals(monkeypatch):
    monkeypatch.setattr(PriceEvaluation, "usual_prices", [0.6, 1])
    prices = np.array([np.nan, 50, np.nan, 60, np.nan, 100, np.nan, 80])
    results = replace(coin_flips(8), deals={"price": prices, "scenario": np.tile([100, 40, 0], (8, 1))})
    figures = PriceEvaluation(EvaluationSet.of(PriceGame(), count=8)).figures(results)
    assert figures["unusual_prices"]["mean"] == 0.25


def test_without_a_deal_there_is_no_figure_for_deals():
    nothing = np.zeros(4)
    summary = summarise(replace(coin_flips(4), agreed=nothing, payoff=nothing, pareto_optimal=nothing), 10)
    assert summary["points_per_deal"]["mean"] is None and summary["points_per_game"]["mean"] == 0
