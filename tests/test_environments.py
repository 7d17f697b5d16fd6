import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

from nego_offline import NegoError, RandomAgent, load_agent
from nego_offline.games import GAMES
from nego_offline.games.multi_issue.agent import PlayerAgent
from nego_offline.games.multi_issue.scripts import MultiIssueScripts
from nego_offline.interop import gymnasium, pettingzoo

every_game = pytest.mark.parametrize("game", GAMES)


def episode(env, seed):
    """The rewards of a game of random legal moves, and its last info."""
    env.action_space.seed(seed)
    (observation, info), rewards, done = env.reset(seed=seed), [], False
    while not done:
        assert (info["action_mask"] == env.action_masks()).all() and not info["illegal_action"]
        observation, reward, done, truncated, info = env.step(env.action_space.sample(info["action_mask"]))
        assert observation in env.observation_space and not truncated
        rewards.append(reward)
    return rewards, info


@every_game
@pytest.mark.filterwarnings("error")
def test_gymnasium_finds_no_fault(game):
    check_env(gymnasium.make_env(game, opponent="random"))


@every_game
@pytest.mark.filterwarnings(
    "ignore:Observation (is not a NumPy|space for each agent probably)"
)  # of any mask
def test_pettingzoo_finds_no_fault(game):
    api_test(pettingzoo.make_env(game), num_cycles=100)
    seed_test(lambda: pettingzoo.make_env(game), num_cycles=50)


@every_game
def test_rewards_add_up_to_the_payoff_and_a_seed_fixes_the_game(game):
    env = gymnasium.make_env(game, opponent="mix", rounds=4)
    played = [episode(env, seed) for seed in range(12)]
    assert [sum(rewards) for rewards, _ in played] == pytest.approx([info["payoff"] for _, info in played])
    assert len({info["payoff"] for _, info in played}) > 1 and episode(env, 3)[0] == played[3][0]
    with pytest.raises(ResetNeeded):
        env.step(0)


@every_game
@pytest.mark.parametrize("illegal", [0, -1, 10**30])
def test_an_illegal_action_is_played_as_declining(game, illegal):
    """Accepting, action 0, is illegal where nothing has been offered."""
    wrong, right = pettingzoo.make_env(game), pettingzoo.make_env(game)
    for env, action in ((wrong, illegal), (right, right.game.action_names.index(right.game.declining))):
        env.reset(seed=0)
        env.step(action)
    assert wrong.infos["player_0"]["illegal_action"] and not right.infos["player_0"]["illegal_action"]
    np.testing.assert_equal(wrong.last(), right.last())

    env = gymnasium.make_env(game)
    next(seed for seed in range(50) if not env.reset(seed=seed)[1]["action_mask"][0])
    _, _, done, _, info = env.step(illegal)
    assert info["illegal_action"] and done == (game != "trade")


@every_game
def test_both_players_are_paid_what_the_game_shows(game):
    env = pettingzoo.make_env(game, render_mode="ansi", rounds=3)
    env.reset(seed=1)
    earned = dict.fromkeys(env.agents, 0.0)
    for agent in env.agent_iter():
        seen, reward, done, _, _ = env.last()
        earned[agent] += reward * env.game.points
        waiting = set(env.agents) - {agent}
        assert not any(env.observe(other)["action_mask"].any() for other in waiting)
        offers = np.flatnonzero(seen["action_mask"])
        env.step(None if done else 0 if 0 in offers else offers[-1])
    assert any(earned.values())
    assert env.render().endswith(
        ", ".join(f"{name} {round(gain, 2):g}" for name, gain in earned.items()) + "."
    )


def test_an_opponent_may_be_a_model_a_folder_or_an_agent(model):
    def outcomes(game, opponent):
        env = gymnasium.make_env(game, opponent, rounds=None if game == "division" else 4)
        return [episode(env, seed)[1]["opponent_payoff"] for seed in range(5)]

    for game, opponent, same in [
        ("division", model, model.path),
        ("trade", "snapshot", load_agent("trade-250k")),
        ("multi-issue", load_agent("multi-issue"), "multi-issue"),
        ("multi-issue", PlayerAgent(MultiIssueScripts.baselines["hardliner"]), "hardliner"),
    ]:
        assert outcomes(game, opponent) == outcomes(game, same) != outcomes(game, "random"), opponent
    assert "opponent_payoff" in episode(gymnasium.make_env("multi-issue", RandomAgent()), 0)[1]
    check_env(gymnasium.make_env("division", model))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("chess",), "division, price, multi-issue, terms, trade"),
        (("trade", "nobody"), "random, greedy, trader, constant, snapshot"),
        (("price", "trade-1m"), "another game"),
        (("trade", RandomAgent()), "cannot play the trade game"),
        (("trade", "random", "video"), "ansi or human"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(NegoError, match=message):
        gymnasium.make_env(*arguments)
