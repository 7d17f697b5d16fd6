"""Plots of how models learned and how they play."""

from itertools import cycle
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..errors import NegoError, require_whole
from ..evaluation.assessment import Assessment
from ..learning.checkpoints import read_metrics
from .buffers import concession_curves
from .evidence import figures_of
from .figures import BLUE, GREY, ORANGE, PALETTE, Plot, label, plotting

# By stage: the plot's title, the figure of the metrics log that it draws, and that figure's unit.
_CURVES = {
    "clone": ("Cloning", "accuracy", "share of moves predicted"),
    "offline": ("Offline learning", "value", "critic's value, in points"),
    "d3rlpy": ("d3rlpy's training", "loss", "loss"),
    "finetune": ("Fine-tuning, in its training games", "points_per_game", "points a game"),
    "ppo": ("PPO, in its training games", "points_per_game", "points a game"),
}
_STYLE_MARKERS = {"conservative": "v", "neutral": "o", "aggressive": "^"}
_LEAGUE_KINDS = {"script": "scripts", "clone": "clones", "bully": "bullies", "exploiter": "exploiters"}
_LEAGUE_KINDS |= {"partner": "the partner model", "snapshot": "snapshots", "self": "itself"}
SMOOTHING = 9  # epochs in the running mean of a long curve
PANELS = 4  # scenarios whose deals are drawn


def logged_stages(assessment: Assessment) -> list[str]:
    logged = {row["stage"] for model in assessment.models.values() for row in read_metrics(model.path)}
    return [stage for stage in _CURVES if stage in logged]


def learning_curve(assessment: Assessment, stage: str | None = None) -> Plot:
    """Plot each model's learning curve in one stage of training, by default the latest."""
    stages = logged_stages(assessment)
    if (stage := stage or next(reversed(stages), "")) not in stages:
        known = ", ".join(stages) or "none"
        raise NegoError(f"The models' metrics logs have no stage {stage!r}, only: {known}.")
    title, figure, unit = _CURVES[stage]
    with plotting(title, assessment.simulated) as (plot, axes):
        for (name, model), colour in zip(assessment.models.items(), cycle(PALETTE), strict=False):
            if rows := [row for row in read_metrics(model.path) if row["stage"] == stage]:
                epochs, values = np.array([(row["epoch"], row.get(figure)) for row in rows], float).T
                if smoothed := len(rows) > 5 * SMOOTHING:
                    axes.plot(epochs, values, color=colour, alpha=0.25, linewidth=0.8)
                    epochs = sliding_window_view(epochs, SMOOTHING).mean(axis=1)
                    values = sliding_window_view(values, SMOOTHING).mean(axis=1)
                axes.plot(epochs, values, marker="" if smoothed else ".", color=colour, label=label(name))
        axes.set(xlabel="epoch", ylabel=unit)
        axes.locator_params("x", integer=True, min_n_ticks=1)
        axes.legend()
    return plot


def styles(assessment: Assessment) -> Plot:
    """Plot agreement against the points of a deal, on the panel. A bold style trades one for the other."""
    with plotting("Agreement against utility", assessment.simulated, (5.2, 4.2)) as (plot, axes):
        colours, spots = cycle(PALETTE), {}
        for name, figures in figures_of(assessment).items():
            x, y = figures["agreement"], figures["points_per_deal"]
            model = assessment.models.get(name)
            colour = next(colours) if model else GREY
            if y["mean"] is None:
                continue
            xerr, yerr = (np.abs(np.array([[f["low"]], [f["high"]]], float) - f["mean"]) for f in (x, y))
            marker = _STYLE_MARKERS.get(model.card.style, "D") if model else "."
            axes.errorbar(x["mean"], y["mean"], yerr, xerr, marker, color=colour, label=model and label(name))
            if not model:
                spots[name] = x["mean"], y["mean"]
        for n, name in enumerate(sorted(spots, key=lambda name: spots[name][1])):
            left = n % 2 == 0  # neighbours go on opposite sides
            place: dict[str, Any] = {"textcoords": "offset points", "ha": "right" if left else "left"}
            axes.annotate(name, spots[name], (-4, -10) if left else (4, 4), size=8, color="0.35", **place)
        axes.set(xlabel="agreement (bars: 95% intervals)", ylabel="points a deal")
        axes.margins(0.12)
        if axes.get_legend_handles_labels()[0]:
            plot.legend(loc="outside lower center", ncols=2)
    return plot


def firmness(assessment: Assessment) -> Plot:
    """Plot what firmness costs the first model on the panel, and what it keeps from the best bully."""
    if not assessment.game.spec.scripts.pressure:
        raise NegoError(f"The {assessment.game.name} game has no bullies to plot firmness against.")
    levels, figures = zip(*assessment.by_firmness.items(), strict=True)
    curves = ("its points on the panel", BLUE), ("the best bully's points", ORANGE)
    with plotting(f"The price of firmness: {label(assessment.name)}", assessment.simulated) as (plot, axes):
        for intervals, (name, colour) in zip(zip(*figures, strict=True), curves, strict=True):
            mean, low, high = np.array([list(each.values()) for each in intervals], float).T
            axes.fill_between(levels, low, high, color=colour, alpha=0.2, lw=0)
            axes.plot(levels, mean, ".-", color=colour, label=name)
        axes.axvline(assessment.model.card.firmness, color=GREY, linestyle=":", label="its default")
        axes.set(xlabel="firmness (bands: 95% intervals)", ylabel="points a game")
        axes.legend()
    return plot


