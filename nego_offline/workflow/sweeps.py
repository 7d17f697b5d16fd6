"""The parts of a sweep: its recipes, one run's training, and the comparison of all the runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.model import STAGE_FOLDERS, is_model, load_agent
from ..buffer.contents import Buffer
from ..buffer.file import load_buffer
from ..core.player import Players
from ..core.registry import GameSpec, adopt
from ..core.styles import STYLES, style_name
from ..errors import NegoError
from ..evaluation.evaluation import Evaluation
from ..evaluation.metrics import Results, average, lead, summarise
from ..evaluation.panel import PANEL, PEOPLE, find_opponents
from ..evaluation.yardstick import has_yardstick
from ..learning.actor_critic import ActorCriticSettings
from ..learning.algorithms import ALGORITHMS, settings_for
from ..learning.checkpoints import Job
from ..learning.dsac import DSACSettings
from ..progress import listener, listening, untracked
from .folders import ASIDE
from .stages import finished_model, passed_offline_stage, saved, train_in_play, train_offline


def opponent_groups(buffer: Buffer) -> dict[str, Players]:
    """Return the groups of test opponents, built from the whole buffer. Leads and the plot use the first."""
    groups = {PEOPLE: PEOPLE} if has_yardstick(buffer) else {}
    return {
        name: find_opponents(each, buffer.game, buffer) for name, each in (groups | {PANEL: None}).items()
    }


@dataclass(frozen=True)
class Recipe:
    """An algorithm in one style, on a fraction of the dialogues. A sweep trains it with each seed."""

    settings: Any
    fraction: float

    @property
    def style(self) -> str | None:
        return style_name(self.settings.alpha) if isinstance(self.settings, DSACSettings) else None

    @property
    def name(self) -> str:
        return " ".join(filter(None, [self.settings.algo, self.style, f"at {self.fraction}"]))

    @property
    def stages(self) -> Sequence[str]:
        return STAGE_FOLDERS[::-1] if isinstance(self.settings, ActorCriticSettings) else ["offline"]

    def folder(self, seed: int) -> str:
        return f"{self.settings.style}{f'-fraction-{self.fraction}' * (self.fraction < 1)}-{seed}"

    def dialogues(self, buffer: Buffer) -> int:
        return round(self.fraction * len(buffer.split("train").dialogues["length"]))

    def logs(self, buffer: Buffer, seed: int) -> Buffer:
        """Return this fraction of the training dialogues. For one seed, larger fractions contain smaller."""
        if self.fraction == 1:
            return buffer
        train = buffer.split("train")
        places = np.random.default_rng([seed, *b"fraction"]).permutation(len(train.dialogues["length"]))
        return buffer.filter(places[train.episodes["dialogue"]] < self.dialogues(buffer))


def plan_recipes(
    buffer: Buffer,
    algos: Sequence[str],
    alphas: Sequence[float],
    fractions: Sequence[float],
    settings: dict[str, Any],
    kept_epochs: dict[str, dict[str, int]],
) -> list[Recipe]:
    """Each algorithm on each fraction, and in each style if it has styles."""
    game, neutral = buffer.game, [STYLES["neutral"]]
    settings = settings | {"observer": settings_for(game, **settings).observer}  # DSAC's, for all
    usual = [settings_for(game, **settings, algo=algo) for algo in algos]
    if alphas != neutral and not any(isinstance(each, DSACSettings) for each in usual):
        raise NegoError(f"A sweep compares the styles of DSAC, and {usual[0].algo} has none.")
    recipes = {}
    for each, fraction in product(usual, fractions):
        own = {"algo": each.algo, **kept_epochs.get(each.algo, {})}
        if fraction < 1 and "least_epoch_size" not in settings:  # less data must not mean fewer updates
            own["least_epoch_size"] = max(each.least_epoch_size, int(buffer.split("train").bounds[-1]))
        for alpha in alphas if isinstance(each, DSACSettings) else neutral:
            recipe = Recipe(settings_for(game, **settings | own | {"alpha": alpha}), fraction)
            if not recipe.dialogues(buffer):
                raise NegoError(f"A fraction of {fraction} keeps no training dialogue. Choose a larger one.")
            recipes[recipe.name] = recipe
    return list(recipes.values())


def begun_epochs(out: Path) -> dict[str, dict[str, int]]:
    """Return each algorithm's saved offline epochs once any run is fine-tuning, so runs stay comparable."""
    runs = sorted((out / ASIDE if (out / ASIDE).exists() else out).glob("*"))
    if not (passed := list(filter(None, map(passed_offline_stage, runs)))):
        return {}
    begun = [load_agent(run / "offline") for run in runs if is_model(run / "offline")]
    latest = {model.card.settings["algo"]: model.card.settings for model in (*begun, *passed)}
    names = "clone_epochs", "offline_epochs"
    return {algo: {name: settings[name] for name in names} for algo, settings in latest.items()}


