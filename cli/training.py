"""offline-train, finetune, and run, which goes through every stage."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nego_offline.files import write_text
from nego_offline.reports.tables import buffer_text, evaluation_text

from . import options
from .buffers import open_buffer, read_corpus
from .output import Output, pass_output

if TYPE_CHECKING:
    from nego_offline.agents.model import Model


def _describe(model: "Model") -> dict[str, Any]:
    return {"model": str(model.path), **asdict(model.card)}


@click.command("offline-train")
@click.option("--buffer", "buffer_path", type=options.PATH, required=True, help="The buffer to learn from.")
@click.option("--algo", help="dsac, or bc to stop at the clone.  [default: dsac]")
@options.training
@pass_output
def offline_train(
    output: Output, buffer_path: Path, out: Path | None, resume: bool, overwrite: bool, **flags: Any
) -> None:
    """Clone the buffer's behaviour, then improve on it with distributional SAC."""
    from nego_offline.learning.folders import run_folder
    from nego_offline.learning.journal import Job
    from nego_offline.learning.settings import Settings
    from nego_offline.learning.stages import train_offline

    settings = Settings(
        **options.chosen_settings(flags, ("clone",) if flags["algo"] == "bc" else ("offline",))
    )
    buffer, job = open_buffer(output, buffer_path), Job(resume, overwrite, output.track)
    out = out or run_folder(buffer.provenance.dataset, settings.style, job.reuse) / "offline"
    model = train_offline(buffer, settings, out, job)
    output.result(
        f"Saved the {model.card.style} model, with its metrics log, in {out}.\n"
        f"Measure it with: nego evaluate --model {out}",
        _describe(model),
    )


@click.command()
@click.option("--model", "folder", type=options.PATH, help="[default: the newest offline model under runs/]")
@click.option("--buffer", "buffer_path", type=options.PATH, help="[default: the model's]")
@options.training
@pass_output
def finetune(
    output: Output,
    folder: Path | None,
    buffer_path: Path | None,
    out: Path | None,
    resume: bool,
    overwrite: bool,
    **flags: Any,
) -> None:
    """Improve a model against the league, and save its games in a new buffer."""
    from nego_offline.agents.model import load_agent
    from nego_offline.learning import folders, stages
    from nego_offline.learning.journal import Job

    start = load_agent(folder or folders.newest_offline_model())
    settings = stages.finetune_settings(start, **options.chosen_settings(flags, ("finetune",)))
    buffer, job = stages.buffer_for(start, buffer_path), Job(resume, overwrite, output.track)
    output.simulated = start.card.simulated or buffer.provenance.simulated
    output.say(
        f"Fine-tuning {start.path}{'' if folder else ' (the newest offline model)'} with {buffer.path}."
    )
    model = stages.finetune(
        start, buffer, settings, out or folders.finetuned_folder(start.path, job.reuse), job
    )
    grown = model.path / stages.BUFFER
    output.result(
        f"Saved the {model.card.style} model, with its metrics log, in {model.path}.\n"
        f"Saved the buffer with the self-play games added as {grown}.\n"
        f"Measure it with: nego evaluate --model {model.path}",
        _describe(model) | {"started_from": str(start.path), "new_buffer": str(grown)},
    )


@click.command()
@options.dataset
@options.training
@pass_output
def run(
    output: Output,
    dataset: str | None,
    logs: Path | None,
    data_dir: Path | None,
    out: Path | None,
    resume: bool,
    overwrite: bool,
    **flags: Any,
) -> None:
    """Build the buffer, train offline, fine-tune and evaluate."""
    from nego_offline.buffer.build import write_buffer
    from nego_offline.learning import folders, stages
    from nego_offline.learning.evaluation import evaluate_models
    from nego_offline.learning.journal import Job
    from nego_offline.learning.settings import Settings

    settings = Settings(**options.chosen_settings(flags, ("clone", "offline", "finetune")))
    corpus, job = (
        read_corpus(output, dataset, logs, data_dir, settings.seed),
        Job(resume, overwrite, output.track),
    )
    corpus.require_split("validation")
    out = out or folders.run_folder(corpus.name, settings.style, job.reuse)
    folders.require_free(out, job.reuse)

    buffer = write_buffer(corpus, out / stages.BUFFER, output.track, keep=resume)
    if not resume:
        folders.retire_run(out)
    output.say(buffer_text(buffer.summary()) + "\n")
    offline = stages.train_offline(buffer, settings, out / "offline", job)
    finetuned = stages.finetune(offline, buffer, settings, out / "finetuned", job)
    models = {"finetuned": finetuned, "offline": offline}
    report = evaluate_models(models, buffer, seed=settings.seed, track=output.track).report()
    report |= {"run": str(out), "style": settings.style, "simulated": output.simulated}
    write_text(out / folders.RESULTS, json.dumps(report, indent=1))
    output.result(
        f"\n{evaluation_text(report)}\n\nThe {settings.style} models and {folders.RESULTS} are in {out}. "
        f"Talk to the agent with: nego chat --model {out}",
        report,
    )
