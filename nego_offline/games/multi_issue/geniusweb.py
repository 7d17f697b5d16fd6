"""Issues and profiles from the JSON of GeniusWeb, which ANAC has used since 2020."""

import json
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from ...core.game import Array
from ...core.language import is_amount
from ...errors import DAMAGE, NegoError
from ...files import reading
from .domain import MOST_OUTCOMES, Issue, Issues, Profile, name_key, require_size

DOMAIN_KEY, PROFILE_KEY = "issuesValues", "LinearAdditiveUtilitySpace"


class JsonFile:
    """A domain's file or a profile's. A profile is an object under the name of its kind."""

    suffix = ".json"
    domain_is, profile_is = f'the key "{DOMAIN_KEY}"', f'the key "{PROFILE_KEY}"'

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._naming_faults(), reading(path) as file:
            root = json.loads(file.read(), parse_float=Decimal)
        self._root = root if isinstance(root, dict) else {}
        self._kind = next(iter(self._root), "")
        self._profile: Any = self._root.get(self._kind)
        self.is_domain = DOMAIN_KEY in self._root
        self.is_profile = isinstance(self._profile, dict) and not self.is_domain and "domain" in self._profile

    def issue_names(self) -> set[str]:
        with self._naming_faults():
            return set(map(name_key, (self._root if self.is_domain else self._profile["domain"])[DOMAIN_KEY]))

    def require_linear(self) -> None:
        if self._kind != PROFILE_KEY:
            raise NegoError(f"{self.path} is a {self._kind} profile. Only a {PROFILE_KEY} can be read.")

    def issues(self) -> Issues:
        with self._naming_faults():
            written = self._root[DOMAIN_KEY]
            require_size([_size(values) for values in written.values()], self.path)
            return tuple(Issue(name, self._values(name, values)) for name, values in written.items())

    def profile(self, issues: Issues) -> Profile:
        with self._naming_faults():
            utilities, names = self._profile["issueUtilities"], [issue.name for issue in issues]
            if sorted(utilities) != sorted(names):
                found = f"it has {list(utilities)[:64]}, and the domain has {names}"
                raise ValueError(f"the profile's issues differ from the domain's: {found}")
            weights = np.array([_share(self._profile["issueWeights"][name]) for name in names])
            if not weights.sum():
                raise ValueError("the weights must add up to a number above 0")
            shares = zip(weights / weights.sum(), issues, strict=True)
            adds = {issue.name: share * _utilities(issue, utilities[issue.name]) for share, issue in shares}
            # A reservation bid may leave issues out, which then add nothing.
            bid = (self._profile.get("reservationBid") or {"issuevalues": {}})["issuevalues"]
            kept = (adds[n][issues[names.index(n)].position(_plain(value))] for n, value in bid.items())
            return Profile(self.path.name, issues, tuple(adds.values()), float(sum(kept)))

    def _values(self, name: str, written: dict[str, Any]) -> Sequence[Any]:
        if "range" in written:
            low, step, size = _steps(written["range"])
            if low % 1 == step % 1 == 0:
                return range(int(low), int(low + size * step), int(step))
            return tuple(float(low + n * step) for n in range(size))
        if len(values := tuple(dict.fromkeys(map(_plain, written["values"])))) < len(written["values"]):
            warnings.warn(
                f"{self.path}: the issue {name!r} lists a value twice. It counts once.", stacklevel=1
            )
        return values

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except json.JSONDecodeError as error:
            raise NegoError(
                f"{self.path}, line {error.lineno}: it is not whole JSON ({error.msg})."
            ) from error
        except DAMAGE as error:
            if str(self.path) in str(error):
                raise
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
            raise NegoError(f"{self.path}: {cause}.") from error


def _size(written: dict[str, Any]) -> int:
    if not (size := _steps(written["range"])[2] if "range" in written else len(written["values"])):
        raise ValueError("an issue has no value")
    return size


def _steps(bounds: Any) -> tuple[Decimal, Decimal, int]:
    """A range's first value, its step and its size. Earlier files write it as a list."""
    written = [bounds[key] for key in ("low", "high", "step")] if isinstance(bounds, dict) else bounds
    low, high, step = map(Decimal, written)
    if not (step > 0 and 0 <= (high - low) / step < MOST_OUTCOMES):
        raise ValueError(
            f"a range needs from 1 to {MOST_OUTCOMES:,} steps upwards, not {low}, {high} and {step}"
        )
    return low, step, math.floor((high - low) / step) + 1


def _utilities(issue: Issue, written: dict[str, Any]) -> Array:
    """Each value's utility, unscaled. As in GeniusWeb, one that the profile does not cover is worth 0."""
    (given,) = written.values()  # under the name of its kind, which has changed between versions
    if "valueUtilities" in given:
        by_value = given["valueUtilities"]
        if odd := sorted(by_value.keys() - set(map(str, issue.values))):
            raise ValueError(f"the values of the issue {issue.name!r} differ from the domain's: {odd[:5]}")
        return np.array([_share(by_value.get(str(value), 0)) for value in issue.values])
    ends = [float(given["lowValue"]), float(given["highValue"])]
    if not ends[0] < ends[1]:
        raise ValueError(f"the lowValue of the issue {issue.name!r} must be under its highValue")
    worth = [_share(given["lowUtility"]), _share(given["highUtility"])]
    return np.interp(np.array(issue.values, float), ends, worth, left=0, right=0)


def _share(written: Any) -> float:
    if not (is_amount(number := _plain(written)) and number <= 1):
        raise ValueError(f"a utility or a weight must be a number from 0 to 1, not {number!r}")
    return float(number)


def _plain(value: Any) -> Any:
    return float(value) if isinstance(value, Decimal) else value
