"""The shipped agent in a round-robin that NegMAS referees."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import combinations, product
from pathlib import Path
from typing import Any

import click
import pandas as pd
import torch
from anac_field import ANAC_2013, HELD_OUT, SEEN, genius_domain, match
from cases import GAME, over_cases
from study import jobs_option

from nego_offline import Agent, load_agent
from nego_offline.agents.model import WEIGHTS
from nego_offline.agents.multi_issue.agent import ScriptedAgent
from nego_offline.agents.rosters import baselines
from nego_offline.files import sha256
from nego_offline.interop.outsiders import outsiders
from nego_offline.reports.tables import table, with_margin

FIELD = SEEN + HELD_OUT
SCRIPTS = "boulware", "closer"  # each takes our agent's seat in turn


@cache
def entrant(name: str) -> Agent:
    if name in SCRIPTS:
        return ScriptedAgent(baselines(GAME)[name])
    return outsiders()[name] if name in FIELD else load_agent(name)


def play_domain(pairs: list[tuple[str, str]], out: Path, domain: str) -> list[dict[str, Any]]:
    def key(name: str) -> str:
        """Other weights need other games."""
        return name if name in (*FIELD, *SCRIPTS) else sha256(load_agent(name).path / WEIGHTS)[:12]

    keys = {name: key(name) for name in {name for pair in pairs for name in pair}}
    return [
        row
        for a, b in pairs
        for row in match(
            {a: entrant(a), b: entrant(b)}, genius_domain(domain), out / domain / f"{keys[a]} {keys[b]}.json"
        )
    ]


def by_domain(games: pd.DataFrame) -> pd.DataFrame:
    """Mean utility, with a column for each player, the best first."""
    means = games.pivot_table("payoff", "domain", "player")
    return means[means.mean().sort_values(ascending=False).index]


def ranking(games: pd.DataFrame) -> str:
    means = by_domain(games)
    rows = [
        [
            name,
            "seen" * (name in SEEN) + "held out" * (name in HELD_OUT),
            with_margin(over_cases(means[name].to_numpy()), 3),
            f"{games.agreed[games.player == name].mean():.2f}",
            (games.failure[games.player == name] != "").sum(),
        ]
        for name in means
    ]
    return table(["player", "in training", "utility", "agreement", "forfeits"], rows)


def lead(games: pd.DataFrame, ours: str) -> list[str]:
    """Over the best of the others, which is chosen anew in each bootstrap draw."""
    means = by_domain(games)
    others = means.drop(columns=ours)
    margin = over_cases(means[[ours, *others]].to_numpy(), lambda mean: 100 * (mean[0] / mean[1:].max() - 1))
    return [
        with_margin(over_cases(means[ours].to_numpy()), 3),
        f"{list(means).index(ours) + 1} of {means.shape[1]}",
        f"{others.columns[0]}, {others.mean().max():.3f}",
        "{mean:+.1f}% ({low:+.1f} to {high:+.1f})".format(**margin),
    ]


@click.command()
@click.option("--model", default="multi-issue", show_default=True)
@click.option("--out", type=Path, default="runs/multi-issue-tournament", show_default=True)
@jobs_option
def main(model: str, out: Path, jobs: int) -> None:
    """Prints the tournament's tables in docs/results-multi-issue.md."""
    pairs = [*combinations(FIELD, 2), *product((model, *SCRIPTS), FIELD)]
    with ProcessPoolExecutor(jobs, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        games = pd.DataFrame(
            [row for rows in pool.map(partial(play_domain, pairs, out), ANAC_2013) for row in rows]
        )

    def among(*names: str) -> pd.DataFrame:
        return games[games.player.isin(names) & games.opponent.isin(names)]

    click.echo(f"{len(among(model, *FIELD)) // 2:,} games.\n\n{ranking(among(model, *FIELD))}\n")
    rows = [
        [name, title, *lead(among(name, *field), name)]
        for title, field in (("all", FIELD), ("held out", HELD_OUT))
        for name in (model, *SCRIPTS)
    ]
    click.echo(table(["in our seat", "field", "utility", "place", "best of the others", "lead"], rows))


if __name__ == "__main__":
    main()
