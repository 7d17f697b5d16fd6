"""Each short cut of an update gives what the plain way would."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from test_conformance import every_observer, random_play

from nego_offline.agents.network import Inputs, MoveNetwork
from nego_offline.buffer.sampling import Sampler, TransitionSampler
from nego_offline.core.mandate import allowed_moves
from nego_offline.core.view import View
from nego_offline.learning import dsac
from nego_offline.learning.algorithms import settings_for
from nego_offline.learning.mandates import Mandates

CPU = torch.device("cpu")


def learner_of(buffer, **chosen):
    chosen = settings_for(buffer.game, batch_size=16, width=8, move_width=4, **chosen)
    clone = MoveNetwork(buffer.observer, chosen.architecture, seed=1)
    actor = MoveNetwork(buffer.observer, chosen.architecture, seed=2)
    return dsac.DSAC(buffer.observer, chosen, {"clone": clone, "actor": actor}, offline=True)


@every_observer
@settings(max_examples=3)
@given(seed=st.integers(0, 2**32))
def test_an_outline_leaves_a_network_the_same_moves_with_the_same_features(game, observer, seed):
    rng = np.random.default_rng(seed)
    for state in random_play(game, seed)[:6]:
        if not len((live := state.take(~state.done)).turn):
            break
        full, outline = (
            of(observer, observer.observe(live), game.legal(live)) for of in (View.of, View.outline)
        )
        for name in {*outline.outlined, observer.move_feature_names[-1]}:
            difference = outline.move_feature(name) - full.move_feature(name)
            assert np.abs(difference[full.allowed]).max() < 1e-5
        mandate = Mandates(0.5, 0.5).of(full, rng.random((4, len(live.turn))))
        plain, fast = (vars(Inputs.of(allowed_moves(view, mandate), CPU)) for view in (full, outline))
        torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("sampler", [Sampler, TransitionSampler])
def test_batches_get_the_same_targets_together_as_one_by_one(buffer, sampler, monkeypatch):
    learner, mix = learner_of(buffer, mandates=False), [(sampler(buffer.split("train")), 16)]

    def targets():
        drawn = learner.batches(mix, 5, np.random.default_rng(0))
        return [(inputs.observations, inputs.games, inputs.packed, *rest) for inputs, *rest in drawn]

    together = targets()
    monkeypatch.setattr(dsac, "PREPARED_ROWS", 1)
    assert len(together) == 5
    torch.testing.assert_close(together, targets())


@pytest.mark.parametrize("fitted", [False, True])
def test_the_actors_written_out_gradient_is_autograds(buffer, fitted):
    learner, rng = learner_of(buffer, fitted_actor=fitted, offline_kl=0.3), np.random.default_rng(0)
    batch = next(learner.batches([(Sampler(buffer.split("train")), 16)], 1, rng))
    inputs, entropy = batch.inputs, learner.settings.entropy
    log_policy, log_clone = learner.actor.log_policy(inputs), learner.clone.log_policy(inputs)
    values = inputs.by_slot(batch.values[None])[0] * inputs.allowed
    if fitted:
        best = ((values + 0.3 * log_clone) / (entropy + 0.3)).softmax(dim=1)
        losses = -best * log_policy
    else:
        losses = log_policy.exp() * (0.3 * (log_policy - log_clone) + entropy * log_policy - values)
    weights = list(learner.actor.parameters())
    plain = torch.autograd.grad(losses.sum(dim=1).mean(), weights)
    assert max(each.abs().max() for each in plain) > 1e-3
    torch.testing.assert_close(
        torch.autograd.grad(learner.loss(batch, rng)[0], weights), plain, atol=1e-6, rtol=1e-4
    )


def test_every_sample_of_a_return_is_kept_as_often_as_any_other():
    rng, samples = np.random.default_rng(0), torch.arange(51)[None]
    kept = torch.cat([dsac._thinned(samples, 8, rng) for _ in range(3000)])
    assert kept.flatten().bincount() / 3000 == pytest.approx([8 / 51] * 51, abs=0.03)
    assert dsac._thinned(samples[:, :3], 8, rng).tolist() == [[0, 1, 2]]
