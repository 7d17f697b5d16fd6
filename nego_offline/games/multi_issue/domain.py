"""A multi-issue domain: its issues, and each side's preferences over them."""

import math
import unicodedata
import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np

from ...core.game import PADDING, Array
from ...core.pareto import additive_frontier
from ...errors import NegoError

Bid = dict[str, Any]  # a value for each issue, by its name
Issues = tuple["Issue", ...]

MOST_ISSUES, MOST_OUTCOMES = 64, 10_000_000
MOST_SCENARIO_VALUES = 256  # of one issue: every game in a batch or a buffer carries its own table


@dataclass(frozen=True)
class Issue:
    name: str
    values: Sequence[Hashable]  # a tuple, or a range

    def position(self, value: Any) -> int:
        if isinstance(self.values, range) and isinstance(value, Integral):
            value = int(value)  # a range searches for any other type one value at a time
        try:
            return self.values.index(value)
        except ValueError:
            raise NegoError(f"The issue {self.name!r} has no value {value!r}.") from None


@dataclass(frozen=True, eq=False)
class Profile:
    """One side's preferences. Internally an outcome is its `choices`: the index of each issue's value."""

    name: str
    issues: Issues = field(repr=False)
    contributions: tuple[Array, ...] = field(repr=False)  # by issue: what each value adds to the utility
    reservation: float = 0.0
    discount: float = 1.0

    @classmethod
    def weighted(
        cls, name: str, issues: Issues, weights: Array, evaluations: Sequence[Array], **terms: float
    ) -> Self:
        """A profile whose weights are scaled to sum to 1, and each issue's evaluations to peak at 1."""
        shares = zip(weights / weights.sum(), evaluations, strict=True)
        return cls(name, issues, tuple(share * e / (e.max() or 1) for share, e in shares), **terms)

    @classmethod
    def of_table(cls, table: Array) -> Self:
        """The profile in one seat's table of a scenario, which keeps no names."""
        rows = [row[row != PADDING].astype(float) for row in table[1:] if row[0] != PADDING]
        issues = tuple(Issue(f"issue {n + 1}", range(len(row))) for n, row in enumerate(rows))
        return cls("", issues, tuple(rows), *table[0, :2].tolist())

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(len(issue.values) for issue in self.issues)

    def worth(self, choices: Array) -> Array:
        """The undiscounted utility of `choices` [..., issues]."""
        return np.sum([adds[choices[..., n]] for n, adds in enumerate(self.contributions)], axis=0)

    def utility(self, bid: Bid) -> float:
        return float(self.worth(self.choices(bid)))

    def choices(self, bid: Bid) -> Array:
        names = [issue.name for issue in self.issues]
        if not isinstance(bid, Mapping) or bid.keys() != set(names):
            raise NegoError(f"A bid is a dictionary with a value for each of {names}, not {bid!r}.")
        return np.array([issue.position(bid[issue.name]) for issue in self.issues])

    def bid(self, choices: Array) -> Bid:
        return {issue.name: issue.values[n] for issue, n in zip(self.issues, choices.tolist(), strict=False)}


@dataclass(frozen=True, eq=False)
class Domain:
    """The issues of a negotiation, with both sides' profiles."""

    name: str
    profiles: tuple[Profile, Profile]

    @classmethod
    def of_scenario(cls, scenario: Array, name: str = "") -> Self:
        return cls(name, (Profile.of_table(scenario[0]), Profile.of_table(scenario[1])))

    @property
    def issues(self) -> Issues:
        return self.profiles[0].issues

    @property
    def outcome_count(self) -> int:
        return math.prod(self.profiles[0].sizes)

    def utilities(self, choices: Array) -> Array:
        """[..., 2]: each profile's undiscounted utility."""
        return np.stack([profile.worth(choices) for profile in self.profiles], axis=-1)

    @cached_property
    def frontier(self) -> Array:
        """[points, 2]: the Pareto frontier, best for the first profile first."""
        by_issue = zip(*(profile.contributions for profile in self.profiles), strict=True)
        return additive_frontier(map(np.column_stack, by_issue))

    @property
    def opposition(self) -> float:
        """The least distance from an outcome to (1, 1)."""
        return float(np.hypot(*(1 - self.frontier).T).min())

    def scenario(self, whole: bool = False) -> Array:
        """[2, 1 + issues, values]: each seat's reservation value and discount, then its contributions."""
        sizes = self.profiles[0].sizes
        kept = [np.arange(size) if whole else self._kept_values(n) for n, size in enumerate(sizes)]
        scenario = np.full((2, 1 + len(kept), max(2, *map(len, kept))), PADDING, np.float32)
        for table, profile in zip(scenario, self.profiles, strict=True):
            table[0, :2] = profile.reservation, profile.discount
            for row, adds, values in zip(table[1:], profile.contributions, kept, strict=True):
                row[: len(values)] = adds[values]
        return scenario

    def _kept_values(self, issue: int) -> Array:
        size = self.profiles[0].sizes[issue]
        if size <= MOST_SCENARIO_VALUES:
            return np.arange(size)
        warnings.warn(
            f"{self.name}: the issue {self.issues[issue].name!r} has {size:,} values. Games in a batch use "
            f"{MOST_SCENARIO_VALUES} at most: evenly spaced ones, and each side's best.",
            stacklevel=1,
        )
        favourites = [profile.contributions[issue].argmax() for profile in self.profiles]
        return np.union1d(np.linspace(0, size - 1, MOST_SCENARIO_VALUES - 2).astype(int), favourites)


def require_size(sizes: Sequence[int], place: object) -> None:
    """Refuse a file's domain unless issues of these sizes are within the limits."""
    if not 1 <= len(sizes) <= MOST_ISSUES:
        raise NegoError(
            f"{place}: a domain needs from 1 to {MOST_ISSUES} issues, and this has {len(sizes):,}."
        )
    if (outcomes := math.prod(sizes)) > MOST_OUTCOMES:
        raise NegoError(
            f"{place}: the domain has {outcomes:,} outcomes, over the limit of {MOST_OUTCOMES:,}."
        )


def name_key(name: str) -> str:
    """A name as files' names are matched: whatever its case, its spacing and the form of its accents."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def every_outcome(sizes: Sequence[int]) -> Array:
    return decode(np.arange(math.prod(sizes)), np.array(sizes))


def encode(choices: Array, sizes: Array) -> Array:
    """Each outcome's number, for `choices` and `sizes` [..., issues]. The last issue counts fastest."""
    return (choices * _place_values(sizes)).sum(axis=-1)


def decode(numbers: Array, sizes: Array) -> Array:
    return numbers[..., None] // _place_values(sizes) % sizes


def _place_values(sizes: Array) -> Array:
    return np.cumprod(sizes[..., ::-1], axis=-1)[..., ::-1] // sizes
