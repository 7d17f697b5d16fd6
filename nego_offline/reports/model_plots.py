"""Plots of how models learned and how they play."""

from itertools import cycle
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.game import Array
from ..core.registry import presenter_of
from ..display import plural
from ..errors import NegoError, require_whole
from ..evaluation.assessment import FEW, Assessment
from ..learning.checkpoints import read_metrics
from .buffers import concession_curves
from .figures import BLUE, GREY, ORANGE, PALETTE, WIDTH, Plot, label, plotting

_PRACTICE = "Its opponents change as it learns, so this is not its result, and a flat curve is no failure."
# By stage: the plot's title, the figure of the metrics log that it draws, its unit, and what it means.
_CURVES = {
    "clone": (
        "Cloning",
        "accuracy",
        "share of moves predicted",
        "It first learns to imitate the logged moves.",
    ),
    "offline": (
        "Offline learning",
        "value",
        "points that it expects",
        "It learns from the logs, with no game played. This is its own estimate, and not a result.",
    ),
    "d3rlpy": (
        "d3rlpy's training",
        "loss",
        "loss",
        "The loss is the error that training lowers, and not a result.",
    ),
    "finetune": ("Fine-tuning, in its training games", "points_per_game", "points a game", _PRACTICE),
    "ppo": ("PPO, in its training games", "points_per_game", "points a game", _PRACTICE),
}
_STYLE_MARKERS = {"conservative": "v", "neutral": "o", "aggressive": "^"}
# By the start of an opponent's name: what its kind is called, and what it is.
_LEAGUE_KINDS = {
    "script": ("scripts", "follow fixed rules"),
    "clone": ("clones", "imitate the logs"),
    "bully": ("bullies", "demand much and do not move"),
    "exploiter": ("exploiters", "are trained to beat it"),
    "partner": ("partner model", "is fitted to the logs, and is no person"),
    "snapshot": ("snapshots", "are its earlier versions"),
    "self": ("itself", "is a copy of it"),
}
LARGEST_DISC = 160  # its area, in square points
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
    title, figure, unit, meaning = _CURVES[stage]
    with plotting(title, assessment.simulated) as (plot, axes):
        plot.caption, faint = f"{meaning} An epoch is one round of training.", ""
        for (name, model), colour in zip(assessment.models.items(), cycle(PALETTE), strict=False):
            if rows := [row for row in read_metrics(model.path) if row["stage"] == stage]:
                epochs, values = np.array([(row["epoch"], row.get(figure)) for row in rows], float).T
                plot.summary += f"For {name}, the {unit} went from {values[0]:.2f} to {values[-1]:.2f}. "
                if smoothed := len(rows) > 5 * SMOOTHING:
                    faint = f" A faint line has each epoch, and the bold one the mean of {SMOOTHING}."
                    axes.plot(epochs, values, color=colour, alpha=0.25, linewidth=0.8)
                    epochs = sliding_window_view(epochs, SMOOTHING).mean(axis=1)
                    values = sliding_window_view(values, SMOOTHING).mean(axis=1)
                axes.plot(epochs, values, marker="" if smoothed else ".", color=colour, label=label(name))
        plot.caption += faint
        axes.set(xlabel="epoch", ylabel=unit)
        axes.locator_params("x", integer=True, min_n_ticks=1)
        axes.legend()
    return plot


def styles(assessment: Assessment) -> Plot:
    """Plot agreement against the points of a deal, on the panel. A bold style trades one for the other."""
    with plotting("Agreement against points a deal", assessment.simulated, (WIDTH, 4.4)) as (plot, axes):
        colours, shapes = cycle(PALETTE), cycle("sPX*<>d1")
        for name, figures in assessment.on_panel["overall"].items():
            x, y = figures["agreement"], figures["points_per_deal"]
            model = assessment.models.get(name)
            colour = next(colours) if model else "0.45"
            marker = _STYLE_MARKERS.get(model.card.style, "D") if model else next(shapes)
            if y["mean"] is None:
                continue
            xerr, yerr = (np.abs(np.array([[f["low"]], [f["high"]]], float) - f["mean"]) for f in (x, y))
            look: dict[str, Any] = {"color": colour, "ms": 7, "zorder": 3 if model else 2}
            axes.errorbar(x["mean"], y["mean"], yerr, xerr, "none", elinewidth=0.8, color=colour)
            axes.plot(x["mean"], y["mean"], marker, label=label(name), **look)
            plot.summary += f"{name}: deals in {x['mean']:.0%} of games, at {y['mean']:.1f} points. "
        axes.set(xlabel="agreement: the share of games with a deal", ylabel="points a deal")
        axes.margins(0.12)
        if plot.summary:
            plot.legend(loc="outside lower center", ncols=2)
    plot.caption = (
        "Each marker is a player against the panel: trained agents in colour, and the rest in grey. Up is "
        "better deals, and right is more of them. The lines through a marker are 95% intervals. A player "
        "that made no deal is left out."
    )
    return plot


