"""remake: a ready model, trained again by the recipe that its game lists."""

import json
import pkgutil
import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..agents.model import SHIPPED, Model
from ..core.registry import games
from ..errors import NegoError
from ..files import Place, write_text
from ..learning.checkpoints import CHECKPOINT, METRICS
from ..progress import listener
from .folders import RUNS, claim, holds_model

WORK, COMMAND = "remaking", "command.txt"  # the subfolder for logs and stages; the command that made them


def remake(
    name: str, out: Place | None = None, *, resume: bool = False, overwrite: bool = False, **settings: Any
) -> Model:
    """Retrain a ready model into the folder `out` or runs/NAME. `settings` override those of its recipe.

    These are the recipes, with their own settings:

    - `price`, `division` and `terms` log 4,000 `games` between scripts, train offline and fine-tune.
    - `multi-issue` does the same against ANAC agents and scripts, with 3,000 `games` on 500 `domains`.
    - `multi-issue-2` runs 80 `iterations` of policy iteration on 120 `recordings` of 22 `domains` each, with
      an `envy` of 0.25.
    - `trade-250k`, `trade-1m` and `trade-2m` run PPO.
    - `trade-firm` clones a teacher from 12,000 `games` for 180 `clone_epochs`, and then runs PPO.

    The model's `command` records the settings, which `--set NAME=VALUE` takes as JSON. Logs and stages stay
    in the subfolder `remaking`, which the model does not need. `resume` continues from them if the command is
    the same, although policy iteration keeps only its recordings. `overwrite` deletes them.
    """
    recipes = {model: recipe for spec in games().values() for model, recipe in spec.ready.items()}
    if name not in recipes:
        raise NegoError(f"Unknown ready model {name!r}. Choose one of: {', '.join(recipes)}.")
    if (out := Path(out or RUNS / name)).resolve().is_relative_to(SHIPPED.parent.resolve()):
        raise NegoError(f"{out} is inside the package, which training never changes. Choose another --out.")
    recipe = pkgutil.resolve_name(recipes[name])
    flags = (["--set", f"{key}={json.dumps(settings[key], default=str)}"] for key in sorted(settings))
    command = " ".join(map(shlex.join, [["nego", "remake", name], *flags]))
    listener().label(True)
    with claim(out, resume or overwrite):
        _prepare(out, command, resume, overwrite)
        try:
            model = recipe(name, out / WORK, **settings)
        finally:
            if not _has_begun(out):  # as after a setting that was refused
                shutil.rmtree(out / WORK)
        card = replace(model.card, buffer="", buffer_sha256="", command=command)  # usable without its logs
        for stale in CHECKPOINT, METRICS:  # of a model that it replaces
            (out / stale).unlink(missing_ok=True)
        (model := replace(model, card=card, path=out, training={})).save()
        return model


def _has_begun(out: Path) -> bool:
    return any(path.name != COMMAND for path in (out / WORK).glob("*"))


def _prepare(out: Path, command: str, resume: bool, overwrite: bool) -> None:
    """Keep the earlier stages if this command resumes them. Otherwise start afresh, if that is allowed."""
    stamp, begun = out / WORK / COMMAND, _has_begun(out)
    earlier = stamp.read_text(encoding="utf-8") if stamp.exists() else ""
    if resume and begun and earlier == command:
        return
    if not overwrite and (begun or holds_model(out)):
        held = f"a run of `{earlier}`, which that goes on with if given --resume" if earlier else "other work"
        raise NegoError(f"{out} holds {held}. Choose another --out, or start afresh with --overwrite.")
    shutil.rmtree(stamp.parent, ignore_errors=True)
    write_text(stamp, command)
