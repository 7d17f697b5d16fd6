"""Checkpoints: after each epoch of a stage, the model, the learner's state and the metrics log are stored."""

import json
import time
import warnings
from collections.abc import Callable, Container
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import torch
from safetensors import SafetensorError

from ..agents.model import CONFIG, Model, load_agent
from ..agents.tensors import checksum, is_altered, load_tensors, save_tensors
from ..errors import DAMAGE, NegoError, check_format_version
from ..files import reading, write_text
from ..progress import listener
from ..workers import Spread, in_process
from . import ranks
from .learner import Diverged, Tensors
from .settings import Settings

CHECKPOINT, METRICS = "checkpoint.safetensors", "metrics.jsonl"
FORMAT_VERSION = 1
_HEADER = "journal"  # its key in the file's metadata
_MAY_CHANGE = ("device", "clone_epochs", "offline_epochs", "finetune_epochs", "timesteps", "eval_interval")
_INPUTS = ("buffer", "model", "game", "opponent", "domain")
_STATUS = "{points_per_game:.2f} points, {agreement:.0%} agreement"  # in an epoch that played games
S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Job:
    """The options of a training run: how it treats its folder, and where it plays its games."""

    resume: bool = False
    overwrite: bool = False
    spread: Spread = in_process

    @property
    def reuse(self) -> bool:
        return self.resume or self.overwrite


def read_checkpoint(path: Path) -> tuple[dict[str, Any], Tensors]:
    """A checkpoint's header, with the run's identity and log, and the learner's state."""
    try:
        tensors, metadata = load_tensors(path)
        header = json.loads(metadata[_HEADER])
        version = int(header["format_version"])
    except (*DAMAGE, SafetensorError) as error:
        raise NegoError(f"{path} is damaged or cut off. Start afresh with --overwrite.") from error
    check_format_version(version, FORMAT_VERSION, path)
    if is_altered(tensors, header, metadata):
        raise NegoError(f"{path} was altered after it was saved. Start afresh with --overwrite.")
    return header, {name: torch.from_numpy(array) for name, array in tensors.items()}


def read_metrics(folder: Path) -> list[dict[str, Any]]:
    """The metrics log, with a row for each epoch. Shipped models have none."""
    if not (path := folder / METRICS).exists():
        return []
    rows = []
    with reading(path) as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    row = json.loads(line)
                    rows.append(row | {"stage": str(row["stage"]), "epoch": int(row["epoch"])})
            except DAMAGE as error:
                cause = f"{path}, line {number}: this is no epoch's record."
                if line.endswith("\n"):
                    raise NegoError(cause) from error
                warnings.warn(f"{cause} The file was cut off there.", stacklevel=1)
    return rows


class Resumable(Protocol):
    def state(self) -> Tensors: ...

    def restore(self, tensors: Tensors) -> None: ...


