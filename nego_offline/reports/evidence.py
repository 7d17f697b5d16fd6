"""Tables for the checks on an agent: best responses, calibration, estimates, ablations and sweeps."""

from typing import Any

from ..core.registry import find_game
from ..display import Table, Tables, plural
from ..evaluation.metrics import with_margin
from .tables import PROGRAMS, Report, scenarios_text

_TAKINGS = {
    "points_per_game": "its points a game",
    "model_points_per_game": "left to the model",
    "agreement": "agreement",
    "gain_over_itself": "gain over the model itself",
}


def exploit_table(report: Report) -> Table:
    players, epochs = report["players"], len(report["training_curve"])
    best = max(players, key=lambda name: players[name]["points_per_game"]["mean"])
    weak = f"\nThe response falls short of {best!r}, so it is undertrained: raise --epochs."
    has_floor = "floor" in find_game(report["game"]).evaluate_options
    mend = "\nAdd --floor POINTS to see what a floor on its deals would protect." if has_floor else ""
    return Table(
        f"Against the frozen model, {report['games']:,} games each.\n{scenarios_text(report)}",
        ["player", *_TAKINGS.values()],
        [[name, *(with_margin(figures[key]) for key in _TAKINGS)] for name, figures in players.items()],
        f"The best response trained against this model alone, for {plural(epochs, 'epoch')}. "
        f"A better one may exist,\nso what it takes is a lower bound. {PROGRAMS}"
        + (mend if best == "best response" else weak),
    )


def calibration_table(report: Report, simulated: bool = False) -> Table:
    shares = "clearly_below", "below_or_tied", "ties_ignored"
    return Table(
        f"The critic's quantiles, over {report['moves']:,} moves of {report['games']:,} games "
        f"against {report['against']}",
        ["quantile", "coverage", "clearly below", "below or tied", "ties ignored"],
        [
            [f"{row['level']:.0%}", with_margin(row["coverage"]), *(f"{row[key]:.2f}" for key in shares)]
            for row in report["levels"]
        ],
        "Coverage is the share of returns under the quantile, and equals its level in a calibrated critic.\n"
        f"A return within {report['tie']:g} points of several quantiles is a tie, "
        "and is spread over their levels.\n"
        f"The critic expected {report['mean_forecast']:.2f} points on average, "
        f"and {report['mean_return']:.2f} followed, with training's bonus and penalties.",
        simulated,
    )


def offline_tables(report: Report) -> Tables:
    estimates = Table(
        f"Fitted Q evaluation on {report['dialogues']:,} {report['split']} dialogues of {report['dataset']}: "
        "an estimate, with no game played.",
        ["player", "points a game against the logs' partners"],
        [
            *([name, with_margin(figure)] for name, figure in report["estimates"].items()),
            ["the logged sides, as recorded", with_margin(report["logged"])],
        ],
        "± covers the 95% interval from chance alone.\nWhere a player leaves the moves that the logs show, "
        "the estimate is a guess.",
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


def checks_text(report: Report) -> str:
    tables: dict[str, Any] = {
        "exploit": exploit_table,
        "calibration": calibration_table,
        "offline": offline_tables,
    }
    return "\n\n".join(table(report[check]).text() for check, table in tables.items() if check in report)


def ablation_table(report: Report) -> Table:
    def row(name: str, figures: Report) -> list[str]:
        return [
            name,
            *(with_margin(figures[key]) for key in ("agreement", "points_per_game")),
            with_margin(figures["change"]) if "change" in figures else "",
            ", ".join(f"{change:+.2f}" for change in figures.get("change_by_seed", ())),
            figures.get("part", ""),
            f"{figures['early_points']:.2f}" if "early_points" in figures else "",
        ]

    return Table(
        _study_words(report),
        ["variant", "agreement", "points a game", "change from full", "by seed", "the part", "early"],
        [row(*pair) for pair in (report["variants"] | report["baselines"]).items()],
        'A part "helps" or "hurts" only where the paired interval and every seed agree.\n'
        "Early is points a game in the first tenth of fine-tuning, against the variant's own opponents.\n"
        + PROGRAMS,
    )


def sweep_table(report: Report) -> Table:
    def row(name: str, figures: Report) -> list[str]:
        by_seed = (run["points_per_game"]["mean"] for run in figures.get("runs", {}).values())
        return [
            name,
            *(with_margin(figures[key]) for key in ("agreement", "points_per_deal", "points_per_game")),
            ", ".join(f"{points:.2f}" for points in by_seed),
        ]

    return Table(
        _study_words(report),
        ["player", "agreement", "points a deal", "points a game", "by seed"],
        [row(*pair) for pair in (report["styles"] | report["baselines"]).items()],
        f"A style's row pools its fine-tuned seeds, whose spread the interval leaves out.\n{PROGRAMS}",
    )


def study_text(report: Report) -> str:
    table = sweep_table(report) if "styles" in report else ablation_table(report)
    return f"{table.text()}\n\nThe models and results.json are in {report['out']}."


def _study_words(report: Report) -> str:
    opponents, seeds = ", ".join(report["opponents"]), ", ".join(map(str, report["seeds"]))
    return f"Against {opponents}, with the seeds {seeds}.\n{scenarios_text(report)}"
