"""Simulated shops with categories, ageing and stock, where the truth is known. No person took part.

Each shop's 3,000 listings are logged, `nego run` learns from them, and its agent then meets new buyers.
"""

from pathlib import Path
from typing import Any

import click
import numpy as np
from common import stored
from market import EXAMPLES, as_a_shop_keeps, show
from simulated_shop import Policy, Shop, by_agent

import nego_offline as nego
from nego_offline.evaluation.metrics import ratio, with_margin

OUT = Path("runs/shops")
LOGGED, TRUTH = 3000, 30_000  # listings
# By a case's name: its kind of shop, who sold in its logs, and any setting of the run.
CASES: dict[str, tuple[int, str, dict[str, float]]] = {
    **{f"habit-{kind}": (kind, "habit", {}) for kind in range(1, 6)},
    **{f"thresholds-{kind}": (kind, "thresholds", {}) for kind in (6, 7)},
    **{f"agent-{kind}": (kind, "agent", {}) for kind in (1, 2)},
    "agent-3-too-firm": (3, "agent", {"firmness": 1}),
}


def logged_seller(kind: int, who: str, rng: np.random.Generator) -> Policy:
    """One by habit, the best thresholds with some whim, or the agent that learned from the first."""
    shop = Shop.numbered(kind)
    if who == "agent":
        measured(f"habit-{kind}")
        return by_agent(nego.load_agent(OUT / f"habit-{kind}"), rng)
    return shop.by_habit(rng) if who == "habit" else shop.by_rules(*shop.best_rules(rng), whim=0.04)


def measured(case: str) -> dict[str, Any]:
    """The verdict of a run on a case's logs, with the true change in total profit."""

    def measure() -> dict[str, Any]:
        kind, who, settings = CASES[case]
        shop, rng = Shop.numbered(kind), np.random.default_rng([*case.encode()])
        logs = shop.logs(shop.listings(LOGGED, rng), seller := logged_seller(kind, who, rng), rng)
        given: dict[str, Any] = {"side": "seller", "context": "category,days_listed", **settings}
        result = nego.run(OUT / case, logs=logs, resume=True, **given)
        listings, agent = shop.listings(TRUTH, rng), by_agent(nego.load_agent(OUT / case), rng)
        own, logged = (shop.run(listings, each)[0].sum() for each in (agent, seller))
        return result["from_logs"]["seller"] | {"truth": own / logged - 1}

    return stored(OUT / f"{case}.json", measure)


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)))
def verdicts(cases: tuple[str, ...]) -> None:
    """Each verdict on the change in total profit, beside the truth."""
    rows = []
    for case in cases or CASES:
        change, truth = (found := measured(case))["change"], found["truth"]
        estimate = "{mean:+.1%} ({low:+.1%} to {high:+.1%})".format_map(change)
        rows.append(
            [case, found["verdict"], estimate, f"{truth:+.1%}", change["low"] <= truth <= change["high"]]
        )
    show(["shop", "verdict", "estimated change", "true", "the interval holds it"], rows)


@main.command()
@click.option("--listings", "count", default=2000, show_default=True)
def profit(count: int) -> None:
    """Total profit in conversations, as a share of that of the best thresholds by category and age."""
    rows = []
    for case, (kind, who, _) in list(CASES.items())[:3]:
        shop, rng = Shop.numbered(kind), np.random.default_rng([kind, *b"profit"])
        measured(case)
        listings, sellers = shop.listings(count, rng), [by_agent(nego.load_agent(OUT / case))]
        sellers += [logged_seller(kind, who, rng), shop.by_rules(*shop.best_rules(rng))]
        *profits, best = (shop.run(listings, each)[0] for each in sellers)
        rows.append([case, *(with_margin(ratio(np.arange(count), 100 * each, best)) for each in profits)])
    show(["shop", "the agent, in %", "the logged seller"], rows)


@main.command()
def example() -> None:
    """Write the made-up shop in examples/."""
    shop, rng = Shop.numbered(101), np.random.default_rng(0)
    logs = shop.logs(shop.listings(500, rng), shop.by_habit(rng), rng)
    for name, table in zip(("offers", "listings"), as_a_shop_keeps(logs), strict=True):
        title = f"Made-up {name} of a simulated shop. No person took part.\n"
        (EXAMPLES / f"made-up-shop-{name}.csv").write_text(
            title + table.to_csv(index=False, lineterminator="\n")
        )


if __name__ == "__main__":
    main()
