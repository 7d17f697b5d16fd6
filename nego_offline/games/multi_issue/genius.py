"""GENIUS XML: a folder with a domain and its profiles, or a folder of such folders."""

import math
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...core.game import Array, stack_scenarios
from ...core.scenarios import Scenarios
from ...errors import NegoError
from .domain import MOST_OUTCOMES, Domain, Issue, Profile
from .markup import Element, read_xml

DOMAIN_TAG, PROFILE_TAG = "negotiation_template", "utility_space"
MOST_ISSUES = 64


def load_domain(folder: str | Path, profiles: Sequence[str] | None = None) -> Domain:
    """The domain in `folder`, with its two profiles in file-name order, or the two files that are named."""
    folder = Path(folder)
    if not folder.is_dir():
        raise NegoError(f"There is no folder at {folder}. A domain is a folder of GENIUS XML files.")
    roots, broken = [], {}
    for path in xml_files(folder):
        try:
            roots.append(read_xml(path))
        except NegoError as error:
            broken[path.name] = error
    templates, spaces = ([root for root in roots if root.tag == tag] for tag in (DOMAIN_TAG, PROFILE_TAG))
    if profiles is not None:
        spaces = _named(spaces, broken, profiles, folder)
    # Published folders hold other files that end in .xml, so a broken one counts only if one is missing.
    if broken and (not templates or len(spaces) < 2):
        raise NegoError(" ".join(map(str, broken.values())))
    if len(templates) != 1:
        found = ", ".join(template.path.name for template in templates) or "none"
        raise NegoError(f"{folder} must hold one domain file, with the root <{DOMAIN_TAG}>. Found: {found}.")
    if len(spaces) < 2:
        found = f"only {spaces[0].path.name}" if spaces else "none"
        raise NegoError(
            f"{folder} is missing a profile: it needs two, with the root <{PROFILE_TAG}>. Found: {found}."
        )

    for space in spaces[:2]:
        _require_linear(space)
    issues = _read_issues(templates[0])
    first, second = (_read_profile(space, issues) for space in spaces[:2])
    if profiles is None and (unused := [*(space.path.name for space in spaces[2:]), *broken]):
        warnings.warn(
            f"{folder}: using the profiles {first.name} and {second.name}, and not {', '.join(unused)}.",
            stacklevel=2,
        )
    return Domain(folder.resolve().name, (first, second))


def read_domains(folder: Path) -> Scenarios:
    """The domains of `load_domains` as scenarios, with a warning for each that is left out."""
    domains, refused = load_domains(folder)
    for name, cause in refused.items():
        warnings.warn(f"Left out {name}: {cause}", stacklevel=1)
    titles = np.array([domain.name for domain in domains], object)
    return Scenarios(
        folder.resolve().name, titles, stack_scenarios([each.scenario()[None] for each in domains])
    )


def load_domains(folder: Path) -> tuple[list[Domain], dict[str, str]]:
    """The folder's own domain, or those of its subfolders; and why each of the others was left out."""
    inner = sorted(path for path in folder.glob("*/") if xml_files(path)) if folder.is_dir() else []
    if not inner or xml_files(folder):
        return [load_domain(folder)], {}
    domains, refused = [], {}
    for path in inner:
        try:
            domains.append(load_domain(path))
        except NegoError as error:
            refused[path.name] = str(error)
    if not domains:
        raise NegoError(f"No domain in {folder} can be read. {next(iter(refused.values()))}")
    return domains, refused


def xml_files(folder: Path) -> list[Path]:
    visible = (path for path in folder.iterdir() if not path.name.startswith("."))
    return sorted(
        (path for path in visible if path.suffix.lower() == ".xml" and path.is_file()),
        key=lambda path: path.name,
    )


def _named(
    spaces: list[Element], broken: dict[str, NegoError], names: Sequence[str], folder: Path
) -> list[Element]:
    by_name = {space.path.name: space for space in spaces}
    if failure := next((broken[name] for name in names if name in broken), None):
        raise failure
    if len(names) != 2 or not set(names) <= by_name.keys():
        raise NegoError(f"Name two of the profiles in {folder}: {', '.join(by_name)}.")
    return [by_name[name] for name in names]


def _require_linear(space: Element) -> None:
    constraint = next(space.find("ufun", "hyperrectangle", "constraint", "constraints"), None)
    if constraint or space.attributes.get("type", "").lower() == "nonlinear":
        raise (constraint or space).error(
            "this utility is non-linear: it is made of constraints over several issues. "
            "Only weighted sums of issues can be read."
        )


def _read_issues(template: Element) -> tuple[Issue, ...]:
    elements = list(template.find("issue"))
    if not 1 <= len(elements) <= MOST_ISSUES:
        raise template.error(
            f"a domain needs from 1 to {MOST_ISSUES} issues, and this has {len(elements):,}."
        )
    issues: dict[str, Issue] = {}
    for element in elements:
        if _key(name := element.text("name")) in issues:
            raise element.error(f"there are two issues named {name!r}.")
        issues[_key(name)] = Issue(name, _read_values(element))
    if (outcomes := math.prod(len(issue.values) for issue in issues.values())) > MOST_OUTCOMES:
        raise template.error(f"the domain has {outcomes:,} outcomes, over the limit of {MOST_OUTCOMES:,}.")
    return tuple(issues.values())


