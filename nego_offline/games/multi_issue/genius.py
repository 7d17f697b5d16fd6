"""Finds domains and their profiles in folders of GENIUS XML or GeniusWeb JSON."""

import re
import warnings
from collections.abc import Sequence
from os.path import commonprefix
from pathlib import Path

import numpy as np

from ...core.game import stack_scenarios
from ...core.scenarios import Scenarios
from ...errors import NegoError
from .domain import Domain, name_key
from .genius_xml import XmlFile
from .geniusweb import JsonFile

MOST_BYTES = 20_000_000
FORMATS = "Domains are read from GENIUS XML and from GeniusWeb JSON."
_OTHER_FORMATS = {".yml": "NegMAS's yml", ".yaml": "NegMAS's yml", ".zip": "a ZIP archive"}
_SUFFIXES = (XmlFile.suffix, JsonFile.suffix, *_OTHER_FORMATS)
_KINDS = XmlFile, JsonFile
File = XmlFile | JsonFile


def load_domain(folder: str | Path, profiles: Sequence[str] | None = None) -> Domain:
    """Read a domain from GENIUS XML or GeniusWeb JSON. Raises NegoError if its files cannot be used.

    A GENIUS domain has the root tag `<negotiation_template>`, and a profile has `<utility_space>`. NegMAS's
    yml is not read. If a folder holds several domains, give the path of one domain's file. A profile belongs
    to the domain that has its issues and the most similar name, as `X-A-prof1.xml` does to `X-A-domain.xml`.

    - Utility is the sum over issues of weight times evaluation. Weights are scaled to sum to 1, and a
      discrete issue's evaluations to peak at 1. A value that is listed twice counts as it is last given.
    - A missing or zero discount means 1. A missing reservation value means 0.
    - An integer issue lists its values, or has a linear or triangular evaluator. A linear one gives
      `offset + slope * (value - lower bound)`, clipped to 0..1. With NegMAS's `parameter0` and `parameter1`,
      it uses the value itself.
    - An integer issue is never scaled alone. If a profile's best outcome exceeds 1, the whole profile is
      scaled down, with its reservation value.
    - Real-valued issues, non-linear constraints, XML entities, NegMAS's `<cost>`, and discounts over anything
      but relative time are refused. NegMAS's bias is left out, with a warning.
    - A GeniusWeb profile must be a `LinearAdditiveUtilitySpace`, over lists of values or ranges. Its
      utilities are not scaled, and its reservation value is the utility of its `reservationBid`.

    Args:
        folder: The folder with the domain's file and at least two profiles, or else the domain's file.
        profiles: The file names of two profiles. By default, the domain's first two by name.
    """
    path = Path(folder)
    contents = _Folder.holding(path)
    if len(found := contents.domains_at(path)) > 1:
        names = ", ".join(file.path.name for file in found)
        raise NegoError(f"{path} holds more than one domain file: {names}. Give the path of one.")
    return contents.read(found[0], profiles)


def load_domains(path: Path) -> tuple[list[Domain], dict[str, str]]:
    """Read a file's domain, a folder's own, or else its subfolders'. Also return why any was left out."""
    inner = [folder for folder in sorted(path.glob("[!.]*/")) if _files(folder, *_SUFFIXES)]
    if not inner or any(_Folder(path, kind).domains for kind in _KINDS):
        inner = [path]
    domains, refused = [], {}
    for place in inner:
        try:
            found = (contents := _Folder.holding(place)).domains_at(place)
        except NegoError as error:
            found, refused[place.name] = [], str(error)
        else:
            refused |= {
                name: str(contents.broken[name]) for name in contents.broken_domains if place.is_dir()
            }
        for file in found:
            try:
                domains.append(contents.read(file))
            except NegoError as error:
                refused[contents.name_of(file)] = str(error)
    if not domains:
        cause = next(iter(refused.values()))
        raise NegoError(cause if inner == [path] else f"No domain in {path} can be read. {cause}")
    return domains, refused


def read_domains(path: Path) -> Scenarios:
    """The domains of `load_domains` as scenarios, with a warning for each that is left out."""
    domains, refused = load_domains(path)
    for name, cause in refused.items():
        warnings.warn(f"Left out {name}: {cause}", stacklevel=1)
    titles = np.array([domain.name for domain in domains], object)
    tables = stack_scenarios([domain.scenario()[None] for domain in domains])
    return Scenarios(titles[0] if path.is_file() else path.resolve().name, titles, tables)


