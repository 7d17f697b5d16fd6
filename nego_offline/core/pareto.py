"""Pareto frontiers of outcomes whose parts add up."""

from collections.abc import Iterable

import numpy as np

from .game import Array


def additive_frontier(parts: Iterable[Array]) -> Array:
    """Return the Pareto frontier [points, 2] from each part's [options, 2] payoffs, side 0's best first.

    Every part of an efficient outcome is efficient, so the frontier grows part by part, with no enumeration.
    """
    points = np.zeros((1, 2))
    for options in parts:
        points = _undominated((points[:, None] + _undominated(options)).reshape(-1, 2))
    return points


def _undominated(points: Array) -> Array:
    points = points[np.lexsort((-points[:, 1], -points[:, 0].round(12)))]
    return points[np.diff(np.maximum.accumulate(points[:, 1]), prepend=-np.inf) > 1e-12]
