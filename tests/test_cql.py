"""Conservative Q-learning and balanced replay, on the toy game."""

import numpy as np
import pytest
from toy_game import GAMBLE, SAFE, TOY, TOY_OBSERVER
from toy_training import FIRST_INPUTS, FIRST_MOVE, SMALL, gamble_chance

from nego_offline.agents.network import MoveNetwork, NetworkPlayer
from nego_offline.agents.weights import Architecture
from nego_offline.buffer.sampling import Sampler, TransitionSampler, draw_batch
from nego_offline.buffer.split import record
from nego_offline.learning.cql import CQL, CQLSettings
from nego_offline.learning.replay import replay_mix


def games(count, gambles, seed=0, odds=None):
    """Players who gamble with that chance, and then pick a door at random."""
    rng = np.random.default_rng(seed)
    scenarios = TOY.draw_scenarios(count, rng)
    if odds is not None:
        scenarios[:, 1] = rng.random(count) >= odds  # the draw now ignores the chance that is shown
    end = TOY.replay(scenarios, (rng.random((count, 3)) < [gambles, 0.5, 0.5]).astype(int))
    return record(TOY_OBSERVER, end.scenarios, end.moves, source="simulated", seats=np.zeros(count, int))


def trained(sampler, conservatism):
    settings = CQLSettings(
        **SMALL, ensemble=3, offline_epochs=8, least_epoch_size=8000, conservatism=conservatism
    )
    start = {"clone": MoveNetwork(TOY_OBSERVER, settings.architecture)}
    learner = CQL(TOY_OBSERVER, settings, start, offline=True)
    for epoch in range(settings.offline_epochs):
        learner.run_epoch(sampler, epoch)
    return learner


@pytest.mark.parametrize("sampler", [Sampler, TransitionSampler])
def test_the_ensemble_learns_each_moves_value_and_takes_only_the_good_gamble(sampler):
    learner = trained(sampler(games(8000, 0.4)), 0.02)
    assert NetworkPlayer(learner.actor, 0).act(FIRST_MOVE, np.random.default_rng(0)).tolist() == [
        SAFE,
        GAMBLE,
    ]
    values = learner.critic.move_scores(FIRST_INPUTS).detach().numpy()
    np.testing.assert_allclose(values, [[[5, 3], [5, 7]]] * 3, atol=0.7)


def test_an_ensembles_policy_is_the_mean_of_its_members():
    actor = MoveNetwork(TOY_OBSERVER, Architecture(), members=3)  # untrained, since trained members agree
    members = actor.log_policies(FIRST_INPUTS).exp()[:, :, GAMBLE]
    assert members.std(dim=0).min() > 0.005
    assert gamble_chance(actor) == pytest.approx(members.mean(dim=0).tolist(), abs=1e-6)


def test_the_conservative_term_distrusts_a_few_lucky_gambles():
    lucky = Sampler(games(4000, 0.01, odds=1))
    assert min(gamble_chance(trained(lucky, 0).actor)) > 0.9
    assert max(gamble_chance(trained(lucky, 1).actor)) < 0.1


def logged_batch(kind, logs, played):
    """The logs' share of a batch, and many transitions drawn from them."""
    rng = np.random.default_rng(0)
    (sampler, logged), _ = replay_mix(
        TOY_OBSERVER, CQLSettings(replay=kind, batch_size=100), logs, [played], rng
    )
    return logged / 100, draw_batch(TOY_OBSERVER, [(sampler, 4000)], rng)


def test_balanced_replay_draws_logged_moves_as_often_as_the_learner_now_makes_them():
    logs, played = games(8000, 0.2), games(2000, 0.8, seed=1)
    for kind, expected in (("uniform", 0.2), ("balanced", 0.8)):
        batch = logged_batch(kind, logs, played)[1]
        openings = batch.view.feature("at_table") == 0
        assert (batch.slots[openings] == GAMBLE).mean() == pytest.approx(expected, abs=0.07)


def test_balanced_replay_drops_the_logs_once_the_world_has_changed():
    logs, played = games(8000, 1, odds=1), games(500, 1, seed=1, odds=0)
    for kind, wins in (("uniform", 0.25), ("balanced", 0)):
        assert (logged_batch(kind, logs, played)[1].rewards > 0).mean() == pytest.approx(wins, abs=0.03)
