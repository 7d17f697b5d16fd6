"""A sweep's tables and plot. Each stage stands apart, since some algorithms cannot be fine-tuned."""

from itertools import cycle

import numpy as np

from ..display import Table, Tables
from ..evaluation.metrics import with_margin
from .figures import GREY, PALETTE, Plot, label, plotting
from .people import model_of
from .tables import PROGRAMS, Report, scenarios_text

_STAGES = {"offline": "After the offline stage", "finetuned": "After fine-tuning"}
DODGE = 1.03  # lines are offset by this factor, so that their intervals do not overlap


def sweep_text(report: Report) -> str:
    groups = "".join(f"{name}: {', '.join(members)}\n" for name, members in report["groups"].items())
    seeds, main = ", ".join(map(str, report["seeds"])), next(iter(report["groups"]))
    model = "people-model is a model, fitted to the held-out dialogues. " * (
        "people-model" in report["groups"]
    )
    return (
        f"{scenarios_text(report)}\nThe opponents, by group:\n{groups}\n"
        f"{Tables(_table(report, *stage) for stage in _stages(report).items()).text()}\n\n"
        f"A row pools its seeds ({seeds}), and its intervals cover them too. Leads are paired, in points.\n"
        'Agreement is the share of games with a deal. "by seed" has each seed\'s points a game.\n'
        f"A group's column has points a game. The others are against the {main}.\n{model}{PROGRAMS}\n\n"
        f"The models and results.json are in {report['out']}, and the plot is {report['plot']}."
    )


def _table(report: Report, title: str, rows: list[Report]) -> Table:
    rivals = rows[0]["name"], _best_script(report)

    def cells(figures: Report) -> list[str]:
        leads = (figures.get("lead", {}).get(rival) for rival in rivals)
        shown = figures["agreement"], figures["points_per_deal"], *figures["by_group"].values(), *leads
        by_seed = (f"{run['points_per_game']['mean']:.2f}" for run in figures.get("runs", {}).values())
        return [*(with_margin(figure) if figure else "" for figure in shown), ", ".join(by_seed)]

    body = [[row["algo"], row["style"] or "", _share(row), *cells(row)] for row in rows]
    body += [[name, "", "", *cells(figures)] for name, figures in report["baselines"].items()]
    header = ["player", "style", "dialogues", "agreement", "points a deal"]
    header += [f"points, {group}" for group in report["groups"]]
    header += ["lead on first row", f"lead on {rivals[1] or 'script'}", "by seed"]
    return Table(f"{title}:", header, body, simulated=report["simulated"])


def sweep_plot(report: Report) -> Plot:
    """Plot points against the fraction of the dialogues, with a panel for each stage."""
    stages, title = _stages(report), f"Points against {_opponents(report)} (bars: 95% intervals)"
    players = list(dict.fromkeys(map(_player, report["rows"])))
    fractions = sorted({row["fraction"] for row in report["rows"]})
    with plotting(title, report["simulated"], (2.5 + 3.5 * len(stages), 3.8), len(stages)) as (plot, first):
        for axes, (stage, rows) in zip(plot.axes, stages.items(), strict=True):
            for (n, player), colour in zip(enumerate(players), cycle(PALETTE), strict=False):
                if own := {row["fraction"]: row["points_per_game"] for row in rows if _player(row) == player}:
                    x = np.array(sorted(own))
                    mean, *ends = np.array(
                        [[own[at][key] for at in x] for key in ("mean", "low", "high")], float
                    )
                    x = x * DODGE ** (n - (len(players) - 1) / 2)
                    axes.errorbar(x, mean, np.abs(ends - mean), fmt="o-", color=colour, label=label(player))
            if script := _best_script(report):
                points = report["baselines"][script]["points_per_game"]["mean"]
                axes.axhline(points, color=GREY, linestyle="--", label=f"{script}, the best script")
            axes.set(title=stage, xscale="log", xlabel="share of the training dialogues")
            axes.set_xticks(fractions, map(_percent, fractions))
            axes.set_xlim(fractions[0] / 1.3, fractions[-1] * 1.3)
            axes.minorticks_off()
        plot.axes[-1].sharey(first)
        first.autoscale(axis="y")
        first.set(ylabel="points a game")
        plot.legend(*first.get_legend_handles_labels(), loc="outside right center")
    return plot


def _opponents(report: Report) -> str:
    if (group := next(iter(report["groups"]))) == "people-model":
        return model_of({"of_people": not report["simulated"]})
    return f"programs: the {group}"


def _stages(report: Report) -> dict[str, list[Report]]:
    rows = {title: [row for row in report["rows"] if row["stage"] == key] for key, title in _STAGES.items()}
    return {title: own for title, own in rows.items() if own}


def _best_script(report: Report) -> str | None:
    scripts = report["baselines"]
    return max(scripts, key=lambda name: scripts[name]["points_per_game"]["mean"], default=None)


def _player(row: Report) -> str:
    return " ".join(filter(None, [row["algo"], row["style"]]))


def _share(row: Report) -> str:
    return f"{row['dialogues']:,} ({_percent(row['fraction'])})"


def _percent(fraction: float) -> str:
    return f"{100 * fraction:g}%"
