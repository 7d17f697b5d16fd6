"""What the benchmarks share: timed commands, stored results, processes and summaries."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch
from scipy.stats import binomtest

from nego_offline.core.game import Array
from nego_offline.evaluation.metrics import RESAMPLES, Interval, interval
from nego_offline.files import write_text

NEGO = Path(sys.executable).with_name("nego")
jobs_option = click.option("--jobs", default=2, show_default=True, help="Processes, each on one core.")


def stored(record: Path, work: Callable[[], Any]) -> Any:
    """The result of `work`, kept as JSON so that a benchmark goes on from where it stopped."""
    if not record.exists():
        write_text(record, json.dumps(work()))
    return json.loads(record.read_text())


def timed(out: Path, *words: object) -> dict[str, float]:
    """Run `nego` to write `out`, unless that was done before, and return its time and peak memory."""

    def run() -> dict[str, float]:
        command, started = list(map(str, [NEGO, *words, "--out", out])), time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        if status:
            raise click.ClickException(f"{' '.join(command)} failed.")
        return {
            "seconds": time.perf_counter() - started,
            "cpu_seconds": usage.ru_utime + usage.ru_stime,
            "gigabytes": usage.ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20),
        }

    return stored(out.with_suffix(".cost.json"), run)


def in_parallel(jobs: int, work: Callable[..., Any], *arguments: Iterable[Any]) -> list[Any]:
    """As `map`, on processes of one thread each."""
    with ProcessPoolExecutor(jobs, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        return list(pool.map(work, *arguments))


def over_rows(values: Array, statistic: Callable[[Array], Any] = float) -> Interval:
    """A statistic of the mean row, with its 95% bootstrap interval over rows."""
    draws = np.random.default_rng(0).integers(len(values), size=(RESAMPLES, len(values)))
    resampled = [statistic(values[rows].mean(axis=0)) for rows in draws]
    return interval(statistic(values.mean(axis=0)), np.array(resampled))


def share(hits: Sequence[bool]) -> str:
    """The count and the share, with its 95% Wilson interval."""
    if not hits:
        return "none"
    low, high = binomtest(int(sum(hits)), len(hits)).proportion_ci(method="wilson")
    return f"{sum(hits)} of {len(hits)}: {np.mean(hits):.1%} ({100 * low:.0f} to {100 * high:.0f})"


def with_range(values: Any, spec: str = ".2f", middle: Callable[[Any], Any] = np.mean) -> str:
    """The mean as text, with the least and the most."""
    return f"{middle(values):{spec}} ({min(values):{spec}} to {max(values):{spec}})"
