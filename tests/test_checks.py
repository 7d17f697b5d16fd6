"""The best response, calibration, fitted Q evaluation and ablations, each where the answer is known."""

import json
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from conftest import CAMPING
from toy_game import GAMBLE, SAFE, TOY, TOY_OBSERVER

import nego_offline
from nego_offline.agents.network import MoveNetwork
from nego_offline.arena.play import play
from nego_offline.buffer.sampling import Sampler
from nego_offline.buffer.split import record
from nego_offline.core.bargaining import Act
from nego_offline.core.registry import make_game
from nego_offline.evaluation import fqe
from nego_offline.evaluation.best_response import best_response
from nego_offline.evaluation.calibration import Forecasts
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.evaluation.rollouts import league_of, roll_out
from nego_offline.games.bargaining.scripts import RandomPlayer
from nego_offline.learning.dsac import DSAC, DSACSettings

SMALL = {"width": 16, "blocks": 1, "move_width": 8, "batch_size": 128, "learning_rate": 1e-2}


@dataclass(frozen=True)
class Gambler:
    chance: float

    def act(self, view, rng):
        return np.where(rng.random(len(view.actions)) < self.chance, GAMBLE, SAFE)


class Pushover:
    """Gives in to any final offer, and to nothing else."""

    def act(self, view, rng):
        return np.where(view.feature("partner_final") > 0, Act.ACCEPT, Act.TALK)


@pytest.fixture(scope="module")
def gambles():
    rng = np.random.default_rng(0)
    scenarios = TOY.draw_scenarios(4000, rng)
    moves = play(TOY, scenarios, [Gambler(0.5)], np.zeros((4000, 2), int), rng)
    return record(TOY_OBSERVER, scenarios, moves, source="simulated", seats=np.zeros(4000, int))


def test_a_best_response_finds_the_weakness():
    game = make_game("price", rounds=3)
    settings = SMALL | {"finetune_epochs": 6, "games_per_epoch": 128, "updates_per_epoch": 25}
    response, _ = best_response(Pushover(), game, **settings)
    fresh = EvaluationSet.of(game, count=50)
    assert fresh.play(response, Pushover()).payoff.mean() > 0.95
    assert fresh.play(RandomPlayer(), Pushover()).payoff.mean() < 0.3


def test_fitted_q_values_players_that_the_logs_do_not_show(gambles):
    players = {"safe": Gambler(0), "bold": Gambler(1), "logged": Gambler(0.5)}
    settings = fqe.FQESettings(**SMALL, offline_epochs=5)
    estimates = fqe.estimate(TOY_OBSERVER, players, gambles, settings)
    for name, truth in {"safe": 5, "bold": 5, "logged": 3.75}.items():
        assert estimates[name]["mean"] == pytest.approx(truth, abs=0.35)
    # A sure thing is known from any number of games, and a gamble is not.
    assert 0 < np.ptp(list(estimates["safe"].values())) < np.ptp(list(estimates["bold"].values()))


@pytest.mark.parametrize(("learning_rate", "share_learned"), [(1e-2, 1), (1e-9, 0)])
def test_the_check_of_a_fit_finds_its_true_error(gambles, learning_rate, share_learned):
    """Two episodes in three are the first seat's, and the other seat earns nothing."""
    players, truths = (
        {"safe": Gambler(0), "logged": Gambler(0.5)},
        {"safe": 5 * 2 / 3, "logged": 3.75 * 2 / 3},
    )
    settings = fqe.FQESettings(
        **SMALL | {"learning_rate": learning_rate}, offline_epochs=1 + 3 * share_learned
    )
    checks = fqe.check_estimates(TOY_OBSERVER, players, Gambler(0.5), gambles, settings)
    for name, truth in truths.items():
        assert checks[name]["rollouts"]["mean"] == pytest.approx(truth, abs=0.1)
        assert checks[name]["error"] == pytest.approx((share_learned - 1) * truth, abs=0.4)


@pytest.mark.parametrize(
    ("predicted", "coverage"),
    [
        ([0] * 15 + [10] * 35, [0.1, 0.5, 0.9]),  # right, and all ties
        ([0.2] * 15 + [9.9] * 35, [0.1, 0.5, 0.9]),  # as near as a network comes
        ([7] * 50, [0.3, 0.3, 0.3]),  # the right mean, and no spread
        ([-2] * 15 + [8] * 35, [0, 0.3, 0.3]),  # too low
        ([0] * 40 + [10] * 10, [0.0375, 0.1875, 0.65]),  # the right returns, at the wrong odds
    ],
)
def test_coverage_allows_for_ties_and_for_nothing_else(predicted, coverage):
    returns = np.repeat([0.0, 10.0], [30, 70])
    forecasts = Forecasts(np.tile(predicted, (100, 1)), returns, np.zeros(100, int), np.arange(100))
    assert [row["coverage"]["mean"] for row in forecasts.report()["levels"]] == pytest.approx(coverage)


