"""A seller's logs from simulated markets, where the truth is known. These are no results against people.

python benchmarks/market.py earnings
"""

from itertools import product
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from simulated_market import InBatches, Market, Seller, Threads, in_conversations, thresholds

import nego_offline as nego
from nego_offline.display import labelled, markdown
from nego_offline.evaluation.estimate import estimate_from_logs
from nego_offline.evaluation.metrics import average, with_margin

OUT = Path("runs/markets")
LOGGED = 5000  # threads
EXAMPLES = Path(__file__).parents[1] / "examples"
ROLES = {"buyer": "customer", "seller": "us"}
OFFERS = {"dialogue": "thread_id", "listing": "sku", "time": "created_at", "role": "made_by"}
OFFERS |= {"offer": "amount", "answer": "status", "days_listed": "days_listed"}
LISTINGS = {"listing": "sku", "listing_price": "list_price", "minimum": "unit_cost"}
LISTINGS |= {"category": "category", "stock": "stock"}


def show(header: list[str], rows: list[list[Any]], note: str = "") -> None:
    for line in [*markdown(header, rows).splitlines(), *filter(None, [note])]:
        click.echo(labelled(line, simulated=True))


def offline_model(number: int) -> tuple[Any, Any]:
    logs, folder = Market.numbered(number).logs(LOGGED, np.random.default_rng(number)), OUT / str(number)
    buffer = nego.build_buffer(folder / "buffer.h5", logs=logs, side="seller")
    return nego.offline_train(buffer, folder / "offline", resume=True), buffer


def best_thresholds(market: Market, rng: np.random.Generator) -> tuple[float, float, bool]:
    """They are chosen against the true buyers, which no shop could do."""
    threads, shares = market.threads(5000, rng), np.linspace(0.2, 1, 33).tolist()
    settings = [each for each in product(shares, shares, (False, True)) if 0 <= each[1] - each[0] <= 0.3]
    return max(settings, key=lambda each: market.trade(threads, thresholds(threads, *each))[0].mean())


@click.group()
def main() -> None:
    pass


@main.command()
@click.option("--market", "number", default=100, show_default=True)
@click.option("--threads", "count", default=3000, show_default=True)
def earnings(number: int, count: int) -> None:
    """The default agent against the true buyers, in conversations."""
    market, rng, (offline, buffer) = (
        Market.numbered(number),
        np.random.default_rng([number, 1]),
        offline_model(number),
    )
    model, best = (
        nego.finetune(offline, OUT / str(number) / "finetuned", resume=True),
        best_thresholds(market, rng),
    )
    threads: Threads = market.threads(count, rng)
    sellers: dict[str, Seller] = {
        "the agent": in_conversations(model, threads),
        "the agent, in batches": InBatches(model, threads, rng),
        "the offline agent, in batches": InBatches(offline, threads, rng),
        "the best thresholds": thresholds(threads, *best),
        "the logged seller": market.logged_seller(threads, rng),
    }
    profits, each = (
        {name: market.trade(threads, seller)[0] for name, seller in sellers.items()},
        np.arange(count),
    )
    rows = [
        [name, with_margin(average(each, own)), with_margin(average(each, profits["the agent"] - own))]
        for name, own in profits.items()
    ]
    estimate = estimate_from_logs(model, buffer)["seller"]["agent"]["payoff"]
    note = f"The estimate from the logs was {with_margin(estimate)}. The thresholds are {best}."
    show(["seller", "profit a thread", "the agent's lead"], rows, note)


def as_a_shop_keeps(logs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table of offers and one of listings, under other names than ours."""
    logs = logs.assign(listing="SKU-" + logs.listing.astype(str), role=logs.role.map(ROLES))
    logs = logs.astype(dict.fromkeys(["offer", "listing_price", "minimum"], int))
    offers, listings = (logs.filter(list(names)).rename(columns=names) for names in (OFFERS, LISTINGS))
    return offers, listings.drop_duplicates("sku")


if __name__ == "__main__":
    main()
