"""offline-train, finetune, and run, which goes through every stage."""

import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nego_offline.errors import NegoError
from nego_offline.files import write_text
from nego_offline.reports.tables import buffer_text, evaluation_text, forfeits_text

from . import options
from .buffers import open_buffer, read_corpus
from .domains import find_domains, find_lineup
from .output import Output, pass_output

if TYPE_CHECKING:
    from nego_offline.agents.model import Model


def describe_model(model: "Model") -> dict[str, Any]:
    return {"model": str(model.path), **asdict(model.card)}


@click.command("offline-train")
@options.buffer("The buffer to learn from.", required=True)
@click.option("--domain", help="Learn only from the buffer's games on this domain: its name, or a folder.")
@options.training
@pass_output
def offline_train(
    output: Output,
    buffer_path: Path,
    domain: str | None,
    out: Path | None,
    resume: bool,
    overwrite: bool,
    **flags: Any,
) -> None:
    """Clone the buffer's behaviour, then improve on it with distributional SAC or an ensemble of CQL."""
    from nego_offline.learning import ranks
    from nego_offline.learning.folders import run_folder
    from nego_offline.learning.journal import Job
    from nego_offline.learning.settings import Settings
    from nego_offline.workflow.training import train_with

    chosen = options.chosen_settings(
        flags, ("clone",) if str(flags["algo"]).lower() == "bc" else ("offline",)
    )
    buffer, job = open_buffer(output, buffer_path), Job(resume, overwrite, output.track)
    name = buffer.provenance.dataset
    if domain:
        domains = find_domains(output, domain, buffer.game, buffer)
        name, chosen["part"] = domains.name, "/".join(sorted(set(domains.titles)))
    settings = Settings.for_game(buffer.game, **chosen)
    click.get_current_context().with_resource(ranks.joined(settings.torch_device()))
    out = out or ranks.on_chief(lambda: run_folder(name, settings.style, job.reuse) / "offline")
    model = train_with(buffer, settings, out, job)
    output.result(
        f"Saved the {settings.style} model, with its metrics log, in {out}.\n"
        f"Measure it with: nego evaluate --model {out}",
        describe_model(model),
    )


@click.command()
@click.option("--model", "folder", type=options.PATH, help="[default: the newest offline model under runs/]")
@options.buffer("[default: the model's]")
@click.option(
    "--domain", help="A folder of domains, or the name of one in the buffer.  [default: the buffer's]"
)
@click.option(
    "--opponent", "--opponents", multiple=True, help="Scripts, ANAC agents or models.  [default: the league]"
)
@options.replay
@options.workers()
@options.training
@pass_output
def finetune(
    output: Output,
    folder: Path | None,
    buffer_path: Path | None,
    domain: str | None,
    opponent: tuple[str, ...],
    workers: int,
    out: Path | None,
    resume: bool,
    overwrite: bool,
    **flags: Any,
) -> None:
    """Improve a model against the league or named opponents, and save its games in a new buffer."""
    from nego_offline.agents.model import load_agent
    from nego_offline.learning import folders, ranks, stages
    from nego_offline.learning.journal import Job

    start = load_agent(folder or folders.default_start(out if resume else None))
    settings = stages.finetune_settings(start, **options.chosen_settings(flags, ("finetune",)))
    click.get_current_context().with_resource(ranks.joined(settings.torch_device()))
    if workers > 1 and ranks.count() > 1:
        raise NegoError("Under torchrun its processes share the games already. Leave out --workers.")
    job = Job(resume, overwrite, output.track, options.spread(workers))
    out = out or ranks.on_chief(lambda: folders.finetuned_folder(start.path, job.reuse))
    buffer = stages.buffer_for(start, buffer_path) if buffer_path or start.card.buffer else None
    scenarios = find_domains(output, domain, start.game, buffer) if domain else None
    opponents = find_lineup(opponent, start.game, settings.seed, "opponent") if opponent else None
    output.simulated = start.card.simulated
    buffer = buffer or stages.starter_buffer(start, scenarios, opponents, out, settings, job)
    output.simulated |= buffer.provenance.simulated
    which = "" if folder or resume else " (the newest offline model)"
    output.say(f"Fine-tuning {start.name}{which} with {buffer.path}.")
    model = stages.finetune(start, buffer, settings, out, job, scenarios, opponents)
    grown, forfeits = model.path / stages.BUFFER, opponents.failures if opponents else {}
    measure = ["--model", str(model.path), *(["--domain", domain] if domain else [])]
    measure += [word for name in opponent if name.lower() != "mix" for word in ("--opponent", name)]
    output.result(
        f"Saved the {settings.style} model, with its metrics log, in {model.path}.\n"
        f"Saved the buffer with the self-play games added as {grown}.\n"
        f"Measure it with: nego evaluate {shlex.join(measure)}{forfeits_text(forfeits)}",
        describe_model(model) | {"started_from": start.name, "new_buffer": str(grown), "forfeits": forfeits},
    )


@click.command()
@options.dataset
@options.replay
@options.workers()
@options.training
@pass_output
def run(
    output: Output,
    dataset: str | None,
    logs: Path | None,
    data_dir: Path | None,
    workers: int,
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
    from nego_offline.workflow.training import train_with

    chosen = options.chosen_settings(flags, ("clone", "offline", "finetune"))
    seed = Settings(**chosen).seed  # a bad setting fails before a download
    corpus = read_corpus(output, dataset, logs, data_dir, seed)
    settings = Settings.for_game(corpus.game, **chosen)
    corpus.require_split("validation")
    job = Job(resume, overwrite, output.track, options.spread(workers))
    out = out or folders.run_folder(corpus.name, settings.style, job.reuse)
    click.get_current_context().with_resource(folders.claim(out, job.reuse))

    buffer = write_buffer(corpus, out / stages.BUFFER, output.track, keep=resume)
    if not resume:
        folders.retire_run(out)
    output.say(buffer_text(buffer.summary()) + "\n")
    passed = None if settings.is_peer else stages.passed_offline_stage(out)
    models = {"offline": passed or train_with(buffer, settings, out / "offline", job)}
    if settings.is_peer:
        output.say(f"{settings.algo} learns offline alone, so nothing is fine-tuned.")
    else:
        models = {
            "finetuned": stages.finetune(models["offline"], buffer, settings, out / "finetuned", job)
        } | models
    report = evaluate_models(models, buffer, seed=settings.seed, track=output.track).report()
    report |= {"run": str(out), "style": settings.style, "simulated": output.simulated}
    write_text(out / folders.RESULTS, json.dumps(report, indent=1))
    output.result(
        f"\n{evaluation_text(report)}\n\nThe {settings.style} models and {folders.RESULTS} are in {out}. "
        f"Talk to the agent with: nego chat --model {out}\nLook inside it with: nego report {out}",
        report,
    )
