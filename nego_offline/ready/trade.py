"""The recipes of the ready trade models."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.model import SHIPPED, Model, load_agent
from ..core.game import Array
from ..core.view import View
from ..games.trade.firm import FirmObserver, conduct
from ..games.trade.game import ACCEPT, TradeGame
from ..games.trade.observer import TradeObserver
from ..games.trade.scripts import Trader
from ..learning.algorithms import settings_for
from ..learning.checkpoints import Job
from ..learning.ppo.settings import PPOSettings
from ..workflow.playing import collect
from ..workflow.stages import train_ppo
from ..workflow.training import offline_train

GAME = TradeGame()
STEPS = {"trade-250k": 250_000, "trade-1m": 1_000_000, "trade-2m": 2_000_000}
SELFISH = {"timesteps": 200_000, "goodwill": 0.0, "learning_rate": 1e-3, "entropy": 0.004, "discount": 0.99}
TEMPERATURE = 0.25  # above 0, or trade-firm could deadlock with itself


def checkpoint(name: str, folder: Path, /, **settings: Any) -> Model:
    """Run PPO with its defaults. A short run is a prefix of a long one, so all are checkpoints of one run."""
    chosen = settings_for(GAME, PPOSettings, **{"timesteps": STEPS[name], "eval_interval": 50_000} | settings)
    return train_ppo(GAME, chosen, folder / "ppo", Job(resume=True))


class Teacher:
    """A script for each kind of partner. PPO from scratch never learns to probe one that takes any gain."""

    observer = FirmObserver

    def __init__(self, exploiter: Model) -> None:
        self._exploiter = replace(exploiter, card=replace(exploiter.card, temperature=0.0))

    def act(self, view: View, rng: np.random.Generator) -> Array:
        view, first = conduct(view), TradeObserver(view.game)
        probe = view.best(view.move_feature("bargain") + 1e-9 * view.move_feature("pass"))
        seen = np.column_stack([view.feature(name) for name in first.feature_names])
        exploit = self._exploiter.act(View.of(first, seen, view.masks), rng)
        plain, erratic = view.feature("partner_never_slips") > 0, view.feature("partner_wavers") > 0.3
        # An erratic partner takes some turns to show itself, and its gifts should not wait for that.
        gift = (exploit == ACCEPT) & (view.feature("offered_gain") > 0) & (view.feature("progress") < 0.15)
        return np.select([gift, plain, erratic], [exploit, probe, exploit], Trader().act(view, rng))


def firm(name: str, folder: Path, /, games: int = 12_000, clone_epochs: int = 180, **settings: Any) -> Model:
    """Clone the teacher, then continue with selfish PPO. `settings` are PPO's."""
    exploiter, clone = load_agent(SHIPPED / "trade-2m"), folder.resolve() / "clone"
    shape: dict[str, Any] = asdict(exploiter.architecture) | {"observer": FirmObserver.id()}
    chosen = settings_for(GAME, PPOSettings, **SELFISH | shape | {"start": str(clone)} | settings)
    if not (logs := folder / "logs.h5").exists():
        collect(logs, game=GAME, behaviour=Teacher(exploiter), games=games)
    offline_train(logs, clone, algo="bc", epochs=clone_epochs, learning_rate=4e-3, resume=True, **shape)
    model = train_ppo(GAME, chosen, folder / "ppo", Job(resume=True))
    shareable = model.card.settings | {"start": clone.name}  # which names no folder of this machine
    return replace(model, card=replace(model.card, temperature=TEMPERATURE, settings=shareable))
