"""Models of people learn what the logged partners do, and are wary where the logs end."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import nego_offline
from nego_offline import NegoError
from nego_offline.arena.play import play
from nego_offline.buffer.split import record
from nego_offline.core.bargaining import Act
from nego_offline.core.mandate import remembered
from nego_offline.core.player import observer_of
from nego_offline.core.view import View
from nego_offline.evaluation.best_script import best_script
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.games.bargaining.scripts import Impatient, RandomPlayer, Script
from nego_offline.partners.decisions import Decisions, settled
from nego_offline.partners.model import TYPES, PartnerModel
from nego_offline.partners.trees import PeopleModel

DIVISION, PRICE = nego_offline.make_game("division"), nego_offline.make_game("price")
FAMILIES = {
    "partner": lambda logged: PartnerModel.fit(logged, np.random.default_rng(0)),
    "trees": PeopleModel.fit,
}


@dataclass(frozen=True)
class Person:
    """Takes an offer with a chance that rises with its worth, and else may leave, or concedes."""

    leaving: float = 0.1
    temper: float = 0.0  # for a whole game, its log odds of a yes are this much higher, or as much lower

    def act(self, view, rng):
        mood = remembered(view, "mood", rng.choice([-self.temper, self.temper], len(view.actions)))
        yes = rng.logistic(size=len(mood)) < 8 * (view.feature("offered_last") - 0.55) + mood
        actions = Script(haste=2, noise=0.15).act(
            replace(view, allowed=view.allowed & (view.actions != 0)), rng
        )
        actions = np.where(rng.random(len(mood)) < self.leaving, Act.QUIT, actions)
        return np.where(yes & (view.feature("can_accept") > 0), Act.ACCEPT, actions)


def decisions_of(player, game=DIVISION, count=500):
    rng = np.random.default_rng(0)
    scenarios = game.draw_scenarios(min(count, 100), rng).repeat(max(count // 100, 1), axis=0)
    moves = play(game, scenarios, [player], np.zeros((len(scenarios), 2), int), rng)
    return Decisions.of(game, record(observer_of(Decisions, game), scenarios, moves, source="simulated"))


def chance_of(act, model, view, *types):
    return (model.probabilities(view, *types) * (view.game.acts[view.actions] == act)).sum(axis=1)


def after(*names):
    """The view of a buyer who has bid 60 for what lists at 100, and then heard these moves in turn."""
    moves = [PRICE.action_names.index(name) for name in ("propose 60%", *names)]
    state = PRICE.replay(np.array([[100.0, 60, 1]]), np.array([moves]))
    return View.of_state(observer_of(Decisions, PRICE), state)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("game", ["division", "price", "terms"])
def test_the_chances_are_of_legal_moves_and_add_up_even_from_three_dialogues(family, game):
    game = nego_offline.make_game(game)
    model, view = (
        FAMILIES[family](decisions_of(Person(), game, 3)),
        decisions_of(RandomPlayer(), game, 40).view,
    )
    chances = model.probabilities(view)
    assert chances.sum(axis=1) == pytest.approx(1, abs=1e-5) and not chances[~view.allowed].any()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("leaving", [0.05, 0.4])
def test_it_learns_when_they_accept_and_how_often_they_leave(family, leaving):
    model, fresh = FAMILIES[family](decisions_of(Person(leaving))), decisions_of(Person(leaving), count=90)
    view = fresh.view.take(fresh.flag("can_accept"))
    truth = 1 / (1 + np.exp(-8 * (view.feature("offered_last") - 0.55)))
    accepts, leaves = (chance_of(act, model, view) for act in (Act.ACCEPT, Act.QUIT))
    assert np.abs(accepts - truth).mean() < 0.09
    assert leaves.sum() / (1 - accepts).sum() == pytest.approx(leaving, abs=0.06)


def test_a_role_of_few_moves_learns_from_the_other():
    logged, fresh = decisions_of(Person(0.4), PRICE), decisions_of(Person(0.4), PRICE, 90)
    model = FAMILIES["partner"](logged.take((logged.at.role == 0) | (logged.sides < 4)))
    view = fresh.view.take(fresh.flag("can_accept") & (fresh.at.role == 1))
    truth = 1 / (1 + np.exp(-8 * (view.feature("offered_last") - 0.55)))
    assert np.corrcoef(chance_of(Act.ACCEPT, model, view), truth)[0, 1] > 0.7


def test_a_partner_keeps_its_type_so_that_asking_again_pays_less():
    model = FAMILIES["partner"](logged := decisions_of(Person(0, temper=2)))
    view = logged.view.take(logged.flag("can_accept"))
    accepts, leaves = (
        {name: chance_of(act, model.of_type(name), view).mean() for name in TYPES} for act in (0, 3)
    )
    assert accepts["agreeable"] > accepts["patient"] > accepts["proud"]
    assert leaves["quick to leave"] > leaves["patient"]

    view, rng = replace(view, memory=np.array([{} for _ in view.actions])), np.random.default_rng(0)
    said_yes = np.array([model.act(view, rng) == Act.ACCEPT for _ in range(20)])
    shares = chance_of(Act.ACCEPT, model, view)
    assert said_yes.mean(axis=0) @ (1 - said_yes.mean(axis=0)) < 0.92 * shares @ (1 - shares)


def test_standing_still_wins_nothing_where_the_logs_never_show_it():
    logged = decisions_of(Person(0.02), PRICE)
    logged = logged.take(logged.repeats < 2)
    once, often = after("propose 84%"), after(*["propose 84%", "propose 60%"] * 4, "propose 84%")
    model, trees = (fit(logged) for fit in FAMILIES.values())
    wary = replace(model, caution=1.5)
    assert model.doubt(often) > model.doubt(once) + 0.3
    assert chance_of(Act.ACCEPT, wary, often) < chance_of(Act.ACCEPT, model, often) / 2
    assert chance_of(Act.QUIT, wary, often) > 3 * chance_of(Act.QUIT, wary, once)
    assert chance_of(Act.QUIT, trees, often) == 1 > 0.1 > chance_of(Act.QUIT, trees, once)


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("80 talk 80 accept", "80 accept"),  # a spoken deal, filed as a formal offer
        ("60 80 80 accept", "60 80 accept"),  # said back
        ("80 talk talk 80 80 accept", "80 talk talk accept"),
        ("80 reject 80 accept", "80 reject 80 accept"),
        ("80 60 80 accept", "80 60 80 accept"),
        ("80 talk 80 quit", "80 talk 80 quit"),
    ],
)
def test_a_deal_counts_as_accepted_where_it_was_agreed(said, meant):
    def moves(words):
        ids = [PRICE.action_names.index(f"propose {w}%" if w.isdigit() else w) for w in words.split()]
        return np.array([ids + [-1] * (PRICE.deadline - len(ids))])

    assert (settled(PRICE, np.array([[100.0, 60, 0]]), moves(said)) == moves(meant)).all()


def test_in_a_division_the_same_deal_is_the_rest_of_the_items():
    ours, rest = (DIVISION.action(Act.PROPOSE, DIVISION.offer_of(kept)) for kept in ((1, 0, 1), (0, 2, 2)))
    scenario = np.array([[[1, 2, 3], [4, 0, 2], [1, 3, 1]]], np.float32)
    assert settled(DIVISION, scenario, np.array([[ours, rest, 0, -1]])).tolist() == [[ours, 0, -1, -1]]
    assert settled(DIVISION, scenario, np.array([[ours, ours, 0, -1]])).tolist() == [[ours, ours, 0, -1]]


def test_the_partner_model_is_saved_with_the_agent_and_checked(model, buffer, tmp_path):
    view = Decisions.of(buffer.game, buffer.split("validation")).view
    replace(model, path=tmp_path).save()
    stored = nego_offline.load_agent(tmp_path).partner
    assert (
        replace(stored, caution=1).probabilities(view)
        == replace(model.partner, caution=1).probabilities(view)
    ).all()
    contents = (file := tmp_path / "partner.safetensors").read_bytes()
    file.write_bytes(contents[:-1] + bytes([contents[-1] ^ 1]))
    with pytest.raises(NegoError, match=r"partner\.safetensors was altered"):
        nego_offline.load_agent(tmp_path)


def test_the_best_script_suits_its_opponent():
    test_set, rng = EvaluationSet.of(DIVISION, count=40), np.random.default_rng(0)
    opponents = Script(haste=1, floor=0.1), Impatient(Script(haste=0, start=0.6), 1)
    scripts = [best_script(DIVISION, [each], DIVISION.draw_scenarios(50, rng), rng) for each in opponents]
    for opponent, (own, other) in zip(opponents, (scripts, scripts[::-1]), strict=True):
        assert (
            test_set.play(own, opponent).payoff.mean() > test_set.play(other, opponent).payoff.mean() + 0.03
        )


@pytest.mark.usefixtures("short_panel")
def test_an_evaluation_opens_with_a_verdict_on_the_model_of_people(nego, model):
    shown = nego("evaluate", "--model", model.path, "--opponent", "People-Model", "--scenarios", 10).stdout
    assert shown.startswith("[simulated] Verdict: none, since a model of simulated players needs more")
    assert all(
        words in shown for words in ("| best script ", "no trial with people", "too few", "AUC of a yes")
    )


@pytest.mark.usefixtures("short_panel")
def test_the_panels_clone_is_the_same_whatever_a_model_learned_from(buffer):
    def points(logs):
        result = nego_offline.evaluate("linear", buffer=logs, opponent="clone", scenarios=10)
        return {name: figures["linear"]["points_per_game"] for name, figures in result["by_opponent"].items()}

    assert points(buffer) == points(buffer.filter("payoff > 0.8"))


@pytest.mark.parametrize(
    ("model", "cause"), [("price", "Name a --buffer"), ("trade-2m", "alternating offers")]
)
def test_a_model_of_people_needs_dialogues(model, cause):
    with pytest.raises(NegoError, match=cause):
        nego_offline.evaluate(model, opponent="people-model")
