"""The HTML report: one file, with no script and nothing to fetch."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from ..agents.weights import D3RLPY_NETWORK
from ..buffer.contents import Buffer
from ..core.registry import presenter_of
from ..display import Table, Tables, labelled
from ..errors import NegoError
from ..evaluation.assessment import Assessment
from ..evaluation.calibration import why_no_forecasts
from ..release import package_version
from . import buffers, dialogues, evidence, model_plots
from .figures import Plot


@dataclass(frozen=True)
class Section:
    heading: str
    words: str = ""
    plots: Sequence[Plot] = ()
    tables: Sequence[Table | Tables] = ()


def require_html(path: Path) -> None:
    """Refuse any other name than a web page's, so that a slip in --out cannot destroy a buffer or a model."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise NegoError(f"{path} is not the name of a web page. End it in .html.")


def buffer_page(buffer: Buffer, notes: Sequence[str] = ()) -> str:
    plots = buffers.outcomes, buffers.payoffs, buffers.lengths, buffers.concessions
    scope = "The plots, moves and samples are of the training split, without any self-play games."
    sections = [
        Section("Summary", tables=[buffer.table()]),
        Section("Outcomes", scope, [plot(buffer) for plot in plots]),
        Section("Moves", plots=[buffers.coverage(buffer)], tables=buffers.moves(buffer)),
        Section("Sample dialogues", tables=dialogues.samples(buffer)),
        Section("How it was made", tables=[buffers.origin(buffer), buffers.repairs(buffer)]),
    ]
    return _render(f"The buffer {buffer.provenance.dataset}", buffer.provenance.simulated, notes, sections)


def model_page(assessment: Assessment, turn: int = 1) -> str:
    model, name = assessment.model, assessment.name
    inside = _critic(assessment, turn), _league(assessment)  # first, since a bad `turn` should fail early
    stages = model_plots.logged_stages(assessment)
    curves = [model_plots.learning_curve(assessment, stage) for stage in stages]
    plots = [model_plots.styles(assessment), model_plots.deals(assessment)]
    drawn = f"The frontiers are of scenarios drawn at random. {presenter_of(model.game).frontier_note}"
    samples = [dialogues.sample_game(assessment, number) for number in range(3)]
    made = [buffers.origin(assessment.buffer)] if assessment.buffer else []
    sections = [
        Section("Results", tables=[evidence.results(assessment)]),
        *_firmness(assessment),
        Section("Styles and deals", drawn.strip(), plots),
        Section("Learning curves", "" if curves else "There is no metrics log in the folder.", curves),
        *inside,
        Section("Sample dialogues", f"Played by {name}, on scenarios drawn at random.", tables=samples),
        Section("How it was made", tables=[*made, *evidence.making(assessment)]),
    ]
    title = f"Agents for {model.card.dataset}: {', '.join(assessment.models)}"
    return _render(title, assessment.simulated, assessment.notes, sections)


def _firmness(assessment: Assessment) -> list[Section]:
    if not (assessment.game.spec.haggling and assessment.game.spec.scripts.pressure):
        return []
    words = "A firmer agent gives less to a bully, and loses some deals with partners that would have met it."
    return [Section("Firmness", words, [model_plots.firmness(assessment)])]


def _critic(assessment: Assessment, turn: int) -> Section:
    if not assessment.model.has_quantiles:
        words = f"The model {assessment.name} has no quantile critic, so it predicts no spread."
        return Section("Returns", words)
    if cause := why_no_forecasts(assessment.model):
        return Section("Returns", cause)
    plots = [model_plots.returns(assessment, turn), model_plots.calibration(assessment)]
    words = f"A risk style acts on the critic's quantiles. These are of {assessment.name}, in its league."
    return Section("Returns", words, plots, [evidence.coverage_of_quantiles(assessment)])


def _league(assessment: Assessment) -> Section:
    if D3RLPY_NETWORK in assessment.model.networks:
        return Section("League", "A model of d3rlpy's has no league.")
    words = "The opponents are drawn as more training would draw them, which favours those that beat it."
    words = f"{words} {presenter_of(assessment.game).league_note}".strip()
    plots = [model_plots.league(assessment), model_plots.play_concessions(assessment)]
    return Section("League", words, plots)


def _render(title: str, simulated: bool, notes: Sequence[str], sections: Sequence[Section]) -> str:
    environment = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True)
    environment.filters["base64"] = lambda plot: b64encode(plot.picture("svg")).decode()
    environment.filters["html"] = lambda table: Markup(table._repr_html_())  # which escapes its cells
    page, title = environment.get_template("report.html"), labelled(title, simulated)
    release = package_version()
    return page.render(title=title, simulated=simulated, notes=notes, sections=sections, version=release)
