"""Trains styles by seeds, and measures them all on the panel."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..agents.model import load_agent
from ..agents.rosters import baselines
from ..arena.metrics import Results, summarise
from ..arena.venue import Venue
from ..buffer.contents import Buffer
from ..buffer.file import load_buffer
from ..errors import NegoError
from ..workers import tracked
from .evaluation import meet, panel
from .folders import claim, require_free, retire_run
from .journal import Job
from .settings import Settings
from .stages import finetune, finished_model, passed_offline_stage, train_offline


def sweep(buffer: Buffer, styles: Sequence[Settings], seeds: int, out: Path, job: Job) -> dict[str, Any]:
    """The seeds count up from the settings'. The models go to `out`/STYLE-SEED."""
    if (algo := styles[0].algo) != "dsac":
        raise NegoError(f"A sweep compares the styles of DSAC, and {algo} has none.")
    if job.resume:
        styles = _as_begun(styles, out)
    venue, numbers = Venue.held_out(buffer), range(styles[0].seed, styles[0].seed + seeds)
    plans = {
        settings.style: {out / f"{settings.style}-{n}": replace(settings, seed=n) for n in numbers}
        for settings in styles
    }
    runs = {folder: settings for plan in plans.values() for folder, settings in plan.items()}
    with claim(out, job.reuse):
        for folder in runs:
            require_free(folder, job.reuse)
        for folder in () if job.resume else (out, *runs):
            retire_run(folder)
        # A worker has another working directory.
        tasks = [(folder.resolve(), settings) for folder, settings in runs.items()]
        tracked(
            job.spread(partial(_train, Path(str(buffer.path)).resolve()), tasks), len(runs), "runs", job.track
        )

    scripts, opponents = baselines(buffer.game), panel(buffer.game, buffer, job.track)
    players = {str(folder): load_agent(folder) for folder in runs} | scripts
    met = meet(venue, players, opponents, job.track, job.spread)
    results, points = (
        {name: Results.pooled(list(rows.values())) for name, rows in met.items()},
        buffer.game.points,
    )
    return {
        **venue.describe(),
        "seeds": list(numbers),
        "opponents": list(opponents),
        "styles": {
            style: summarise(Results.pooled([results[str(folder)] for folder in plan]), points)
            | {"runs": {str(folder): summarise(results[str(folder)], points) for folder in plan}}
            for style, plan in plans.items()
        },
        "baselines": {name: summarise(results[name], points) for name in scripts},
    }


def _as_begun(styles: Sequence[Settings], out: Path) -> Sequence[Settings]:
    """Once a run is in fine-tuning, every other gets as many offline epochs, or they would not compare."""
    if begun := next(filter(None, map(passed_offline_stage, sorted(out.glob("*")))), None):
        epochs = {name: begun.card.settings[name] for name in ("clone_epochs", "offline_epochs")}
        return [replace(settings, **epochs) for settings in styles]
    return styles


def _train(buffer_path: Path, task: tuple[Path, Settings]) -> None:
    """It always resumes, so that a second try goes on from where a dead worker stood."""
    (folder, settings), buffer, job = task, load_buffer(buffer_path), Job(resume=True)
    offline, finetuned = folder / "offline", folder / "finetuned"
    start = passed_offline_stage(folder) or train_offline(buffer, settings, offline, job)
    if not finished_model(finetuned, buffer, settings):
        finetune(start, buffer, settings, finetuned, job)
