"""Implicit Q-learning, on the toy game."""

import numpy as np
import pytest
from test_cql import games
from toy_game import TOY_OBSERVER
from toy_training import FIRST_INPUTS, SMALL, gamble_chance

from nego_offline.agents.network import MoveNetwork
from nego_offline.buffer.sampling import Sampler, TransitionSampler
from nego_offline.learning.iql import IQL, IQLSettings


def trained(sampler=Sampler, **chosen):
    settings, logs = IQLSettings(**SMALL, heads=0, offline_epochs=4, **chosen), sampler(games(8000, 0.4))
    learner = IQL(TOY_OBSERVER, settings, {"clone": MoveNetwork(TOY_OBSERVER, settings.architecture)}, True)
    for epoch in range(settings.offline_epochs):
        learner.run_epoch(logs, epoch)
    return learner.critic.move_scores(FIRST_INPUTS).detach().numpy(), gamble_chance(learner.actor)


@pytest.mark.parametrize("sampler", [Sampler, TransitionSampler])
def test_a_high_expectile_sees_past_the_logs_wrong_doors_and_takes_only_the_good_gamble(sampler):
    values, (at_bad_odds, at_good_odds) = trained(sampler, expectile=0.9)
    np.testing.assert_allclose(values, [[[5, 0.9 * 3], [5, 0.9 * 7]]] * 2, atol=0.5)
    assert at_bad_odds < 0.1 and at_good_odds > 0.9


def test_with_the_mean_and_no_weights_it_values_and_clones_the_logged_play():
    values, chances = trained(expectile=0.5, inverse_temperature=0.0)
    np.testing.assert_allclose(values, [[[5, 0.5 * 3], [5, 0.5 * 7]]] * 2, atol=0.5)
    assert chances == pytest.approx([0.4, 0.4], abs=0.07)
