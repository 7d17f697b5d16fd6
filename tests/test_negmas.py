import random
import sys
from itertools import product

import numpy as np
import pytest
from conftest import HOLIDAY
from test_negotiation import Plays, negotiation_of

from nego_offline import NegoError, generate_domain, load_agent, load_domain
from nego_offline.games.multi_issue.agent import PlayerAgent
from nego_offline.games.multi_issue.scripts import MultiIssueScripts

negmas = pytest.importorskip("negmas", reason="the negmas extra is not installed")

from negmas.preferences.discounted import ExpDiscountedUFun, LinDiscountedUFun  # noqa: E402

from nego_offline.interop.anac import NegmasAgent, anac_agents  # noqa: E402
from nego_offline.interop.negmas import as_negotiator  # noqa: E402
from nego_offline.interop.referee import referee  # noqa: E402

BASELINES = MultiIssueScripts.baselines
WINNERS = (
    "AgentK HardHeaded CUHKAgent TheFawkes AgentM Atlas3 Caduceus ParsCat PonPokoAgent MengWan "
    "AgreeableAgent2018 AgentGG"
).split()
ISSUES = [negmas.make_issue(11, "price"), negmas.make_issue(5, "days")]


def ufun_of(function, issues=ISSUES, reserved_value=0.0):
    return negmas.MappingUtilityFunction(function, issues=issues, reserved_value=reserved_value)


def deal_of(ufun, partner_ufun, issues=ISSUES, first=True, partners=1, **limits):
    """The shipped model against conceders."""
    mechanism = negmas.SAOMechanism(issues=issues, **limits or {"n_steps": 20})
    seats = [(negmas.AspirationNegotiator(aspiration_type="linear"), partner_ufun()) for _ in range(partners)]
    seats.insert(0 if first else 1, (as_negotiator(load_agent("multi-issue"), seed=0), ufun))
    for negotiator, preferences in seats:
        mechanism.add(negotiator, ufun=preferences)
    state = mechanism.run()
    assert not state.has_error
    return state.agreement


def buyer():
    return ufun_of(lambda outcome: (10 - outcome[0] + outcome[1]) / 14)


@pytest.mark.parametrize("name", WINNERS)
def test_an_anac_agent_plays_our_game_without_a_fault(name):
    conceder = PlayerAgent(BASELINES["conceder"])
    outcome = negotiation_of(anac_agents()[name], conceder, domain=generate_domain(seed=0)).run()
    assert outcome.agreed and outcome.payoffs[0] > 0.6


@pytest.mark.parametrize(("seed", "order"), list(product(range(3), (1, -1))))
def test_negmas_and_our_rules_give_one_result(seed, order):
    domain = generate_domain(4, "high", seed, reservation=0.2)
    for partner in (PlayerAgent(BASELINES["boulware"]), anac_agents()["TimeDependentAgentBoulware"]):
        agents = [load_agent("multi-issue"), partner][::order]
        ours = negotiation_of(*agents, domain=domain).run()
        assert referee(agents, domain.profiles, 30, 0).payoffs == pytest.approx(ours.payoffs)


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"first": False},
        {"partners": 2},
        {"n_steps": 40, "one_offer_per_step": True},
        {"n_steps": 20, "time_limit": 600},
    ],
    ids=str,
)
def test_it_plays_a_ufun_of_any_scale_in_any_mechanism(arguments):
    seller = ufun_of(lambda outcome: 100 * outcome[0] - 30 * outcome[1] - 200, reserved_value=100)
    assert seller(deal_of(seller, buyer, **arguments)) >= 450


def test_it_plays_continuous_issues_and_utilities_that_are_no_sums():
    random.seed(0)
    issues = [negmas.make_issue((0.0, 1.0), "share")]
    deal = deal_of(ufun_of(lambda o: o[0], issues), lambda: ufun_of(lambda o: 1 - o[0], issues), issues)
    assert deal[0] > 0.6
    assert np.prod(deal_of(ufun_of(lambda outcome: outcome[0] * outcome[1]), buyer)) >= 28


def test_it_makes_no_deal_with_a_reservation_value_above_every_outcome():
    assert deal_of(ufun_of(lambda outcome: outcome[0], reserved_value=11), buyer) is None


def discount_seen(ufun, **deadline):
    seen, mechanism = [], negmas.SAOMechanism(issues=ISSUES, **deadline)
    watcher = Plays(lambda side: seen.append(side.profile.discount) or side.bid_near(1))
    mechanism.add(as_negotiator(watcher), ufun=ufun)
    mechanism.add(negmas.NiceNegotiator(), ufun=buyer())
    mechanism.run()
    return seen[0]


@pytest.mark.parametrize(
    ("factor", "deadline"),
    [("step", {"n_steps": 40}), ("time", {"time_limit": 30}), ("relative_time", {"n_steps": 40})],
)
def test_a_discount_is_the_one_that_negmas_computes_at_the_deadline(factor, deadline):
    ufun, end = ExpDiscountedUFun(buyer(), 0.6, factor), negmas.SAOState(step=40, time=30, relative_time=1)
    left = ufun.eval_on_state((3, 1), None, end) / buyer()((3, 1))
    assert discount_seen(ufun, **deadline) == pytest.approx(left, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("discounted", "deadline"),
    [
        (lambda ufun: LinDiscountedUFun(ufun, 0.1, "step"), {"n_steps": 9}),
        (lambda ufun: ExpDiscountedUFun(ufun, 0.9, "time"), {"n_steps": 9}),
        (lambda ufun: ExpDiscountedUFun(ufun, 0.9, "step"), {"time_limit": 30}),
        (lambda ufun: ExpDiscountedUFun(ufun, 0.9, lambda state: state.step**2), {"n_steps": 9}),
        (lambda ufun: ExpDiscountedUFun(ufun, 1.1, "step"), {"n_steps": 9}),
    ],
)
def test_any_other_discount_is_refused(discounted, deadline):
    with pytest.raises(NegoError, match="is not supported"):
        discount_seen(discounted(buyer()), **deadline)


class Broken(negmas.SAONegotiator):
    def propose(self, state, dest=None):
        raise KeyError("lost")


@pytest.mark.parametrize("order", [1, -1])
def test_the_referee_blames_the_agent_that_raised(order):
    agents = [NegmasAgent(Broken), PlayerAgent(BASELINES["hardliner"])][::order]
    verdict = referee(agents, load_domain(HOLIDAY).profiles[::order], 5, 0)
    assert verdict.payoffs[::order] == [0, 0.25] and verdict.failures[::order] == ["KeyError: 'lost'", ""]


def test_collect_counts_an_outside_agents_failures_and_goes_on(nego, monkeypatch):
    monkeypatch.setattr("nego_offline.interop.anac.get_agents", lambda: [Broken])
    result = nego("collect", "--domain", HOLIDAY, "--opponents", "broken,linear", "--games", 20)
    assert result.exit_code == 0 and "broken forfeited" in result.stdout and "KeyError" in result.stdout


def test_an_unknown_opponent_lists_the_known_ones_or_says_how_to_get_them(nego, monkeypatch):
    words = "collect", "--domain", HOLIDAY, "--opponents"
    assert all(name in nego(*words, "Fawkes").stderr for name in ["boulware", *WINNERS])
    monkeypatch.delitem(sys.modules, "nego_offline.interop.anac")
    monkeypatch.setitem(sys.modules, "negmas", None)
    assert 'pip install "nego-offline[negmas]"' in nego(*words, "TheFawkes").stderr
    assert nego(*words, "boulware", "--games", 4).exit_code == 0
