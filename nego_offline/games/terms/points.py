"""Checks a brief's tables of points."""

import math
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from numbers import Real
from typing import Any, cast

import numpy as np

from ...core.game import Array
from ...core.language import plain
from ...errors import BadField, NegoError
from .outline import Outline, Term

AND = " & "  # joins the names of a pair of terms, and their options
MOST_TERMS, MOST_VALUES, MOST_PACKAGES = 16, 2001, 10**9
LONGEST_NAME = 80
Points = dict[str, dict[Any, float]]


def checked_tables(points: Any, steps: Any, units: Any) -> tuple[Points, dict[str, float], dict[str, str]]:
    """Validate and normalise a brief's tables: join pairs, and make a stepped term's values numbers."""
    for field, given in (("points", points or None), ("steps", steps), ("units", units)):
        if not isinstance(given, Mapping):
            example = {"warranty": {"none": 0, "one year": 12}}
            raise BadField(
                f"A brief's points, steps and units are dictionaries by term, such as {example}.", field
            )
    tables: Points = {}
    for key, table in points.items():
        name = _joined(key)
        if not isinstance(name, str) or not any(map(str.isalpha, name)) or len(name) > LONGEST_NAME:
            raise NegoError(f"A term needs a short name with letters, not {name!r:.90}.")
        if not isinstance(table, Mapping) or len(table) < 2:
            raise NegoError(f"The term {name!r} needs points for two values or more, not {table!r:.80}.")
        for value, worth in table.items():
            if isinstance(worth, Mapping) and worth:  # TOML reads 9.50 = 45 as the table 9, with the key 50
                key = f"{value}.{next(iter(worth))}"
                raise NegoError(f'In the points of {name!r}, put the key {key:.40} in quotes: "{key:.40}".')
            if not _is_number(worth):
                raise NegoError(f"The points of {name!r} must be numbers, and {value!r} has {worth!r:.40}.")
        keyed = (_number(name, "value", value) if name in steps else _option(name, value) for value in table)
        if len(checked := dict(zip(keyed, map(plain, table.values()), strict=True))) < len(table):
            raise NegoError(f"The term {name!r} has one value twice.")
        tables[name] = checked
    for kind, named in (("step", steps), ("unit", units)):
        if odd := [name for name in named if name not in tables or AND in name]:
            raise BadField(f"There is a {kind} for {odd[0]!r}, which has no points of its own.", f"{kind}s")
    if odd := [name for name, unit in units.items() if not isinstance(unit, str) or len(unit) > LONGEST_NAME]:
        raise BadField(f"The unit of {odd[0]!r} must be a short text, such as $ or days.", "units")
    return (
        tables,
        {n: _number(n, "step", step) for n, step in steps.items()},
        {n: u.strip() for n, u in units.items()},
    )


def _joined(key: Any) -> Any:
    if isinstance(key, tuple):
        return AND.join(map(str, key))
    return " ".join(key.split()) if isinstance(key, str) else plain(key)


def _is_number(number: Any) -> bool:
    return isinstance(number, Real) and not isinstance(number, bool) and abs(cast(float, number)) < 1e15


def _option(name: str, value: Any) -> Any:
    option = _joined(value)
    if not (_is_number(option) or (isinstance(option, str) and 0 < len(option) <= 2 * LONGEST_NAME)):
        raise NegoError(f"An option of {name!r} must be a short text or a number, not {value!r:.90}.")
    return option


def _number(name: str, kind: str, value: Any) -> float:
    """A number, which in a file's keys is text."""
    try:
        number: Any = float(Decimal(value)) if isinstance(value, str) else plain(value)
    except (InvalidOperation, ValueError):
        number = None
    if not _is_number(number):
        field = "steps" if kind == "step" else "points"
        raise BadField(
            f"The term {name!r} has a step, so its {kind} must be a number, not {value!r:.40}.", field
        )
    return int(number) if number == int(number) else number


def outline_of(points: Points, steps: Mapping[str, float], units: Mapping[str, str]) -> Outline:
    options: dict[str, dict[Any, None]] = {}
    for name, table in points.items():
        for option in table:
            parts = str(option).split(AND) if AND in name else [option]
            if len(parts) != len(names := name.split(AND)) or len(names) > 2:
                raise NegoError(
                    f"{name!r} must be a pair of terms, with options such as 'a{AND}b', not {option!r}."
                )
            for term, part in zip(names, parts, strict=True):
                if AND not in name or term not in points:
                    options.setdefault(term, {})[part] = None
    terms = tuple(
        _term(name, tuple(own), steps.get(name), units.get(name, "")) for name, own in options.items()
    )
    pairs = [tuple(map(list(options).index, name.split(AND))) for name in points if AND in name]
    paired = [at for pair in pairs for at in pair]
    if twice := [terms[at].name for at in paired if paired.count(at) > 1]:
        raise NegoError(f"The term {twice[0]!r} can be in one pair only.")
    if len({term.label.casefold() for term in terms}) < len(terms):
        raise NegoError(f"Two of the terms {list(options)} differ only in how they are spelt.")
    outline = Outline(terms, tuple(sorted(pairs + [(at,) for at in range(len(terms)) if at not in paired])))
    if large := [issue for issue in outline.issues if math.prod(outline.shape(issue)) > MOST_VALUES]:
        raise NegoError(f"The term {terms[large[0][0]].name!r} has over {MOST_VALUES:,} values, the limit.")
    if len(terms) > MOST_TERMS or math.prod(len(term.values) for term in terms) > MOST_PACKAGES:
        raise NegoError(
            f"A brief has at most {MOST_TERMS} terms and {MOST_PACKAGES:,} packages. Take larger steps."
        )
    return outline


def _term(name: str, stated: tuple[Any, ...], step: float | None, unit: str) -> Term:
    if step is None:
        if len({str(option).casefold() for option in stated}) < max(len(stated), 2):
            raise NegoError(
                f"The term {name!r} needs two options or more, which differ in more than letter case."
            )
        return Term(name, stated, 0, unit)
    low, high, exact = (Decimal(str(number)) for number in (min(stated), max(stated), step))
    if exact > 0 and (high - low) / exact >= MOST_VALUES:
        raise BadField(
            f"The term {name!r} has over {MOST_VALUES:,} values, the limit. Take a larger step.", "steps"
        )
    if exact <= 0 or (high - low) % exact:
        raise BadField(
            f"The step of {name!r}, {step}, does not fit its range, from {low} to {high}.", "steps"
        )
    values = (low + n * exact for n in range(int((high - low) / exact) + 1))
    return Term(
        name, tuple(int(value) if value == int(value) else float(value) for value in values), step, unit
    )


def points_by_issue(points: Points, outline: Outline) -> list[Array]:
    """The points of each value of each issue."""
    own = {}
    for term in (term for term in outline.terms if term.name in points):
        table = points[term.name]
        stated = np.array(sorted(table.items()), float).T if term.step else None
        own[term.name] = (
            np.array([table[v] for v in term.values], float)
            if stated is None
            else np.interp(term.values, *stated)
        )
    rows = outline.by_issue(own)
    for row, issue in zip(rows, outline.issues, strict=True):
        terms = [outline.terms[at] for at in issue]
        if len(terms) == 2:
            table = points[name := AND.join(term.name for term in terms)]
            options = [f"{one}{AND}{other}" for one in terms[0].values for other in terms[1].values]
            if odd := sorted(table.keys() ^ set(options)):
                raise NegoError(
                    f"The pair {name!r} needs points for each two of its options, and no more: {odd[0]!r}."
                )
            row += [table[option] for option in options]
    return rows
