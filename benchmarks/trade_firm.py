"""Makes the shipped trade-firm in OUT/trade-firm: a clone of a teacher, which selfish PPO then trains."""

from contextlib import chdir
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch

import nego_offline as nego
from nego_offline.core.game import Array
from nego_offline.core.view import View
from nego_offline.games.trade.firm import FirmObserver, conduct
from nego_offline.games.trade.game import ACCEPT
from nego_offline.games.trade.observer import TradeObserver
from nego_offline.games.trade.scripts import Trader

LOGGED_GAMES, STEPS = 12_000, 200_000
TEMPERATURE = 0.25  # above 0, or it could deadlock with itself


class Teacher:
    """A script for each kind of partner. From nothing, PPO never learns to probe one that takes any gain."""

    observer = FirmObserver

    def __init__(self) -> None:
        model = nego.load_agent("trade-2m")
        self._model = replace(model, card=replace(model.card, temperature=0.0))

    def act(self, view: View, rng: np.random.Generator) -> Array:
        view, first = conduct(view), TradeObserver(view.game)
        probe = view.best(view.move_feature("bargain") + 1e-9 * view.move_feature("pass"))
        seen = np.column_stack([view.feature(name) for name in first.feature_names])
        exploit = self._model.act(View.of(first, seen, view.masks), rng)
        plain, erratic = view.feature("partner_never_slips") > 0, view.feature("partner_wavers") > 0.3
        # An erratic partner takes some turns to show itself, and its gifts should not wait for that.
        gift = (exploit == ACCEPT) & (view.feature("offered_gain") > 0) & (view.feature("progress") < 0.15)
        return np.select([gift, plain, erratic], [exploit, probe, exploit], Trader().act(view, rng))


@click.command(help=__doc__)
@click.option("--out", type=Path, default="runs/trade-firm", show_default=True)
def main(out: Path) -> None:
    torch.set_num_threads(1)
    out.mkdir(parents=True, exist_ok=True)
    shared: dict[str, Any] = asdict(nego.load_agent("trade-2m").architecture) | {
        "observer": FirmObserver.id(),
        "resume": True,
    }
    with chdir(out):  # so that the model's settings name no folder above it
        if not Path("logs.h5").exists():
            nego.collect("logs.h5", game="trade", behaviour=Teacher(), games=LOGGED_GAMES)
        nego.offline_train("logs.h5", "clone", algo="bc", clone_epochs=180, learning_rate=4e-3, **shared)
        tuning: dict[str, Any] = {"goodwill": 0.0, "learning_rate": 1e-3, "entropy": 0.004, "discount": 0.99}
        model = nego.ppo_train(out="ppo", start="clone", timesteps=STEPS, **tuning, **shared)
        replace(model, card=replace(model.card, temperature=TEMPERATURE), path=Path("trade-firm")).save()


if __name__ == "__main__":
    main()
