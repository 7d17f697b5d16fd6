"""The outline of a contract: its terms and their values. The partner is never told the ends of a range."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from ...core.context import Context
from ...core.game import Array
from ...errors import NegoError
from ...language.currencies import SIGNS
from ...language.phrases import listed

Package = dict[str, Any]  # a value for each term, by its name
LARGEST = 1e15
_FINER = {"weeks": ("days", 7), "months": ("days", 30), "years": ("months", 12)}


@dataclass(frozen=True)
class Term:
    """A list of options, or else the numbers from the first value to the last, a `step` apart."""

    name: str
    values: tuple[Any, ...]
    step: float = 0
    unit: str = ""

    @property
    def label(self) -> str:
        return " ".join(self.name.replace("_", " ").split())

    def show(self, value: Any) -> str:
        """A value with its unit, such as "$38/hour" or "1 week"."""
        if isinstance(value, str):
            return value
        unit, (finer, times) = self.unit, _FINER.get(self.unit, ("", 0))
        if finer and round(value, 2) != value and abs(math.remainder(value * times, 1)) < 1e-3:
            unit, value = finer, round(value * times)  # not "2.14286 weeks"
        number = f"{value:,.10f}".rstrip("0").removesuffix(".")
        if unit[:1] in SIGNS and unit:
            cents = "0" * (len(number.partition(".")[2]) == 1)
            return f"{unit[0]}{number}{cents}{unit[1:]}"
        number = number.replace(",", "") if not unit and abs(value) < 10_000 else number  # it may be a year
        unit = re.sub(r"^([a-z]{3,})s(?=/|$)", r"\1", unit) if value == 1 else unit
        return f"{number}{unit}" if unit in ("", "%") else f"{number} {unit}"

    @property
    def options(self) -> list[Any]:
        """Its options, sorted: the order in a brief may tell which one its owner prefers."""
        return sorted(
            self.values, key=lambda value: (1, value.casefold()) if isinstance(value, str) else (0, value)
        )

    @property
    def possible(self) -> str:
        """What the partner may know of its values: the options, or a number's unit and step."""
        if self.step:
            return f"set in steps of {self.show(self.step)}"
        return listed(map(self.show, self.options), "or")

    @property
    def schema(self) -> dict[str, Any]:
        """The term's possible values, as JSON Schema."""
        values = {"type": "number", "step": self.step} if self.step else {"enum": self.options}
        return values | {"description": self.unit}

    @property
    def in_a_sentence(self) -> str:
        return f"The {self.label} can be {self.possible}."

    def value_like(self, value: Any) -> Any:
        """The term's own form of a value, or None if it has no such value."""
        if isinstance(value, bool) or not isinstance(value, str | int | float | np.number):
            return None
        if isinstance(value, str) or not self.step:
            return next(
                (own for own in self.values if str(own).casefold() == str(value).casefold() or own == value),
                None,
            )
        steps = (value - self.values[0]) / self.step
        fits = (
            math.isfinite(steps) and abs(steps - round(steps)) < 1e-6 and 0 <= round(steps) < len(self.values)
        )
        return self.values[round(steps)] if fits else None

    def offered(self, value: Any) -> Any:
        """Like `value_like`, but for an offer, whose number may lie between the steps or beyond the ends."""
        is_number = isinstance(value, int | float | np.number) and not isinstance(value, bool)
        if self.step and is_number and min(self.values[0], 0) <= value < LARGEST:
            return self.tidied(float(value))
        return self.value_like(value)

    def tidied(self, value: Any) -> Any:
        """A value as an offer has it. A worked-out number is rounded to cents, or a small one finer."""
        if value is None or not self.step or (own := self.value_like(value)) is not None:
            return own if self.step and value is not None else value
        number = round(value, 2 if abs(value) >= 10 and self.unit not in _FINER else 5)
        return int(number) if number == int(number) else number

    def place(self, value: Any) -> int:
        """The place of a value among the term's, or of the nearest."""
        if not self.step:
            return self.values.index(value)
        return min(max(round((value - self.values[0]) / self.step), 0), len(self.values) - 1)


