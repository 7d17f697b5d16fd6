from dataclasses import replace

import numpy as np
import pytest
import torch
from toy_game import GAMBLE, SAFE, TOY_OBSERVER
from toy_training import (
    FIRST_INPUTS,
    FIRST_MOVE,
    SMALL,
    gamble_chance,
    logs_of_gamblers,
    trained,
    trained_clone,
    trained_neutral,
)

from nego_offline.agents.network import Inputs, MoveNetwork, NetworkPlayer
from nego_offline.agents.weights import Architecture
from nego_offline.buffer.sampling import Sampler, draw_batch
from nego_offline.core.mandate import Mandate, allowed_moves
from nego_offline.core.styles import style_weights
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.games.bargaining.scripts import BargainingScripts
from nego_offline.learning.algorithms import ALGORITHMS, settings_for
from nego_offline.learning.dsac import DSAC, DSACSettings, quantile_huber_gradient
from nego_offline.learning.selfplay import SelfPlay
from nego_offline.learning.settings import Settings


@pytest.fixture(scope="module")
def logs():
    return logs_of_gamblers()


@pytest.fixture(scope="module")
def clone(logs):
    return trained_clone(logs)


def test_the_written_out_gradient_of_the_move_scores_is_autograds(buffer):
    network = MoveNetwork(buffer.observer, Architecture(width=8, move_width=4), members=2)
    batch = draw_batch(buffer.observer, [(Sampler(buffer.split("train")), 16)], np.random.default_rng(0))
    inputs = Inputs.of(batch.view, network.device)
    made = torch.arange(len(batch.slots)), batch.slots
    fast, plain = (
        torch.autograd.grad(scores.square().sum(), list(network.parameters()))
        for scores in (
            network.move_scores(inputs)[:, *made],
            network.outputs(network.encode(inputs), inputs.moves[made]),
        )
    )
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("algo", ["bc", "dsac", "cql", "iql"])
def test_an_update_stays_on_its_device(logs, clone, algo, monkeypatch):
    """The meta device holds no values, so it refuses any read, and any sum with a tensor on the CPU."""
    monkeypatch.setattr(Settings, "torch_device", lambda _: torch.device("meta"))
    settings, rng = settings_for(None, algo=algo), np.random.default_rng(0)
    start = {} if algo == "bc" else {"start": {"clone": clone}, "offline": True}
    learner = ALGORITHMS[algo](TOY_OBSERVER, settings, **start)
    loss, figures = learner.loss(next(learner.batches([(logs, 8)], 1, rng)), rng)
    loss.backward()
    learner.after_update()
    assert all(tensor.is_meta for tensor in (loss, *figures.values()))


def test_the_clone_learns_how_often_the_logs_gamble(clone):
    assert gamble_chance(clone) == pytest.approx([0.4, 0.4], abs=0.05)


@pytest.mark.parametrize(("alpha", "choices"), [(0.1, [SAFE, SAFE]), (0.9, [GAMBLE, GAMBLE])])
def test_a_cautious_style_takes_neither_gamble_and_a_bold_one_both(logs, clone, alpha, choices):
    learner, view = trained(logs, clone, alpha, epochs=5), allowed_moves(FIRST_MOVE, Mandate(alpha=alpha))
    assert NetworkPlayer(learner.actor, 0).act(view, np.random.default_rng(0)).tolist() == choices


def test_the_neutral_style_takes_only_the_good_gamble_and_knows_the_odds(logs, clone):
    """In the logs a gamble earns 0.15 or 0.35, so this answer needs a policy better than theirs."""
    learner = trained_neutral(logs, clone)
    assert gamble_chance(learner.actor) == pytest.approx([0, 1], abs=0.15)
    quantiles = learner.critic.outputs(learner.critic.encode(FIRST_INPUTS), FIRST_INPUTS.moves[:, GAMBLE])[0]
    assert (quantiles > 5).float().mean(dim=1).tolist() == pytest.approx([0.3, 0.7], abs=0.08)
    assert quantiles[:, 4].max() < 1.5 and quantiles[:, -5].min() > 8.5


@pytest.mark.parametrize("fitted", [False, True])
def test_a_heavy_kl_term_holds_the_actor_to_the_clone(logs, clone, fitted):
    assert gamble_chance(trained(logs, clone, 0.9, kl=200, epochs=2, fitted=fitted).actor) == pytest.approx(
        gamble_chance(clone), abs=0.05
    )


def test_style_windows():
    returns = (np.arange(50) + 0.5) / 50
    for alpha in (0.1, 0.3, 0.5, 0.9):
        assert style_weights(alpha, 50) @ returns == pytest.approx(alpha)
    assert np.flatnonzero(style_weights(0.1, 51)).tolist() == list(range(11))
    assert style_weights(0.5, 51) == pytest.approx(np.full(51, 1 / 51))
    assert style_weights(0, 51)[0] == style_weights(1, 51)[-1] == 1


def test_the_written_out_gradient_is_that_of_the_quantile_huber_loss():
    generator = torch.Generator().manual_seed(0)
    predicted = (3 * torch.randn(2, 5, 51, generator=generator)).requires_grad_()
    samples = 3 * torch.randn(5, 51, generator=generator)
    errors = samples[:, None, :] - predicted[..., None]
    levels = (torch.arange(51)[:, None] + 0.5) / 51
    huber = torch.nn.functional.huber_loss(errors, torch.zeros_like(errors), reduction="none", delta=1.0)
    ((levels - (errors < 0).float()).abs() * huber).mean(dim=-1).sum().backward()
    torch.testing.assert_close(quantile_huber_gradient(predicted.detach(), samples), predicted.grad)


def test_folded_scores_equal_weighted_quantiles_and_padding_changes_nothing(buffer):
    view = draw_batch(buffer.observer, [(Sampler(buffer.split("train")), 20)], np.random.default_rng(0)).view
    inputs, weights = Inputs.of(view, torch.device("cpu")), torch.as_tensor(style_weights(0.2, 51))
    critic = MoveNetwork(buffer.observer, Architecture(), members=2, outputs=51)
    state = critic.encode(inputs)
    folded = inputs.by_slot(critic.scores(state, inputs, weights[None]))
    torch.testing.assert_close(folded[:, :, 0], critic.outputs(state, inputs.moves[:, 0]) @ weights)
    noisy = replace(view, moves=np.where(view.allowed, view.moves, np.float32(7)))
    torch.testing.assert_close(critic.encode(Inputs.of(noisy, critic.device)), state)


def test_self_play_turns_an_untrained_network_into_a_better_negotiator(buffer):
    observer, test_set = buffer.observer, EvaluationSet.held_out(buffer)
    settings = DSACSettings(
        **SMALL,
        finetune_kl=0,
        finetune_epochs=10,
        games_per_epoch=256,
        updates_per_epoch=50,
        opponents_per_epoch=8,
    )
    learner = DSAC(observer, settings, {"clone": MoveNetwork(observer, settings.architecture)}, offline=False)

    def earnings(player):
        return test_set.play(player, BargainingScripts.baselines["conceder"]).payoff.mean()

    before = earnings(NetworkPlayer(learner.actor))
    self_play = SelfPlay(learner, buffer.split("train"))
    for epoch in range(10):
        self_play.run_epoch(epoch)
    assert earnings(NetworkPlayer(learner.actor)) > before + 0.2
