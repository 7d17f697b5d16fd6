"""Tables of the evidence on models: results, best responses, calibration, estimates and studies."""

from dataclasses import replace
from typing import TYPE_CHECKING

from ..core.registry import find_game, presenter_of
from ..display import Table, Tables, explained, plural
from ..evaluation.metrics import with_margin
from .people import model_of, people_note
from .tables import PROGRAMS, Report, metrics_table, scenarios_text
from .verdict import verdict_table

if TYPE_CHECKING:  # it imports torch, which a command that only prints does not need
    from ..evaluation.assessment import Assessment

_EXPLOITS = {
    "points_per_game": "its points a game",
    "model_points_per_game": "left to the model",
    "agreement": "agreement",
    "gain_over_itself": "gain over the model itself",
}
_STAGES = {
    "clone": "only imitates the logs",
    "offline": "learned from the logs alone",
    "d3rlpy": "learned from the logs alone, in d3rlpy",
    "finetune": "went on to learn by playing programs",
    "ppo": "learned by playing programs",
}
_STYLES = {
    "conservative": "It plays to avoid the worst outcomes.",
    "neutral": "It plays for the best mean.",
    "aggressive": "It plays for the best outcomes, at more risk.",
}
_RIVALS = {
    "clone": "A network that only imitates the training dialogues. It is no person.",
    "best script": "The script that did best in a search against this opponent.",
}


def results(assessment: "Assessment") -> Table:
    """Tabulate the models' results against the panel, beside the clone's and the scripted baselines'."""
    clone = ', but for "clone": that is a network that imitates the held-out dialogues'
    opponents = (
        f"The opponents are the panel, which training never met: {', '.join(assessment.opponents)}. "
        f"They are scripts, which follow fixed rules{clone * ('clone' in assessment.opponents)}."
    )
    title = f"Against {plural(len(assessment.opponents), 'program')}, the best player first"
    return _ranking(assessment, assessment.on_panel["overall"], title, f"{opponents} {PROGRAMS}")


def people_results(assessment: "Assessment") -> Table:
    people = assessment.people_model
    title = f"Against {model_of(people)}, the best player first"
    return _ranking(assessment, people["players"], title, people_note(people))


def _ranking(assessment: "Assessment", players: Report, title: str, note: str) -> Table:
    """Rank the players by points a game. alpha-Nego's formula is left out: it would suggest another order."""
    ranked = dict(sorted(players.items(), key=lambda player: -player[1]["points_per_game"]["mean"]))
    table = metrics_table(ranked, assessment.game.name, title, without=["score"])
    presenter = presenter_of(assessment.game)
    who = {**presenter.glossary, **_RIVALS}
    for name, model in assessment.models.items():
        stage, style = _STAGES[model.card.stage], _STYLES.get(model.card.style, "")
        who[name] = f'The agent "{model.name}", which {stage}. {style * model.has_quantiles}'.strip()
    key = {**table.key, **explained(ranked, who)}
    case = f"A {presenter.scenario_noun} sets what is at stake, and what that is worth to each side."
    played = f"{case} Each player plays {scenarios_text(assessment.test_set.describe())}"
    notes = [note, played, *assessment.notes]
    return replace(table, note="\n".join(notes), simulated=assessment.simulated, key=key)


def coverage_of_quantiles(assessment: "Assessment") -> Table:
    """Tabulate the calibration of the first model's critic, in its league."""
    return calibration_table({"against": "its league", **assessment.forecasts.report()}, assessment.simulated)


def making(assessment: "Assessment") -> Tables:
    """Tabulate how each model was made: the data, the seed and every setting."""
    tables = []
    for name, model in assessment.models.items():
        card = model.card
        rows: list[list[object]] = [
            ["folder", model.name],
            ["stage", card.stage if card.finished else f"{card.stage}, cut short"],
            ["game", str(model.game)],
            ["data", card.dataset],
            ["SHA-256 of the buffer", card.buffer_sha256 or "no buffer"],
            ["version of nego-offline", card.package_version or "not recorded"],
            ["seed of its training", card.settings.get("seed")],
            ["seed of these games", assessment.test_set.seed],
        ]
        note = "Its training's settings, to repeat it: "
        note += ", ".join(f"{key}={value!r}" for key, value in card.settings.items())
        tables.append(Table(f"The model {name}", ["what", "value"], rows, note, card.simulated))
    return Tables(tables)


def exploit_table(report: Report) -> Table:
    players, epochs = report["players"], len(report["training_curve"])
    best = max(players, key=lambda name: players[name]["points_per_game"]["mean"])
    weak = f"\nThe response falls short of {best!r}, so it is undertrained: raise --epochs."
    spec = find_game(report["game"])
    flag = "--firmness" if spec.haggling else "--floor POINTS" if spec.takes("floor") else ""
    mend = f"\nTry {flag} to see what holding out for more would protect." if flag else ""
    return Table(
        f"Against the frozen model, {report['games']:,} games each.\n{scenarios_text(report)}",
        ["player", *_EXPLOITS.values()],
        [[name, *(with_margin(figures[key]) for key in _EXPLOITS)] for name, figures in players.items()],
        f"The best response trained against this model alone, for {plural(epochs, 'epoch')}. "
        f"A better one may exist,\nso what it takes is a lower bound. {PROGRAMS}"
        + (mend if best == "best response" else weak),
    )


