import json

import numpy as np
import pytest

from nego_offline import load_agent, load_buffer
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.games import GAMES
from nego_offline.games.trade.scripts import TradeScripts


def test_the_shipped_checkpoints_improve_and_the_last_beats_greedy():
    models = [load_agent(name) for name in ("trade-250k", "trade-1m", "trade-2m")]
    assert [model.card.settings["timesteps"] for model in models] == [250_000, 1_000_000, 2_000_000]
    test_set, scripts = EvaluationSet.of(models[0].game, count=30), TradeScripts.baselines
    greedy, *learned = (
        test_set.play(p, scripts["trader"], "play").payoff.mean() for p in (scripts["greedy"], *models)
    )
    assert learned == sorted(learned) and learned[-1] > greedy + 1


@pytest.mark.parametrize("opponent", ["greedy", "trader"])
def test_the_firm_model_gains_more_than_the_best_script(opponent):
    model, scripts = load_agent("trade-firm"), TradeScripts.baselines
    test_set = EvaluationSet.of(model.game, count=30)
    learned, scripted = (
        test_set.play(p, scripts[opponent]).payoff.mean() for p in (model, scripts["trader"])
    )
    assert learned > scripted


def test_evaluate_shows_the_baselines_and_the_ceiling(nego):
    words = (
        "evaluate",
        "--model",
        "trade-1m",
        "--opponent",
        "snapshot,constant",
        "--rounds",
        4,
        "--scenarios",
        9,
    )
    report = json.loads(nego(*words, "--json").stdout)
    assert list(report["overall"]) == ["agent", "random", "greedy", "trader", "best constant"]
    assert (report["games_per_opponent"], report["opponents"]) == (36, ["snapshot", "constant"])
    assert report["by_opponent"]["constant"]["random"]["points_per_game"]["high"] <= 0
    gains = {
        player: row["points_per_game"]["mean"] for player, row in report["by_opponent"]["snapshot"].items()
    }
    assert report["lead"]["snapshot"]["random"]["mean"] == pytest.approx(gains["agent"] - gains["random"])
    own = {name: figure["mean"] for name, figure in report["self_play"].items()}
    total = own["points_per_game"] + own["partner_points_per_game"]
    assert 0 < own["share_of_optimum"] == pytest.approx(total / report["optimum"])


def test_the_demo_adds_up(nego):
    story = json.loads(nego("demo", "--json").stdout)
    assert story["model"] == "trade-firm" and len(story["moves"]) == 40 and min(story["gains"]) >= 0
    for player, holds, gain in zip(
        story["players"], story["moves"][-1]["inventories"], story["gains"], strict=True
    ):
        assert gain == sum(
            (holds[item] - had) * player["values"][item] for item, had in player["inventory"].items()
        )
    assert nego("demo").stdout == nego("demo").stdout != nego("demo", "--seed", 1).stdout


@pytest.mark.parametrize("game", GAMES)
def test_in_the_demo_an_accepted_offer_brings_what_it_was_worth(nego, game):
    moves = json.loads(nego("demo", "--game", game, "--seed", 2, "--json").stdout)["moves"]
    turn = [move["move"] for move in moves].index("accept")
    worth, gains = np.array(moves[turn - 1]["offer_worth"]), np.array(moves[turn]["gains"])
    assert worth.any() and gains == pytest.approx(worth)


def test_logged_trades_teach_an_offline_agent_that_is_then_fine_tuned(nego, config):
    words = "--model", "trader,random", "--opponent", "greedy", "--games", 200, "--rounds", 4, "--items", 2
    assert nego("collect", "--game", "trade", *words).exit_code == 0
    buffer = load_buffer("buffers/trade.h5")
    np.testing.assert_allclose(buffer.transitions().groupby("episode").reward.sum(), buffer.episodes().payoff)
    assert nego("offline-train", "--buffer", buffer.path, "--epochs", 60, *config).exit_code == 0
    assert nego("finetune", *config).exit_code == 0
    report = json.loads(
        nego("evaluate", "--model", "runs/trade-neutral", "--opponent", "greedy", "--json").stdout
    )
    gains = {player: figures["points_per_game"] for player, figures in report["overall"].items()}
    assert gains["agent"]["low"] > max(gains["clone"]["high"], 0)


def test_a_shipped_checkpoint_is_logged_and_fine_tuned(nego):
    assert nego("collect", "--game", "trade", "--behaviour", "trade-2m", "--games", 8).exit_code == 0
    with open("few.toml", "w") as file:
        file.write("games_per_epoch = 8\nupdates_per_epoch = 2")
    words = "--buffer", "buffers/trade.h5", "--opponent", "greedy", "--epochs", 1, "--config", "few.toml"
    assert nego("finetune", "--model", "trade-250k", *words).exit_code == 0
    assert load_agent("runs/trade-250k-finetuned").card.style == "neutral"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("demo --opponent nobody", "random, greedy, trader, constant, snapshot"),
        ("demo --game chess", "division, price, multi-issue, terms, trade"),
        ("demo --game price --model trade-1m", "another game"),
        ("demo --model trade-3m", "trade-1m, trade-250k, trade-2m"),
        ("evaluate --model trade-2m --opponent multi-issue", "another game"),
        ("evaluate --model multi-issue --scenarios 5", "or trade game, not the multi-issue"),
        ("collect --game trade --games 200000", "must be from 1 to"),
        ("collect --items 3", "no setting items"),
        ("collect --game trade --domain .", "for the multi-issue game"),
        ("ppo-train --timesteps 0", "must be above 0"),
        ("ppo-train --items 30", "must be from 1 to 6"),
        ("ppo-train --game division --items 3", "items are names"),
        ("chat --model trade-2m", "no words"),
    ],
)
def test_mistakes_are_named(nego, words, message):
    result = nego(*words.split())
    assert result.exit_code == 1 and message in result.stderr
