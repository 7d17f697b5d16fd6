"""Trains alpha-Nego whole, and with each of its parts taken out, and compares them on the panel."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.model import Model, load_agent
from ..agents.rosters import baselines
from ..arena.metrics import Results, average, summarise
from ..arena.venue import Venue
from ..buffer.contents import Buffer
from ..errors import NegoError
from .evaluation import meet, panel
from .folders import require_free
from .journal import Job, read_metrics
from .settings import Settings
from .stages import finetune, finished_model, train_offline

FULL = "full"
ABLATIONS: dict[str, dict[str, Any]] = {
    "no-warm-start": {"warm_start": False},
    "mean-critic": {"critic": "mean"},
    "no-kl": {"offline_kl": 0.0, "finetune_kl": 0.0},
    "uniform-opponents": {"least_threat": 1.0},  # no threat is higher, so all are drawn alike
    "latest-only": {"self_share": 1.0, "snapshot_share": 0.0},
}
_OWN_OFFLINE_STAGE = (FULL, "mean-critic", "no-kl")  # the others start from the full method's
EARLY = 0.1  # the share of fine-tuning's epochs that count as its start


def ablate(
    buffer: Buffer, settings: Settings, out: Path, job: Job, seeds: int = 3, only: Sequence[str] = ()
) -> dict[str, Any]:
    """The seeds count up from the settings'. The models go to `out`/seed-N/VARIANT."""
    if unknown := [name for name in only if name not in ABLATIONS]:
        raise NegoError(f"Unknown ablation {unknown[0]!r}. Choose from {', '.join(ABLATIONS)}.")
    if settings.algo != "dsac":
        raise NegoError(f"The ablations are of DSAC, not {settings.algo}.")
    venue, numbers = Venue.held_out(buffer), range(settings.seed, settings.seed + seeds)
    plans = {
        name: {
            out / f"seed-{n}" / name: replace(settings, seed=n, **ABLATIONS.get(name, {})) for n in numbers
        }
        for name in (FULL, *(only or ABLATIONS))
    }
    for folder in (folder for plan in plans.values() for folder in plan):
        require_free(folder, job.reuse)
    models = {name: [_train(buffer, *run, job) for run in plan.items()] for name, plan in plans.items()}

    players = {str(model.path): model for group in models.values() for model in group}
    scripts, opponents = baselines(buffer.game), panel(buffer.game, buffer, job.track)
    met = meet(venue, {**players, **scripts}, opponents, job.track)
    results = {player: Results.pooled(list(rows.values())) for player, rows in met.items()}
    by_seed = {name: [results[str(model.path)] for model in group] for name, group in models.items()}
    points = buffer.game.points
    return {
        **venue.describe(),
        "seeds": list(numbers),
        "opponents": list(opponents),
        "variants": {
            name: summarise(Results.pooled(games), points)
            | {"early_points": _early_points(models[name])}
            | ({} if name == FULL else _change(games, by_seed[FULL], points))
            for name, games in by_seed.items()
        },
        "baselines": {name: summarise(results[name], points) for name in scripts},
    }


def _train(buffer: Buffer, folder: Path, settings: Settings, job: Job) -> Model:
    def stage(name: str, train: Callable[[Path, Job], Model]) -> Model:
        if job.resume and (model := finished_model(folder / name, buffer, settings)):
            return model
        label = f"{folder.parent.name} {folder.name}"
        return train(
            folder / name, replace(job, track=lambda steps, what: job.track(steps, f"{label} {what}"))
        )

    if folder.name in _OWN_OFFLINE_STAGE:
        start = stage("offline", lambda out, job: train_offline(buffer, settings, out, job))
    else:
        start = load_agent(folder.with_name(FULL) / "offline")
    return stage("finetuned", lambda out, job: finetune(start, buffer, settings, out, job))


def _early_points(models: Sequence[Model]) -> float:
    logs = [[row["points_per_game"] for row in read_metrics(model.path)] for model in models]
    return float(np.mean([log[: max(round(EARLY * len(log)), 1)] for log in logs]))


def _change(games: Sequence[Results], full: Sequence[Results], points: float) -> dict[str, Any]:
    """The interval is over scenarios alone, so a verdict needs the seeds to agree too."""
    gaps = [(ours.payoff - theirs.payoff) * points for ours, theirs in zip(games, full, strict=True)]
    change, by_seed = average(Results.pooled(games), np.concatenate(gaps)), [float(g.mean()) for g in gaps]
    signs = set(np.sign([change["low"] or 0, change["high"] or 0, *by_seed]))
    verdict = "helps" if signs == {-1} else "hurts" if signs == {1} else "unclear"
    return {"change": change, "change_by_seed": by_seed, "part": verdict if len(gaps) > 1 else "one seed"}
