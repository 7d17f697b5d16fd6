"""Summaries as text. The tables are Markdown, so they read in a terminal and paste into a document."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..buffer.summary import splits_table
from ..display import Table

METRICS = {
    "agreement": "agreement",
    "points_per_deal": "points a deal",
    "points_per_game": "points a game",
    "pareto_optimal": "Pareto",
    "welfare": "welfare",
    "length": "length",
    "score": "score",
}
_SALE_METRICS = {
    name: heading for name, heading in METRICS.items() if name not in ("pareto_optimal", "welfare")
}
_SALE_METRICS["unusual_prices"] = "unusual prices"
_TRADE_METRICS = {
    "points_per_game": "gain",
    "partner_points_per_game": "opponent's gain",
    "share_of_optimum": "of the optimum",
    "share_of_voluntary_optimum": "of the voluntary one",
}
_LOGGED = {"human": "humans", "simulated": "simulated logs"}
PROGRAMS = "These are results against programs, not against people."
IDS_SHOWN = 10
_LEGEND = """\
* With each other, in the corpus. Every other row is against programs, not against people.
Points are out of 10. The score is alpha-Nego's. The opponent "clone" is not the player: its seed differs.
"""
_DEAL_COLUMNS = (
    "Pareto (the share that cannot be bettered for both) and welfare (both sides' points) are over deals."
)


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    return Table("", header, rows).markdown()


def with_margin(figure: Mapping[str, Any], decimals: int = 2) -> str:
    """The mean, and the longer arm of its interval."""
    if figure["mean"] is None:
        return "-"
    margin = max(figure["high"] - figure["mean"], figure["mean"] - figure["low"])
    return f"{figure['mean']:.{decimals}f} ±{margin:.{decimals}f}"


def metrics_table(players: Mapping[str, Mapping[str, Any]]) -> str:
    # A price only divides the pie, so every deal is Pareto optimal and has the same welfare.
    shown = _SALE_METRICS if "unusual_prices" in next(iter(players.values())) else METRICS
    rows = [[name, *(with_margin(figures[metric]) for metric in shown)] for name, figures in players.items()]
    return table(["player", *shown.values()], rows)


def evaluation_text(report: Mapping[str, Any]) -> str:
    logged = _LOGGED.get(report["logged"]["source"], "the logs")
    parts = [
        f"{report['scenarios']} {report['split']} scenarios of {report['dataset']}, from both seats: "
        f"{report['games_per_opponent']:,} games against each opponent. ± covers the 95% interval.",
        f"Against {', '.join(report['opponents'])}:",
        metrics_table({**report["overall"], f"{logged}*": report["logged"]}),
    ]
    if len(report["opponents"]) > 1 and "clone" in report["opponents"]:
        parts += ["Against the clone alone:", metrics_table(report["by_opponent"]["clone"])]
    if usual := report.get("usual_prices"):
        columns = (
            f"Unusual prices: the share of deals outside {usual[0]:.0%} to {usual[1]:.0%} of the listing "
            "price, the 5th to 95th\npercentile of the training split's own deals."
        )
    else:
        columns = _DEAL_COLUMNS
    parts.append(_LEGEND + columns)
    return "\n\n".join(parts)


def domains_text(report: Mapping[str, Any]) -> str:
    """An evaluation on domains, or on generated scenarios."""
    players, count = dict(report["overall"]), report["scenarios"]
    kind, points = "scenario", "out of 10"
    if report["game"] == "multi-issue":
        kind, points = "domain", "ten times the utility, discounted"
    legend = f"Points are {points}. The opponents are programs, not people."
    if logged := report.get("logged"):
        players["logged behaviour*"] = logged
        legend = f"* In the buffer's held-out games, against {', '.join(logged['opponents'])}.\n{legend}"
    parts = [
        f"{count} {kind}{'s' * (count != 1)} ({report['dataset']}), {report['rounds']} rounds, with each "
        f"profile and from both seats: {report['games_per_opponent']:,} games against each opponent.\n"
        f"± covers the 95% interval over {report['intervals_over']}.",
        f"Against {', '.join(report['opponents'])}:",
        metrics_table(players),
        f"{legend}\n{_DEAL_COLUMNS}",
    ]
    return "\n\n".join(parts) + forfeits_text(report["forfeits"])


def trade_text(report: Mapping[str, Any]) -> str:
    def row(opponent: str, player: str, figures: Mapping[str, Any]) -> list[str]:
        lead = "" if player == "agent" else with_margin(report["lead"][opponent][player])
        if player == "best constant":
            player += f" ({report['best_constant'][opponent]})"
        return [opponent, player, *(with_margin(figures[metric]) for metric in _TRADE_METRICS), lead]

    rows = [row(name, *pair) for name, players in report["by_opponent"].items() for pair in players.items()]
    parts = [
        f"{report['scenarios']} scenarios, {report['rounds']} rounds, with each side's goods and from "
        f"both seats: {report['games_per_opponent']:,} games against each opponent.\n"
        "± covers the 95% interval.",
        table(
            ["opponent", "player", *_TRADE_METRICS.values(), "agent's lead"],
            [*rows, row("itself", "agent", report["self_play"])],
        ),
        "The opponents are programs, not people. A gain is the change in the value of a side's inventory.\n"
        "The lead is the agent's gain less that player's, on the same scenarios.\n"
        f"The shares are of both sides' gains together. With full information these are at most "
        f"{report['optimum']:.1f} a game,\nand {report['voluntary_optimum']:.1f} if neither side may lose, "
        "which is the voluntary optimum.",
    ]
    return "\n\n".join(parts)


def forfeits_text(forfeits: Mapping[str, Mapping[str, int]]) -> str:
    """A line for each agent that raised, each after a line break."""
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
        lines += [
            "",
            f"{split}: kept {report['kept']:,} dialogue{'s' * (report['kept'] != 1)}, "
            f"repaired {repaired:,} of them, "
            f"dropped {dropped:,} records (a dialogue may need several repairs)",
        ]
        lines += [
            f"  {fate} {n:>6,}  {reason}"
            for fate in ("repaired", "dropped")
            for reason, n in report[fate].items()
        ]
    for reason, ids in summary["dropped_ids"].items():
        more = f" and {len(ids) - IDS_SHOWN:,} more (--json lists them all)" if len(ids) > IDS_SHOWN else ""
        lines.append(f"\nDropped, {reason}: {', '.join(repr(name[:80]) for name in ids[:IDS_SHOWN])}{more}")
    return "\n".join(lines)