class Checkpointer(Generic[S]):
    """A run's loop of epochs, which stores a checkpoint after each and resumes from the last."""

    def __init__(self, folder: Path, settings: S, job: Job) -> None:
        """Read the checkpoint, if the job resumes one. The run then trains with `self.settings`."""
        self.settings, self._folder = settings, folder
        self._identity: dict[str, Any] = {}  # the settings and the inputs, as a checkpoint records them
        self._checkpoint: Tensors = {}
        self.log: list[dict[str, Any]] = []
        if job.resume and (folder / CHECKPOINT).exists():
            self._resume(folder / CHECKPOINT)
        elif not job.overwrite and (folder / CONFIG).exists() and load_agent(folder).card.finished:
            raise NegoError(
                f"{folder} holds a finished model, and no checkpoint to resume from. "
                "Choose another --out, or replace it with --overwrite."
            )

    def start(self, inputs: dict[str, str]) -> None:
        """Record the checksums of what the run starts from. A resumed run must have the same."""
        if self.log:
            for name in _INPUTS:
                if (before := self._identity.get(name)) != (value := inputs.get(name)):
                    which = "" if name in ("buffer", "model") else f": {before}, not {value}"  # no checksums
                    raise self._mismatch(f"another {name}{which}", f"the {name}")
        self._identity = self.settings.model_dump(exclude=set(_MAY_CHANGE)) | inputs
        # Ranks that saw other files would drift apart, or wait for one another for ever.
        if ranks.count() > 1:
            seen = list(ranks.among_ranks(lambda _: (self._identity, len(self.log)), range(ranks.count())))
            if any(each != seen[0] for each in seen):
                differences = f"their flags, their inputs or their view of {self._folder}"
                raise NegoError(f"The processes differ in {differences}.")

    @property
    def stage(self) -> str | None:
        """The stage of the latest epoch."""
        return self.log[-1]["stage"] if self.log else None

    def run(
        self,
        trainee: Resumable,
        model: Model,
        epochs: int,
        run_epoch: Callable[[int], dict[str, float]],
        milestones: Container[int] = (),
    ) -> None:
        """Run the epochs that are left, and after each save `model`, whose networks are `trainee`'s.

        After each number of epochs in `milestones`, a copy goes into a subfolder.
        """
        stage = model.card.stage
        if self.stage == stage:
            trainee.restore(self._checkpoint)
        done = sum(row["stage"] == stage for row in self.log)
        if done > epochs:
            raise NegoError(
                f"The run in {self._folder} has had {done} {stage} epochs, more than the {epochs} asked for. "
                "Ask for as many or more, or start afresh with --overwrite."
            )
        for epoch in listener().track(range(done, epochs), f"{stage} ({done} done)" if done else stage):
            started = time.perf_counter()
            try:
                figures = run_epoch(epoch)
            except Diverged as error:
                good = f"The last good checkpoint is in {self._folder}."
                kept = good if self.log else "Nothing was learned."
                stopped = f"Stopped in {stage} epoch {epoch + 1}."
                raise Diverged(f"{error} {stopped} {kept} Try a lower --learning-rate.") from error
            seconds = round(time.perf_counter() - started, 2)
            self.log.append({"stage": stage, "epoch": epoch + 1, **figures, "seconds": seconds})
            if epoch + 1 in milestones:
                card, folder = replace(model.card, finished=True), self._folder / f"epoch-{epoch + 1}"
                ranks.on_chief(replace(model, card=card, path=folder).save)
            ranks.on_chief(lambda: self._save_epoch(trainee, model))
            listener().status(_STATUS.format_map(figures) if "agreement" in figures else "")

    def finish(self, model: Model) -> Model:
        finished = replace(model, card=replace(model.card, finished=True))
        # Save the log too, in case the process was killed between the last checkpoint and its log.
        ranks.on_chief(lambda: self._save(finished))
        return finished

    def _save_epoch(self, trainee: Resumable, model: Model) -> None:
        header = {"format_version": FORMAT_VERSION, "identity": self._identity, "log": self.log}
        state = {name: tensor.cpu().numpy() for name, tensor in trainee.state().items()}
        metadata = {_HEADER: json.dumps(header)} | checksum(state, header)
        save_tensors(self._folder / CHECKPOINT, state, metadata)
        self._save(model)

    def _save(self, model: Model) -> None:
        write_text(self._folder / METRICS, "".join(json.dumps(row) + "\n" for row in self.log))
        model.save()

    def _resume(self, path: Path) -> None:
        header, self._checkpoint = read_checkpoint(path)
        self._identity, self.log = header["identity"], header["log"]
        # The model's card has the numbers of epochs, which are no part of a run's identity.
        model, recorded = (
            load_agent(self._folder) if (self._folder / CONFIG).exists() else None,
            self._identity,
        )
        self.settings = self.settings.resumed((model.card.settings if model else {}) | recorded)
        given = self.settings.model_dump(exclude=set(_MAY_CHANGE))
        if changed := [name for name, value in given.items() if recorded.get(name, value) != value]:
            shown = {
                name: ["none" if each[name] == "" else each[name] for each in (recorded, given)]
                for name in changed
            }
            others = (f"another {name}: {before}, not {now}" for name, (before, now) in shown.items())
            raise self._mismatch("; ".join(others), "the settings")
        # Settings added since the checkpoint get values that keep its tensors' shapes.
        if model and (newer := given.keys() - recorded.keys()):
            plain = dict(type(self.settings).model_construct())
            fitting = plain | {"observer": model.observer.id(), "mandates": model.takes_mandates}
            self.settings = self.settings.model_copy(update={name: fitting[name] for name in newer})

    def _mismatch(self, difference: str, needed: str) -> NegoError:
        return NegoError(
            f"The run in {self._folder} had {difference}. "
            f"Resume it with {needed} that it started with, or start afresh with --overwrite."
        )
