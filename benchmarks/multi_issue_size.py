"""Time and memory on Energy, the largest of the ANAC domains."""

import resource
import sys
import time

import click
import numpy as np
import torch
from anac_field import genius_domain

from nego_offline import Agent, Negotiation, load_agent
from nego_offline.agents.multi_issue.side import Move, Side
from nego_offline.reports.tables import table

REPEATS = 20


class Timed(Agent):
    """Times a move from the partner's bid to its own."""

    def __init__(self, agent: Agent) -> None:
        super().__init__()
        self._agent = agent
        self.seconds: list[float] = []

    def respond(self, side: Side) -> Move:
        started = time.perf_counter()
        move = self._agent.respond(side)
        move = side.bid_near(move) if isinstance(move, float) else move
        self.seconds.append(time.perf_counter() - started)
        return move


@click.command()
def main() -> None:
    """Prints the last table of docs/results-multi-issue.md."""
    torch.set_num_threads(1)
    model, loads, games, moves = load_agent("multi-issue"), [], [], []
    for seed in range(REPEATS):
        genius_domain.cache_clear()
        started = time.perf_counter()
        domain = genius_domain("Energy")
        opposition = domain.opposition
        loads.append(time.perf_counter() - started)
        game, agents = Negotiation(domain=domain, seed=seed), [Timed(model), Timed(model)]
        for agent in agents:
            game.add(agent)
        started = time.perf_counter()
        game.run()
        games.append(time.perf_counter() - started)
        moves += [seconds for agent in agents for seconds in agent.seconds]

    kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    times = {"loading, with the opposition": loads, "a move": moves, "a domain's first game": games}
    rows = [
        [name, *(f"{1000 * seconds:.1f}" for seconds in np.percentile(sample, [50, 2.5, 97.5]))]
        for name, sample in times.items()
    ]
    click.echo(f"{domain.outcome_count:,} outcomes, opposition {opposition:.3f}.\n")
    click.echo(table(["milliseconds", "median", "2.5%", "97.5%"], rows))
    click.echo(f"\nPeak memory, torch included: {kilobytes / 2**20:.2f} GB.")


if __name__ == "__main__":
    main()
