"""Summaries as text. The tables are Markdown, so they read in a terminal and paste into a document."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from ..buffer.contents import splits_table
from ..core.presenter import Presenter
from ..core.registry import find_game, make_game, presenter_of
from ..display import Table, Tables, explained, plural
from ..evaluation.metrics import ENOUGH, METRICS, REPEATED, with_margin
from .people import Report, likeness_tables, model_of, people_note, verdict

_LOGGED = {"human": "humans", "simulated": "simulated logs"}
PROGRAMS = "These are results against programs, not against people."
IDS_SHOWN = 10
MEANINGS = {
    "points a game": "The result to compare: a player's mean points over all its games, deal or no deal.",
    "agreement": "The share of games that ended in a deal, from 0 to 1.",
    "points a deal": "Its mean points over its deals alone, or - with none. Refusing deals can raise it.",
    "Pareto": "The share of its deals where no other deal gives one side more and the other no less.",
    "welfare": "Both sides' points together, as a mean over its deals.",
    "length": "The moves in a game, of both sides, as a mean.",
}


def scenarios_text(report: Report) -> str:
    noun, over = find_game(report["game"]).presenter.scenario_noun, report["intervals_over"]
    briefs = "in the model's one role" if report.get("one_role") else "as each side"
    played = f"{plural(report['scenarios'], noun)} ({report['dataset']}), {briefs}, moving first and second."
    if "sampled_from" in report:
        played += f" They are evenly spaced among {report['sampled_from']:,}."
    if over is None:
        return f"{played} There is no interval: one {noun} cannot show how results vary between {noun}s."
    few = report["scenarios"] < ENOUGH and over != REPEATED
    return (
        f"{played} ± covers the 95% interval over {over}{', and with so few is too narrow' if few else ''}."
    )


def metrics_table(
    players: Mapping[str, Report], game: str, title: str = "", without: Collection[str] = ()
) -> Table:
    """A table with a row for each player, and the metrics that say something in the game."""
    first, hidden = next(iter(players.values())), {*find_game(game).presenter.hidden_metrics, *without}
    labels = METRICS | {name: name.replace("_", " ") for name in first if name not in METRICS}
    shown = {name: label for name, label in labels.items() if name not in hidden}
    rows = [[name, *(with_margin(figures[metric]) for metric in shown)] for name, figures in players.items()]
    key = explained(shown.values(), MEANINGS)
    return Table(title, ["player", *shown.values()], rows, key=key)


def pressure_table(players: Mapping[str, Report]) -> Table:
    rows = [
        [
            name,
            figures["worst_bully"],
            *(with_margin(figures[key]) for key in ("takes", "leaves", "agreement")),
        ]
        for name, figures in players.items()
    ]
    bullies = plural(len(next(iter(players.values()))["by_bully"]), "script")
    title = f"Under pressure, from {bullies} that demand so many points and never move:"
    return Table(title, ["player", "the bully that takes most", "it takes", "it leaves", "agreement"], rows)


def evaluation_text(report: Report) -> str:
    presenter = presenter_of(make_game(report["game"]))
    played = f"{report['rounds']} rounds, and {report['games_per_opponent']:,} games against each opponent."
    dataset = f"{report['dataset']}, {report['split']} split" if "split" in report else report["dataset"]
    heading = f"{scenarios_text({**report, 'dataset': dataset})}\n{played}"
    parts = [verdict(report), heading]
    if people := report.get("people_model"):
        title = f"Against {model_of(people)} (people-model), {people['games']:,} games each:"
        table = replace(metrics_table(people["players"], report["game"], title), note=people_note(people))
        parts.append(Tables([table, *likeness_tables(people, report.get("logged"))]).text())
    if not (people and report["opponents"] == ["people-model"]):
        parts.append(presenter.evaluation_text(report) or _usual_tables(report, presenter))
    return "\n\n".join(filter(None, parts)) + forfeits_text(report["forfeits"])


def _usual_tables(report: Report, presenter: Presenter) -> str:
    players, notes = dict(report["overall"]), []
    if logged := report.get("logged"):
        against = ", ".join(logged["opponents"])
        players[f"{'logged behaviour' if against else _LOGGED.get(logged['source'], 'the logs')}*"] = logged
        notes.append(f"* In the buffer's held-out games, against {against or 'each other'}.")
        if "sampled_from" in logged:
            notes[-1] += f" It counts {logged['dialogues']:,} of {logged['sampled_from']:,}, evenly spaced."
    notes.append("Every unmarked row is against programs, not against people.")
    notes.append(f"Points are {presenter.points_are}.")
    notes.append(
        "Compare players by points a game. alpha-Nego's formula is for comparing with that paper alone."
    )
    tables = [metrics_table(players, report["game"], f"Against {', '.join(report['opponents'])}:")]
    if "clone" in report["opponents"]:
        notes.append('The opponent "clone" is not the player: it is cloned from the held-out dialogues.')
        if len(report["opponents"]) > 1:
            alone = report["by_opponent"]["clone"]
            tables.append(metrics_table(alone, report["game"], "Against the clone alone:"))
    tables += [pressure_table(report["pressure"])] if "pressure" in report else []
    tables += presenter.more_tables(report)
    return "\n\n".join([Tables(tables).text(), "\n".join(filter(None, [*notes, presenter.legend(report)]))])


def forfeits_text(forfeits: Mapping[str, Mapping[str, int]]) -> str:
    """A line for each agent that forfeited games by raising, each after a line break."""
    return "".join(
        f"\n{name} forfeited {sum(causes.values()):,} of its games, most often with "
        f"{max(causes, key=causes.__getitem__)}"
        for name, causes in forfeits.items()
    )


def buffer_text(summary: Mapping[str, Any]) -> str:
    splits = splits_table(summary)
    lines = [f"{summary['path']}: {splits.title}", splits.note, "", splits.markdown()]
    for split, report in summary["report"].items():
        repaired, dropped = report["kept"] - report["kept_unrepaired"], sum(report["dropped"].values())
        lines.append(
            f"\n{split}: kept {plural(report['kept'], 'dialogue')}, repaired {repaired:,} of them, "
            f"dropped {dropped:,} records (a dialogue may need several repairs)"
        )
        for fate in ("repaired", "dropped"):
            lines += [f"  {fate} {n:>6,}  {reason}" for reason, n in report[fate].items()]
    for fate in ("repaired", "dropped"):
        for reason, ids in summary[f"{fate}_ids"].items():
            more = f" and {len(ids) - IDS_SHOWN:,} more (--json lists them all)" * (len(ids) > IDS_SHOWN)
            shown = ", ".join(repr(name[:80]) for name in ids[:IDS_SHOWN])
            lines.append(f"\n{fate.capitalize()}, {reason}: {shown}{more}")
    return "\n".join(lines)
