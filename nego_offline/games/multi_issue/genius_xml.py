"""Issues and profiles from the XML of GENIUS, which NegMAS writes too."""

import math
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...core.game import Array
from .domain import MOST_OUTCOMES, Issue, Issues, Profile, name_key, require_size
from .markup import Element, read_xml

DOMAIN_TAG, PROFILE_TAG = "negotiation_template", "utility_space"


class XmlFile:
    """A GENIUS domain or profile file. Its root tag says which."""

    suffix = ".xml"
    domain_is, profile_is = f"the root <{DOMAIN_TAG}>", f"the root <{PROFILE_TAG}>"

    def __init__(self, path: Path) -> None:
        self.path, self._root = path, read_xml(path)
        self.is_domain, self.is_profile = self._root.tag == DOMAIN_TAG, self._root.tag == PROFILE_TAG

    def issue_names(self) -> set[str]:
        return {name_key(issue.attributes.get("name", "")) for issue in self._root.find("issue")}

    def require_linear(self) -> None:
        constraint = next(self._root.find("ufun", "hyperrectangle", "constraint", "constraints"), None)
        if constraint or self._root.attributes.get("type", "").lower() == "nonlinear":
            cause = "this utility is non-linear: it is made of constraints over several issues"
            raise (constraint or self._root).error(f"{cause}. Only weighted sums of issues can be read.")

    def issues(self) -> Issues:
        issues: dict[str, Issue] = {}
        for element in self._root.find("issue"):
            if name_key(name := element.text("name")) in issues:
                raise element.error(f"there are two issues named {name!r}.")
            issues[name_key(name)] = Issue(name, _read_values(element))
        require_size([len(issue.values) for issue in issues.values()], self._root.place)
        return tuple(issues.values())

    def profile(self, issues: Issues) -> Profile:
        return _read_profile(self._root, issues)


def _read_values(issue: Element) -> Sequence[str] | range:
    subject = f"the issue {issue.text('name')!r}"
    kinds = (issue.text(key).lower() for key in ("type", "vtype", "etype") if key in issue.attributes)
    kind = next(kinds, "discrete")
    if kind == "integer":
        bounds = (issue.own("range") or [issue])[0]
        low, high = bounds.number("lowerbound"), bounds.number("upperbound")
        if not (low.is_integer() and high.is_integer() and low <= high):
            raise bounds.error(f"{subject} needs whole bounds, the lower first, not {low:g} and {high:g}.")
        if high - low >= MOST_OUTCOMES:
            raise bounds.error(f"{subject} alone has more outcomes than the limit of {MOST_OUTCOMES:,}.")
        return range(int(low), int(high) + 1)
    if kind != "discrete":
        raise issue.error(f"{subject} is of type {kind!r}. Only discrete and integer issues can be read.")
    if not (items := _items(issue)):
        raise issue.error(f"{subject} has no <item>.")
    return tuple(items)


def _items(issue: Element) -> dict[str, Element]:
    """An issue's items by value, without those nested in a similarity function."""
    items: dict[str, Element] = {}
    for item in issue.own("item"):
        if (value := item.text("value")) in items:
            twice = f"the issue {issue.text('name')!r} lists {value!r} twice"
            warnings.warn(f"{item.place}: {twice}. It counts once, as it is given here.", stacklevel=1)
        items[value] = item
    return items


def _read_profile(space: Element, issues: Issues) -> Profile:
    def setting(tag: str, most: float = 1) -> float:
        element = next(space.find(tag), None)
        return element.number("value", low=0, high=most) if element else 0

    _require_plain_discount(space)
    elements = _match_issues(space, issues)
    weights = _read_weights(space, elements)
    shares = zip(weights / weights.sum(), map(_evaluate, elements, issues), strict=True)
    adds = tuple(share * evaluations / peak for share, (evaluations, peak) in shares)
    best = sum(each.max() for each in adds)
    if best > 1 + 1e-9:  # NegMAS's integer issues, which are scaled together to keep the outcomes' order
        adds, written_best = tuple(each / best for each in adds), best * weights.sum()
        reservation = min(setting("reservation", math.inf) / written_best, 1.0)
    else:
        reservation = float(setting("reservation"))
    return Profile(space.path.name, issues, adds, reservation, setting("discount_factor") or 1.0)