class _Folder:
    """A folder's domain files and profiles of one format, in the order of their names."""

    def __init__(self, path: Path, kind: type[File]) -> None:
        self.path, self.kind, files = path, kind, []
        # Published folders hold other XML and JSON too, so a broken file matters only if one is missing.
        self.broken: dict[str, NegoError] = {}
        for file in _files(path, kind.suffix):
            try:
                if file.stat().st_size > MOST_BYTES:
                    raise NegoError(f"{file} is larger than the limit of {MOST_BYTES // 10**6} MB.")
                files.append(kind(file))
            except NegoError as error:
                self.broken[file.name] = error
        self.domains = [file for file in files if file.is_domain]
        self.profiles = [file for file in files if file.is_profile]
        self.broken_domains = [name for name in self.broken if "domain" in _words(name)]
        self._several = len(self.domains) + len(self.broken_domains) > 1

    @classmethod
    def holding(cls, path: Path) -> "_Folder":
        """The folder at `path`, or that of the file there."""
        if not path.exists():
            raise NegoError(f"There is no folder at {path}, and no domain file. {FORMATS}")
        files = [path] if path.is_file() else _files(path, *_SUFFIXES)
        suffixes, tried = {file.suffix.lower() for file in files}, []
        for kind in (kind for kind in _KINDS if kind.suffix in suffixes):
            tried.append(cls(files[0].parent, kind))
            if tried[-1].domains:
                return tried[-1]
        if tried and not (tried[0].kind is JsonFile and suffixes & _OTHER_FORMATS.keys()):
            return tried[0]  # which says what it lacks
        if other := next((file for file in files if file.suffix.lower() != JsonFile.suffix), None):
            name = _OTHER_FORMATS.get(other.suffix.lower(), f"a {other.suffix or 'nameless kind of'} file")
            raise NegoError(f"{other} is {name}, which is not read. {FORMATS}")
        raise NegoError(f"{path} holds no domain file. {FORMATS}")

    def domains_at(self, path: Path) -> list[File]:
        """The folder's domain files, or the one that `path` names."""
        if found := [file for file in self.domains if path.is_dir() or file.path.samefile(path)]:
            return found
        if broken := [error for name, error in self.broken.items() if path.is_dir() or name == path.name]:
            raise NegoError(" ".join(map(str, broken)))
        verb = "holds" if path.is_dir() else "is"
        raise NegoError(f"{path} {verb} no domain file, with {self.kind.domain_is}. {FORMATS}")

    def name_of(self, domain: File) -> str:
        """The folder's name, or among several domains the file's: X-A for X-A-domain.xml."""
        if not self._several:
            return self.path.resolve().name
        return re.sub(r"(?i)(?<=.)[-_. ]*domain$", "", domain.path.stem)

    def read(self, domain: File, names: Sequence[str] | None = None) -> Domain:
        spaces = self._profiles_of(domain) if names is None else self._named(names)
        if len(spaces) < 2:
            found = f"only {spaces[0].path.name}" if spaces else "none"
            owner = domain.path if self._several else self.path
            missing = (
                f"{owner} is missing a profile: it needs two, with {self.kind.profile_is}. Found: {found}."
            )
            raise NegoError(" ".join(map(str, self.broken.values())) or missing)
        for space in spaces[:2]:
            space.require_linear()
        issues = domain.issues()
        first, second = (space.profile(issues) for space in spaces[:2])
        if names is None and (unused := [*(space.path.name for space in spaces[2:]), *self.broken]):
            used = f"{first.name} and {second.name}"
            warnings.warn(
                f"{self.path}: using the profiles {used}, and not {', '.join(unused)}.", stacklevel=3
            )
        return Domain(self.name_of(domain), (first, second))

    def _named(self, names: Sequence[str]) -> list[File]:
        by_name = {space.path.name: space for space in self.profiles}
        if failure := next((self.broken[name] for name in names if name in self.broken), None):
            raise failure
        if len(names) != 2 or not set(names) <= by_name.keys():
            raise NegoError(f"Name two of the profiles in {self.path}: {', '.join(by_name)}.")
        return [by_name[name] for name in names]

    def _profiles_of(self, domain: File) -> list[File]:
        """The domain's profiles: those with its issues, whose names start most like its own."""
        if not self._several:
            return self.profiles
        issues = {file.path.name: file.issue_names() for file in (*self.domains, *self.profiles)}
        rivals = [*(file.path.name for file in self.domains), *self.broken_domains]

        def likeness(space: str, rival: str) -> tuple[bool, bool, int, int]:
            own, words = _words(space), [word for word in _words(rival) if word != "domain"]
            by_word, by_letter = (len(commonprefix(pair)) for pair in ([own, words], [space, rival]))  # noqa: RUF071
            return (
                issues[space] == issues.get(rival, issues[space]),
                by_word == len(words) > 0,
                by_word,
                by_letter,
            )

        found = []
        for space in self.profiles:
            best = max(likeness(space.path.name, rival) for rival in rivals)
            owners = [rival for rival in rivals if likeness(space.path.name, rival) == best]
            if owners == [domain.path.name]:
                found.append(space)
            elif domain.path.name in owners and best[0] and len(found) < 2:
                hint = "Start its name as its domain's starts, or give each domain a folder."
                raise NegoError(f"{space.path} could belong to {' or '.join(owners)}. {hint}")
        return found


def _words(name: str) -> list[str]:
    """The parts of a file's name: x, a, prof and 1 in X-A-prof1.xml."""
    return re.findall(r"[^\W\d_]+|\d+", name_key(Path(name).stem))


def _files(folder: Path, *suffixes: str) -> list[Path]:
    files = (path for path in folder.glob("[!.]*") if path.suffix.lower() in suffixes and path.is_file())
    return sorted(files, key=lambda path: path.name)
