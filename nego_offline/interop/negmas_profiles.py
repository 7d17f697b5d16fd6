"""Preferences, from NegMAS's form to ours and back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from negmas import LinearAdditiveUtilityFunction, make_issue, make_os
from negmas.preferences.discounted import DiscountedUtilityFunction, ExpDiscountedUFun, LinDiscountedUFun
from negmas.preferences.value_fun import TableFun

from ..core.game import Array
from ..errors import NegoError
from ..games.multi_issue.bidding import candidates
from ..games.multi_issue.domain import Bid, Issue, Profile

LEVELS = 101  # of a continuous or very long range
MOST_VALUES = 10_000
_LEAST_DISCOUNT = 1e-37  # near the smallest number that single precision holds
PROBES = 256  # outcomes on which a utility function is tested for being a sum over issues


@lru_cache(1024)
def outcome_space(issues: tuple[Issue, ...]) -> Any:
    return make_os([make_issue(list(issue.values), issue.name) for issue in issues])


@lru_cache(1024)  # NegMAS keeps an ufun's sorted outcomes on it, and sorting them takes longer than a game
def as_ufun(profile: Profile) -> Any:
    """A profile as a NegMAS utility function, without the discount, which the referee applies."""
    pairs = zip(profile.issues, profile.contributions, strict=True)
    return LinearAdditiveUtilityFunction(
        [TableFun(dict(zip(issue.values, adds.tolist(), strict=True))) for issue, adds in pairs],
        weights=[1.0] * len(profile.issues),
        outcome_space=outcome_space(profile.issues),
        reserved_value=profile.reservation,
    )


@dataclass(frozen=True, eq=False)
class _OpaqueProfile(Profile):
    """A utility that is not a sum over issues. Its contributions only guide sampling in a large domain."""

    evaluate: Callable[[list[int]], float] = field(kw_only=True, repr=False)

    def worth(self, choices: Array) -> Array:
        rows = choices.reshape(-1, choices.shape[-1])
        return np.array([self.evaluate(row) for row in rows.tolist()]).reshape(choices.shape[:-1])


class Translation:
    """A NegMAS ufun, over any outcome space, as a profile whose best outcome is worth 1."""

    def __init__(self, ufun: Any, nmi: Any) -> None:
        discount, reserved, space = 1.0, ufun.reserved_value, nmi.outcome_space
        while isinstance(ufun, DiscountedUtilityFunction):
            discount *= _discount_at_deadline(ufun, nmi)
            ufun = ufun.ufun
            reserved = max(_finite(reserved), _finite(ufun.reserved_value))
        self._ufun, self._whole = ufun, not getattr(space, "issues", None)
        self._issues = self._read_issues(space)

        base = np.array([len(issue.values) // 2 for issue in self._issues])
        probed = self._probe(base)
        additive = self._adds_up(probed, self._raw(base))
        if additive:
            lowest = self._raw(np.array([row.argmin() for row in probed]))
            highest = self._raw(np.array([row.argmax() for row in probed]))
        else:
            guide = tuple(np.where(np.isfinite(row), row, 0) for row in probed)
            raw = lru_cache(None)(lambda choices: self._raw(np.array(choices)))
            sample = candidates(Profile("", self._issues, guide))
            seen = np.array([raw(tuple(row)) for row in sample.tolist()])
            seen = seen[np.isfinite(seen)]
            lowest, highest = (seen.min(), seen.max()) if len(seen) else (0, 1)
        self._zero = min(lowest, 0)
        self._span = (highest - self._zero) or 1.0
        terms = max(self._scaled(_finite(reserved)), 0), max(discount, _LEAST_DISCOUNT)
        if additive:
            floor = self._scaled(lowest) / len(probed)
            adds = tuple((row - row.min()) / self._span + floor for row in probed)
            self.profile = Profile("ufun", self._issues, adds, *terms)
        else:
            self.profile = _OpaqueProfile(
                "ufun", self._issues, guide, *terms, evaluate=lambda row: self._scaled(raw(tuple(row)))
            )

    def utility(self, outcome: Any) -> float:
        return self._scaled(_finite(self._ufun(outcome)))

    def outcome(self, bid: Bid) -> Any:
        values = tuple(bid[issue.name] for issue in self._issues)
        return values[0] if self._whole else values

    def bid(self, outcome: Any) -> Bid:
        """The nearest bid, for an outcome that lies between our values."""
        values = (outcome,) if self._whole else outcome
        return {issue.name: _nearest(issue, value) for issue, value in zip(self._issues, values, strict=True)}

    def _read_issues(self, space: Any) -> tuple[Issue, ...]:
        if self._whole:
            return (Issue("outcome", tuple(space.enumerate_or_sample(max_cardinality=MOST_VALUES))),)
        issues = space.issues
        return tuple(Issue(_unique(issue.name, issues[:n]), _values(issue)) for n, issue in enumerate(issues))

    def _raw(self, choices: Array) -> float:
        values = tuple(issue.values[n] for issue, n in zip(self._issues, choices.tolist(), strict=True))
        return _finite(self._ufun(values[0] if self._whole else values))

    def _scaled(self, raw: float) -> float:
        """Normalise a utility. A ruled-out outcome gets -1: below any reservation value, but finite."""
        return max((raw - self._zero) / self._span, -1.0)

    def _probe(self, base: Array) -> list[Array]:
        """The utility of each value of each issue, with the other issues as in `base`."""
        places = np.arange(len(base))
        return [
            np.array([self._raw(np.where(places == n, value, base)) for value in range(len(issue.values))])
            for n, issue in enumerate(self._issues)
        ]

    def _adds_up(self, probed: list[Array], base: float) -> bool:
        if not all(np.isfinite(row).all() for row in probed):
            return False
        model = Profile("", self._issues, tuple(row - base for row in probed))
        trials = np.random.default_rng(0).integers(model.sizes, size=(PROBES, len(probed)))
        return bool(np.allclose(base + model.worth(trials), [self._raw(choices) for choices in trials]))


def _discount_at_deadline(ufun: Any, nmi: Any) -> float:
    """The share of its utility that is left at the deadline. Our agents know only a steady rate of loss."""
    if isinstance(ufun, LinDiscountedUFun) and not ufun.cost:
        return 1.0
    if not isinstance(ufun, ExpDiscountedUFun):
        raise _unplayable(f"A {type(ufun).__name__}")
    if not ufun.discount or ufun.discount == 1:
        return 1.0
    if not 0 < ufun.discount < 1:
        raise _unplayable(f"A discount of {ufun.discount:g}")
    if not ufun.dynamic_reservation and _finite(ufun.reserved_value) > 0:
        raise _unplayable("A discount that spares the reserved value")
    seconds = nmi.time_limit if nmi.time_limit < np.inf else None
    deadlines = {
        "step": nmi.n_steps,
        "time": None if nmi.n_steps else seconds,
        "relative_time": 1 if nmi.n_steps or seconds else 0,
    }
    if (deadline := deadlines.get(ufun.factor)) is None:
        raise _unplayable(f"With this deadline, a discount whose factor is {ufun.factor!r}")
    return ufun.discount**deadline


def _unplayable(what: str) -> NegoError:
    return NegoError(
        f"{what} is not supported. Use an ExpDiscountedUFun with a dynamic reservation, "
        'whose factor is "relative_time", "step" with n_steps, or "time" with a time_limit alone.'
    )


def _finite(utility: Any) -> float:
    return float(utility) if utility is not None and np.isfinite(float(utility)) else -np.inf


def _unique(name: str, earlier: Any) -> str:
    return f"{name} {len(earlier)}" if any(issue.name == name for issue in earlier) else name


def _values(issue: Any) -> tuple[Any, ...]:
    if issue.is_continuous():
        return tuple(np.linspace(issue.min_value, issue.max_value, LEVELS).tolist())
    if issue.cardinality > MOST_VALUES and issue.is_integer():
        return tuple(np.linspace(issue.min_value, issue.max_value, LEVELS).round().astype(int).tolist())
    return tuple(issue.all)


def _nearest(issue: Issue, value: Any) -> Any:
    return value if value in issue.values else min(issue.values, key=lambda ours: abs(ours - value))
