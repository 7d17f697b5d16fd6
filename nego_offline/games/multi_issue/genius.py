"""Reads GENIUS XML: a folder with a domain and its profiles, or a folder of such folders."""

import math
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from lxml import etree

from ...core.game import Array, stack_scenarios
from ...core.scenarios import Scenarios
from ...errors import NegoError
from .domain import MOST_OUTCOMES, Domain, Issue, Issues, Profile

DOMAIN_TAG, PROFILE_TAG = "negotiation_template", "utility_space"
MOST_ISSUES = 64
MOST_BYTES = 20_000_000
# Two slips that published GENIUS files have, and that GENIUS lets pass.
_BARE_AMPERSAND = re.compile(rb"&(?!#?\w{1,32};)")
_DECLARATION = re.compile(rb"<\?xml\s[^<>]*>")


@dataclass(frozen=True)
class Element:
    """An XML element that names its file and line in errors. Tags and attributes' names are in lower case."""

    node: Any
    path: Path

    @property
    def tag(self) -> str:
        return self.node.tag.lower()

    @cached_property
    def attributes(self) -> dict[str, str]:
        return {name.lower(): value for name, value in self.node.items()}

    def error(self, cause: str) -> NegoError:
        return NegoError(f"{self.path}, line {self.node.sourceline}: {cause}")

    def text(self, name: str) -> str:
        if name not in self.attributes:
            raise self.error(f"this <{self.tag}> has no {name}.")
        return self.attributes[name].strip()

    def number(self, *names: str, low: float = -math.inf, high: float = math.inf) -> float:
        """The number in the first of these attributes that the element has."""
        name = next((name for name in names if name in self.attributes), names[0])
        text = self.text(name)
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise self.error(f"the {name} of this <{self.tag}> must be a number such as 0.5, not {text!r}.")
        if not low <= number <= high:
            bounds = f"{low:g} or more" if high == math.inf else f"from {low:g} to {high:g}"
            raise self.error(f"the {name} of this <{self.tag}> must be {bounds}, not {text}.")
        return number

    def own(self, tag: str) -> list["Element"]:
        return [Element(node, self.path) for node in self.node.iterchildren("*") if node.tag.lower() == tag]

    def find(self, *tags: str) -> Iterator["Element"]:
        """The descendants with one of the tags, in the file's order."""
        nodes = self.node.iterdescendants("*")
        return (Element(node, self.path) for node in nodes if node.tag.lower() in tags)


def read_xml(path: Path) -> Element:
    """Parse a file. Entities are never fetched, and a file that declares one is refused."""
    if path.stat().st_size > MOST_BYTES:
        raise NegoError(f"{path} is larger than the limit of {MOST_BYTES // 10**6} MB.")
    data = _BARE_AMPERSAND.sub(b"&amp;", path.read_bytes())
    if declaration := _DECLARATION.search(data):
        before = data[: declaration.start()].removeprefix(b"\xef\xbb\xbf")
        data = declaration[0] + before + data[declaration.end() :]
    try:
        root = etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise NegoError(f"{path}, line {error.lineno}: it is not well-formed XML ({error.msg}).") from error
    declared: Any = root.getroottree().docinfo.internalDTD
    if declared is not None and (entities := declared.entities()):
        hint = "Entities are never expanded: write the text out."
        raise NegoError(f"{path} declares the XML entity {entities[0].name!r}. {hint}")
    return Element(root, path)


