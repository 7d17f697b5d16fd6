"""The agent that is measured is the one that talks."""

from dataclasses import dataclass

import numpy as np
import pytest
from test_promises import VERSION_1

import nego_offline as nego
from nego_offline.arena.play import play
from nego_offline.core.bargaining import Act
from nego_offline.core.player import memory_of
from nego_offline.games.multi_issue.game import ACCEPT


@dataclass(frozen=True)
class Erratic:
    """Whims that depend on the turn and the action alone, so that they are the same wherever it plays."""

    seed: int

    def act(self, view, rng):
        whims = np.random.default_rng(self.seed).random((view.game.deadline, len(view.game.action_names)))
        whims[:, : Act.PROPOSE] = whims[:, : Act.PROPOSE] ** 0.1
        whims[:, view.game.acts[:-1] == Act.FINAL] *= 0.9
        return view.best(whims[(view.history >= 0).sum(axis=1, keepdims=True), view.actions])


def moves_in_chat(game, scenario, seat, played, player, model):
    """The agent's moves against the partner's side of a game, and those that it made in that game."""
    brief = game.spec.language.brief.of_scenario(game, scenario)[seat]
    talk = model.negotiate(brief, player=player, seed=0)
    moves = [
        nego.Move(Act(act).label, brief.offer_at(game, int(offer)) if act >= Act.PROPOSE else None)
        for act, offer in zip(*game.acts_and_offers(played[played >= 0]), strict=True)
    ]
    if len(moves) == game.deadline and moves[-1].act != "accept":
        moves[-1] = nego.Move("quit")  # nobody can answer it, so a conversation says goodbye
    said = []
    for heard, expected in zip([None, *moves][seat::2], moves[seat::2], strict=False):
        turn = talk.reply(heard)
        if (turn.act, turn.intent) == ("propose", "agree"):  # a conversation takes no more than it asks
            return said, moves[seat::2][: len(said)]
        warns = expected.act == "quit" and "have to leave" in turn.text  # and it warns before it leaves
        said.append(expected if warns else turn.move)
    return said, moves[seat::2]


@pytest.fixture
def terms_model():
    return nego.load_agent("terms")


@pytest.mark.parametrize("which", ["model", "sales_model", "terms_model"])
@pytest.mark.parametrize("own", [True, False], ids=["a model", "any player"])
def test_a_player_makes_the_same_moves_in_the_arena_and_in_chat(request, which, own):
    model, rng = request.getfixturevalue(which), np.random.default_rng(0)
    game, unfiltered_differs, compared = model.game, False, 0
    luck = np.full(1, np.random.default_rng(0).random())  # as the conversation draws it

    def arena(scenario, seat, players):
        memory = memory_of(np.array([seat]), "luck", luck)
        return play(game, scenario[None], players, np.array([[seat, 1 - seat]]), rng, memory)[0]

    for number in range(30):
        scenario = game.draw_scenarios(1, rng)[0]
        player, seat, partner = model if own else Erratic(number), number % 2, Erratic(100 + number)
        played = arena(scenario, seat, [player if own else nego.RuleFilter(player), partner])
        in_chat, in_arena = moves_in_chat(game, scenario, seat, played, player, model)
        assert in_chat == in_arena
        compared += len(in_chat)
        unfiltered_differs |= (arena(scenario, seat, [player, partner]) != played).any()
    assert unfiltered_differs != own and compared > 20


def test_a_model_of_format_1_keeps_to_the_rules_of_conduct_in_the_arena_too():
    def goes_back(player):
        buffer = nego.collect("b.h5", game="price", behaviour=player, opponents="hardliner", games=200)
        offers = buffer.transitions().dropna(subset="offer_payoff")
        return (offers.groupby("episode").offer_payoff.diff() > 0).any()

    assert goes_back("random") and not goes_back(nego.load_agent(VERSION_1 / "sale"))


def test_a_floor_is_refused_where_it_would_mean_nothing():
    with pytest.raises(nego.NegoError, match="no floor"):
        nego.demo(nego.RuleFilter(nego.load_agent("trade-250k"), 0.5), game="trade")


class Eager:
    def act(self, view, rng):
        return view.best((view.actions == ACCEPT) - view.move_feature("own_payoff") / 2)


@pytest.mark.parametrize(("floor", "least"), [(0, 0.3), (0.7, 0.7)])
def test_in_negmas_a_filtered_player_keeps_to_its_reservation_value_and_its_floor(floor, least):
    from nego_offline.interop.referee import referee

    def earned(player):
        domains = [nego.generate_domain(3, "high", seed, reservation=0.3) for seed in range(8)]
        verdicts = [referee([player, nego.RandomAgent()], domain.profiles, 10, 0) for domain in domains]
        return min(verdict.payoffs[0] for verdict in verdicts if verdict.agreed)

    assert earned(Eager()) < 0.3 and earned(nego.RuleFilter(Eager(), floor)) >= least - 1e-4
