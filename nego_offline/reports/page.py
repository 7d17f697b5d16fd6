"""The HTML report: one file, with no script and nothing to fetch."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from ..agents.weights import D3RLPY_NETWORK
from ..buffer.contents import Buffer
from ..core.game import Game
from ..core.registry import presenter_of
from ..display import Table, Tables, labelled
from ..errors import NegoError
from ..evaluation.assessment import Assessment
from ..evaluation.calibration import why_no_forecasts
from ..release import package_version
from . import buffers, dialogues, evidence, model_plots
from .figures import Plot
from .people import verdict


@dataclass(frozen=True)
class Section:
    heading: str
    words: str = ""
    plots: Sequence[Plot] = ()
    tables: Sequence[Table | Tables] = ()


@dataclass(frozen=True)
class Finding:
    """The opening of a page: an answer in tables or a headline, followed by what it means."""

    lines: Sequence[str]
    tables: Sequence[Table] = ()


def require_html(path: Path) -> None:
    """Refuse a name that is not a web page's, so that a typo in --out cannot destroy a buffer or a model."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise NegoError(f"{path} is not the name of a web page. End it in .html.")


def buffer_page(buffer: Buffer, notes: Sequence[str] = ()) -> str:
    plots = buffers.outcomes, buffers.payoffs, buffers.lengths, buffers.concessions
    scope = "The plots, moves and samples are of the training split, without any games that training added."
    what = "A buffer is a file of negotiations, turned into moves for an agent to learn from."
    sections = [
        Section("Contents", what, tables=[buffers.contents(buffer)]),
        Section("Outcomes", scope, [plot(buffer) for plot in plots]),
        Section("Moves", plots=[buffers.coverage(buffer)], tables=buffers.moves(buffer)),
        Section("Sample dialogues", "Side A moves first.", tables=dialogues.samples(buffer)),
        Section("How it was made", tables=[buffers.origin(buffer), buffers.repairs(buffer)]),
    ]
    title, finding = f"The dialogues of {buffer.provenance.dataset}", Finding(buffers.finding(buffer))
    return _render(title, finding, buffer.game, buffer.provenance.simulated, notes, sections)


def model_page(assessment: Assessment, turn: int = 1) -> str:
    model, name = assessment.model, assessment.name
    critic = _critic(assessment, turn)  # first, since a bad `turn` should fail early
    stages = model_plots.logged_stages(assessment)
    curves = [model_plots.learning_curve(assessment, stage) for stage in stages]
    plots = [model_plots.styles(assessment), model_plots.deals(assessment)]
    samples = [dialogues.sample_game(assessment, number) for number in range(3)]
    played = f"The agent is {name}, and its partner is a program. The side that is listed first moves first."
    made = [buffers.origin(assessment.buffer)] if assessment.buffer else []
    sections = [
        _results(assessment),
        *_firmness(assessment),
        Section("Deals", plots=plots),
        Section(
            "Learning curves", "" if curves else "The model's folder has no log of its training.", curves
        ),
        _league(assessment),
        critic,
        Section("Sample dialogues", played, tables=samples),
        Section("How it was made", tables=[*made, *evidence.making(assessment)]),
    ]
    title = f'The agent "{model.name}"'
    return _render(title, _finding(assessment), model.game, assessment.simulated, assessment.notes, sections)


def _verdict(assessment: Assessment) -> str:
    return verdict(assessment.on_panel | {"people_model": assessment.people_model})


def _finding(assessment: Assessment) -> Finding:
    """The verdict that `nego run` prints first."""
    who = f'The tables call this agent "{assessment.name}".'
    if estimate := evidence.estimate({"from_logs": assessment.from_logs, "simulated": assessment.simulated}):
        return Finding([who], estimate)
    how = (
        "A script is a short program with fixed rules, and shows what can be had without learning. The lead "
        "is the agent's points a game less the script's, and ± covers its 95% interval. No person played "
        "these games."
    )
    if assessment.people_model:
        how += " The opponent is a program, fitted to imitate dialogues that training never used."
    return Finding([_verdict(assessment), f"{how} {who}"])


def _results(assessment: Assessment) -> Section:
    people = [evidence.people_results(assessment)] if assessment.people_model else []
    words = "Each row is a player that took the agent's place, in the same games against the same opponents."
    if assessment.from_logs:
        words += f" Their opponents are not those of the estimate above. {_verdict(assessment)}"
    return Section("Results", words, tables=[*people, evidence.results(assessment)])


def _firmness(assessment: Assessment) -> list[Section]:
    if not (assessment.game.spec.haggling and assessment.game.spec.scripts.pressure):
        return []
    words = (
        "Firmness is a setting, from 0 to 1, for how hard the agent holds out. A firmer agent gives less to "
        "a bully, and loses some deals with partners that would have met it."
    )
    return [Section("Firmness", words, [model_plots.firmness(assessment)])]


def _critic(assessment: Assessment, turn: int) -> Section:
    if not assessment.model.has_quantiles:
        words = "This agent has no quantile critic, so it does not forecast the spread of its points."
        return Section("Forecasts", words)
    if cause := why_no_forecasts(assessment.model):
        return Section("Forecasts", cause)
    plots = [model_plots.returns(assessment, turn), model_plots.calibration(assessment)]
    words = (
        "The critic is the part of the agent that forecasts a move's return: the points that will follow "
        "it. It gives a spread, as quantiles, which a cautious or a bold style acts on. Here it is checked "
        "in the league."
    )
    return Section("Forecasts", words, plots, [evidence.coverage_of_quantiles(assessment)])


def _league(assessment: Assessment) -> Section:
    if D3RLPY_NETWORK in assessment.model.networks:
        return Section("League", "A model of d3rlpy's has no league of opponents to train against.")
    words = (
        "The league is the programs that the agent trains against. They are drawn as more training would "
        f"draw them, which favours those that beat it. {presenter_of(assessment.game).league_note}"
    )
    return Section(
        "League", words, [model_plots.league(assessment), model_plots.play_concessions(assessment)]
    )


def _render(
    title: str,
    finding: Finding,
    game: Game,
    simulated: bool,
    notes: Sequence[str],
    sections: Sequence[Section],
) -> str:
    environment = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True)
    environment.filters["base64"] = lambda plot: b64encode(plot.picture("svg")).decode()
    environment.filters["html"] = lambda table: Markup(table._repr_html_())  # which escapes its cells
    return environment.get_template("report.html").render(
        title=labelled(title, simulated),
        finding=finding,
        presenter=presenter_of(game),
        simulated=simulated,
        notes=notes,
        sections=sections,
        version=package_version(),
    )
