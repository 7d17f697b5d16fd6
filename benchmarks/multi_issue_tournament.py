"""Plays the shipped multi-issue agent in a round-robin with ANAC agents, which NegMAS referees."""

import zlib
from collections.abc import Iterable
from functools import partial
from itertools import combinations, product
from pathlib import Path
from typing import Any

import click
import pandas as pd
from anac import ANAC_2013, HARD, OTHER_YEARS, genius_domain
from common import in_parallel, jobs_option, over_rows, stored

from nego_offline import load_agent
from nego_offline.display import markdown
from nego_offline.evaluation.metrics import with_margin
from nego_offline.games.multi_issue.scripts import MultiIssueScripts
from nego_offline.interop.anac import anac_agents
from nego_offline.interop.referee import referee
from nego_offline.ready.multi_issue import HELD_OUT, SEEN

ROUNDS, FIELD = 30, SEEN + HELD_OUT
BASELINES = "multi-issue", "closer"  # each takes our agent's seat in turn
FIELDS = {"all": FIELD, "held out": HELD_OUT, "hard": HARD}
DOMAINS = {"ANAC 2013": ANAC_2013, "other years": OTHER_YEARS}


def play_domain(out: Path, seated: list[str], name: str) -> pd.DataFrame:
    """A row for each side of each game. Every pair plays with each profile and each opener."""
    domain, scripts = genius_domain(name), MultiIssueScripts.baselines
    ours: dict[str, Any] = {each: scripts.get(each) or load_agent(each) for each in seated}
    agents = anac_agents() | ours

    def play(pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str, float]]:
        rows: list[tuple[str, str, float]] = []
        for pair, order, sides in product(pairs, (1, -1), (1, -1)):
            names, seed = pair[::order], zlib.crc32(f"{domain.name} {order} {sides}".encode())
            verdict = referee([agents[each] for each in names], domain.profiles[::sides], ROUNDS, seed)
            rows += zip(names, names[::-1], verdict.payoffs, strict=True)
        return rows

    rows = stored(out / name / "field.json", partial(play, combinations(FIELD, 2)))
    for each, player in ours.items():
        record = out / name / f"{Path(each).name} {zlib.crc32(f'{each} {_identity(player)}'.encode())}.json"
        rows += stored(record, partial(play, product([each], FIELD)))
    return pd.DataFrame(rows, columns=["player", "opponent", "payoff"]).assign(domain=name)


def _identity(player: Any) -> str:
    """What its games rest on: a model's weights, or a script's settings."""
    return getattr(player, "fingerprint", None) or repr(player)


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


def gain_over(games: pd.DataFrame, ours: str, other: str, field: list[str]) -> str:
    """Our utility less that of another player in our seat, paired by domain."""
    means = games[games.opponent.isin(field)].pivot_table("payoff", "domain", "player")
    return with_margin(over_rows((means[ours] - means[other]).to_numpy()), 3) if ours != other else ""


@click.command(help=__doc__)
@click.option("--model", default="multi-issue-2", show_default=True)
@click.option("--out", type=Path, default="runs/multi-issue-tournament", help="Keeps the games played.")
@jobs_option
def main(model: str, out: Path, jobs: int) -> None:
    seated = list(dict.fromkeys([model, *BASELINES]))
    for title, domains in DOMAINS.items():
        games = pd.concat(in_parallel(jobs, partial(play_domain, out, seated), domains))
        rows = [
            [name, kind, *standing(games, name, field), gain_over(games, name, "closer", field)]
            for kind, field in FIELDS.items()
            for name in seated
        ]
        columns = ["in our seat", "field", "utility", "best of the others", "lead", "utility over closer's"]
        click.echo(f"{title}\n\n{markdown(columns, rows)}\n")


if __name__ == "__main__":
    main()
