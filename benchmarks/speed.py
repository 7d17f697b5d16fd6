"""Times the package beside its peers, on the same work and one thread each."""

import io
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch
from study import NEGO
from threadpoolctl import threadpool_limits

from nego_offline import build_buffer, generate_domain, load_buffer
from nego_offline.agents.multi_issue.tactics import Tactic
from nego_offline.agents.network import MoveNetwork
from nego_offline.arena.play import play
from nego_offline.buffer.contents import Buffer
from nego_offline.buffer.sampling import Sampler
from nego_offline.files import write_text
from nego_offline.games.bargaining import BargainingState
from nego_offline.games.base import NO_MOVE, Array, stack_scenarios
from nego_offline.games.division import DivisionGame
from nego_offline.games.multi_issue.game import MultiIssueGame
from nego_offline.interop.d3rlpy import export_d3rlpy
from nego_offline.learning.dsac import DSAC
from nego_offline.learning.settings import Settings
from nego_offline.reports.tables import table

HELP_SECONDS, HEAVY = 0.3, {"torch", "spacy", "d3rlpy"}
HASTES = (0.25, 1.0, 4.0)  # of NegMAS's Boulware, linear and conceder curves


@dataclass(frozen=True)
class Race:
    """Each side does some of the work, and returns how many units that was."""

    unit: str
    peer_name: str
    target: int
    ours: Callable[[], int]
    peer: Callable[[], int]


def updates(buffer: Buffer, scratch: Path) -> Race:
    """Both draw their batches too, and have two critics."""
    import d3rlpy

    game, settings, rng = buffer.game, Settings(device="cpu"), np.random.default_rng(0)
    learner = DSAC(game, settings, settings.offline_kl, MoveNetwork(game, settings.architecture))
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

    def peer() -> int:
        return len([algorithm.update(replay.sample_transition_batch(settings.batch_size)) for _ in range(15)])

    return Race("updates", "d3rlpy DiscreteSAC", 20, ours, peer)


def loads(buffer: Buffer, scratch: Path) -> Race:
    """Ours also reads the held-out splits, the masks and the transcripts, and checks them."""
    import d3rlpy

    export_d3rlpy(buffer, exported := scratch / "d3rlpy.h5")

    def ours() -> int:
        return len([load_buffer(str(buffer.path)) for _ in range(5)])

    def peer() -> int:
        with exported.open("rb") as file:
            d3rlpy.dataset.ReplayBuffer.load(file, d3rlpy.dataset.InfiniteBuffer())
        return 1

    return Race("buffer loads", "d3rlpy's v2 file", 100, ours, peer)


def draw_evenly(masks: Array, rng: np.random.Generator) -> Array:
    """One of each row's true places, of which it has under 256."""
    counts, starts = np.einsum("ij->i", masks.view(np.uint8)), np.arange(0, masks.size, masks.shape[1])
    nth = (rng.random(len(masks)) * counts).astype(int)
    return np.flatnonzero(masks)[counts.cumsum(dtype=int) - counts + nth] - starts


def moves(buffer: Buffer, scratch: Path) -> Race:
    """Each move lists the legal actions, draws one evenly, and plays it. Both games end after ten turns."""
    import pyspiel

    theirs, game, rng = pyspiel.load_game("bargaining"), DivisionGame(10), np.random.default_rng(0)
    scenarios, dealt = game.draw_scenarios(1000, rng), theirs.new_initial_state().legal_actions()

    def ours() -> int:
        made = 0
        for _ in range(50):
            state: BargainingState = game.init(rng.choice(scenarios, 8192))
            while games := len(state.turn):
                state = game.step(state, draw_evenly(game.legal(state), rng))
                state, made = state.take(~state.done), made + games
        return made

    def peer() -> int:
        made = 0
        for _ in range(20_000):
            state = theirs.new_initial_state()
            state.apply_action(random.choice(dealt))
            while not state.is_terminal():
                state.apply_action(random.choice(state.legal_actions()))
                made += 1
        return made

    return Race("random division moves", "OpenSpiel bargaining", 5, ours, peer)