def train_run(spec: GameSpec, algorithms: dict[str, Any], file: Path, task: tuple[Path, Recipe, int]) -> None:
    """Train one run. It always resumes, so that a retry continues from where a dead worker stopped."""
    adopt(spec)
    ALGORITHMS.update(algorithms)  # a worker has not registered the user's algorithms
    (folder, recipe, seed), job, status = task, Job(resume=True), listener().status
    buffer = saved(recipe.logs(load_buffer(file), seed), folder)
    settings = recipe.settings.model_copy(update={"seed": seed})
    with listening(track=untracked, status=lambda text: status(text and f"{folder.name}: {text}")):
        start = passed_offline_stage(folder) or train_offline(buffer, settings, folder / "offline", job)
        if "finetuned" in recipe.stages and not finished_model(folder / "finetuned", buffer, settings):
            train_in_play(start, buffer, settings, folder / "finetuned", job)


def compare_recipes(
    buffer: Buffer, recipes: Sequence[Recipe], out: Path, seeds: range, evaluation: Evaluation
) -> dict[str, Any]:
    """Play every model and baseline against the same opponents. A row is a recipe at one stage."""
    groups, scripts, points = opponent_groups(buffer), buffer.game.spec.scripts.baselines, buffer.game.points
    opponents = {name: player for group in groups.values() for name, player in group.items()}
    main = next(iter(groups.values()))
    runs = {recipe.name: [out / recipe.folder(seed) for seed in seeds] for recipe in recipes}
    paths = [run / stage for recipe in recipes for run in runs[recipe.name] for stage in recipe.stages]
    played = evaluation.play_all({**{str(path): load_agent(path) for path in paths}, **scripts}, opponents)

    def games(players: Sequence[str], against: Any = main) -> Results:
        return Results.of_runs(Results.pooled(played[each][name] for name in against) for each in players)

    def figures(players: Sequence[str]) -> dict[str, Any]:
        def earned(against: Any) -> Any:
            results = games(players, against)
            return average(results.scenario, results.payoff * points, results.run)

        return summarise(games(players), points) | {
            "by_group": {name: earned(group) for name, group in groups.items()},
            "by_opponent": {name: earned([name]) for name in opponents},
        }

    rows = []
    for stage in reversed(STAGE_FOLDERS):
        present = [recipe for recipe in recipes if stage in recipe.stages]
        models = {recipe.name: [str(run / stage) for run in runs[recipe.name]] for recipe in present}
        # A script has no seed, so its games are paired with each seed's.
        rivals = {name: games(each) for name, each in models.items()}
        rivals |= {name: games([name] * len(seeds)) for name in scripts}
        for recipe in present:
            name = recipe.name
            row = {"name": name, "algo": recipe.settings.algo, "style": recipe.style, "stage": stage}
            row |= {
                "fraction": recipe.fraction,
                "dialogues": recipe.dialogues(buffer),
                **figures(models[name]),
            }
            row["lead"] = {
                other: lead(rivals[name], rivals[other], points) for other in rivals if other != name
            }
            row["runs"] = {str(run): summarise(games([str(run / stage)]), points) for run in runs[name]}
            rows.append(row)
    whole = (row for row in rows if (row["algo"], row["stage"], row["fraction"]) == ("dsac", "finetuned", 1))
    return {
        "opponents": list(main),
        "groups": {name: list(group) for name, group in groups.items()},
        "observer": recipes[0].settings.observer,
        "baselines": {name: figures([name]) for name in scripts},
        "rows": rows,
        "styles": {row["style"]: row for row in whole},
    }
