"""From buffers, models and runs to what can be shown of them."""

from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from ..agents.model import STAGE_FOLDERS, Model, is_model, load_agent
from ..buffer.contents import Buffer
from ..buffer.file import load_buffer
from ..errors import NegoError
from ..files import Place, write_text
from ..learning import stages
from ..learning.assessment import Assessment
from ..progress import Track, untracked
from ..reports.page import buffer_page, model_page, require_html


def assess(*models: Model | Place, seed: int = 0) -> Assessment:
    """What the tables and plots of `show` are made from. The first model is the one that is looked into."""
    if not models:
        raise NegoError("Name at least one model to assess.")
    return Assessment.of([m if isinstance(m, Model) else load_agent(fspath(m)) for m in models], seed=seed)


def report(
    sources: Buffer | Model | Place | Sequence[Model | Place],
    out: Place,
    *,
    buffer: Buffer | None = None,
    turn: int = 1,
    seed: int = 0,
    track: Track = untracked,
) -> dict[str, Any]:
    """Write one HTML file about a buffer, or about models and runs."""
    require_html(out := Path(out))
    given = [sources] if isinstance(sources, Buffer | Model | str | PathLike) else sources
    found = [thing for source in given for thing in _contents(source)]
    models = [thing for thing in found if isinstance(thing, Model)]
    if len(found) == 1 and isinstance(only := found[0], Buffer):
        in_run = isinstance(given[0], str | PathLike) and Path(given[0]).is_dir()
        notes = ["This run was cut short before it saved a model. Here is its buffer."] * in_run
        page, simulated = buffer_page(only, notes), only.provenance.simulated
    elif models and len(models) == len(found):
        assessment = Assessment.of(models, buffer, seed, track)
        page, simulated, notes = model_page(assessment, turn), assessment.simulated, assessment.notes
    else:
        raise NegoError("A report is of one buffer, or of models and runs that have saved a model.")
    write_text(out, page)
    return {"path": str(out), "bytes": out.stat().st_size, "notes": notes, "simulated": simulated}


def _contents(source: Buffer | Model | Place) -> Sequence[Buffer | Model]:
    """A run stands for each of its models, or for its buffer where it has none."""
    if isinstance(source, Buffer | Model):
        return [source]
    path = Path(source)
    if stages_done := [path / stage for stage in STAGE_FOLDERS if is_model(path / stage)]:
        return [load_agent(folder) for folder in stages_done]
    if is_model(fspath(source)):
        return [load_agent(fspath(source))]
    if not (path.is_file() or (path / stages.BUFFER).is_file()):
        raise NegoError(f"There is no buffer, model or run at {path}.")
    return [load_buffer(path if path.is_file() else path / stages.BUFFER)]
