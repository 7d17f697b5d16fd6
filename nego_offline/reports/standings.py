"""A tournament as tables, as CSV and as a heat map."""

import numpy as np

from ..display import Table, Tables
from ..evaluation.metrics import with_margin
from .figures import Plot, label, plotting
from .tables import MEANINGS, PROGRAMS, Report, scenarios_text


def standings(report: Report) -> Tables:
    """Tabulate a tournament's ranking and its payoff matrix."""
    simulated, payoffs = report.get("simulated", False), report["payoffs"]
    rows = []
    for row in report["ranking"]:
        figures = (with_margin(row[key]) for key in ("points_per_game", "agreement"))
        rows.append([row["rank"], row["player"], *figures, _lead(row["lead_over_next"])])
    title = f"A round-robin of {report['games_per_pair']:,} games a pair.\n{scenarios_text(report)}"
    header = ["rank", "player", "points a game", "agreement", "lead over the next"]
    note = (
        "Each player meets every player, itself too, so the leads are paired. A lead is in points a game, "
        "and is unclear if its interval includes zero.\nAgreement is the share of games with a deal. "
        f"{PROGRAMS}"
    )
    ranking = Table(title, header, rows, note, simulated, {"points a game": MEANINGS["points a game"]})

    title = "Points a game of each row against each column, numbered by rank:"
    header = ["player", *(str(n + 1) for n in range(len(payoffs)))]
    rows = [[f"{n} {name}", *map(with_margin, payoffs[name].values())] for n, name in enumerate(payoffs, 1)]
    return Tables([ranking, Table(title, header, rows, simulated=simulated)])


def pairs_csv(report: Report) -> str:
    """A tournament as CSV, a row for each player and opponent. The lead is over the whole tournament."""
    header = "rank player opponent points points_low points_high lead lead_low lead_high simulated".split()
    rows = []
    for rank, (player, row) in enumerate(report["payoffs"].items(), 1):
        for opponent, payoff in row.items():
            lead = report["leads"][player][opponent]
            ends = (figure[end] for figure in (payoff, lead) for end in ("mean", "low", "high"))
            figures = (end and round(end, 4) for end in ends)
            rows.append([rank, player, opponent, *figures, report.get("simulated", False)])
    return Table("", header, rows).csv()


def heat_map(report: Report) -> Plot:
    """Plot a tournament's payoff matrix, in the order of the ranking."""
    names = [label(name) for name in report["payoffs"]]
    points = np.array([[cell["mean"] for cell in row.values()] for row in report["payoffs"].values()])
    side, places = 2.6 + 0.42 * len(names), range(len(names))
    simulated = report.get("simulated", False)
    with plotting("Points a game, against programs", simulated, (side + 0.8, side)) as (plot, axes):
        image = axes.imshow(points, cmap="viridis")
        for (row, column), value in np.ndenumerate(points):
            colour = "black" if value - points.min() > 0.6 * np.ptp(points) else "white"
            axes.text(column, row, f"{value:.1f}", ha="center", va="center", color=colour, size=9)
        axes.set_xticks(places, names, rotation=40, ha="right", rotation_mode="anchor")
        axes.set_yticks(places, names)
        axes.set(xlabel="opponent", ylabel="player, the best first")
        plot.colorbar(image, shrink=0.8, label="the player's points a game")
    return plot


def _lead(figure: Report | None) -> str:
    if figure is None:
        return ""
    return with_margin(figure) if (figure["low"] or 0) > 0 else f"{with_margin(figure)} (unclear)"
