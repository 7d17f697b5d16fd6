"""Generates random multi-issue domains."""

import math
from numbers import Integral

import numpy as np

from ...errors import NegoError
from .domain import MOST_OUTCOMES, Domain, Issue, Issues, Profile

OPPOSITIONS = {"low": (0.0, 0.2), "medium": (0.2, 0.4), "high": (0.4, math.inf)}
MOST_ISSUES = int(math.log2(MOST_OUTCOMES))
USUAL_OUTCOMES = 4000  # more only where the issues need it: outside agents search every outcome at each move
MOST_VALUES = 10


def generate_domain(
    issue_num: int = 3,
    opposition: str = "medium",
    seed: int | np.random.Generator | None = None,
    reservation: float = 0.0,
    discount: float = 1.0,
) -> Domain:
    """Generate a random multi-issue domain.

    Args:
        issue_num: The number of issues.
        opposition: The least distance from an outcome to (1, 1): "low" (<0.2), "medium" or "high" (>0.4).
        seed: A seed or a NumPy generator.
        reservation: Each side's utility without a deal.
        discount: The share of a payoff that is left at the deadline.
    """
    if not isinstance(issue_num, Integral) or not 1 <= issue_num <= MOST_ISSUES:
        raise NegoError(f"The number of issues must be from 1 to {MOST_ISSUES}, not {issue_num!r}.")
    if (level := str(opposition).lower()) not in OPPOSITIONS:
        raise NegoError(f"Unknown opposition {opposition!r}. Choose one of {', '.join(OPPOSITIONS)}.")
    if not (0 <= reservation <= 1 and 0 < discount <= 1):
        raise NegoError("The reservation value must be from 0 to 1, and the discount above 0 and at most 1.")
    rng, (least, most) = np.random.default_rng(seed), OPPOSITIONS[level]
    while True:
        issues = _draw_issues(issue_num, rng)
        profiles = _draw_profiles(issues, rng, reservation=reservation, discount=discount)
        domain = Domain(f"{issue_num}-issue domain, {level} opposition", profiles)
        if least < domain.opposition < most:  # a domain with an outcome that is perfect for both is no game
            return domain


def draw_domain(rng: np.random.Generator) -> Domain:
    """Draw a domain of any size and opposition, for training an agent that is to play them all."""
    issue_num = rng.choice(np.arange(1, 8), p=[0.08, 0.07, 0.2, 0.25, 0.2, 0.15, 0.05])
    opposition = rng.choice(list(OPPOSITIONS), p=[0.35, 0.4, 0.25])
    reservation = rng.uniform(0, 0.85) * (rng.random() < 0.5)
    discount = 1 - rng.uniform(0, 0.95) * (rng.random() < 0.3)
    return generate_domain(issue_num, opposition, rng, reservation, discount)


def _draw_issues(count: int, rng: np.random.Generator) -> Issues:
    sizes = rng.integers(3, MOST_VALUES + 1, count)
    while math.prod(sizes.tolist()) > max(USUAL_OUTCOMES, 2**count):
        sizes[rng.choice(np.flatnonzero(sizes > 2))] -= 1
    return tuple(Issue(f"issue {n + 1}", range(size)) for n, size in enumerate(sizes))


def _draw_profiles(issues: Issues, rng: np.random.Generator, **terms: float) -> tuple[Profile, Profile]:
    conflict, curve = rng.uniform(-0.7, 1), np.exp(rng.uniform(-0.7, 0.7))
    evaluations = []
    for issue in issues:
        first, unrelated = rng.random((2, len(issue.values)))
        pull = np.clip(conflict + rng.normal(0, 0.3), -1, 1)
        both = np.stack([first, (1 - abs(pull)) * unrelated - pull * first])
        both = (both - both.min(axis=1, keepdims=True)) / np.ptp(both, axis=1, keepdims=True)
        worst = rng.uniform(0, 0.4, (2, 1)) * (rng.random() < 0.6)
        evaluations.append(worst + (1 - worst) * both**curve)

    def profile(side: int) -> Profile:
        weights, own = rng.dirichlet(np.full(len(issues), 2.5)), [both[side] for both in evaluations]
        return Profile.weighted(f"profile {side + 1}", issues, weights, own, **terms)

    return profile(0), profile(1)
