"""Measures `nego build-buffer` on made-up offers in the layout of eBay's Best Offer data.

python benchmarks/large_logs.py [--rows 10000000] [--against COMMIT]
"""

import gzip
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from nego_offline.core.game import Array
from nego_offline.display import markdown

ROOT = Path(__file__).parents[1]
PART = 500_000  # offers that are made up at a time, with twice as many listings
MOST_OFFERS = 6  # in a thread
# Its threads' ids are their own, so that a release whose `dialogue` is one column reads it too.
MAPPING = """\
dialogue = "anon_thread_id"
role = "offr_type_id"
offer = "offr_price"
answer = "status_id"
time = "src_cre_date"
listing_price = "start_price_usd"
join = "anon_item_id"

[values]
role = {0 = "buyer", 1 = "buyer", 2 = "seller"}
answer = {1 = "accept", 9 = "accept", 2 = "decline", 6 = "decline", 7 = "counter", 0 = "expire", 8 = "expire"}
"""


def dated(seconds: Array, form: str = "%d%b%Y %H:%M:%S") -> Any:
    return pc.ascii_lower(pc.strftime(pa.array(np.datetime64("2012-06-01", "s") + seconds), form))


def made_up(part: int, rows: int) -> tuple[pa.Table, pa.Table]:
    """Offers in threads of 1.6 on average, which overlap in time, and twice as many listings."""
    rng, count = np.random.default_rng(part), 2 * rows
    items, sellers = part * 2 * PART + rng.permutation(count), rng.integers(1_000_000, size=count)
    prices = np.ceil(rng.lognormal(4, 1.2, count)) - rng.choice([0, 0.01, 0.05], count)
    listings = {
        "anon_item_id": items,
        "anon_slr_id": sellers,
        "anon_leaf_categ_id": rng.integers(20_000, size=count),
        "auct_start_dt": dated(rng.integers(365 * 86_400, size=count), "%d%b%Y"),
        "start_price_usd": prices.round(2),
        **{
            name: pa.array((prices * share).round(2), mask=rng.random(count) > stated)
            for name, share, stated in [("item_price", 0.8, 0.3), ("decline_price", 0.5, 0.2)]
        },
        "photo_count": rng.integers(12, size=count),
    }
    sizes = rng.geometric(0.62, rows).clip(max=MOST_OFFERS)
    thread = np.repeat(np.arange(rows), sizes)[:rows]
    turn, last = np.arange(rows) - (sizes.cumsum() - sizes)[thread], np.diff(thread, append=-1) != 0
    item, selling = rng.integers(count, size=rows)[thread], (turn % 2 == 1) & (rng.random(rows) < 0.8)
    shares = np.where(selling, 0.95 - 0.03 * turn, 0.55 + 0.04 * turn) + rng.normal(0, 0.1, rows)
    amounts = prices[item] * shares.clip(0.05, 1)
    ending = rng.choice([1, 9, 2, 6, 0, 8], rows, p=[0.33, 0.07, 0.2, 0.15, 0.2, 0.05])
    seconds = rng.integers(365 * 86_400, size=rows)[thread] + turn * 7200 + rng.integers(7200, size=rows)
    offers = {
        "anon_item_id": items[item],
        "anon_thread_id": part * PART + thread,
        "anon_byr_id": rng.integers(5_000_000, size=rows)[thread],
        "anon_slr_id": sellers[item],
        "src_cre_dt": dated(seconds, "%d%b%Y"),
        "offr_type_id": np.where(selling, 2, turn > 0),
        "status_id": np.where(last, ending, np.where(selling != np.roll(selling, -1), 7, 2)),
        "offr_price": np.where(rng.random(rows) < 0.7, np.ceil(amounts), amounts.round(2)),
        "src_cre_date": dated(seconds),
        "response_time": dated(seconds + 600),
        "any_mssg": rng.integers(2, size=rows),
    }
    return pa.table(offers).take(seconds.argsort()), pa.table(listings)


def write_logs(folder: Path, rows: int) -> None:
    (folder / "ebay.toml").write_text(MAPPING)
    with (
        gzip.open(folder / "threads.csv.gz", "wb", 1) as one,
        gzip.open(folder / "lists.csv.gz", "wb", 1) as two,
    ):
        for part, start in enumerate(range(0, rows, PART)):
            for file, table in zip((one, two), made_up(part, min(PART, rows - start)), strict=True):
                file.write(b"" if part else ",".join(table.column_names).encode() + b"\n")
                pyarrow.csv.write_csv(
                    table, file, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
                )


def memory(processes: Iterable[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def build(code: Path, folder: Path) -> list[str]:
    """The seconds, processor seconds and peak memory of a build by this `code`, with its workers."""
    flags = "--logs threads.csv.gz --facts lists.csv.gz --columns ebay.toml --side seller --out buffer.h5"
    with tempfile.TemporaryDirectory() as packages:
        Path(packages, "nego_cli").symlink_to(code / "cli")
        Path(packages, "nego_offline").symlink_to(code / "nego_offline")
        command = [sys.executable, "-m", "nego_cli", "build-buffer", *flags.split()]
        started, before, peak = time.perf_counter(), sum(os.times()[2:4]), 0
        run = psutil.Popen(
            command, cwd=folder, env=os.environ | {"PYTHONPATH": packages}, stdout=subprocess.DEVNULL
        )
        while run.poll() is None:
            peak = max(peak, memory([run, *run.children(recursive=True)]))
            time.sleep(0.1)
    if run.returncode:
        raise click.ClickException(f"The build by {code} failed.")
    return [
        f"{time.perf_counter() - started:.1f}",
        f"{sum(os.times()[2:4]) - before:.1f}",
        f"{peak / 1e9:.2f}",
    ]


@click.command(help=__doc__)
@click.option(
    "--rows", default=10_000_000, show_default=True, help="Offers. There are twice as many listings."
)
@click.option("--against", metavar="COMMIT", help="Build with this commit's code too.")
def main(rows: int, against: str | None) -> None:
    if not (folder := Path("runs/large-logs", str(rows)).absolute()).exists():
        (draft := folder.with_suffix(".draft")).mkdir(parents=True, exist_ok=True)
        write_logs(draft, rows)
        draft.rename(folder)
    costs = []
    if against:
        with tempfile.TemporaryDirectory() as code:
            subprocess.run(
                ["tar", "-xC", code],
                input=subprocess.check_output(["git", "archive", against], cwd=ROOT),
                check=True,
            )
            costs.append([against, *build(Path(code), folder)])
    costs.append(["this code", *build(ROOT.absolute(), folder)])
    click.echo(markdown([f"{rows:,} made-up offers", "seconds", "processor seconds", "peak GB"], costs))


if __name__ == "__main__":
    main()
