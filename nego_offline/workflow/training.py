"""From a corpus or logs to a model."""

from pathlib import Path
from typing import Any

from ..agents.model import Model
from ..buffer.build import write_buffer
from ..buffer.contents import Buffer
from ..corpora.datasets import read_corpus
from ..errors import NegoError
from ..files import Place
from ..learning import ranks, stages
from ..learning.journal import Job
from ..learning.settings import Settings, spelled
from ..workers import on_ray


def build_buffer(
    out: Place,
    *,
    dataset: str | None = None,
    logs: Place | None = None,
    data_dir: Place | None = None,
    seed: int = 0,
) -> Buffer:
    """Parse a corpus, or your own logs, into the file `out`."""
    logs_path, folder = (Path(place) if place else None for place in (logs, data_dir))
    return write_buffer(read_corpus(dataset, logs_path, folder, seed), Path(out))


def train(
    buffer: Buffer, out: Place, *, resume: bool = False, overwrite: bool = False, **settings: Any
) -> Model:
    """Learn offline, into the folder `out`. It takes `style` and any setting."""
    chosen = Settings.for_game(buffer.game, **spelled(settings))
    return train_with(buffer, chosen, Path(out), Job(resume, overwrite))


def train_with(buffer: Buffer, settings: Settings, out: Path, job: Job) -> Model:
    if not settings.is_peer:
        return stages.train_offline(buffer, settings, out, job)
    if ranks.count() > 1:
        raise NegoError(f"{settings.algo} trains in one process. Start it without torchrun.")
    from ..interop.d3rlpy_training import train_peer  # d3rlpy takes seconds to import

    return train_peer(buffer, settings, out, job)


def finetune(
    model: Model,
    out: Place,
    *,
    resume: bool = False,
    overwrite: bool = False,
    workers: int = 1,
    **settings: Any,
) -> Model:
    """Improve an offline model against its league, into the folder `out`."""
    chosen = stages.finetune_settings(model, **spelled(settings))
    if not model.card.buffer:
        raise NegoError(f"{model.name} has no buffer. `nego finetune` makes one for it.")
    with on_ray(workers) as spread:
        job = Job(resume, overwrite, spread=spread)
        return stages.finetune(model, stages.buffer_for(model, None), chosen, Path(out), job)
