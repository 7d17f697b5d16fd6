"""Training by PPO, from nothing to a model's folder."""

import io
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from pathlib import Path

import numpy as np

from ...agents.lineup import Lineup
from ...agents.model import Model
from ...agents.rosters import baselines
from ...arena.metrics import face
from ...buffer.contents import Buffer
from ...errors import MissingExtra
from ...games import game_in_words
from ...games.base import Game
from ...games.scenarios import Scenarios
from ..folders import claim, retire_model
from ..journal import Job, Journal
from ..mining import drawn_scenarios, mine_templates, sample_scenarios
from ..stages import model_card, play_inputs
from .settings import PPOSettings

EVALUATION_SCENARIOS = 64
Watcher = Callable[[dict[str, float]], None]  # is given each epoch's figures


def train_ppo(
    game: Game,
    settings: PPOSettings,
    out: Path,
    job: Job,
    buffer: Buffer | None = None,
    scenarios: Scenarios | None = None,
    opponents: Lineup | None = None,
    watchers: Sequence[Watcher] = (),
) -> Model:
    """Of a `buffer` it takes the training scenarios and the wordings, and none of the moves."""
    try:
        with redirect_stderr(io.StringIO()):  # sb3 imports d3rlpy's old Gym, which prints a notice
            from .learner import PPO
    except ModuleNotFoundError as error:
        raise MissingExtra("PPO", "ppo") from error

    with claim(out, job.reuse):
        card = model_card(buffer, settings, "ppo")
        inputs = {
            "game": game_in_words(game),
            "buffer": card.buffer_sha256,
            **play_inputs(scenarios, opponents),
        }
        journal = Journal(out, settings, inputs, job)
        scenarios = scenarios or (buffer.scenarios("train") if buffer else None)
        learner = PPO(game, settings, scenarios.tables if scenarios else None, opponents)
        words = (mine_templates(buffer), sample_scenarios(buffer)) if buffer else ({}, drawn_scenarios(game))
        model = Model(game, card, settings.architecture, {"actor": learner.actor}, *words, out)
        epochs = math.ceil(settings.timesteps / learner.epoch_steps)
        if not journal.log:  # so that even the first epoch can be interrupted
            retire_model(out)
            model.save()

        def run_epoch(epoch: int) -> dict[str, float]:
            figures = learner.run_epoch(epoch)
            if learner.completes(settings.eval_interval, epoch) or epoch == epochs - 1:
                figures |= measure(model)
            for watch in watchers:
                watch(figures)
            return figures

        journal.run(learner, model, epochs, run_epoch)
        return journal.finish(model)


def measure(model: Model) -> dict[str, float]:
    """Points a game against each baseline and itself, on scenarios that are the same for every run."""
    game, rng = model.game, np.random.default_rng([*b"learning curve"])
    scenarios = game.draw_scenarios(EVALUATION_SCENARIOS, rng)
    return {
        f"against_{name}": float(face(game, model, opponent, scenarios, rng).payoff.mean()) * game.points
        for name, opponent in {**baselines(game), "itself": model}.items()
    }


@contextmanager
def tensorboard(folder: Path) -> Iterator[Watcher]:
    try:
        from torch.utils.tensorboard import SummaryWriter
    except ImportError as error:
        raise MissingExtra("TensorBoard", "tensorboard") from error

    def watch(figures: dict[str, float]) -> None:
        for name, figure in figures.items():
            writer.add_scalar(name, figure, figures["timesteps"])

    with SummaryWriter(folder) as writer:
        yield watch
