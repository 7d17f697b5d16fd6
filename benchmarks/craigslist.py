"""Measures the CraigslistBargain figures of docs/results-price.md: three seeds of each style.

Each model comes from a real `nego run`, which is timed. Runs that are already in --out are kept.
"""

import time
from itertools import product
from pathlib import Path

import click
import numpy as np
from study import SEEDS, Study, jobs_option

from nego_offline.agents.conversation import Conversation
from nego_offline.arena.metrics import Results, scenario_ids, summarise
from nego_offline.games.brief import briefs_of
from nego_offline.games.price import PriceGame
from nego_offline.learning.evaluation import CLONE
from nego_offline.learning.styles import STYLES
from nego_offline.reports.tables import metrics_table, table, with_margin

CAREFUL, NEUTRAL, BOLD = (f"fine-tuned {style}" for style in STYLES)


def through_text(study: Study) -> tuple[Results, list[float]]:
    """The neutral agents against the panel's clone in live talks, and the seconds that each reply took.

    The agents keep their default floor. The clone has none, though like them it never goes back on a price.
    """
    game, dialogues = PriceGame(), study.evaluation.buffer.split("validation").dialogues
    scenarios = dialogues["scenario"]
    rows: list[tuple[float, ...]] = []
    seconds = []
    for at, side in product(np.unique(scenario_ids(game, scenarios), return_index=True)[1], (0, 1)):
        briefs = briefs_of(game, scenarios[at], dialogues["title"][at])
        model, seed = study.models[f"{NEUTRAL}/{SEEDS[at % len(SEEDS)]}"], 2 * int(at) + side
        own, other = briefs[side], briefs[1 - side]
        agent = model.negotiate(own, seed)
        clone = Conversation(game, study.panel[CLONE], {}, other, seed, 0 if other.selling else 1e12)
        text = clone.reply(None).text if side else None
        while not (agent.done and clone.done):
            started = time.perf_counter()
            text = agent.reply(text).text
            seconds.append(time.perf_counter() - started)
            text = clone.reply(text).text
        if agent.deal != clone.deal:
            raise click.ClickException(f"The two sides heard different deals: {agent.turns}")
        agreed, price = agent.deal is not None, agent.deal or np.nan
        payoffs = np.nan_to_num(game.price_payoffs(scenarios[at : at + 1], np.array([[price]]))[0, 0])
        outcome = payoffs[side], payoffs[1 - side], agreed, agreed, len(agent.turns)
        rows.append((len(rows) // 2, *outcome, price / own.listing_price, own.selling))
    return Results(*map(np.array, zip(*rows, strict=True))), seconds


def by_role(study: Study) -> str:
    players = {
        row: study.games(row, CLONE) for row in (NEUTRAL, "offline neutral", CLONE, "hardliner", "linear")
    }
    rows = []
    for name, results in (players | {"humans, with each other": study.evaluation.logged()}).items():
        roles = [summarise(results.take(rows), study.points) for rows in (results.selling, ~results.selling)]
        rows.append(
            [name, *(with_margin(role[m]) for role in roles for m in ("agreement", "points_per_deal"))]
        )
    return table(["player", "seller: agreement", "points a deal", "buyer: agreement", "points a deal"], rows)


@click.command(help=__doc__)
@click.option("--out", type=click.Path(path_type=Path), default="runs/benchmark/price", show_default=True)
@jobs_option
def main(out: Path, jobs: int) -> None:
    study = Study("craigslistbargain", out, jobs)
    figure, script = study.figure, study.best_script
    talks, seconds = through_text(study)
    reply = "{:.1f}, {:.1f}".format(*np.percentile(seconds, [50, 99]) * 1000)
    rows = [
        study.parser_row("0.91"),
        [
            "fine-tuned neutral against the clone, agreement",
            "0.80",
            *figure("agreement", NEUTRAL, None, CLONE),
        ],
        ["the same, points a deal", "7.0", *figure("points_per_deal", NEUTRAL, None, CLONE)],
        [
            f"fine-tuned neutral - best script ({script}), points a game",
            "0",
            *figure("points_per_game", NEUTRAL, script),
        ],
        ["conservative - neutral, agreement", "0", *figure("agreement", CAREFUL, NEUTRAL)],
        ["neutral - aggressive, agreement", "0", *figure("agreement", NEUTRAL, BOLD)],
        ["neutral - conservative, points a deal", "0", *figure("points_per_deal", NEUTRAL, CAREFUL)],
        ["aggressive - neutral, points a deal", "0", *figure("points_per_deal", BOLD, NEUTRAL)],
        *study.cost_rows(),
        ["a reply, median and 99th percentile in ms", "50", reply, ""],
    ]
    live = {f"{NEUTRAL}, through text": study.evaluation.figures(talks)}
    low, high = study.evaluation.usual_prices
    parts = (
        f"{study.heading()} Usual prices run from {low:.0%} to {high:.0%} of the listing.",
        table(["measure", "target", "measured", "by seed"], rows),
        metrics_table(study.table()),
        metrics_table(live | study.table(CLONE)),
        by_role(study),
        study.by_opponent(),
    )
    click.echo("\n\n".join(parts))


if __name__ == "__main__":
    main()
