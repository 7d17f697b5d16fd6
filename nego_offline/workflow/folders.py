"""Where models go by default, and which folders training may write to."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count, product
from pathlib import Path

from filelock import FileLock, Timeout

from ..agents.model import CONFIG, SHIPPED, STAGE_FOLDERS, WEIGHTS, load_agent
from ..errors import DAMAGE, NegoError
from ..learning import ranks
from ..learning.checkpoints import CHECKPOINT, METRICS, read_checkpoint
from ..progress import listener

RUNS = Path("runs")
RESULTS, LOCK = "results.json", ".lock"
ASIDE, COMPLETE = ".new", ".complete"  # subfolders for replacement runs: in progress, and finished


def holds_model(folder: Path) -> bool:
    return any((place / CONFIG).exists() for place in (folder, *(folder / stage for stage in STAGE_FOLDERS)))


def require_free(folder: Path, reuse: bool) -> None:
    if holds_model(folder) and not reuse:
        raise NegoError(f"{folder} already holds a model. Choose another --out, --resume or --overwrite.")


@contextmanager
def claim(folder: Path, reuse: bool) -> Iterator[None]:
    """Hold `folder` for one run. The system frees the lock however the process ends."""
    with ExitStack() as held:
        ranks.on_chief(lambda: held.enter_context(_locked(folder, reuse)))
        yield


@contextmanager
def _locked(folder: Path, reuse: bool) -> Iterator[None]:
    if folder.exists() and not folder.is_dir():
        raise NegoError(f"{folder} is a file, and a model is a folder. Choose another --out.")
    new = [place for place in (folder, *folder.parents) if not place.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.resolve() / LOCK, blocking=False, is_singleton=True)  # which a thread may nest
    try:
        lock.acquire()
    except Timeout:
        raise NegoError(f"Another run is using {folder}. Wait for it, or choose another --out.") from None
    try:
        require_free(folder, reuse)
        for draft in folder.glob(".*.draft"):  # of a run that was killed
            draft.unlink()
        for parts in folder.glob(".*.parts"):
            shutil.rmtree(parts)
        yield
    finally:
        lock.release()
        if new and [path.name for path in folder.iterdir()] in ([], [LOCK]):  # a run that saved nothing
            with suppress(OSError):
                (folder / LOCK).unlink(missing_ok=True)
                for place in new:
                    place.rmdir()


@contextmanager
def beside_earlier(folder: Path, resume: bool, runs: Sequence[str] = (".",)) -> Iterator[Path]:
    """Yield the folder to write new runs in. Earlier runs stay intact until the block succeeds."""
    aside = folder / ASIDE
    _move_in(folder)
    if not resume:
        shutil.rmtree(aside, ignore_errors=True)
        if any(holds_model(folder / run) for run in runs):
            aside.mkdir()
        else:
            _retire(folder, runs)
    if not aside.exists():
        yield folder
        return
    if resume:
        listener().note(f"Going on with the overwrite in {aside}. Delete that to resume what it replaces.")
    try:
        yield aside
    except BaseException:
        if not any(aside.rglob(CHECKPOINT)):
            shutil.rmtree(aside, ignore_errors=True)
        raise
    _retire(folder, runs)
    aside.rename(folder / COMPLETE)
    _move_in(folder)


def _retire(folder: Path, runs: Sequence[str]) -> None:
    """Invalidate the runs being replaced, so that an interruption cannot leave a mix of old and new."""
    for run, stage, name in product(runs, STAGE_FOLDERS, (CONFIG, CHECKPOINT, METRICS)):
        (folder / run / stage / name).unlink(missing_ok=True)
    for run in runs:
        if (folder / run / WEIGHTS).exists():  # a lone model, which would be taken for the run
            (folder / run / CONFIG).unlink(missing_ok=True)
    (folder / RESULTS).unlink(missing_ok=True)


def _move_in(folder: Path) -> None:
    """Move complete runs into place, each model's config last. It only renames, so a full disk is no harm."""
    files = [path for path in (folder / COMPLETE).rglob("*") if path.is_file() and path.name != LOCK]
    for path in sorted(files, key=lambda path: path.name == CONFIG):
        (place := folder / path.relative_to(folder / COMPLETE)).parent.mkdir(parents=True, exist_ok=True)
        path.replace(place)
    shutil.rmtree(folder / COMPLETE, ignore_errors=True)


def default_folder(base: Path, reuse: bool) -> Path:
    """The first of base, base-2, base-3 ... that holds no model; with `reuse`, the last that does."""
    folder = previous = base
    numbers = count(2)
    while holds_model(folder):
        previous, folder = folder, base.with_name(f"{base.name}-{next(numbers)}")
    return previous if reuse else folder


def run_folder(dataset: str, style: str, reuse: bool) -> Path:
    return default_folder(RUNS / Path(f"{dataset}-{style}").name, reuse)


def finetuned_folder(model: Path, reuse: bool) -> Path:
    if model.parent == SHIPPED:
        model = RUNS / model.name
    model = model if model.name not in ("", "..") else model.resolve()
    name = "finetuned" if model.name == "offline" else f"{model.name}-finetuned"
    return default_folder(model.with_name(name), reuse)


def default_start(resumed: Path | None) -> Path:
    """The model to fine-tune: the one that the run in `resumed` started from, else the newest offline one."""
    if not (resumed and (resumed / CHECKPOINT).exists()):
        if newest := next(_offline_models(), None):
            return newest
        raise NegoError(f"No finished offline model under {RUNS}/. Train one, or name one with --model.")
    weights = read_checkpoint(resumed / CHECKPOINT)[0]["identity"].get("model")
    for folder in _offline_models():
        with suppress(NegoError):
            if load_agent(folder).weights_sha256 == weights:
                return folder
    raise NegoError(f"The run in {resumed} started from no offline model under {RUNS}/. Name its --model.")


def _offline_models() -> Iterator[Path]:
    """The finished offline models, newest first."""
    for config in sorted(RUNS.rglob(CONFIG), key=lambda path: path.stat().st_mtime_ns, reverse=True):
        with suppress(*DAMAGE):  # other programs keep runs too
            card = json.loads(config.read_bytes())
            if card["stage"] in ("clone", "offline") and card["finished"] and ASIDE not in config.parts:
                yield config.parent
