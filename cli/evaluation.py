"""evaluate."""

from pathlib import Path

import click

from nego_offline.reports.tables import evaluation_text

from . import options
from .output import Output, pass_output


@click.command()
@click.option("--model", "folder", type=options.PATH, required=True, help="A model's or a run's folder.")
@click.option(
    "--opponent", multiple=True, help="A name or a model's folder; may be repeated.  [default: the panel]"
)
@click.argument("more_opponents", nargs=-1, metavar="")
@click.option(
    "--buffer", "buffer_path", type=options.PATH, help="Whose scenarios to play.  [default: the model's]"
)
@click.option("--split", type=click.Choice(["validation", "test"]), default="validation", show_default=True)
@options.seed
@options.config
@options.as_json
@pass_output
def evaluate(
    output: Output,
    folder: Path,
    opponent: tuple[str, ...],
    more_opponents: tuple[str, ...],
    buffer_path: Path | None,
    split: str,
    seed: int,
) -> None:
    """Measure a model beside its clone, the scripted strategies and the corpus's own figures."""
    from nego_offline.agents.model import load_agent
    from nego_offline.learning.evaluation import evaluate_models
    from nego_offline.learning.stages import buffer_for

    model = load_agent(folder)
    buffer = buffer_for(model, buffer_path)
    output.simulated = model.card.simulated or buffer.provenance.simulated
    output.say(f"Evaluating {model.path}{'' if model.card.finished else ', whose training did not finish'}.")
    opponents = opponent + more_opponents
    report = evaluate_models({"agent": model}, buffer, opponents, split, seed, output.track).report()
    output.result(evaluation_text(report), {"model": str(model.path), **report})
