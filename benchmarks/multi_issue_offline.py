"""Learning from logs alone, on the ANAC 2013 domains."""

from itertools import cycle
from pathlib import Path

import click
import numpy as np
from anac_field import ANAC_2013, genius_domain
from cases import Case, earned, over_cases, run_all
from study import jobs_option

from nego_offline.agents.network import NetworkPlayer
from nego_offline.buffer.contents import Buffer
from nego_offline.reports.tables import table, with_margin

OPPONENTS = "boulware TheFawkes tit-for-tat Atlas3 linear ParsCat".split()
BAND = 0.7, 0.85  # what the logged behaviour should earn, of the best script's payoff
PLAYERS = "behaviour", "clone", "best script", "CQL", "DSAC"


def measure(case: Case, folder: Path) -> dict[str, float]:
    cql, dsac = (case.train(folder, algo, algo=algo) for algo in ("cql", "dsac"))
    return {
        "behaviour": earned(case.logs(folder)),
        "clone": case.payoff(NetworkPlayer(dsac.networks["clone"])),
        "best script": max(case.scripts.values()),
        "CQL": case.payoff(cql),
        "DSAC": case.payoff(dsac),
    }


def blend(logs: Buffer) -> str:
    shares = logs.episodes()["origin"].value_counts(normalize=True)
    return ", ".join(f"{share:.0%} {name}" for name, share in shares.items())


@click.command()
@click.option("--out", type=Path, default="runs/multi-issue-offline", show_default=True)
@jobs_option
def main(out: Path, jobs: int) -> None:
    """Prints the offline tables of docs/results-multi-issue.md."""
    cases = [Case(genius_domain(name), opponent) for name, opponent in zip(ANAC_2013, cycle(OPPONENTS))]
    payoffs = np.array([[row[name] for name in PLAYERS] for row in run_all(measure, cases, out, jobs)])
    shares = payoffs[:, 0] / payoffs[:, PLAYERS.index("best script")]
    kept = payoffs[(BAND[0] <= shares) & (shares <= BAND[1])]
    click.echo(f"The behaviour is within the band in {len(kept)} of {len(cases)} cases. Over those:\n")
    rows = [
        [
            name,
            with_margin(over_cases(kept[:, n])),
            with_margin(over_cases(kept[:, [n, 0]], lambda mean: 100 * (mean[0] / mean[1] - 1)), 0),
            f"{(kept[:, n] >= 1.15 * kept[:, 0]).sum()} of {len(kept)}",
        ]
        for n, name in enumerate(PLAYERS)
    ]
    click.echo(table(["player", "utility", "% above the behaviour", "cases 15% above"], rows) + "\n")
    rows = [
        [case.name, blend(case.logs(out / case.name)), f"{share:.0%}", *(f"{payoff:.2f}" for payoff in row)]
        for case, share, row in zip(cases, shares, payoffs, strict=True)
    ]
    click.echo(table(["case", "logs of", "behaviour / best script", *PLAYERS], rows))


if __name__ == "__main__":
    main()
