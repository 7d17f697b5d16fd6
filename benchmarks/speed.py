"""Times the package beside other libraries, on the same work and one thread each."""

import io
import json
import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from itertools import product
from pathlib import Path

import click
import numpy as np
import torch
from common import NEGO, with_range
from threadpoolctl import threadpool_limits

import nego_offline as nego
from nego_offline.agents.network import MoveNetwork
from nego_offline.arena.play import play
from nego_offline.buffer.sampling import Sampler
from nego_offline.core.game import Array, keep_freed_memory, stack_scenarios
from nego_offline.display import markdown
from nego_offline.files import write_text
from nego_offline.games.multi_issue.scripts import Tactic
from nego_offline.learning.algorithms import settings_for
from nego_offline.learning.dsac import DSAC

HASTES = (0.25, 1.0, 4.0)  # of NegMAS's Boulware, linear and conceder curves
Work = Callable[[], int]  # does some of the work, and returns how many units that was


def updates(buffer: nego.Buffer) -> tuple[Work, Work]:
    """Default updates beside d3rlpy's DiscreteSAC. Both draw their batches too, and have two critics."""
    import d3rlpy

    settings, rng = settings_for(buffer.game, device="cpu"), np.random.default_rng(0)
    buffer = buffer.observed_by(settings.observer)
    clone = MoveNetwork(buffer.observer, settings.architecture)
    learner = DSAC(buffer.observer, settings, {"clone": clone}, offline=True)
    mix, replay = [(Sampler(buffer.split("train")), settings.batch_size)], buffer.to_d3rlpy()
    layers = d3rlpy.models.VectorEncoderFactory([settings.width] * 2)
    algorithm = d3rlpy.algos.DiscreteSACConfig(
        batch_size=settings.batch_size,
        q_func_factory=d3rlpy.models.QRQFunctionFactory(n_quantiles=settings.quantiles),
        actor_encoder_factory=layers,
        critic_encoder_factory=layers,
    ).create()
    algorithm.build_with_dataset(replay)

    def ours() -> int:
        learner.train(mix, 100, 0, rng)
        return 100

    def theirs() -> int:
        return len([algorithm.update(replay.sample_transition_batch(settings.batch_size)) for _ in range(15)])

    return ours, theirs


def loads(buffer: nego.Buffer) -> tuple[Work, Work]:
    """Loads of a buffer and its table of episodes, beside d3rlpy's load of its own file."""
    import d3rlpy

    path = Path(str(buffer.path))
    nego.export(buffer, exported := path.with_name("d3rlpy.h5"))

    def theirs() -> int:
        with exported.open("rb") as file:
            d3rlpy.dataset.ReplayBuffer.load(file, d3rlpy.dataset.InfiniteBuffer())
        return 1

    return lambda: len([nego.load_buffer(path).episodes() for _ in range(5)]), theirs


def draw_evenly(masks: Array, rng: np.random.Generator) -> Array:
    """One of each row's true places, of which it has under 256."""
    counts, starts = np.einsum("ij->i", masks.view(np.uint8)), np.arange(0, masks.size, masks.shape[1])
    nth = (rng.random(len(masks)) * counts).astype(int)
    return np.flatnonzero(masks)[counts.cumsum(dtype=int) - counts + nth] - starts


def moves(buffer: nego.Buffer) -> tuple[Work, Work]:
    """Random division moves, beside OpenSpiel's bargaining. Both games end after ten turns."""
    import pyspiel

    keep_freed_memory()
    bargaining, game = pyspiel.load_game("bargaining"), nego.make_game("division", deadline=10)
    rng = np.random.default_rng(0)
    scenarios, dealt = game.draw_scenarios(1000, rng), bargaining.new_initial_state().legal_actions()

    def ours() -> int:
        made = 0
        for _ in range(50):
            state = game.init(rng.choice(scenarios, 8192))
            while games := len(state.turn):
                state = game.step(state, draw_evenly(game.legal(state), rng))
                state, made = state.take(~state.done), made + games
        return made

    def theirs() -> int:
        made = 0
        for _ in range(20_000):
            state = bargaining.new_initial_state()
            state.apply_action(random.choice(dealt))
            while not state.is_terminal():
                state.apply_action(random.choice(state.legal_actions()))
                made += 1
        return made

    return ours, theirs


def games(buffer: nego.Buffer) -> tuple[Work, Work]:
    """Multi-issue games beside NegMAS: every pair of three concession curves, on nine domains."""
    from negmas import SAOMechanism, TimeBasedConcedingNegotiator

    from nego_offline.interop.negmas_profiles import as_ufun

    game, rng = nego.make_game("multi-issue"), np.random.default_rng(0)
    domains = [nego.generate_domain(3 + seed % 3, seed=seed) for seed in range(9)]
    pairings = np.array(list(product(range(len(domains)), range(len(HASTES)), range(len(HASTES)))))
    scenarios = stack_scenarios([domain.scenario()[None] for domain in domains])
    ufuns = [[as_ufun(profile) for profile in domain.profiles] for domain in domains]

    def ours() -> int:
        rows = pairings.repeat(100, axis=0)
        return len(play(game, scenarios[rows[:, 0]], [Tactic(haste) for haste in HASTES], rows[:, 1:], rng))

    def theirs() -> int:
        for domain, *curves in pairings:
            mechanism = SAOMechanism(outcome_space=ufuns[domain][0].outcome_space, n_steps=game.rounds)
            for ufun, curve in zip(ufuns[domain], curves, strict=True):
                ufun.owner = None  # NegMAS warns when a ufun changes hands
                mechanism.add(TimeBasedConcedingNegotiator(offering_curve=1 / HASTES[curve]), ufun=ufun)
            mechanism.run()
        return len(pairings)

    return ours, theirs


def show_help() -> int:
    subprocess.run([NEGO, "--help"], capture_output=True, check=True)
    return 1


def rates(rounds: int, *sides: Work) -> list[list[float]]:
    """Each side's units a second, by round. They take turns, so that a busy moment slows both."""

    def rate(work: Work) -> float:
        started = time.perf_counter()
        return work() / (time.perf_counter() - started)

    _warm_up, *measured = ([rate(side) for side in sides] for _ in range(rounds + 1))
    return np.transpose(measured).tolist()


RACES = {race.__name__: race for race in (updates, loads, moves, games)}


@click.command(help=__doc__)
@click.option("--only", multiple=True, type=click.Choice(list(RACES)), help="[default: every race]")
@click.option("--rounds", type=click.IntRange(min=1), default=5, show_default=True)
@click.option("--json", "out", type=Path, default="build/speed.json", show_default=True)
def main(only: tuple[str, ...], rounds: int, out: Path) -> None:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        buffer = nego.build_buffer(Path(scratch, "buffer.h5"), dataset="dealornodeal")
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # d3rlpy logs to both
            races = {name: rates(rounds, *RACES[name](buffer)) for name in only or RACES}
    seconds = [1 / rate for rate in rates(rounds, show_help)[0]]
    write_text(out, json.dumps({"ours_and_theirs_per_second": races, "help_seconds": seconds}, indent=1))
    rows = []
    for name, (ours, theirs) in races.items():
        ratio = with_range(np.divide(ours, theirs), ".1f", np.median)
        rows.append([name, f"{np.median(ours):,.1f}", f"{np.median(theirs):,.3f}", ratio])
    click.echo(markdown(["work", "ours, a second", "theirs", "ratio"], rows))
    click.echo(f"\nnego --help takes {with_range(seconds, middle=np.median)} seconds. Wrote {out}.")


if __name__ == "__main__":
    main()
