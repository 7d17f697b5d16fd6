import numpy as np
import pytest
import torch
from toy_game import GAMBLE, SAFE, Gamble

from nego_offline.agents.network import Architecture, Inputs, MoveNetwork, NetworkPlayer
from nego_offline.agents.rosters import BASELINES
from nego_offline.arena.metrics import face
from nego_offline.buffer.sampling import Sampler, draw_batch
from nego_offline.buffer.split import record
from nego_offline.games.view import View
from nego_offline.learning.cloning import Cloner
from nego_offline.learning.dsac import DSAC, quantile_huber_gradient
from nego_offline.learning.selfplay import SelfPlay
from nego_offline.learning.settings import Settings
from nego_offline.learning.styles import style_weights

TOY = Gamble()
SMALL = {
    "width": 16,
    "move_width": 16,
    "blocks": 1,
    "batch_size": 128,
    "learning_rate": 5e-3,
    "device": "cpu",
}
OPENINGS = TOY.init(np.array([[0.3, 0], [0.7, 0]]))
FIRST_MOVE = View.of(TOY, TOY.observe(OPENINGS), TOY.legal(OPENINGS))
FIRST_INPUTS = Inputs.of(FIRST_MOVE, torch.device("cpu"))


@pytest.fixture(scope="module")
def logs():
    """Players who gamble 40% of the time, and then pick a door at random."""
    rng = np.random.default_rng(0)
    moves = rng.random((8000, 3)) < [0.4, 0.5, 0.5]
    end = TOY.finish(TOY.draw_scenarios(8000, rng), moves.astype(int))
    return Sampler(record(TOY, end.scenarios, end.moves, source="simulated", seats=np.zeros(8000, int)))


@pytest.fixture(scope="module")
def clone(logs):
    cloner = Cloner(TOY, Settings(**SMALL, clone_epochs=4))
    for epoch in range(4):
        cloner.run_epoch(logs, epoch)
    return cloner.clone


def trained(logs, clone, alpha, kl=0.05):
    learner = DSAC(TOY, Settings(**SMALL, alpha=alpha, offline_epochs=10), kl, clone)
    for epoch in range(10):
        learner.run_epoch(logs, epoch)
    return learner


def gamble_chance(network):
    return network.log_policy(FIRST_INPUTS).exp()[:, GAMBLE].tolist()


def test_the_clone_learns_how_often_the_logs_gamble(clone):
    assert gamble_chance(clone) == pytest.approx([0.4, 0.4], abs=0.05)


@pytest.mark.parametrize(
    ("alpha", "choices"), [(0.1, [SAFE, SAFE]), (0.5, [SAFE, GAMBLE]), (0.9, [GAMBLE, GAMBLE])]
)
def test_each_style_takes_the_gambles_that_it_should(logs, clone, alpha, choices):
    """In the logs a gamble earns 0.15 or 0.35, so the neutral answer needs a policy better than theirs."""
    learner = trained(logs, clone, alpha)
    assert NetworkPlayer(learner.actor, 0).act(FIRST_MOVE, np.random.default_rng(0)).tolist() == choices
    if alpha == 0.5:
        quantiles = learner.critic.outputs(
            learner.critic.encode(FIRST_INPUTS), FIRST_INPUTS.moves[:, GAMBLE]
        )[0]
        assert (quantiles > 5).float().mean(dim=1).tolist() == pytest.approx([0.3, 0.7], abs=0.08)
        assert quantiles[:, 4].max() < 1.5 and quantiles[:, -5].min() > 8.5


def test_a_heavy_kl_term_holds_the_actor_to_the_clone(logs, clone):
    assert gamble_chance(trained(logs, clone, 0.9, kl=200).actor) == pytest.approx(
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
    view = draw_batch(buffer.game, [(Sampler(buffer.split("train")), 20)], np.random.default_rng(0)).view
    inputs, weights = Inputs.of(view, torch.device("cpu")), torch.as_tensor(style_weights(0.2, 51))
    critic = MoveNetwork(buffer.game, Architecture(), members=2, outputs=51)
    state = critic.encode(inputs)
    folded = critic.scores(state, inputs.moves, weights)
    torch.testing.assert_close(folded[:, :, 5], critic.outputs(state, inputs.moves[:, 5]) @ weights)
    noisy = inputs._replace(moves=inputs.moves.masked_fill(~inputs.allowed[:, :, None], 7.0))
    torch.testing.assert_close(critic.encode(noisy), state)


def test_self_play_turns_an_untrained_network_into_a_better_negotiator(buffer):
    game, scenarios = buffer.game, buffer.split("validation").dialogues["scenario"]
    settings = Settings(
        **SMALL, finetune_epochs=10, games_per_epoch=256, updates_per_epoch=50, opponents_per_epoch=8
    )
    learner = DSAC(game, settings, 0.0, MoveNetwork(game, settings.architecture))

    def earnings(player):
        return face(game, player, BASELINES["conceder"], scenarios, np.random.default_rng(0)).payoff.mean()

    before = earnings(NetworkPlayer(learner.actor))
    self_play = SelfPlay(learner, buffer.split("train"))
    for epoch in range(10):
        self_play.run_epoch(epoch)
    assert earnings(NetworkPlayer(learner.actor)) > before + 0.2
