"""Plays the shipped multi-issue agent in a round-robin with ANAC agents, which NegMAS referees."""

import zlib
from functools import partial
from itertools import combinations, product
from typing import Any

import click
import pandas as pd
from anac import ANAC_2013, HELD_OUT, SEEN, genius_domain
from common import in_parallel, jobs_option, over_rows

from nego_offline import load_agent
from nego_offline.display import markdown
from nego_offline.evaluation.metrics import with_margin
from nego_offline.games.multi_issue.scripts import MultiIssueScripts
from nego_offline.interop.anac import anac_agents
from nego_offline.interop.referee import referee

ROUNDS, FIELD = 30, SEEN + HELD_OUT
SCRIPTS = "boulware", "closer"  # each takes our agent's seat in turn


def play_domain(model: str, name: str) -> pd.DataFrame:
    """A row for each side of each game. Every pair plays with each profile and each opener."""
    domain = genius_domain(name)
    rows: list[tuple[str, str, float]] = []
    agents: dict[str, Any] = {**anac_agents(), **MultiIssueScripts.baselines, model: load_agent(model)}
    pairs = [*combinations(FIELD, 2), *product((model, *SCRIPTS), FIELD)]
    for pair, order, sides in product(pairs, (1, -1), (1, -1)):
        names, seed = pair[::order], zlib.crc32(f"{domain.name} {order} {sides}".encode())
        verdict = referee([agents[each] for each in names], domain.profiles[::sides], ROUNDS, seed)
        rows += zip(names, names[::-1], verdict.payoffs, strict=True)
    return pd.DataFrame(rows, columns=["player", "opponent", "payoff"]).assign(domain=name)


def standing(games: pd.DataFrame, ours: str, field: list[str]) -> list[str]:
    """Our utility in that field, and our lead over the best other, which each bootstrap draw chooses anew."""
    players = [ours, *field]
    among = games[games.player.isin(players) & games.opponent.isin(players)]
    means = among.pivot_table("payoff", "domain", "player")[players]
    others = means[field].mean()
    lead = over_rows(means.to_numpy(), lambda mean: 100 * (mean[0] / mean[1:].max() - 1))
    return [
        with_margin(over_rows(means[ours].to_numpy()), 3),
        f"{others.idxmax()}, {others.max():.3f}",
        "{mean:+.1f}% ({low:+.1f} to {high:+.1f})".format(**lead),
    ]


@click.command(help=__doc__)
@click.option("--model", default="multi-issue", show_default=True)
@jobs_option
def main(model: str, jobs: int) -> None:
    games = pd.concat(in_parallel(jobs, partial(play_domain, model), ANAC_2013))
    rows = [
        [name, title, *standing(games, name, field)]
        for title, field in (("all", FIELD), ("held out", HELD_OUT))
        for name in (model, *SCRIPTS)
    ]
    click.echo(markdown(["in our seat", "field", "utility", "best of the others", "lead"], rows))


if __name__ == "__main__":
    main()
