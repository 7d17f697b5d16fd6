"""A multi-issue game, drawn over its domain."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ...reports.figures import BLUE, ORANGE
from .domain import Bid, Domain, decode

OUTCOMES_DRAWN = 10_000


def draw_bids(
    figure: Figure,
    domain: Domain,
    names: Sequence[str] = (),
    bids: Sequence[Bid] = (),
    deal: Bid | None = None,
) -> None:
    """Draw the outcomes, the frontier and the bids, which are by turn, the first profile's first."""
    axes, first, count = figure.add_subplot(), domain.profiles[0], domain.outcome_count
    names = names or [profile.name for profile in domain.profiles]
    numbers = np.random.default_rng(0).choice(count, min(count, OUTCOMES_DRAWN), replace=False)
    outcomes = domain.utilities(decode(numbers, np.array(first.sizes)))
    label = f"{len(numbers):,} of {count:,} outcomes" if len(numbers) < count else f"{count:,} outcomes"
    axes.scatter(outcomes[:, 0], outcomes[:, 1], s=8, color="0.8", label=label, rasterized=True)
    axes.plot(*domain.frontier.T, ".-", color="0.25", label="Pareto frontier")
    for seat, colour in enumerate((BLUE, ORANGE)):
        if own := [first.choices(bid) for bid in bids[seat::2]]:
            path = domain.utilities(np.array(own)).T
            axes.plot(*path, "o-", color=colour, linewidth=0.5, markersize=5, label=f"bids of {names[seat]}")
    if deal:
        point = domain.utilities(first.choices(deal))
        axes.plot(*point, "*", color="#f0e442", markeredgecolor="black", markersize=18, label="deal")
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), title=domain.name)
    axes.set(xlabel=f"utility of {names[0]}", ylabel=f"utility of {names[1]}")
    axes.legend(loc="lower left")
