"""Pareto frontiers of outcomes whose parts add up."""

from collections.abc import Iterable

import numpy as np

from .game import Array


def additive_frontier(parts: Iterable[Array]) -> Array:
    """[points, 2], best for the first side first, from each part's [options, 2] worth to the two sides.

    Part of an efficient outcome is efficient itself, so it is built part by part, with no enumeration.
    """
    points = np.zeros((1, 2))
    for options in parts:
        points = _undominated((points[:, None] + _undominated(options)).reshape(-1, 2))
    return points


def _undominated(points: Array) -> Array:
    points = points[np.lexsort((-points[:, 1], -points[:, 0].round(12)))]
    return points[np.diff(np.maximum.accumulate(points[:, 1]), prepend=-np.inf) > 1e-12]
