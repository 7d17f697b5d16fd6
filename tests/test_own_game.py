"""A game that is defined here, with no edit in the package, goes through every stage."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

import nego_offline
from nego_offline.games import GAMES
from nego_offline.interop import gymnasium, pettingzoo

SLICES, YES, NO = 4, 0, 1


@dataclass(frozen=True)
class Cake(nego_offline.Game):
    """Seat 0 asks for one to three slices of four. Seat 1 takes the rest, or each its private fallback."""

    name, declining = "cake", "no"
    action_names = ("yes", "no", "ask 1", "ask 2", "ask 3")
    deadline: int = 2

    def draw_scenarios(self, count, rng):
        return rng.uniform(0, 0.2, (count, 2)).round(3)

    def swap_seats(self, scenarios):
        return scenarios[:, ::-1]

    def conceal(self, scenarios, seats):
        return scenarios * (seats[:, None] == np.arange(2))

    def init(self, scenarios):
        games = len(scenarios)
        return nego_offline.State(
            scenarios, np.full((games, 2), -1), np.zeros(games, int), np.zeros(games, bool)
        )

    def legal(self, state):
        return np.array([[0, 1, 1, 1, 1], [1, 1, 0, 0, 0]], bool)[state.seat] & ~state.done[:, None]

    def step(self, state, actions):
        live, moves = ~state.done, state.moves.copy()
        moves[live, state.turn[live]] = actions[live]
        return replace(state, moves=moves, turn=state.turn + live, done=state.done | (actions <= NO))

    def agreed(self, state):
        return state.moves[:, 1] == YES

    def payoffs(self, state):
        asked = (state.moves[:, :1] - NO) / SLICES
        return np.where(
            self.agreed(state)[:, None], np.hstack([asked, 1 - asked]), state.scenarios * state.done[:, None]
        )

    def frontier(self, scenario):
        return np.array([[3, 1], [2, 2], [1, 3]]) / SLICES


class CakeObserver(nego_offline.Observer):
    name = "cake"

    def features(self, state):
        fallback = state.scenarios[np.arange(len(state.turn)), state.seat]
        return {"fallback": fallback, "asked": (state.moves[:, 0] - NO).clip(0) / SLICES}

    def move_features(self, observations, actions):
        return {"yes": actions == YES, "no": actions == NO, "ask": (actions - NO).clip(0) / SLICES}


@pytest.fixture(scope="module", autouse=True)
def registered():
    nego_offline.register_game(Cake, [CakeObserver])
    yield
    del GAMES["cake"]


@pytest.fixture(scope="module")
def agent(registered, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cake")
    small = {"width": 16, "move_width": 8, "blocks": 1, "learning_rate": 0.01, "games_per_epoch": 128}
    nego_offline.collect(folder / "buffer.h5", game="cake", games=1000)
    nego_offline.offline_train(folder / "buffer.h5", folder / "offline", clone_epochs=2, epochs=30, **small)
    return nego_offline.finetune(folder / "offline", epochs=4, updates_per_epoch=20, **small)


def test_the_agent_learns_the_best_reply_to_random_play(agent):
    figures = nego_offline.evaluate(agent.path)["overall"]
    # Asking for three earns 7.5 or a fallback of 1. A yes earns 5 to three asks in four, and else 1 is left.
    assert figures["agent"]["points_per_game"]["mean"] == pytest.approx((4.25 + 4) / 2, abs=0.25)
    assert figures["random"]["points_per_game"]["mean"] < 3


def test_it_has_a_tournament_reports_and_a_demo_on_the_command_line(agent, nego):
    ranking = json.loads(nego("tournament", agent.path, "--json").stdout)["ranking"]
    assert [row["player"] for row in ranking] == [str(agent.path), "random"]
    for source, words in (
        (agent.path.parent, "Deals over the Pareto frontier"),
        (agent.card.buffer, "ask 3"),
    ):
        assert nego("report", source).exit_code == 0 and words in Path("report.html").read_text()
    assert "points a game" in nego("evaluate", "--model", agent.path).stdout
    assert "The cake game" in nego("demo", "--model", agent.path).stdout
    assert "no words" in nego("chat", "--model", agent.path).stderr


def test_its_buffer_shows_each_side_its_own_brief(agent):
    episodes = nego_offline.load_buffer(agent.card.buffer).episodes()
    assert all(
        scenario[1 - seat] == 0 for scenario, seat in zip(episodes.scenario, episodes.seat, strict=True)
    )


@pytest.mark.filterwarnings("ignore:Observation")  # of any mask
def test_it_is_both_kinds_of_environment(agent):
    check_env(gymnasium.make_env("cake", agent))
    api_test(pettingzoo.make_env("cake"), num_cycles=20)


def test_a_name_is_not_taken_from_another_game():
    with pytest.raises(nego_offline.NegoError, match="named 'price' already"):
        nego_offline.register_game(type("Mine", (Cake,), {"name": "price"}), [CakeObserver])