def games(buffer: Buffer, scratch: Path) -> Race:
    """Every pair of three concession curves, for 30 rounds, on domains of three to five issues."""
    from negmas import SAOMechanism, TimeBasedConcedingNegotiator

    from nego_offline.interop.negmas_profiles import as_ufun

    game, rng = MultiIssueGame(), np.random.default_rng(0)
    domains = [generate_domain(3 + seed % 3, seed=seed) for seed in range(9)]
    pairings = np.array(list(product(range(len(domains)), range(len(HASTES)), range(len(HASTES)))))
    scenarios = stack_scenarios([domain.scenario()[None] for domain in domains])
    ufuns = [[as_ufun(profile) for profile in domain.profiles] for domain in domains]

    def ours() -> int:
        rows = pairings.repeat(100, axis=0)
        played = play(game, scenarios[rows[:, 0]], [Tactic(haste) for haste in HASTES], rows[:, 1:], rng)
        return int((played[:, 0] != NO_MOVE).sum())

    def peer() -> int:
        for domain, *curves in pairings:
            mechanism = SAOMechanism(outcome_space=ufuns[domain][0].outcome_space, n_steps=game.rounds)
            for ufun, curve in zip(ufuns[domain], curves, strict=True):
                ufun.owner = None  # NegMAS warns when a ufun changes hands
                mechanism.add(TimeBasedConcedingNegotiator(offering_curve=1 / HASTES[curve]), ufun=ufun)
            mechanism.run()
        return len(pairings)

    return Race("scripted multi-issue games", "NegMAS", 100, ours, peer)


RACES = {race.__name__: race for race in (updates, loads, moves, games)}


def rate(work: Callable[[], int]) -> float:
    started = time.perf_counter()
    return work() / (time.perf_counter() - started)


def spread(values: Any) -> dict[str, float]:
    return {"median": float(np.median(values)), "least": float(min(values)), "most": float(max(values))}


def run(race: Race, rounds: int) -> dict[str, Any]:
    """The sides take turns, so that a busy moment slows both. The first round only warms the caches."""
    ours, peer = np.array([(rate(race.ours), rate(race.peer)) for _ in range(rounds + 1)])[1:].T
    return {
        "work": race.unit,
        "peer": race.peer_name,
        "ours_per_second": spread(ours),
        "peer_per_second": spread(peer),
        "ratio": spread(ours / peer),
        "target": race.target,
        "met": bool(np.median(ours / peer) >= race.target),
    }


def time_help(rounds: int) -> dict[str, Any]:
    def show(*flags: str) -> str:
        command = [sys.executable, *flags, str(NEGO), "--help"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    heavy = HEAVY & {line.rpartition("|")[2].strip() for line in show("-X", "importtime").splitlines()}
    seconds = spread([1 / rate(lambda: len([show()])) for _ in range(rounds)])
    met = seconds["median"] < HELP_SECONDS and not heavy
    return {"seconds": seconds, "heavy_imports": sorted(heavy), "target": HELP_SECONDS, "met": met}


def shown(figure: dict[str, float], with_range: bool = False) -> str:
    median, least, most = (f"{float(f'{value:.3g}'):,.10g}" for value in figure.values())
    return f"{median} ({least} to {most})" if with_range else median


@click.command(help=__doc__)
@click.option("--only", multiple=True, type=click.Choice(list(RACES)), help="[default: every race]")
@click.option("--rounds", type=click.IntRange(min=1), default=5, show_default=True)
@click.option("--json", "out", type=click.Path(path_type=Path), default="build/speed.json", show_default=True)
def main(only: tuple[str, ...], rounds: int, out: Path) -> None:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        buffer = build_buffer(Path(scratch, "buffer.h5"), dataset="dealornodeal")
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # d3rlpy logs to both
            races = [run(RACES[name](buffer, Path(scratch)), rounds) for name in only or RACES]
    start = time_help(rounds)
    write_text(out, json.dumps({"races": races, "help": start}, indent=1))

    verdict = {True: "met", False: "missed"}
    rows = [
        [
            race["work"],
            shown(race["ours_per_second"]),
            race["peer"],
            shown(race["peer_per_second"]),
            shown(race["ratio"], with_range=True),
            f"{race['target']}, {verdict[race['met']]}",
        ]
        for race in races
    ]
    click.echo(table(["work", "ours, a second", "peer", "its, a second", "ratio", "target"], rows))
    seconds, heavy = shown(start["seconds"], with_range=True), ", ".join(start["heavy_imports"]) or "none"
    click.echo(f"\nnego --help: {seconds} seconds, and {heavy} of torch, spaCy and d3rlpy imported.")
    click.echo(f"Its target is {HELP_SECONDS}, {verdict[start['met']]}. Wrote {out}.")


if __name__ == "__main__":
    main()