def firmness(assessment: Assessment) -> Plot:
    """Plot what firmness costs the first model on the panel, and what it keeps from the best bully."""
    if not assessment.game.spec.scripts.pressure:
        raise NegoError(f"The {assessment.game.name} game has no bullies to plot firmness against.")
    levels, figures = zip(*assessment.by_firmness.items(), strict=True)
    curves = (
        ("the agent's points against the panel", BLUE, "o-"),
        ("a bully's points against it", ORANGE, "s--"),
    )
    with plotting("What firmness costs and saves", assessment.simulated, (WIDTH, 4)) as (plot, axes):
        for intervals, (name, colour, line) in zip(zip(*figures, strict=True), curves, strict=True):
            mean, low, high = np.array([list(each.values()) for each in intervals], float).T
            axes.fill_between(levels, low, high, color=colour, alpha=0.2, lw=0)
            axes.plot(levels, mean, line, ms=4, color=colour, label=name)
            plot.summary += f"From firmness 0 to 1, {name} go from {mean[0]:.1f} to {mean[-1]:.1f}. "
        axes.axvline(assessment.model.card.firmness, color="0.3", linestyle=":", label="its usual firmness")
        axes.set(xlabel="firmness", ylabel="points a game")
        plot.legend(loc="outside lower center")
    plot.caption = (
        f"The solid line is what {assessment.name} earns, so higher is better. The dashed line is the most "
        "that any bully takes from it, so lower is better. A bully is a script that demands much and never "
        f"moves. The bands are 95% intervals, on at most {FEW} scenarios."
    )
    return plot