def load_domain(folder: str | Path, profiles: Sequence[str] | None = None) -> Domain:
    """Read a domain from GENIUS XML files. Raises NegoError if they cannot be used.

    Args:
        folder: The folder with the domain's file and at least two profiles.
        profiles: The file names of two profiles. By default, the first two by name.
    """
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
        by_name = {space.path.name: space for space in spaces}
        if failure := next((broken[name] for name in profiles if name in broken), None):
            raise failure
        if len(profiles) != 2 or not set(profiles) <= by_name.keys():
            raise NegoError(f"Name two of the profiles in {folder}: {', '.join(by_name)}.")
        spaces = [by_name[name] for name in profiles]
    # Published folders hold other files that end in .xml, so a broken one counts only if one is missing.
    if broken and (not templates or len(spaces) < 2):
        raise NegoError(" ".join(map(str, broken.values())))
    if len(templates) != 1:
        found = ", ".join(template.path.name for template in templates) or "none"
        raise NegoError(f"{folder} must hold one domain file, with the root <{DOMAIN_TAG}>. Found: {found}.")
    if len(spaces) < 2:
        found = f"only {spaces[0].path.name}" if spaces else "none"
        needs = f"it needs two, with the root <{PROFILE_TAG}>"
        raise NegoError(f"{folder} is missing a profile: {needs}. Found: {found}.")

    for space in spaces[:2]:
        _require_linear(space)
    issues = _read_issues(templates[0])
    first, second = (_read_profile(space, issues) for space in spaces[:2])
    if profiles is None and (unused := [*(space.path.name for space in spaces[2:]), *broken]):
        used = f"{first.name} and {second.name}"
        warnings.warn(f"{folder}: using the profiles {used}, and not {', '.join(unused)}.", stacklevel=2)
    return Domain(folder.resolve().name, (first, second))


def read_domains(folder: Path) -> Scenarios:
    """The domains of `load_domains` as scenarios, with a warning for each that is left out."""
    domains, refused = load_domains(folder)
    for name, cause in refused.items():
        warnings.warn(f"Left out {name}: {cause}", stacklevel=1)
    titles = np.array([domain.name for domain in domains], object)
    tables = stack_scenarios([domain.scenario()[None] for domain in domains])
    return Scenarios(folder.resolve().name, titles, tables)


def load_domains(folder: Path) -> tuple[list[Domain], dict[str, str]]:
    """Read a folder's own domain, or those of its subfolders. Also return why any was left out."""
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
    files = [path for path in visible if path.suffix.lower() == ".xml" and path.is_file()]
    return sorted(files, key=lambda path: path.name)


def _require_linear(space: Element) -> None:
    constraint = next(space.find("ufun", "hyperrectangle", "constraint", "constraints"), None)
    if constraint or space.attributes.get("type", "").lower() == "nonlinear":
        cause = "this utility is non-linear: it is made of constraints over several issues"
        raise (constraint or space).error(f"{cause}. Only weighted sums of issues can be read.")


def _read_issues(template: Element) -> Issues:
    elements = list(template.find("issue"))
    if not 1 <= (count := len(elements)) <= MOST_ISSUES:
        raise template.error(f"a domain needs from 1 to {MOST_ISSUES} issues, and this has {count:,}.")
    issues: dict[str, Issue] = {}
    for element in elements:
        if _key(name := element.text("name")) in issues:
            raise element.error(f"there are two issues named {name!r}.")
        issues[_key(name)] = Issue(name, _read_values(element))
    if (outcomes := math.prod(len(issue.values) for issue in issues.values())) > MOST_OUTCOMES:
        raise template.error(f"the domain has {outcomes:,} outcomes, over the limit of {MOST_OUTCOMES:,}.")
    return tuple(issues.values())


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
    values = tuple(item.text("value") for item in issue.own("item"))
    if not values or len(set(values)) < len(values):
        raise issue.error(f"{subject} {'lists a value twice' if values else 'has no <item>'}.")
    return values


def _read_profile(space: Element, issues: Issues) -> Profile:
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


def _match_issues(space: Element, issues: Issues) -> list[Element]:
    """The profile's issues, in the domain's order."""
    elements = list(space.find("issue"))
    by_name = {_key(element.text("name")): element for element in elements}
    if len(elements) != len(issues) or by_name.keys() != {_key(issue.name) for issue in issues}:
        own, wanted = [element.text("name") for element in elements], [issue.name for issue in issues]
        found = f"it has {own}, and the domain has {wanted}"
        raise space.error(f"the profile's issues differ from the domain's: {found}.")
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
        return (offset + slope * numbers).clip(min=0)
    if kind == "triangular":
        start, end, peak = (evaluator.number(f"parameter{n}") for n in range(3))
        if not start <= peak <= end:
            raise evaluator.error("a triangle's peak, parameter2, must lie from parameter0 to parameter1.")
        return np.where(numbers == peak, 1, np.interp(numbers, [start, peak, end], [0, 1, 0], 0, 0))
    raise evaluator.error(f"{subject} has a {kind!r} evaluator. Only linear and triangular ones can be read.")


def _key(name: str) -> str:
    return " ".join(name.casefold().split())