def test_returns_are_what_training_would_count(model, buffer):
    games, clusters = roll_out(model, EvaluationSet.held_out(buffer, count=10))
    forecasts, seats = Forecasts.of(model, games, clusters), games.episodes["seat"]
    earned = 10 * games.by_episode("payoffs")[np.arange(len(seats)), seats]
    earned = earned + model.card.settings["pareto_bonus"] * games.by_episode("pareto_optimal")
    assert forecasts.returns == pytest.approx(np.repeat(earned, np.diff(games.bounds)), abs=1e-5)
    assert forecasts.quantiles.shape == (games.bounds[-1], 51)


def test_a_mean_critic_learns_the_mean_and_not_the_median(gambles):
    settings = DSACSettings(**SMALL, critic="mean", offline_epochs=8, offline_kl=0, fitted_actor=True)
    start = {"clone": MoveNetwork(TOY_OBSERVER, settings.architecture)}
    learner = DSAC(TOY_OBSERVER, settings, start, offline=True)
    values = [learner.run_epoch(Sampler(gambles), epoch)["value"] for epoch in range(8)]
    # Going on is worth 7 or 3, against a sure 5. A median critic would see 10 or 0.
    assert values[-1] == pytest.approx((6 + 5 / 2) / 1.5, abs=0.4)


def test_without_the_warm_start_only_the_clone_is_kept(model, tiny):
    def same(one, other):
        return torch.equal(one.embed.weight, other.embed.weight)

    for warm in (True, False):
        settings = DSACSettings(**tiny, warm_start=warm)
        learner = DSAC(model.observer(model.game), settings, model.networks, offline=False)
        kept = [same(getattr(learner, name), model.networks[name]) for name in ("clone", "actor", "critic")]
        assert kept == [True, warm, warm] and not same(learner.actor, learner.clone)


def test_a_floor_holds_against_any_opponent(model, buffer):
    test_set = EvaluationSet.held_out(buffer)
    free, held = (test_set.play(m, RandomPlayer()) for m in (model, model.with_floor(8)))
    assert free.payoff[free.agreed].min() < 0.8 <= held.payoff[held.agreed].min() + 1e-6


@pytest.mark.usefixtures("short_panel")
def test_evaluate_runs_each_check_and_leaves_the_model_as_it_was(nego, sales_model):
    before = {path: path.read_bytes() for path in sales_model.path.iterdir()}
    checks = "--exploit", "--calibration", "--offline", "--epochs", 1
    result = nego("evaluate", "--model", sales_model.path, *checks, "--json")
    report = json.loads(result.stdout)
    assert {"best response", "itself", "linear"} <= report["exploit"]["players"].keys()
    assert [row["level"] for row in report["calibration"]["levels"]] == [0.1, 0.5, 0.9]
    held_out = nego_offline.load_buffer(sales_model.card.buffer).episodes("validation")
    assert report["offline"]["logged"]["mean"] == pytest.approx(10 * held_out.payoff.mean())
    assert {"agent", "clone", "linear"} <= report["offline"]["rehearsal"].keys()
    assert before == {path: path.read_bytes() for path in sales_model.path.iterdir()}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--calibration", "no quantile critic"),
        ("--offline", "needs logs"),
        ("--exploit --opponent greedy", "Leave --opponent out"),
        ("--epochs 3", "for --exploit and --offline"),
        ("--floor 3", "division or price"),
    ],
)
def test_a_check_that_cannot_be_run_says_why(nego, words, cause):
    result = nego("evaluate", "--model", "trade-2m", *words.split())
    assert result.exit_code == 1 and cause in result.stderr


@pytest.mark.usefixtures("short_panel")
def test_one_command_ablates_each_part(nego, config):
    nego_offline.build_buffer("b.h5", logs=CAMPING)
    words = "ablate", "--buffer", "b.h5", "--seeds", 1, "--epochs", 3, "--out", "out", *config
    words += "--only", "no-people,published-critic,mean-critic,latest-only,first-observer,no-kl"
    report = json.loads(nego(*words, "--json").stdout)
    models = {name: nego_offline.load_agent(f"out/seed-0/{name}") for name in report["variants"]}
    assert len({model.weights_sha256 for model in models.values()}) == len(models) == 7
    assert (models["no-people"].partner, models["published-critic"].card.settings["kappa"]) == (None, 1)
    full = report["variants"].pop("full")["points_per_game"]["mean"]
    aim = report["variants"]["first-observer"]["aim"]
    assert (aim["full"], aim["part"]) == (pytest.approx([full], abs=1e-4), "one seed")
    for variant in report["variants"].values():
        assert variant["change"]["mean"] == pytest.approx(variant["points_per_game"]["mean"] - full, abs=1e-4)
    assert not models["mean-critic"].has_quantiles
    assert set(league_of(models["latest-only"], np.random.default_rng(0)).names) == {"self"}
    assert "snapshot-0" in league_of(models["full"], np.random.default_rng(0)).names

    assert "already holds a model" in nego(*words).stderr
    assert "Unknown ablation 'luck'" in nego(*words, "--only", "luck").stderr
    assert "no-kl" in nego(*words, "--only", "No-KL", "--resume").stdout
