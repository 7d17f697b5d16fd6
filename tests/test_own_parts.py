"""A researcher's own player, policy, reward and algorithm, in every game."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import nego_offline
from nego_offline import NegoError
from nego_offline.agents.network import Inputs
from nego_offline.games import GAMES
from nego_offline.interop.gymnasium import make_env
from nego_offline.learning.algorithms import ALGORITHMS

SMALL = {"width": 16, "move_width": 8, "blocks": 1, "learning_rate": 0.01, "batch_size": 128}


@pytest.fixture(scope="module", params=GAMES)
def logs(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "logs.h5"
    return nego_offline.collect(
        path, game=request.param, behaviour="random", opponents="random", games=120, rounds=3
    )


def declining(game):
    return game.action_names.index(game.declining)


class Counter:
    """Counts its turns in each game, and checks the count against the moves so far."""

    checked = 0

    def act(self, view, rng):
        for memory, moves in zip(view.memory, view.history, strict=True):
            assert memory.setdefault("turns", 0) == (moves >= 0).sum() // 2
            memory["turns"] += 1
            Counter.checked += memory["turns"] > 1
        return view.best(view.actions % 30 + rng.random(view.actions.shape))


def test_a_player_remembers_each_game_and_seat_apart(logs, monkeypatch):
    monkeypatch.setattr(Counter, "checked", 0)
    player = Counter()
    ranking = nego_offline.tournament({"mine": player, "random": "random"}, buffer=logs.path)["ranking"]
    assert {row["player"] for row in ranking} == {"mine", "random"} and Counter.checked
    env = make_env(buffer=logs, opponent=player)
    for seed in range(5):
        (_, info), done = env.reset(seed=seed), False
        while not done:
            *_, done, _, info = env.step(info["action_mask"].nonzero()[0][-1])


def test_a_player_can_look_ahead_without_seeing_the_partners_secrets(logs):
    class Searcher:
        def act(self, view, rng):
            state = view.game.replay(view.scenarios, view.history)
            np.testing.assert_array_equal(view.game.legal(state), view.masks)
            np.testing.assert_array_equal(view.game.conceal(view.scenarios, state.seat), view.scenarios)
            seen.append(view.scenarios.tobytes())
            return view.best(rng.random(view.actions.shape))

    seen = []
    nego_offline.demo(Searcher(), opponent=Searcher(), game=logs.game, seed=2)
    assert len(set(seen)) == 2  # each side is shown a scenario of its own


def test_a_policy_sits_the_test_that_a_model_does(logs):
    def policy(observation, mask):
        assert observation.shape == (len(logs.observer.feature_names),) and mask.dtype == bool
        return declining(logs.game)

    result = nego_offline.evaluate(policy, buffer=logs.path, opponent="random")
    assert result["model"] == "policy" and result["overall"]["agent"]["agreement"]["mean"] == 0
    assert result["overall"]["random"]["agreement"]["mean"] > 0
    with pytest.raises(NegoError, match="action 0, which is not allowed"):
        nego_offline.evaluate(lambda observation, mask: 0, game=logs.game, opponent="random")


@pytest.mark.parametrize("name", ["DiscreteBC", "DiscreteCQL"])
def test_a_d3rlpy_algorithm_plays_its_own_choice_wherever_that_is_legal(buffer, name):
    import d3rlpy

    from nego_offline.agents.adapters import as_player
    from nego_offline.core.view import View

    d3rlpy.seed(0)
    algorithm, table = getattr(d3rlpy.algos, f"{name}Config")().create(), buffer.split("train").transitions
    algorithm.build_with_dataset(buffer.to_d3rlpy())
    masks, own = table["action_masks"][:40].copy(), algorithm.predict(table["observations"][:40])
    masks[np.arange(40), own] = np.arange(40) < 20
    chosen = as_player(algorithm, buffer.game).act(
        View.of(buffer.observer, table["observations"][:40], masks), None
    )
    assert (chosen[:20] == own[:20]).all() and masks[np.arange(40), chosen].all()
    assert nego_offline.demo(algorithm, game="division")["done"]


def test_an_environment_plays_a_buffers_scenarios_against_the_panel(buffer):
    env, held_out = (
        make_env(buffer=buffer.path, split="validation", opponent="panel"),
        buffer.episodes("validation"),
    )
    briefs = set(held_out.filter(regex="^count_").itertuples(index=False, name=None))
    counts = [env.observer.feature_names.index(f"count:{item}") for item in env.game.items]
    assert {tuple(4 * env.reset(seed=seed)[0][counts]) for seed in range(200)} == briefs


def love_of_declining(batch):
    return 10.0 * (batch.view.actions[np.arange(len(batch.slots)), batch.slots] == declining(batch.view.game))


def share_declined(model, game):
    """How often the network would decline. It is asked directly, since the rule filter may overrule it."""
    played = nego_offline.collect("played.h5", game=game, behaviour=model, opponents="random", games=40)
    played = played.observed_by(model.observer)
    table = played.split("train").transitions
    view = nego_offline.View.of(played.observer, table["observations"], table["action_masks"])
    scores = model.policy.log_policy(Inputs.of(view, "cpu")).detach().numpy()
    return (view.best(scores) == declining(game)).mean()


def test_an_agent_learns_from_a_reward_of_ones_own(logs):
    chosen = SMALL | {
        "clone_epochs": 1,
        "epochs": 4,
        "least_epoch_size": 2000,
        "offline_kl": 0.0,
        "planning": 0.0,
        "mandates": False,
        "discount": 0.0,
    }
    model = nego_offline.offline_train(logs, "mine", reward=love_of_declining, **chosen)
    assert (
        share_declined(model, logs.game)
        > 0.9
        > share_declined(nego_offline.offline_train(logs, "usual", **chosen), logs.game)
    )
    assert model.card.settings["reward"] == "test_own_parts:love_of_declining"
    with pytest.raises(NegoError, match="Give it again"):
        nego_offline.finetune(model)
    with pytest.raises(NegoError, match="one finite number"):
        nego_offline.offline_train(logs, "bad", reward=lambda batch: 1, **chosen)


def test_so_does_ppo():
    game = nego_offline.make_game("price", rounds=3)
    chosen = {"timesteps": 1800, "rollout_steps": 600, "batch_size": 100, "discount": 0.0, "width": 16}
    assert share_declined(nego_offline.ppo_train(game, reward=love_of_declining, **chosen), game) > 0.9


class Imitation(nego_offline.ActorCritic):
    """Learns to make the one move that its setting names."""

    class Settings(nego_offline.ActorCritic.Settings):
        favourite: int = 0

    def loss(self, batch, rng):
        inputs = Inputs.of(batch.view, self.device)
        loss = -self.actor.log_policy(inputs)[
            torch.as_tensor(batch.view.allowed) & (inputs.actions == self.settings.favourite)
        ].mean()
        return loss, {"surprise": loss}


def test_an_algorithm_of_ones_own_trains_fine_tunes_and_loads_without_its_code(logs, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(ALGORITHMS, "imitation", Imitation)  # so that it is taken out again
        nego_offline.register_algorithm("imitation", Imitation)
        chosen = SMALL | {"algo": "imitation", "clone_epochs": 1, "least_epoch_size": 2000}
        model = nego_offline.offline_train(
            logs, "run/offline", epochs=2, favourite=declining(logs.game), **chosen
        )
        tuned = nego_offline.finetune(model, epochs=1, games_per_epoch=8, updates_per_epoch=2)
        assert tuned.card.settings["favourite"] == declining(logs.game)
        with pytest.raises(NegoError, match="favourite must be of type int"):
            nego_offline.offline_train(logs, "bad", favourite="x", **chosen)
    assert share_declined(nego_offline.load_agent("run"), logs.game) > 0.9


def test_the_command_line_takes_parts_from_a_module(nego, sales_model, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("my_parts.py").write_text("imported = True\ndef leave(observation, mask):\n    return 3\n")
    result = nego(
        "--plugin", "my_parts", "tournament", "my_parts:leave", "linear", "--game", "price", "--json"
    )
    assert [row["player"] for row in json.loads(result.stdout)["ranking"]] == ["linear", "my_parts:leave"]
    assert sys.modules.pop("my_parts").imported
    typed = nego(
        "chat",
        "--model",
        sales_model.path,
        "--player",
        "hardliner",
        "--role",
        "buyer",
        "--listing-price",
        777,
        typed="",
    )
    assert "$777" in typed.stdout.split("agent>")[1]
    assert "Could not import nowhere" in nego("--plugin", "nowhere", "demo").stderr
