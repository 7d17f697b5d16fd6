"""The time until an agent passes the linear script on the panel: ours, MaskablePPO's and d3rlpy's.

Each starts from the same buffer, on one core. The clock counts processor seconds, and stops for the checks.
"""

import io
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click
import d3rlpy
import numpy as np
import torch
from gymnasium.wrappers import TransformReward
from sb3_contrib import MaskablePPO
from threadpoolctl import threadpool_limits

import nego_offline as nego
from nego_offline.agents.network import NetworkPlayer
from nego_offline.agents.weights import D3RLPY_NETWORK
from nego_offline.core.game import Array
from nego_offline.display import markdown
from nego_offline.evaluation.evaluation import Evaluation
from nego_offline.evaluation.evaluation_set import EvaluationSet
from nego_offline.evaluation.metrics import Results, average, with_margin
from nego_offline.evaluation.panel import find_opponents
from nego_offline.interop.gymnasium import make_env
from nego_offline.learning.algorithms import settings_for
from nego_offline.learning.d3rlpy import D3rlpyLearner
from nego_offline.progress import listening, untracked

FIRST_CHECK, GROWTH = 5.0, 1.25  # seconds, and the factor from one check's time to the next one's
FOR_EVER = 10**9  # steps
EXPLORATION = 0.1


class Stop(Exception):
    """A learner has passed, or is out of time."""


@dataclass
class Clock:
    """One learner's time, and its games on the panel at each check."""

    play: Callable[[Any], Results]
    goal: float
    cap: float
    seconds: float = 0.0
    checks: list[Results] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._due, self._since = FIRST_CHECK, time.process_time()

    @property
    def passed(self) -> bool:
        return bool(self.checks and self.checks[-1].payoff.mean() > self.goal)

    def tick(self, player: Callable[[], Any], last: bool = False) -> None:
        """Count the time since the last tick, and check the player if that is due."""
        self.seconds += time.process_time() - self._since
        if last or self.seconds >= min(self._due, self.cap):
            self.checks.append(self.play(player()))
            self._due = GROWTH * self.seconds
            if self.passed or self.seconds >= self.cap:
                raise Stop
        self._since = time.process_time()


def ours(buffer: nego.Buffer, clock: Clock, seed: int) -> None:
    """The default stages. A model is saved after each epoch."""
    run = Path(str(buffer.path)).with_name(f"run-{seed}")

    def track(epochs: range, _: str) -> Iterator[int]:
        for epoch in epochs:
            yield epoch
            with listening(track=untracked):  # a check has steps too
                clock.tick(lambda: nego.load_agent(run))

    with listening(track=track):
        model = nego.finetune(
            nego.offline_train(buffer, run / "offline", seed=seed), run / "finetuned", seed=seed
        )
    clock.tick(lambda: model, last=True)


@dataclass(frozen=True)
class Likeliest:
    """MaskablePPO's likeliest legal move, for a batch of games."""

    ppo: MaskablePPO

    def act(self, view: nego.View, rng: np.random.Generator) -> Array:
        return self.ppo.predict(view.observations, action_masks=view.masks, deterministic=True)[0]


def maskable_ppo(buffer: nego.Buffer, clock: Clock, seed: int) -> None:
    """Its defaults, without discount, on our environment against the league's kinds of script."""
    ppo = MaskablePPO("MlpPolicy", make_env(buffer, "mix"), gamma=1, seed=seed, device="cpu")

    def goes_on(*_: object) -> bool:
        clock.tick(lambda: Likeliest(ppo))
        return True

    ppo.learn(FOR_EVER, callback=goes_on)


def d3rlpy_cql(buffer: nego.Buffer, clock: Clock, seed: int) -> None:
    """DiscreteCQL with our settings for it, and then `fit_online` in that environment, on legal moves."""
    settings = settings_for(buffer.game, algo="d3rlpy:DiscreteCQL", seed=seed, device="cpu")
    learner, env = D3rlpyLearner(buffer.observer, settings, {}, offline=True), make_env(buffer, "mix")
    player, rng = NetworkPlayer(learner.saved_networks[D3RLPY_NETWORK], 0), settings.rng("explorer")
    logs = learner.sampler(buffer.split("train"))
    for epoch in range(learner.epochs):
        learner.run_epoch(logs, epoch)
        clock.tick(lambda: player)

    class Legal(d3rlpy.algos.Explorer):
        def sample(self, algo: Any, x: Any, step: int) -> Array:
            view = nego.View.of(buffer.observer, x, env.action_masks()[None])
            return (
                view.best(rng.random(view.actions.shape))
                if rng.random() < EXPLORATION
                else player.act(view, rng)
            )

    d3rlpy.seed(seed)
    env.reset(seed=seed)
    learner.algorithm.fit_online(
        TransformReward(env, lambda reward: float(reward) * buffer.game.reward_scale),
        explorer=Legal(),
        n_steps=FOR_EVER,
        update_interval=4,
        logger_adapter=d3rlpy.logging.NoopAdapterFactory(),
        show_progress=False,
        callback=lambda *_: clock.tick(lambda: player),
    )


LEARNERS = {"ours": ours, "MaskablePPO": maskable_ppo, "d3rlpy": d3rlpy_cql}


@click.command(help=__doc__)
@click.option("--dataset", default="craigslistbargain", show_default=True)
@click.option("--cap", default=180.0, show_default=True, help="The seconds after which a learner is stopped.")
@click.option("--only", multiple=True, type=click.Choice(list(LEARNERS)), help="[default: every learner]")
@click.option("--seed", default=0, show_default=True)
def main(dataset: str, cap: float, only: tuple[str, ...], seed: int) -> None:
    torch.set_num_threads(1)
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        buffer = nego.build_buffer(Path(scratch, "buffer.h5"), dataset=dataset)
        evaluation, panel = (
            Evaluation(EvaluationSet.held_out(buffer)),
            find_opponents(None, buffer.game, buffer),
        )

        def play(player: Any) -> Results:
            return evaluation.play_pooled({"": player}, panel)[""]

        def points(games: Results) -> str:
            return with_margin(average(games.scenario, games.payoff * buffer.game.points))

        linear = play(buffer.game.spec.scripts.baselines["linear"])
        rows = [["linear", "", points(linear)]]
        for name in only or LEARNERS:
            clock = Clock(play, linear.payoff.mean(), cap)
            with suppress(Stop), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                LEARNERS[name](buffer, clock, seed)
            seconds = f"{'' if clock.passed else 'not within '}{clock.seconds:.0f}"
            rows.append([name, seconds, points(max(clock.checks, key=lambda games: games.payoff.mean()))])
    click.echo(markdown(["learner", "seconds to pass", "points at its best check"], rows))


if __name__ == "__main__":
    main()
