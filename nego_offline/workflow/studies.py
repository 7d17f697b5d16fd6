"""sweep and ablate: several runs with several seeds, compared against the same opponents."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, cast

import numpy as np

from ..agents.model import load_agent
from ..agents.pool import named_entrants
from ..buffer.contents import Buffer
from ..buffer.file import as_buffer
from ..core.player import Players
from ..core.styles import STYLES, alpha_of
from ..errors import NegoError, require_whole
from ..evaluation.ablations import Run, ablations, change
from ..evaluation.evaluation import Evaluation
from ..evaluation.evaluation_set import EvaluationSet
from ..evaluation.metrics import Results, summarise
from ..evaluation.panel import PANEL
from ..evaluation.yardstick import repeated
from ..files import Place, write_text
from ..learning.algorithms import ALGORITHMS, settings_for
from ..learning.checkpoints import Job
from ..learning.dsac import DSACSettings
from ..progress import listener, listening, tracked
from ..workers import on_ray
from .folders import RESULTS, RUNS, beside_earlier, claim, require_free
from .inputs import given
from .results import StudyResult
from .stages import finished_model, saved, train_in_play, train_offline
from .sweeps import begun_epochs, compare_recipes, opponent_groups, plan_recipes, train_run
from .training import STAGES, with_epochs

FULL, PLOT = "full", "sweep.png"
Plans = dict[str, dict[Path, DSACSettings]]  # by row of the table, then by run's folder


def sweep(
    buffer: Buffer | Place,
    out: Place | None = None,
    *,
    algo: str | Sequence[str] | None = None,
    fraction: float | Sequence[float] | None = None,
    styles: str | Sequence[str | float] = (),
    seeds: int = 3,
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    device: str | None = None,
    seed: int = 0,
    resume: bool = False,
    overwrite: bool = False,
    workers: int = 1,
    **settings: Any,
) -> StudyResult:
    """Train each algorithm on each fraction of the dialogues with each seed, and compare them.

    DSAC is trained in each of `styles`, given by name or alpha. The default is all three styles, or only the
    neutral one if `algo` or `fraction` is given.

    A run's folder is `STYLE-SEED` for DSAC, `clone-SEED` for `bc`, and otherwise `ALGO-SEED`. A run on a
    fraction has a folder such as `iql-fraction-0.05-0`, with its dialogues in `logs.h5`. With `resume`, once
    a run has reached fine-tuning, each algorithm keeps its offline epochs, and `epochs` extends fine-tuning.

    The result's `rows` has an entry for each algorithm, style, fraction and stage, with these keys:

    - `name`, `algo`, `style`, `fraction`, `dialogues`, and a `stage` of "offline" or "finetuned".
    - `points_per_game`, `agreement` and the other metrics, against the first of the result's `groups`.
    - `by_opponent` and `by_group`: points a game against each opponent and each group.
    - `lead`: over every other row of its stage and every script, by name.
    - `runs`: each seed's metrics, by folder.

    `baselines` has the scripts' figures. `styles` repeats DSAC's fine-tuned rows on all the dialogues.
    """
    from ..reports.sweeps import sweep_plot  # matplotlib takes a second to import

    settings |= given(batch_size=batch_size, learning_rate=learning_rate, device=device, seed=seed)
    settings = with_epochs(settings, epochs, *STAGES)
    buffer, out, numbers = _prepare(buffer, out, "sweep", seed, seeds)
    algos, fractions = _names(algo or ()), [] if fraction is None else _fractions(fraction)
    alphas = list(map(_alpha, _names(styles) or (["neutral"] if algos or fractions else STYLES)))
    kept = begun_epochs(out) if resume else {}
    recipes = plan_recipes(buffer, algos or ["dsac"], alphas, fractions or [1.0], settings, kept)
    runs = {recipe.folder(number): (recipe, number) for recipe in recipes for number in numbers}
    with on_ray(workers, gpus=device != "cpu") as spread:
        for name in runs:
            require_free(out / name, resume or overwrite)
        with claim(out, resume or overwrite), beside_earlier(out, resume, list(runs)) as work:
            # A worker has another working directory.
            tasks = [((work / name).resolve(), *run) for name, run in runs.items()]
            file = Path(str(saved(buffer, work).path)).resolve()
            train = partial(train_run, buffer.game.spec, ALGORITHMS, file)
            tracked(spread(train, tasks), len(runs), "runs")
        if work != out:  # the models have moved, and their buffer only if it lay beside them
            file = Path(buffer.path or out / file.name).resolve()
            whole = {name: recipe.stages for name, (recipe, _) in runs.items() if recipe.fraction == 1}
            for model in (load_agent(out / name / stage) for name in whole for stage in whole[name]):
                replace(model, card=replace(model.card, buffer=str(file))).save()
        evaluation = Evaluation(EvaluationSet.held_out(buffer), spread=spread)
        result = _heading(buffer, out, numbers, evaluation) | {"plot": str(out / PLOT)}
        result |= compare_recipes(buffer, recipes, out, numbers, evaluation)
    written = _written(result)
    sweep_plot(result).save(out / PLOT)
    return written


def ablate(
    buffer: Buffer | Place,
    out: Place | None = None,
    *,
    seeds: int = 3,
    only: str | Sequence[str] = (),
    epochs: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    device: str | None = None,
    seed: int = 0,
    resume: bool = False,
    overwrite: bool = False,
    **settings: Any,
) -> StudyResult:
    """Train the full method, and one variant without each of its parts, into `out`/seed-N/VARIANT."""
    settings |= given(batch_size=batch_size, learning_rate=learning_rate, device=device)
    settings = with_epochs(settings, epochs, *STAGES)
    buffer, out, numbers = _prepare(buffer, out, "ablations", seed, seeds)
    known = ablations(buffer.game)
    if unknown := [name for name in _names(only) if name not in known]:
        raise NegoError(f"Unknown ablation {unknown[0]!r}. Choose from {', '.join(known)}.")
    if (full := settings_for(buffer.game, **settings)).algo != "dsac":
        raise NegoError(f"The ablations are of DSAC, not {full.algo}.")
    parts = {name: known[name] for name in _names(only)} or {
        n: a for n, a in known.items() if a.applies(full)
    }
    changes: dict[str, dict[str, Any]] = {FULL: {}} | {name: part.settings for name, part in parts.items()}
    plans: Plans = {
        name: {
            out / f"seed-{n}" / name: settings_for(buffer.game, **settings | more, seed=n) for n in numbers
        }
        for name, more in changes.items()
    }
    runs = {folder: chosen for plan in plans.values() for folder, chosen in plan.items()}
    for folder in runs:
        require_free(folder, resume or overwrite)
    buffer = saved(buffer, out)
    for folder, chosen in runs.items():
        own_start = folder.name == FULL or parts[folder.name].offline
        _ablation_run(buffer, folder, chosen, Job(resume, overwrite), own_start)
    evaluation, groups = Evaluation(EvaluationSet.held_out(buffer)), opponent_groups(buffer)
    panel, (name, main) = groups[PANEL], next(iter(groups.items()))
    result, games = _compare(
        buffer, plans, out, numbers, evaluation if name == PANEL else repeated(evaluation), main
    )
    finished = {name: [Run(folder, evaluation, panel) for folder in plan] for name, plan in plans.items()}
    result["variants"] = variants = {
        name: summarise(Results.of_runs(by_seed.values()), buffer.game.points)
        | {"early_points": float(np.mean([run.early_points() for run in finished[name]]))}
        for name, by_seed in games.items()
    }
    for name, part in parts.items():
        variants[name] |= change([*games[name].values()], [*games[FULL].values()], buffer.game.points)
        variants[name]["aim"] = part.aim(finished[name], finished[FULL])
    return _written(result)


def _ablation_run(buffer: Buffer, folder: Path, settings: DSACSettings, job: Job, own: bool) -> None:
    """Train one run. With `own` it trains its own offline stage; otherwise it reuses the full method's."""

    def is_due(stage: Path) -> bool:
        return not (job.resume and finished_model(stage, buffer, settings))

    track = listener().track
    offline = (folder if own else folder.with_name(FULL)) / "offline"
    with listening(track=lambda steps, what: track(steps, f"{folder.parent.name} {folder.name} {what}")):
        if own and is_due(offline):
            train_offline(buffer, settings, offline, job)
        if is_due(folder / "finetuned"):
            train_in_play(load_agent(offline), buffer, settings, folder / "finetuned", job)