def _require_plain_discount(space: Element) -> None:
    """Refuse the losses over time that NegMAS writes, and GENIUS does not have."""
    for element in space.find("cost", "discount_factor"):
        other = element.attributes.get("variable", "relative_time") != "relative_time"
        if element.number("value") and (element.tag == "cost" or other):
            raise element.error(
                "this loss over time is not supported. Only a discount over relative time is."
            )


def _read_weights(space: Element, elements: list[Element]) -> Array:
    by_index = {weight.number("index"): weight for weight in space.find("weight")}
    weights = np.zeros(len(elements))
    for n, element in enumerate(elements):
        if weight := by_index.get(element.number("index")):
            weights[n] = weight.number("value", low=0)
        elif by_index or len(elements) > 1:
            raise element.error(f"the issue {element.text('name')!r} has no <weight> with its index.")
        else:
            weights[n] = 1
    if not 0 < weights.sum() < math.inf:
        raise space.error("the weights must add up to a number above 0.")
    owners = {each.attributes.get("index", "").strip() for each in space.find("issue", "objective")}
    for weight in by_index.values():
        if weight.text("index") not in owners and weight.number("value"):
            stray = "this weight belongs to no issue, and is left out. NegMAS writes a bias so."
            warnings.warn(f"{weight.place}: {stray}", stacklevel=1)
    return weights


def _match_issues(space: Element, issues: Issues) -> list[Element]:
    """The profile's issues, in the domain's order."""
    elements = list(space.find("issue"))
    by_name = {name_key(element.text("name")): element for element in elements}
    if len(elements) != len(issues) or by_name.keys() != {name_key(issue.name) for issue in issues}:
        own, wanted = [element.text("name") for element in elements], [issue.name for issue in issues]
        found = f"it has {own}, and the domain has {wanted}"
        raise space.error(f"the profile's issues differ from the domain's: {found}.")
    return [by_name[name_key(issue.name)] for issue in issues]


def _evaluate(element: Element, issue: Issue) -> tuple[Array, float]:
    """The evaluation of each value, and the one that earns the issue's whole weight."""
    items = _items(element)
    if isinstance(issue.values, range) and (element.own("evaluator") or not items):
        return _evaluate_range(element, issue.name, issue.values), 1
    # NegMAS lists an integer issue's values too. Taking one extra value is enough to detect a mismatch.
    values = [str(value) for value in issue.values[: len(items) + 1]]
    if sorted(values) != sorted(items):
        values, items = list(map(name_key, values)), {name_key(value): item for value, item in items.items()}
    if sorted(values) != sorted(items):
        odd = sorted(set(values) ^ set(items))[:5] or "two differ in letter case alone"
        raise element.error(f"the values of the issue {issue.name!r} differ from the domain's: {odd}.")
    evaluations = np.array([items[value].number("evaluation", low=0) for value in values])
    return evaluations, 1 if isinstance(issue.values, range) else evaluations.max() or 1


def _evaluate_range(element: Element, name: str, values: range) -> Array:
    if not (evaluators := element.own("evaluator")):
        raise element.error(f"the integer issue {name!r} has no <evaluator>.")
    subject, low, high = f"the issue {name!r}", values[0], values[-1]
    has_bounds = {"lowerbound", "upperbound"} <= element.attributes.keys()
    if has_bounds and (element.number("lowerbound"), element.number("upperbound")) != (low, high):
        raise element.error(f"the bounds of {subject} differ from the domain's, {low} to {high}.")
    evaluator, numbers = evaluators[0], values.start + np.arange(len(values), dtype=float)
    kind = evaluator.attributes.get("ftype", "linear").lower()
    if kind == "linear":
        offset, slope = evaluator.number("offset", "parameter0"), evaluator.number("slope", "parameter1")
        if not math.isfinite(abs(offset) + abs(slope) * max(abs(numbers[0]), abs(numbers[-1]))):
            raise evaluator.error(f"the evaluations of {subject} are too large.")
        if "slope" in evaluator.attributes:  # GENIUS counts from the lower bound, and NegMAS from 0
            return (offset + slope * (numbers - low)).clip(0, 1)
        return (offset + slope * numbers).clip(min=0)
    if kind == "triangular":
        start, end, peak = (evaluator.number(f"parameter{n}") for n in range(3))
        if not start <= peak <= end:
            raise evaluator.error("a triangle's peak, parameter2, must lie from parameter0 to parameter1.")
        return np.where(numbers == peak, 1, np.interp(numbers, [start, peak, end], [0, 1, 0], 0, 0))
    raise evaluator.error(f"{subject} has a {kind!r} evaluator. Only linear and triangular ones can be read.")