def deals(assessment: Assessment) -> Plot:
    """Plot the first model's deals with the panel, over the Pareto frontier of a few scenarios."""
    test_set, games, points = assessment.test_set, assessment.results[assessment.name], assessment.game.points
    count, rows = len(test_set.tables), np.arange(len(games.payoff))
    first_brief = np.isin(rows // test_set.size % 4, (0, 3))  # see `EvaluationSet.play`
    chosen = test_set.rng("frontiers").permutation(count)[:PANELS]
    pairs = np.column_stack([games.payoff, games.partner_payoff]) * points
    pairs[~first_brief] = pairs[~first_brief, ::-1]
    sides = (first_brief, BLUE, "agent as A"), (~first_brief, ORANGE, "agent as B")
    title = f"Deals over the Pareto frontier: {label(assessment.name)}"
    with plotting(title, assessment.simulated, (5.2, 4.2), len(chosen)) as (plot, _):
        for axes, scenario in zip(plot.axes, chosen, strict=True):
            frontier = assessment.game.frontier(test_set.tables[scenario]) * points
            marker = "." if len(frontier) < 50 else ""
            axes.plot(*frontier.T, "-", marker=marker, color="0.3", linewidth=1, label="frontier")
            for side, colour, name in sides:
                struck = pairs[side & games.agreed & (rows % count == scenario)]
                spots, times = np.unique(struck.round(1), return_counts=True, axis=0)
                sizes = 18 * times / max(times.max(initial=0) / 10, 1)
                x, y = spots.T
                axes.scatter(x, y, sizes, color=colour, alpha=0.6, linewidths=0, label=name, zorder=3)
            axes.update_datalim([(0, 0)])
            axes.margins(0.1)
        plot.legend(*axes.get_legend_handles_labels(), loc="outside lower right", ncols=3)
        for axes in plot.axes[-2:]:
            axes.set_xlabel("A's points")
        for axes in plot.axes[::2]:
            axes.set_ylabel("B's points")
    return plot


def league(assessment: Assessment) -> Plot:
    """Plot how often the first model earns more than each kind of opponent in its league."""
    games = assessment.league_games[0]
    rows, seats = np.arange(len(games.bounds) - 1), games.episodes["seat"]
    payoffs = games.by_episode("payoffs")
    signs = np.sign((payoffs[rows, seats] - payoffs[rows, 1 - seats]).round(4))
    kinds = np.array([_LEAGUE_KINDS[name.partition("-")[0]] for name in games.by_episode("opponent")])
    played = [kind for kind in reversed(_LEAGUE_KINDS.values()) if kind in kinds]
    with plotting(f"Win rates in the league: {label(assessment.name)}", assessment.simulated) as (plot, axes):
        left = np.zeros(len(played))
        names = [f"{kind}\n{(kinds == kind).sum():,} games" for kind in played]
        for sign, name, colour in ((1, "earns more", BLUE), (0, "the same", GREY), (-1, "less", ORANGE)):
            shares = np.array([(signs[kinds == kind] == sign).mean() for kind in played])
            bars = axes.barh(names, shares, 0.7, left, color=colour, label=name)
            labels = [f"{share:.0%}" if share > 0.08 else "" for share in shares]
            axes.bar_label(bars, labels, label_type="center", color="white")
            left += shares
        axes.set(xlim=(0, 1), xticks=[])
        plot.legend(loc="outside lower center", ncols=3)
    return plot


def play_concessions(assessment: Assessment) -> Plot:
    """Plot what the first model asks for in its league, offer by offer."""
    title = f"Concession curves: {label(assessment.name)}"
    return concession_curves(assessment.game, assessment.league_games[0], title, assessment.simulated)


def returns(assessment: Assessment, turn: int = 1) -> Plot:
    """Plot the returns that the critic expects at the model's `turn`-th move, and those that followed."""
    forecasts = assessment.forecasts
    require_whole("The turn, which counts the agent's own moves,", turn, 1, int(forecasts.step.max()) + 1)
    rows = forecasts.step == turn - 1
    expected, actual = forecasts.quantiles[rows].ravel(), forecasts.returns[rows]
    low, high = np.rint([min(expected.min(), actual.min()), max(expected.max(), actual.max())])
    edges = np.arange(low - 0.5, high + 1).tolist()
    title = f"Returns from its move {turn}, in {len(actual):,} games"
    with plotting(title, assessment.simulated) as (plot, axes):
        axes.hist(actual, edges, density=True, color=BLUE, alpha=0.6, rwidth=0.9, label="what followed")
        name = "the critic's quantiles"
        axes.hist(expected, edges, density=True, histtype="step", color=ORANGE, lw=2, label=name)
        axes.set(xlabel="points, with training's bonus and penalties", ylabel="share")
        axes.legend()
    return plot


def calibration(assessment: Assessment) -> Plot:
    """Plot the share of returns under each of the critic's quantiles."""
    levels = np.linspace(0.05, 0.95, 19)
    with plotting("Calibration of the critic", assessment.simulated) as (plot, axes):
        axes.fill_between([0, 1], [-0.1, 0.9], [0.1, 1.1], color=GREY, alpha=0.25, lw=0, label="within 0.1")
        covered = [assessment.forecasts.covered(level).mean() for level in levels]
        axes.plot(levels, covered, ".-", color=BLUE, label=label(assessment.name))
        axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="the quantile's level", ylabel="share of returns under it")
        axes.legend()
    return plot
