"""A tournament as tables, as CSV and as a heat map."""

import numpy as np

from ..display import Table, Tables
from ..evaluation.metrics import with_margin
from .figures import Plot, label, plotting
from .tables import PROGRAMS, Report, scenarios_text


def standings(report: Report) -> Tables:
    """The ranking and the payoff matrix."""
    simulated, payoffs = report.get("simulated", False), report["payoffs"]
    ranking = Table(
        f"A round-robin of {report['games_per_pair']:,} games a pair.\n{scenarios_text(report)}",
        ["rank", "player", "points a game", "agreement", "lead over the next"],
        [
            [
                row["rank"],
                row["player"],
                *(with_margin(row[key]) for key in ("points_per_game", "agreement")),
                _lead(row["lead_over_next"]),
            ]
            for row in report["ranking"]
        ],
        f"Each player meets every player, itself too, so the leads are paired. {PROGRAMS}",
        simulated,
    )
    matrix = Table(
        "Points a game of each row against each column, numbered by rank:",
        ["player", *(str(n + 1) for n in range(len(payoffs)))],
        [
            [f"{n} {name}", *map(with_margin, row.values())]
            for n, (name, row) in enumerate(payoffs.items(), 1)
        ],
        simulated=simulated,
    )
    return Tables([ranking, matrix])


def pairs_csv(report: Report) -> str:
    """A row for each player and opponent. The lead compares the two over the whole tournament."""
    ends = "mean", "low", "high"
    header = "rank player opponent points points_low points_high lead lead_low lead_high simulated".split()
    rows = [
        [
            rank,
            player,
            opponent,
            *(
                round(figure[end], 4)
                for figure in (payoff, report["leads"][player][opponent])
                for end in ends
            ),
            report.get("simulated", False),
        ]
        for rank, (player, row) in enumerate(report["payoffs"].items(), 1)
        for opponent, payoff in row.items()
    ]
    return Table("", header, rows).csv()


def heat_map(report: Report) -> Plot:
    """The payoff matrix, in the order of the ranking."""
    names = [label(name) for name in report["payoffs"]]
    points = np.array([[cell["mean"] for cell in row.values()] for row in report["payoffs"].values()])
    side, places = 2.6 + 0.42 * len(names), range(len(names))
    with plotting(
        "Points a game, against programs", report.get("simulated", False), (side + 0.8, side)
    ) as plot:
        axes = plot.add_subplot()
        image = axes.imshow(points, cmap="viridis")
        for (row, column), value in np.ndenumerate(points):
            colour = "black" if value - points.min() > 0.6 * np.ptp(points) else "white"
            axes.text(column, row, f"{value:.1f}", ha="center", va="center", color=colour, size=9)
        axes.set_xticks(places, names, rotation=40, ha="right", rotation_mode="anchor")
        axes.set_yticks(places, names)
        axes.set(xlabel="opponent", ylabel="player")
        plot.colorbar(image, shrink=0.8)
    return plot


def _lead(figure: Report | None) -> str:
    if figure is None:
        return ""
    return with_margin(figure) if figure["low"] > 0 else f"{with_margin(figure)} (unclear)"