def calibration_table(report: Report, simulated: bool = False) -> Table:
    def shares(row: Report) -> list[str]:
        return [f"{row[key]:.2f}" for key in ("clearly_below", "below_or_tied", "ties_ignored")]

    return Table(
        f"The critic's quantiles, over {report['moves']:,} moves of {report['games']:,} games "
        f"against {report['against']}",
        ["quantile", "coverage", "clearly below", "below or tied", "ties ignored"],
        [[f"{row['level']:.0%}", with_margin(row["coverage"]), *shares(row)] for row in report["levels"]],
        "Coverage is the share of returns under the quantile, and equals its level in a calibrated critic.\n"
        f"A return within {report['tie']:g} points of several quantiles is a tie, "
        "and is spread over their levels.\n"
        f"The critic expected {report['mean_forecast']:.2f} points on average, "
        f"and {report['mean_return']:.2f} followed, with training's bonus and penalties.",
        simulated,
        {
            "quantile": "A forecast: the critic expects this share of the returns to fall under it.",
            "coverage": "The share that did, from 0 to 1. ± covers the 95% interval.",
            "clearly below": "The same share, if no tie counts as under.",
            "below or tied": "The same share, if every tie counts as under.",
            "ties ignored": "The same share, by the exact figures, with nothing taken for a tie.",
        },
    )


def offline_tables(report: Report) -> Tables:
    figures = report["estimates"] | {"the logged sides, as recorded": report["logged"]}
    chance = "± covers the 95% interval from chance alone."
    chance = (
        chance
        if report["dialogues"] > 1
        else "There is no interval: one dialogue cannot show what is chance."
    )
    estimates = Table(
        f"Fitted Q evaluation on {report['dialogues']:,} {report['split']} dialogues of {report['dataset']}: "
        "an estimate, with no game played.",
        ["player", "points a game against the logs' partners"],
        [[name, with_margin(figure)] for name, figure in figures.items()],
        f"{chance}\nWhere a player leaves the moves that the logs show, the estimate is a guess.",
    )
    checks = report["rehearsal"]
    worst = max(checks, key=lambda name: abs(checks[name]["error"]))
    errors = Table(
        "Its error, on as many simulated dialogues of a clone with itself, "
        "against real roll-outs with that clone:",
        ["player", "estimate", "roll-outs", "error"],
        [
            [name, with_margin(check["estimate"]), with_margin(check["rollouts"]), f"{check['error']:+.2f}"]
            for name, check in checks.items()
        ],
        f"The mean error is {report['mean_absolute_error']:.2f} points, and the largest "
        f"{abs(checks[worst]['error']):.2f} ({worst}). Trust no smaller difference above.\n"
        "People remember more than a clone does, so on their logs the error may be larger.",
    )
    return Tables([estimates, errors])


def estimate(result: Report) -> Tables:
    """Tabulate whether the agent would have done better than the logged side, given the result of `run`."""
    simulated = result.get("simulated", False)
    return Tables(verdict_table(role, own, simulated) for role, own in result.get("from_logs", {}).items())


def checks_text(report: Report) -> str:
    tables: Report = {"exploit": exploit_table, "calibration": calibration_table, "offline": offline_tables}
    checks = [table(report[check]) for check, table in tables.items() if check in report]
    return "\n\n".join(each.text() for each in (*estimate(report), *checks))


def ablation_table(report: Report) -> Table:
    rows = []
    for name, figures in (report["variants"] | report["baselines"]).items():
        means = (with_margin(figures[key]) for key in ("agreement", "points_per_game"))
        change = with_margin(figures["change"]) if "change" in figures else ""
        by_seed = ", ".join(f"{points:+.2f}" for points in figures.get("change_by_seed", ()))
        rows.append([name, *means, change, by_seed, figures.get("part", "")])
    return Table(
        _study_words(report),
        ["variant", "agreement", "points a game", "change from full", "by seed", "the part"],
        rows,
        'A part "helps" or "hurts" only where the paired interval and every seed agree.',
    )


def aims_table(report: Report) -> Table:
    aims = {name: figures["aim"] for name, figures in report["variants"].items() if "aim" in figures}
    rows = [
        [
            name,
            aim["measure"],
            *(", ".join(f"{n:.2f}" for n in aim[key]) for key in ("full", "without")),
            aim["part"],
        ]
        for name, aim in aims.items()
    ]
    note = (
        f"Here the seeds must all agree, and their mean change must be twice its standard error.\n{PROGRAMS}"
    )
    header = ["variant", "measure", "full, by seed", "without", "the part"]
    return Table("Each part on the measure that it is meant to move:", header, rows, note)


def study_text(report: Report) -> str:
    tables = [ablation_table(report), aims_table(report)]
    return f"{Tables(tables).text()}\n\nThe models and results.json are in {report['out']}."


def _study_words(report: Report) -> str:
    opponents, seeds = ", ".join(report["opponents"]), ", ".join(map(str, report["seeds"]))
    return f"Against {opponents}, with the seeds {seeds}.\n{scenarios_text(report)}"