def _read_values(issue: Element) -> Sequence[str] | range:
    name = issue.text("name")
    kind = next(
        (issue.text(key).lower() for key in ("type", "vtype", "etype") if key in issue.attributes), "discrete"
    )
    if kind == "integer":
        bounds = (issue.own("range") or [issue])[0]
        low, high = bounds.number("lowerbound"), bounds.number("upperbound")
        if not (low.is_integer() and high.is_integer() and low <= high):
            raise bounds.error(
                f"the issue {name!r} needs whole bounds, the lower first, not {low:g} and {high:g}."
            )
        if high - low >= MOST_OUTCOMES:
            raise bounds.error(
                f"the issue {name!r} alone has more outcomes than the limit of {MOST_OUTCOMES:,}."
            )
        return range(int(low), int(high) + 1)
    if kind != "discrete":
        raise issue.error(
            f"the issue {name!r} is of type {kind!r}. Only discrete and integer issues can be read."
        )
    values = tuple(item.text("value") for item in issue.own("item"))
    if not values or len(set(values)) < len(values):
        raise issue.error(f"the issue {name!r} {'lists a value twice' if values else 'has no <item>'}.")
    return values


def _read_profile(space: Element, issues: tuple[Issue, ...]) -> Profile:
    elements = _match_issues(space, issues)
    by_index = {weight.number("index"): weight for weight in space.find("weight")}
    weights = np.zeros(len(issues))
    for n, element in enumerate(elements):
        if weight := by_index.get(element.number("index")):
            weights[n] = weight.number("value", low=0)
        elif by_index or len(issues) > 1:
            raise element.error(f"the issue {issues[n].name!r} has no <weight> with its index.")
        else:
            weights[n] = 1
    if not 0 < weights.sum() < math.inf:
        raise space.error("the weights must add up to a number above 0.")

    def setting(tag: str) -> float:
        element = next(space.find(tag), None)
        return element.number("value", low=0, high=1) if element else 0

    evaluations = [_evaluate(element, issue) for element, issue in zip(elements, issues, strict=True)]
    terms = {"reservation": float(setting("reservation")), "discount": setting("discount_factor") or 1.0}
    return Profile.weighted(space.path.name, issues, weights, evaluations, **terms)


def _match_issues(space: Element, issues: tuple[Issue, ...]) -> list[Element]:
    """The profile's issues, in the domain's order."""
    elements = list(space.find("issue"))
    by_name = {_key(element.text("name")): element for element in elements}
    if len(elements) != len(issues) or by_name.keys() != {_key(issue.name) for issue in issues}:
        raise space.error(
            f"the profile's issues differ from the domain's: it has {[e.text('name') for e in elements]}, "
            f"and the domain has {[issue.name for issue in issues]}."
        )
    return [by_name[_key(issue.name)] for issue in issues]


def _evaluate(element: Element, issue: Issue) -> Array:
    if isinstance(issue.values, range):
        return _evaluate_range(element, issue.name, issue.values)
    listed = element.own("item")  # not those nested in a similarity function
    values, written = [str(value) for value in issue.values], [item.text("value") for item in listed]
    if sorted(values) != sorted(written):
        values, written = list(map(_key, values)), list(map(_key, written))
    if sorted(values) != sorted(written):
        odd = sorted(set(values) ^ set(written))[:5] or "one is listed twice"
        raise element.error(f"the values of the issue {issue.name!r} differ from the domain's: {odd}.")
    items = dict(zip(written, listed, strict=True))
    return np.array([items[value].number("evaluation", low=0) for value in values])


def _evaluate_range(element: Element, name: str, values: range) -> Array:
    if not (evaluators := element.own("evaluator")):
        raise element.error(f"the integer issue {name!r} has no <evaluator>.")
    if {"lowerbound", "upperbound"} <= element.attributes.keys() and (
        element.number("lowerbound"),
        element.number("upperbound"),
    ) != (values[0], values[-1]):
        raise element.error(
            f"the bounds of the issue {name!r} differ from the domain's, {values[0]} to {values[-1]}."
        )
    evaluator, numbers = evaluators[0], values.start + np.arange(len(values), dtype=float)
    kind = evaluator.attributes.get("ftype", "linear").lower()
    if kind == "linear":
        offset, slope = evaluator.number("offset", "parameter0"), evaluator.number("slope", "parameter1")
        if not math.isfinite(abs(offset) + abs(slope) * max(abs(numbers[0]), abs(numbers[-1]))):
            raise evaluator.error(f"the evaluations of the issue {name!r} are too large.")
        return (offset + slope * numbers).clip(min=0)
    if kind == "triangular":
        start, end, peak = (evaluator.number(f"parameter{n}") for n in range(3))
        if not start <= peak <= end:
            raise evaluator.error("a triangle's peak, parameter2, must lie from parameter0 to parameter1.")
        return np.where(numbers == peak, 1, np.interp(numbers, [start, peak, end], [0, 1, 0], 0, 0))
    raise evaluator.error(
        f"the issue {name!r} has a {kind!r} evaluator. Only linear and triangular ones can be read."
    )


def _key(name: str) -> str:
    return " ".join(name.casefold().split())
