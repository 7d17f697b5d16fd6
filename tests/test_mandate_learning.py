"""What a learner makes of mandates and attackers, and how its seeds are summed up."""

import numpy as np
import pytest
from toy_game import GAMBLE, SAFE
from toy_training import FIRST_MOVE, logs_of_gamblers, trained, trained_clone

import nego_offline
from nego_offline.agents.network import NetworkPlayer
from nego_offline.arena.play import play
from nego_offline.buffer.sampling import batches
from nego_offline.buffer.split import record
from nego_offline.core.bargaining import Act
from nego_offline.core.mandate import Mandate, allowed_moves
from nego_offline.core.view import View
from nego_offline.evaluation.metrics import Results, summarise, tail
from nego_offline.evaluation.rollouts import league_of
from nego_offline.games.bargaining.scripts import Script
from nego_offline.games.division.observer import DivisionObserver, LookAheadObserver
from nego_offline.learning.mandates import with_limits
from nego_offline.progress import listening

DIVISION, PRICE = nego_offline.make_game("division"), nego_offline.make_game("price")


def games_of(player, count, turns=None):
    rng = np.random.default_rng(0)
    scenarios = DIVISION.draw_scenarios(count, rng)
    return scenarios, play(DIVISION, scenarios, [player], np.zeros((count, 2), int), rng)[:, :turns]


def test_one_learner_plays_every_style():
    logs = logs_of_gamblers()
    player = NetworkPlayer(trained(logs, trained_clone(logs), alpha=0.5, kl=0.3, epochs=16).actor, 0)
    chosen = {
        alpha: player.act(allowed_moves(FIRST_MOVE, Mandate(alpha=alpha)), np.random.default_rng(0)).tolist()
        for alpha in (0.1, 0.5, 0.9)
    }
    assert chosen == {0.1: [SAFE, SAFE], 0.5: [SAFE, GAMBLE], 0.9: [GAMBLE, GAMBLE]}


@pytest.mark.parametrize(("seat", "limit", "share"), [(0, 0.6, 0.5), (1, -0.9, 1 / 3), (0, np.nan, 0.5)])
def test_in_hindsight_a_deal_pays_its_share_of_the_surplus(seat, limit, share):
    """A seller asks 80 of 100, and a buyer with a target of 60 takes it."""
    moves = np.full((1, PRICE.deadline), -1)
    moves[0, :2] = PRICE.action(Act.PROPOSE, PRICE.offer_names.index("80%")), Act.ACCEPT
    observer = PRICE.spec.observer(PRICE)
    logs = record(observer, np.array([[100.0, 60, 0]]), moves, source="simulated", seats=np.array([seat]))
    relabelled = with_limits(next(batches(observer, logs)), np.array([limit]))
    assert relabelled.rewards == pytest.approx([share - (0 if np.isnan(limit) else 0.005)], abs=1e-4)


def test_the_newer_belief_reads_a_conceder_better_and_knows_what_it_would_take():
    scenarios, moves = games_of(Script(haste=0.8, floor=0.5, taste="careless"), 300, turns=8)
    state = DIVISION.replay(scenarios, moves)
    state = state.take(~state.done)
    truth = state.scenarios[:, 0] * state.scenarios[:, 2] / 10

    def error(view):
        return np.abs(
            np.column_stack([view.feature(f"partner_share:{item}") for item in DIVISION.items]) - truth
        ).mean()

    old, new = (View.of_state(kind(DIVISION), state) for kind in (DivisionObserver, LookAheadObserver))
    assert error(new) < 0.8 * error(old)
    offers = new.allowed & (new.move_feature("propose") > 0)
    worth = DIVISION.offer_payoffs(state.scenarios, DIVISION.offers[new.actions], state.seat)[:, :, 1]
    assert np.abs(new.move_feature("chance_of_5") - (worth > 0.499))[offers].mean() < 0.2


def test_exploiters_and_bullies_join_the_league_and_survive_a_resume(model, tiny, tmp_path):
    chosen = tiny | {
        "exploiter_interval": 1,
        "snapshot_share": 0.3,
        "people_share": 0.3,
        "finetune_epochs": 3,
    }
    whole = nego_offline.finetune(model, tmp_path / "whole", **chosen)
    kinds = {name.partition("-")[0] for name in league_of(whole, np.random.default_rng(0)).names}
    assert {"exploiter", "bully", "partner"} <= kinds

    class Killed(Exception):
        pass

    def two_epochs(steps, what):
        yield from list(steps)[:2]
        raise Killed

    with pytest.raises(Killed), listening(track=two_epochs):
        nego_offline.finetune(model, tmp_path / "cut", **chosen)
    assert (
        nego_offline.finetune(model, tmp_path / "cut", resume=True, **chosen).weights_sha256
        == whole.weights_sha256
    )


def results(payoffs):
    ones = np.ones(len(payoffs))
    return Results(np.arange(len(payoffs)), payoffs, 0 * ones, payoffs > 0, ones > 0, ones)


def test_an_interval_over_seeds_covers_both():
    seeds = [results(1.0 * (np.arange(2000) < 2000 * share)) for share in (0.99, 0.77)]
    agreement = summarise(Results.of_runs(seeds), 10)["agreement"]
    assert agreement["mean"] == pytest.approx(0.88)
    assert agreement["low"] < 0.78 and agreement["high"] > 0.98


def test_a_tail_is_the_mean_of_a_fifth():
    games = results(np.arange(100) / 100)
    assert [tail(games, 10, best)["mean"] for best in (False, True)] == pytest.approx([0.95, 8.95])
