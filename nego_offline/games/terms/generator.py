"""Generates contracts to train on, and made-up names for their terms."""

import math

import numpy as np

from ...core.game import PADDING, Array
from .outline import Outline, Term

MOST_ISSUES, MOST_STEPS, MOST_OPTIONS = 6, 13, 5
SHARED = 0.12  # the share of numbers that both sides want the same way
# A name, the first value, the step and the unit.
_NUMBERS = [
    ("price", 8000, 250, "$"),
    ("delivery", 2, 1, "weeks"),
    ("deposit", 0, 5, "%"),
    ("quantity", 200, 50, "units"),
    ("training", 8, 4, "hours"),
    ("support", 5, 1, "seats"),
]
_OPTIONS = {
    "colour": "red blue green black silver",
    "packaging": "crates pallets cartons drums sacks",
    "transport": "road rail sea air courier",
    "origin": "Lisbon Oslo Prague Turin Porto",
    "finish": "matt gloss satin brushed raw",
    "material": "steel oak glass copper bamboo",
}
_AGAIN = "", "second ", "third "


def draw_contract(rng: np.random.Generator, outline: Outline | None = None) -> Array:
    """A scenario with some numbers, on which the sides are mostly opposed, and some lists of options."""
    if outline:
        issues = [
            (math.prod(outline.shape(issue)), bool(outline.terms[issue[0]].step)) for issue in outline.issues
        ]
        shape = 1 + len(issues), max(size for size, _ in issues)
    else:
        count, shape = rng.integers(2, MOST_ISSUES + 1), (1 + MOST_ISSUES, MOST_STEPS)
        kinds = (np.arange(count) < rng.integers(1, count + 1)).tolist()
        sizes = {True: (MOST_OPTIONS + 1, MOST_STEPS + 1), False: (2, MOST_OPTIONS + 1)}
        issues = [(int(rng.integers(*sizes[is_number])), is_number) for is_number in kinds]
    scenario = np.full((2, *shape), PADDING, np.float32)
    scenario[:, 0, :2], conflict = (0, 1), rng.uniform(0, 1)
    weights = rng.dirichlet(np.full(len(issues), rng.uniform(1.5, 5)), 2)
    for issue, (size, is_number) in enumerate(issues):
        if is_number:
            rising = np.linspace(0, 1, size)[:: rng.choice([1, -1])]
            both = np.stack([rising, rising if issue and rng.random() < SHARED else 1 - rising])
        else:
            first, unrelated = rng.random((2, size))
            both = np.stack([first, (1 - conflict) * unrelated - conflict * first])
            both = (both - both.min(axis=1, keepdims=True)) / np.ptp(both, axis=1, keepdims=True)
        scenario[:, 1 + issue, :size] = weights[:, issue, None] * both
    return scenario


def made_up_outline(scenario: Array) -> Outline:
    terms = []
    for at, size in enumerate(filter(None, (scenario[0, 1:] != PADDING).sum(axis=1).tolist())):
        again, at = divmod(at, MOST_ISSUES)  # logged contracts may have more terms than we have names
        (name, first, step, unit), (kind, options) = _NUMBERS[at], list(_OPTIONS.items())[at]
        numbers = Term(_AGAIN[again] + name, tuple(range(first, first + size * step, step)), step, unit)
        listed = Term(_AGAIN[again] + kind, tuple(options.split()[:size]))
        terms.append(numbers if size > MOST_OPTIONS else listed)
    return Outline(tuple(terms), tuple((at,) for at in range(len(terms))))