def _prepare(
    buffer: Buffer | Place, out: Place | None, kind: str, seed: int, seeds: int
) -> tuple[Buffer, Path, range]:
    require_whole("The number of seeds", seeds, 1, 100)
    (buffer := as_buffer(buffer)).split("validation")  # fail before training
    usual = RUNS / Path(f"{buffer.provenance.dataset}-{kind}").name
    return buffer, Path(out or usual), range(seed, seed + seeds)


def _names(listed: str | Sequence[Any]) -> list[str]:
    texts = listed if isinstance(listed, str) else list(map(str, listed))
    return [name.lower() for name, _ in named_entrants(texts)]


def _fractions(listed: float | Sequence[float]) -> list[float]:
    fractions = np.atleast_1d(np.array(listed, object)).tolist()
    if wrong := [each for each in fractions if not (isinstance(each, Real) and 0 < float(each) <= 1)]:
        raise NegoError(f"A fraction of the dialogues must be above 0 and at most 1, not {wrong[0]!r}.")
    return list(map(float, fractions))


def _alpha(style: str) -> float:
    try:
        return float(style)
    except ValueError:
        return alpha_of(style)


def _heading(buffer: Buffer, out: Path, seeds: range, evaluation: Evaluation) -> dict[str, Any]:
    """What every study reports."""
    made = {"out": str(out), "seeds": list(seeds), "simulated": buffer.provenance.simulated}
    return evaluation.test_set.describe() | made


def _compare(
    buffer: Buffer, plans: Plans, out: Path, seeds: range, evaluation: Evaluation, opponents: Players
) -> tuple[dict[str, Any], dict[str, dict[str, Results]]]:
    """The baselines' figures, and each run's games against the opponents, by row and then by folder."""
    game, scripts = buffer.game, buffer.game.spec.scripts.baselines
    models = {str(folder): load_agent(folder) for plan in plans.values() for folder in plan}
    games = evaluation.play_pooled({**models, **scripts}, opponents)
    result = _heading(buffer, out, seeds, evaluation) | {"opponents": list(opponents)}
    result["baselines"] = {name: summarise(games[name], game.points) for name in scripts}
    by_row = {name: {str(folder): games[str(folder)] for folder in plan} for name, plan in plans.items()}
    return result, by_row


def _written(result: dict[str, Any]) -> StudyResult:
    write_text(Path(result["out"], RESULTS), json.dumps(result, indent=1))
    return cast(StudyResult, result)
