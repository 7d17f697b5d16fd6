import json
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from nego_offline import NegoError, load_agent, ppo_train
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.files import sha256
from nego_offline.games import GAMES
from nego_offline.games.trade.game import ACCEPT, TradeGame
from nego_offline.games.trade.scripts import Constant, TradeScripts

NEGO = Path(sys.executable).with_name("nego")


@pytest.fixture
def quick():
    Path("quick.toml").write_text("rollout_steps = 120\nwidth = 16\nopponents_per_epoch = 4\nrounds = 3")
    return "ppo-train", "--config", "quick.toml", "--selfplay-interval", 120


def metrics(folder):
    return [json.loads(line) for line in Path(folder, "metrics.jsonl").read_text().splitlines()]


def test_it_learns_to_take_everything_from_a_partner_that_accepts_anything():
    game, pushover = TradeGame(deadline=6, items=2, max_stock=2), Constant(ACCEPT)
    settings = {"timesteps": 18_000, "rollout_steps": 1200, "batch_size": 200, "opponents_per_epoch": 1}
    model, test_set = ppo_train(game, "model", opponent=pushover, **settings), EvaluationSet.of(game)
    everything = (test_set.tables[:, ::-1, 0] * test_set.tables[:, :, 1]).sum(axis=2).mean()
    learned, constant = (
        test_set.play(player, pushover).payoff.mean() for player in (model, TradeScripts.others["constant"])
    )
    assert learned > 0.95 * everything > constant and metrics("model")[0]["points_per_game"] < everything / 2


@pytest.mark.parametrize("game", GAMES)
def test_every_game_is_trained_evaluated_and_shown(nego, quick, game):
    result = nego(*quick, "--game", game, "--timesteps", 240, "--eval-interval", 1000, "--save-path", "model")
    assert "against random" in result.stderr
    assert [row["snapshots"] for row in metrics("model")] == [1, 2] and load_agent("model").game.rounds == 3
    words = "--model", "model", "--opponent", "random"
    assert "| agent " in nego("evaluate", *words).stdout
    assert "Gains: " in nego("demo", *words).stdout


def test_a_buffer_gives_it_scenarios_and_words(nego, camping_model):
    Path("few.toml").write_text("rollout_steps = 100\ntimesteps = 100")
    words = "ppo-train", "--buffer", camping_model.card.buffer, "--config", "few.toml"
    assert "another game: division, not the trade game" in nego(*words, "--game", "trade").stderr
    model = load_agent(json.loads(nego(*words, "--json").stdout)["model"])
    assert model.game == camping_model.game and model.templates == camping_model.templates
    report = json.loads(nego("evaluate", "--model", model.path, "--opponent", "linear", "--json").stdout)
    assert "clone" not in report["overall"] and not report["simulated"]


def test_a_model_with_no_buffer_chats(nego, quick):
    nego(*quick, "--game", "price", "--timesteps", 100, "--out", "model")
    assert "agent> " in nego("chat", "--model", "model", "--explain", "--seed", 0, typed="hello\n").stdout


def test_a_run_in_stages_and_killed_ends_with_the_same_weights(nego, quick):
    nego(*quick, "--timesteps", 480, "--out", "whole", "--tensorboard")
    nego(*quick, "--timesteps", 100, "--out", "halves")
    assert "already holds a model" in nego(*quick, "--out", "halves").stderr
    assert "another game" in nego(*quick, "--out", "halves", "--resume", "--items", 2).stderr
    with subprocess.Popen(
        [
            NEGO,
            *map(str, quick),
            "--eval-interval",
            "1",
            "--timesteps",
            "99999",
            "--out",
            "halves",
            "--resume",
        ],
        stderr=subprocess.PIPE,
        text=True,
    ) as training:
        assert any("steps" in line for line in training.stderr)
        training.kill()
    nego(*quick, "--timesteps", 480, "--out", "halves", "--resume")
    assert sha256(Path("whole/weights.safetensors")) == sha256(Path("halves/weights.safetensors"))

    board = EventAccumulator("whole/tensorboard").Reload().Scalars("points_per_game")
    logged = [(row["timesteps"], row["points_per_game"]) for row in metrics("whole")]
    np.testing.assert_allclose([(event.step, event.value) for event in board], logged, rtol=1e-6)


def test_ctrl_c_leaves_a_model_that_plays_without_sb3(quick):
    words = [NEGO, *map(str, quick), "--eval-interval", "1", "--out", "model"]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a job in the background ignores it
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as training:
        assert any("steps" in line for line in training.stderr)
        training.send_signal(signal.SIGINT)
        assert "Traceback" not in training.stderr.read() and training.wait() == 130
    assert not load_agent("model").card.finished

    without = "import sys; sys.modules.update(sb3_contrib=None, stable_baselines3=None); "
    commands = "['demo', '--model', 'model'], standalone_mode=False", "['ppo-train']"
    program = without + "from nego_cli.main import main; " + "; ".join(f"main({c})" for c in commands)
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "Gains: " in result.stdout and "[ppo]" in result.stderr and result.returncode == 1


def test_it_goes_on_from_a_model_of_its_own_observer_and_shape():
    short = {"timesteps": 80, "rollout_steps": 80, "learning_rate": 1e-9}
    model = ppo_train(out="model", start="trade-firm", observer="trade-firm-v1", **short)
    before = load_agent("trade-firm").policy.state_dict()
    for name, weights in model.policy.state_dict().items():
        np.testing.assert_allclose(weights, before[name], atol=1e-6)
    for wrong in {"start": "trade-firm"}, {"start": "trade-2m", "width": 8}:
        with pytest.raises(NegoError, match="cannot start from"):
            ppo_train(out="other", **wrong, **short)