def deals(assessment: Assessment) -> Plot:
    """Plot the first model's deals with the panel, over the Pareto frontier of a few scenarios."""
    test_set, presenter = assessment.test_set, presenter_of(assessment.game)
    chosen = test_set.rng("frontiers").permutation(len(test_set.tables))[:PANELS]
    drawn = [_deals_in(assessment, scenario) for scenario in chosen]
    most = max(int(times.max(initial=1)) for _, sides in drawn for _, times in sides)
    roles = list(presenter.roles(test_set.tables[:1], np.zeros(1, int)))
    names = roles if len(roles) == 2 else ["side A", "side B"]

    def area(times: Any) -> Any:
        return 8 + (LARGEST_DISC - 8) * times / most

    with plotting("Deals over the Pareto frontier", assessment.simulated, (WIDTH, 5), len(chosen)) as (
        plot,
        key,
    ):
        for axes, (frontier, sides) in zip(plot.axes, drawn, strict=True):
            axes.plot(*frontier.T, ".-" if len(frontier) < 30 else "-", color="0.3", lw=1, ms=3)
            for (spots, times), colour in zip(sides, (BLUE, ORANGE), strict=True):
                axes.scatter(spots[:, 0], spots[:, 1], area(times), color=colour, alpha=0.6, lw=0, zorder=3)
            axes.update_datalim([(0, 0)])
            axes.margins(0.12)
        key.plot([], [], color="0.3", lw=1, label="frontier")
        for side, colour in enumerate((BLUE, ORANGE)):
            if any(len(sides[side][1]) for _, sides in drawn):
                key.plot([], [], "s", color=colour, alpha=0.6, label=f"agent as {names[side]}")
        for count in sorted({1, (most + 1) // 2, most}):
            key.scatter([], [], area(count), color=GREY, linewidths=0, label=plural(count, "deal"))
        plot.legend(loc="outside lower center", ncols=2, labelspacing=0.8)
        for axes in plot.axes[-2:]:
            axes.set_xlabel(f"{names[0]}'s points")
        for axes in plot.axes[::2]:
            axes.set_ylabel(f"{names[1]}'s points")
    struck = sum(int(times.sum()) for _, sides in drawn for _, times in sides)
    plot.summary = f"{plural(struck, 'deal')} in {plural(len(chosen), presenter.scenario_noun)}."
    plot.caption = (
        f"Each small plot is one {presenter.scenario_noun}, drawn at random. The line joins the best "
        "possible deals, where neither side can gain unless the other loses. A disc is where deals of "
        f"{assessment.name} with the panel fell: its colour is the side that the agent played, and it is "
        f"larger for more deals. A disc under the line left points unused. {presenter.frontier_note}"
    )
    return plot


def _deals_in(assessment: Assessment, scenario: int) -> tuple[Array, list[tuple[Array, Array]]]:
    """Return a scenario's frontier, and each side's distinct deals with counts, in a fixed role order."""
    test_set, game, games = assessment.test_set, assessment.game, assessment.results[assessment.name]
    table, rows = test_set.tables[scenario], np.arange(len(games.payoff))
    first = int(next(iter(presenter_of(game).roles(np.stack([table] * 2), np.arange(2)).values())).argmax())
    swapped = rows // test_set.size % 2  # see `EvaluationSet.four_ways`
    side = np.resize(test_set.four_ways()[1], len(rows)) ^ swapped ^ first
    pairs = (np.column_stack([games.payoff, games.partner_payoff]) * game.points).round(1)
    here = games.agreed & (rows % len(test_set.tables) == scenario)
    sides = [np.unique(pairs[here & (side == n)][:, [n, 1 - n]], return_counts=True, axis=0) for n in (0, 1)]
    return game.frontier(table)[:, [first, 1 - first]] * game.points, sides


def league(assessment: Assessment) -> Plot:
    """Plot how the first model's games end against each kind of opponent in its league."""
    games = assessment.league_games[0]
    rows, seats = np.arange(len(games.bounds) - 1), games.episodes["seat"]
    payoffs, agreed = games.by_episode("payoffs"), games.by_episode("agreed")
    lead = (payoffs[rows, seats] - payoffs[rows, 1 - seats]).round(4)
    endings = {
        "deal, agent earns more": (agreed & (lead > 0), BLUE, "white"),
        "deal, both earn the same": (agreed & (lead == 0), "#a6d4f2", "black"),
        "deal, agent earns less": (agreed & (lead < 0), "#e69f00", "black"),
        "no deal": (~agreed, "0.35", "white"),
    }
    kinds = np.array([name.partition("-")[0] for name in games.by_episode("opponent")])
    played = {kind: words for kind, words in _LEAGUE_KINDS.items() if kind in kinds}
    with plotting("How its games in the league end", assessment.simulated, (WIDTH, 4)) as (plot, axes):
        left = np.zeros(len(played))
        names = [f"{name}\n{plural((kinds == kind).sum(), 'game')}" for kind, (name, _) in played.items()]
        for name, (ended, colour, ink) in endings.items():
            shares = np.array([ended[kinds == kind].mean() for kind in played])
            bars = axes.barh(names, shares, 0.7, left, color=colour, label=name)
            labels = [f"{share:.0%}" if share > 0.11 else "" for share in shares]
            axes.bar_label(bars, labels, label_type="center", color=ink, size=9)
            plot.summary += f"{name.capitalize()}: {ended.mean():.0%} of all games. "
            left += shares
        axes.set(xlim=(0, 1), xticks=[])
        axes.invert_yaxis()
        plot.legend(loc="outside lower center", ncols=2, handlelength=1, columnspacing=1)
    who = " ".join(f'"{name.capitalize()}" {meaning}.' for name, meaning in played.values())
    plot.caption = (
        f"A bar splits all the games of {assessment.name} against one kind of opponent. {who} Earning more "
        "than the opponent is not the goal: the agent plays for its own points."
    )
    return plot


def play_concessions(assessment: Assessment) -> Plot:
    """Plot what the first model asks for in its league, offer by offer."""
    title = "What it asks for in the league"
    return concession_curves(assessment.game, assessment.league_games[0], title, assessment.simulated)


def returns(assessment: Assessment, turn: int = 1) -> Plot:
    """Plot the returns that the critic expects at the model's `turn`-th move, and those that followed."""
    forecasts = assessment.forecasts
    require_whole("The turn, which counts the agent's own moves,", turn, 1, int(forecasts.step.max()) + 1)
    rows = forecasts.step == turn - 1
    expected, actual = forecasts.quantiles[rows].ravel(), forecasts.returns[rows]
    low, high = np.rint([min(expected.min(), actual.min()), max(expected.max(), actual.max())])
    edges = np.arange(low - 0.5, high + 1).tolist()
    title = f"Returns from its move {turn}"
    with plotting(title, assessment.simulated) as (plot, axes):
        axes.hist(actual, edges, density=True, color=BLUE, alpha=0.6, rwidth=0.9, label="what followed")
        name = "the critic's forecast"
        axes.hist(expected, edges, density=True, histtype="step", color=ORANGE, lw=2, label=name)
        axes.set(xlabel="points, with training's bonus and penalties", ylabel="share of games")
        plot.legend(loc="outside lower center", ncols=2)
    plot.summary = f"It forecast {expected.mean():.1f} points on average, and {actual.mean():.1f} followed."
    plot.caption = (
        f"The outline is the spread of returns that the critic expected at the agent's move {turn}, in "
        f"{plural(len(actual), 'game')}. The bars are the returns that followed. A good critic's outline "
        "fits them."
    )
    return plot


def calibration(assessment: Assessment) -> Plot:
    """Plot the share of returns under each of the critic's quantiles."""
    levels = np.linspace(0.05, 0.95, 19)
    with plotting("Calibration of the critic", assessment.simulated) as (plot, axes):
        axes.fill_between(
            [0, 1], [-0.1, 0.9], [0.1, 1.1], color=GREY, alpha=0.25, lw=0, label="within 0.1 of right"
        )
        covered = [assessment.forecasts.covered(level).mean() for level in levels]
        axes.plot(levels, covered, ".-", color=BLUE, label=label(assessment.name))
        axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="share of returns expected under a forecast")
        axes.set(ylabel="share that fell under it")
        plot.legend(loc="outside lower center", ncols=2)
    plot.summary = (
        f"The expected and the actual share differ by at most {np.abs(covered - levels).max():.2f}."
    )
    plot.caption = (
        "Each dot is one quantile. In the grey band, the critic is about right. Above it, the critic expects "
        "too much, and below it too little."
    )
    return plot
