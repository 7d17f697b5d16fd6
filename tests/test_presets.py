"""alpha-Nego as published, by one switch."""

from pathlib import Path

import pytest

import nego_offline
from nego_offline import NegoError

SHORT = {
    "clone_epochs": 1,
    "offline_epochs": 1,
    "epoch_size": 64,
    "updates_per_epoch": 2,
    "games_per_epoch": 8,
}


def test_the_preset_lasts_through_both_stages_and_keeps_a_model_at_each_mark(buffer):
    start = nego_offline.offline_train(buffer, "offline", preset="Alpha-Nego", style="aggressive", **SHORT)
    model = nego_offline.finetune(start, "tuned", epochs=2, stages=[1], **SHORT)
    published = {"heads": 4, "blocks": 2, "kappa": 1, "target_samples": 51, "style_strength": 1, "alpha": 0.9}
    published |= {"batch_size": 32, "learning_rate": 1e-4, "self_share": 0.2, "snapshot_share": 0.5}
    assert model.card.settings.items() >= published.items()
    assert start.card.settings["stages"] == [100, 500, 1100]
    assert (model.mandate, model.partner, model.observer.id()) == (None, None, "division-v1")
    assert nego_offline.load_agent("tuned").card.firmness == 0
    assert nego_offline.load_agent("tuned/epoch-1").weights_sha256 != model.weights_sha256
    assert not Path("tuned/epoch-2").exists()


def test_a_model_of_another_shape_keeps_its_networks_and_is_told_so(nego, model):
    Path("short.toml").write_text("updates_per_epoch = 2\ngames_per_epoch = 8")
    words = (
        "--model",
        model.path,
        "--preset",
        "alpha-nego",
        "--config",
        "short.toml",
        "--epochs",
        1,
        "--out",
        "t",
    )
    assert "keeps its own networks" in nego("finetune", *words).stderr
    tuned = nego_offline.load_agent("t")
    assert (tuned.architecture, tuned.card.firmness, tuned.card.settings["kappa"]) == (
        model.architecture,
        0,
        1,
    )


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [({"preset": "beta"}, "Unknown preset"), ({"preset": "alpha-nego", "algo": "cql"}, "is of dsac")],
)
def test_a_preset_that_cannot_be_is_refused(buffer, chosen, cause):
    with pytest.raises(NegoError, match=cause):
        nego_offline.offline_train(buffer, "out", **chosen)
