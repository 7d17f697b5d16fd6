"""The interface that DOREA's users know."""

import matplotlib
import numpy as np
import pytest
from conftest import HOLIDAY

from nego_offline import Agent, NegoError, Negotiation, RandomAgent, generate_domain, load_agent
from nego_offline.arena.play import play
from nego_offline.games.multi_issue.agent import AgentPlayer, PlayerAgent
from nego_offline.games.multi_issue.game import MultiIssueGame
from nego_offline.games.multi_issue.generator import draw_domain
from nego_offline.games.multi_issue.scripts import MultiIssueScripts

BASELINES = MultiIssueScripts.baselines


class Plays(Agent):
    def __init__(self, move, **keywords):
        super().__init__(**keywords)
        self.move = move

    def respond(self, side):
        return self.move(side)


def negotiation_of(*agents, **keywords):
    negotiation = Negotiation(**{"domain": HOLIDAY, "seed": 0} | keywords)
    for agent in agents:
        negotiation.add(agent)
    return negotiation


def test_doreas_example_runs_draws_and_repeats_with_its_seed():
    def run():
        agents = (RandomAgent(max_round=30, name=name) for name in ("a", r"$\b{$"))
        negotiation = negotiation_of(*agents, max_round=30, issue_num=3, render=True, domain=None)
        negotiation.reset(opposition="low")
        with pytest.warns(UserWarning, match="no screen"):
            return negotiation, negotiation.run()

    matplotlib.use("agg")
    negotiation, outcome = run()
    assert outcome == run()[1] and negotiation.domain.opposition < 0.2
    assert outcome.payoffs == tuple(side.utility(outcome.deal) for side in negotiation.domain.profiles)
    lines = {line.get_label(): line.get_xydata() for line in negotiation.render("bids.svg").axes[0].lines}
    np.testing.assert_allclose(lines["Pareto frontier"], negotiation.domain.frontier)
    np.testing.assert_allclose(lines["deal"], [outcome.payoffs])
    assert len(lines["bids of a"]) == len(outcome.bids[::2])
    with pytest.raises(NegoError, match="not the name of a picture"):
        negotiation.render("notes.txt")


@pytest.mark.parametrize("seed", range(12))
def test_one_game_at_a_time_ends_as_the_batched_game_does(seed):
    rng, game = np.random.default_rng(seed), MultiIssueGame.of_rounds(12)
    domain, names = draw_domain(rng), rng.choice([name for name in BASELINES if name != "random"], 2)
    scripts, scenario = [BASELINES[name] for name in names], domain.scenario()[None]
    agents = [PlayerAgent(script) for script in scripts]
    outcome = negotiation_of(*agents, domain=domain, max_round=12).run()
    for players in (scripts, [AgentPlayer(agent) for agent in agents]):
        end = game.replay(scenario, play(game, scenario, players, np.array([[0, 1]]), rng))
        assert outcome.payoffs == pytest.approx(game.payoffs(end)[0].tolist(), abs=1e-5)
        assert outcome.agreed == game.agreed(end)[0]


def test_the_deadline_an_agents_own_deadline_and_a_deal():
    def firm(side):
        return 1.0

    outcome = negotiation_of(Plays(firm), Plays(firm), max_round=4).run()
    assert (outcome.ending, outcome.rounds, len(outcome.bids)) == ("deadline", 4, 8)
    assert outcome.payoffs == pytest.approx((0.3, 0.25 * 0.9))
    outcome = negotiation_of(Plays(firm), Plays(firm, max_round=2), max_round=4).run()
    assert (outcome.ending, outcome.payoffs) == ("quit", pytest.approx((0.3, 0.25 * 0.9**0.5)))
    outcome = negotiation_of(Plays(firm), Plays(lambda side: Agent.ACCEPT)).run()
    assert outcome.deal == {"Place": "mountains", "Lodging": "tent", "Travel": "bicycle", "Nights": 11}


@pytest.mark.parametrize(
    "move",
    [
        lambda side: 1 / 0,
        lambda side: Agent.ACCEPT,
        lambda side: {"Place": "moon"},
        lambda side: float("nan"),
    ],
)
def test_an_agent_that_raises_or_makes_no_move_loses(move):
    with pytest.warns(UserWarning, match="faulty forfeits"):
        outcome = negotiation_of(Plays(move, name="faulty"), RandomAgent()).run()
    assert (outcome.ending, outcome.payoffs) == ("forfeit", (0, 0.25))


def test_misuse_is_named(model):
    for misuse, message in [
        (lambda: negotiation_of(RandomAgent()).run(), "needs two agents"),
        (lambda: negotiation_of(*[RandomAgent()] * 3), "both seats are taken"),
        (lambda: negotiation_of(Agent()), "must define respond"),
        (lambda: negotiation_of("boulware"), "An Agent is needed"),
        (lambda: negotiation_of(model), "plays the division game"),
        (lambda: Negotiation(max_round=0), "from 1 to 1,000"),
        (lambda: Negotiation().reset("none"), "low, medium, high"),
    ]:
        with pytest.raises(NegoError, match=message):
            misuse()


@pytest.mark.parametrize("rounds", [8, 30, 100])
@pytest.mark.parametrize("name", ["multi-issue", "multi-issue-2"])
def test_the_shipped_model_outplays_a_conceder_at_any_deadline(name, rounds):
    agents = load_agent(name), PlayerAgent(BASELINES["linear"])
    domains = [generate_domain(4, "high", seed, reservation=0.2) for seed in range(4)]
    payoffs = np.array([negotiation_of(*agents, domain=d, max_round=rounds).run().payoffs for d in domains])
    assert (payoffs[:, 0] > payoffs[:, 1] + 0.2).all()