@dataclass(frozen=True)
class Outline:
    """The terms, and the issues that a game sees: a term each, or a pair that shares its points."""

    terms: tuple[Term, ...]
    issues: tuple[tuple[int, ...], ...]  # places among the terms

    @classmethod
    @lru_cache(16)
    def of_text(cls, text: str) -> Self:
        terms, issues = json.loads(text)
        return cls(
            tuple(Term(n, tuple(values), *more) for n, values, *more in terms), tuple(map(tuple, issues))
        )

    @property
    def text(self) -> str:
        """The outline as JSON, in the form that a game stores."""
        return json.dumps([[list(vars(term).values()) for term in self.terms], self.issues])

    @cached_property
    def _order(self) -> list[Term]:
        return [self.terms[at] for issue in self.issues for at in issue]

    def number(self, package: Package) -> int:
        """Return the index of the nearest package. The last issue counts fastest, as in a domain."""
        number = 0
        for term in self._order:
            number = number * len(term.values) + term.place(package[term.name])
        return number

    def package(self, number: int | Array) -> Package:
        values = {}
        for term in reversed(self._order):
            number, at = divmod(int(number), len(term.values))
            values[term.name] = term.values[at]
        return {term.name: values[term.name] for term in self.terms}

    def shape(self, issue: tuple[int, ...]) -> list[int]:
        return [len(self.terms[at].values) for at in issue]

    def by_issue(self, marks: Mapping[str, Array]) -> list[Array]:
        """Convert numbers by term value to numbers by issue value. A pair of terms gets their sums."""
        own = [marks.get(term.name, np.zeros(len(term.values))) for term in self.terms]
        return [np.ravel(sum(np.ix_(*(own[at] for at in issue)))) for issue in self.issues]

    def is_whole(self, package: Package) -> bool:
        return len(package) == len(self.terms)

    def checked(self, offer: Any) -> Package:
        if not isinstance(offer, Mapping) or offer.keys() != {term.name for term in self.terms}:
            names = [term.name for term in self.terms]
            raise NegoError(f"An offer has a value for each of {names}, not {offer!r:.200}.")
        for term in self.terms:
            if term.offered(offer[term.name]) is None:
                raise NegoError(
                    f"The {term.label} cannot be {offer[term.name]!r:.60}. It can be {term.possible}."
                )
        return {term.name: term.offered(offer[term.name]) for term in self.terms}

    def checked_values(self, given: Any) -> Package:
        """Values for some of the terms, each one of its term's own."""
        terms = {term.name: term for term in self.terms}
        if not isinstance(given, Mapping) or given.keys() - terms.keys():
            raise NegoError(f"An opening has values for some of {list(terms)}, not {given!r:.200}.")
        for name, value in given.items():
            if terms[name].value_like(value) is None:
                ends = (terms[name].show(terms[name].values[at]) for at in (0, -1))
                within = f", from {' to '.join(ends)}" * bool(terms[name].step)
                raise NegoError(
                    f"The opening's {name} cannot be {value!r:.60}. It can be {terms[name].possible}{within}."
                )
        return {name: terms[name].value_like(value) for name, value in given.items()}

    def describe(self, package: Package) -> str:
        return "; ".join(f"{t.label}: {t.show(package[t.name])}" for t in self.terms if t.name in package)


@dataclass(frozen=True)
class TermsContext(Context[Package]):
    """A contract's outline, and the packages so far. Until every term has been named, one may lack some."""

    outline: Outline
    title: str = ""
    partner_role: str = ""

    def acceptable(self, speaker: int) -> Package | None:
        package = super().acceptable(speaker)
        return package if package and self.outline.is_whole(package) else None

    def heading(self, speaker: int) -> str:
        about = self.title or listed((term.label for term in self.outline.terms), "and")
        if not self.partner_role:
            return f"You are one side of a contract about {about}."
        side = f"are the {self.partner_role}" if speaker else f"negotiate with the {self.partner_role}"
        return f"You {side}, in a contract about {about}."

    def setting(self, speaker: int) -> str:
        terms = "; ".join(f"{term.name} can be {term.possible}" for term in self.outline.terms)
        return f"Two sides settle a contract. An offer has a value for every term: {terms}."

    def offer_schema(self) -> dict[str, Any]:
        values = {term.name: term.schema for term in self.outline.terms}
        return {
            "type": "object",
            "properties": values,
            "required": list(values),
            "additionalProperties": False,
        }
