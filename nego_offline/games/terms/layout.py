"""The columns of a contract in users' logs, and the partner's points where they lack them."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, Self

import numpy as np

from ...core.corpus import NOBODY, Dialogue, Facts, Layout, Setup, Unusable
from ...core.game import PADDING, Array, stack_scenarios
from ...errors import NegoError
from ...logs.rows import column_name
from .brief import BRIEF_COLUMN, TermsBrief
from .game import TermsGame
from .language.vocabulary import value_in_words
from .outline import Outline, Package, Term

FAR = 5  # a number this many times outside its range probably has a digit too few or too many
_CHUNK = 1024  # dialogues


class TermsLayout(Layout):
    """The layout of contract logs. A dialogue's terms come from its briefs, or from the one given brief."""

    needs = f"--brief or {BRIEF_COLUMN}, and offer_<term> or final_<term>, for a contract"
    money, words = True, ("none",)

    def __init__(self, terms: Sequence[str], points: Sequence[str], brief: TermsBrief | None = None) -> None:
        self.offer_columns, self.deal_columns = (
            [f"{kind}_{t}" for t in terms] for kind in ("offer", "final")
        )
        self.private, self.required = [BRIEF_COLUMN, *points], [] if brief else [BRIEF_COLUMN]
        self.columns = [*self.private, *self.deal_columns]
        self.owners = {BRIEF_COLUMN: brief.as_json()} if brief else {}
        self._given = brief

    @classmethod
    def find(cls, columns: Sequence[str]) -> Self | None:
        named = [name.partition("_") for name in columns]
        terms = list(dict.fromkeys(term for kind, _, term in named if kind in ("offer", "final") and term))
        points = [name for name in columns if name.startswith("points_")]
        return cls(terms, points) if terms and BRIEF_COLUMN in columns else None

    @classmethod
    def of_brief(cls, brief: Any) -> Self:
        brief = brief if isinstance(brief, TermsBrief) else TermsBrief.load(brief)
        points = [_points_column(name, value) for name, table in brief.points.items() for value in table]
        return cls([column_name(term.name) for term in brief.outline.terms], points, brief)

    def is_like(self, other: Layout) -> bool:
        return isinstance(other, TermsLayout)

    def value(self, column: str, cell: str, read_number: Callable[[str], float]) -> Any:
        """A term's value is kept as its text and its number, since only a brief says which it is."""
        if column in self.private and cell.lower() in self.words:
            return None
        if column == BRIEF_COLUMN:
            return _brief_in(cell).as_json()
        if column in self.private:
            return read_number(cell)
        with suppress(ValueError):
            return cell, read_number(cell)
        return cell, None

    def read(self, sides: Sequence[Facts]) -> Setup:
        if not (stated := [side[BRIEF_COLUMN] for side in sides if BRIEF_COLUMN in side]):
            raise Unusable("neither side has a brief")
        briefs = [self._brief(side, stated[0]) if side.keys() & self.private else None for side in sides]
        outline, *others = {brief.outline for brief in (*briefs, self._given) if brief}
        if others:
            raise Unusable("its briefs differ in their terms")
        tables = [brief.scenario(None)[0] if brief else None for brief in briefs]
        unknown = next((seat for seat, brief in enumerate(briefs) if not brief), NOBODY)
        if unknown != NOBODY:
            tables[unknown] = tables[1 - unknown]
        deal, other = (_package(side, "final", outline) for side in sides)
        if fault := self.fault(deal | other, outline):
            raise Unusable(fault)
        if deal and other and deal != other:
            raise Unusable("its rows disagree on the deal")
        if (deal := deal or other) and not outline.is_whole(deal):
            raise Unusable("the deal lacks a term")
        return Setup(np.array(tables), deal or None, unknown, terms=outline)

    def _brief(self, side: Facts, default: str) -> TermsBrief:
        """A side's brief, with any points that its columns state instead."""
        brief = _brief_in(side.get(BRIEF_COLUMN, default))
        if any(side.keys() & self.private[1:]):
            points = {
                name: {value: side.get(_points_column(name, value), own) for value, own in table.items()}
                for name, table in brief.points.items()
            }
            try:
                brief = replace(brief, points=points, reservation=None)
            except NegoError:
                raise Unusable("its points make no brief") from None
        return brief

    def offer(self, cells: Facts, outline: Outline, before: Package | None) -> Package | None:
        """An empty cell leaves its term as the offer before had it."""
        return (before or {}) | named if (named := _package(cells, "offer", outline)) else None

    def fault(self, offer: Package, outline: Outline) -> str:
        odd = (t for t in outline.terms if t.name in offer and t.offered(offer[t.name]) is None)
        return next((f"it has a value that the {term.label} cannot have" for term in odd), "")

    def is_far_off(self, offer: Package, outline: Outline) -> bool:
        numbers = ((offer[t.name], t.values) for t in outline.terms if t.step and t.name in offer)
        return any(n > FAR * max(-own[0], own[-1]) or 0 < n < own[0] / FAR for n, own in numbers)

    def assemble(self, dialogues: list[Dialogue]) -> tuple[TermsGame, list[Dialogue]]:
        """Return the game for the dialogues' terms. If those differ, each dialogue's title has its own."""
        if all(dialogue.terms == dialogues[0].terms for dialogue in dialogues):
            return TermsGame(outline=dialogues[0].terms.text), dialogues
        scenarios = stack_scenarios([dialogue.scenario[None] for dialogue in dialogues])
        return TermsGame(), [
            replace(dialogue, scenario=scenario, title=dialogue.terms.text)
            for dialogue, scenario in zip(dialogues, scenarios, strict=True)
        ]

    def infer(self, game: Any, logged: Mapping[str, Array], rng: np.random.Generator) -> Array:
        """Give each partner the points that the known side would guess at the end."""
        scenarios = logged["scenario"].copy()
        for rows in np.array_split(np.arange(len(scenarios)), len(scenarios) // _CHUNK + 1):
            state, partner = game.init(scenarios[rows]), logged["inferred"][rows].astype(int)
            for moves in logged["moves"][rows].T:
                state = game.step(state, moves)
            guess = game.menu(replace(state, turn=game.deadline // 2 * 2 - 1 - partner)).guess
            real = scenarios[rows, partner, 1:] != PADDING
            guess = np.where(real, guess - np.where(real, guess, np.inf).min(axis=2, keepdims=True), 0)
            guess /= guess.max(axis=2, keepdims=True).sum(axis=1, keepdims=True).clip(min=1e-6)
            scenarios[rows, partner, 1:] = np.where(real, guess, PADDING)
        return scenarios


def _package(cells: Facts, kind: str, outline: Outline) -> Package:
    named = ((term, cells.get(f"{kind}_{column_name(term.name)}")) for term in outline.terms)
    values = {term.name: _value_in(term, *cell) for term, cell in named if cell}
    return {name: value for name, value in values.items() if value is not None}


def _points_column(name: str, value: Any) -> str:
    return column_name(f"points {name} {value}")


@lru_cache(1024)
def _brief_in(cell: str) -> TermsBrief:
    try:
        return TermsBrief(**json.loads(cell))
    except (NegoError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"is no brief in JSON ({error})") from None


@lru_cache(4096)
def _value_in(term: Term, cell: str, number: float | None) -> Any:
    """The value in a cell, bare or as people write it: "4 weeks" for 28 days. Else the cell itself."""
    readings = [cell, number if number is not None else value_in_words(cell, term)]
    value = next((each for each in map(term.offered, readings) if each is not None), None)
    return cell if value is None and cell.lower() not in TermsLayout.words else value
