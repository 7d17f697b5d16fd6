"""The columns of a contract in users' logs, and the partner's points where they lack them."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, Self

import numpy as np

from ...core.corpus import NOBODY, Dialogue, Facts, Layout, Setup, Unusable
from ...core.game import PADDING, Array
from ...core.turn import Turn
from ...errors import NegoError
from ...logs.rows import column_name
from .brief import BRIEF_COLUMN, TermsBrief
from .game import TermsGame
from .language.vocabulary import value_in_words
from .outline import Outline, Package, Term

_CHUNK = 1024  # dialogues


class TermsLayout(Layout):
    """All dialogues have the same terms: those of the given brief, or else of the first in the file."""

    needs = f"--brief or {BRIEF_COLUMN}, and offer_<term> or final_<term>, for a contract"
    money, words = True, ("none",)

    def __init__(self, terms: Sequence[str], points: Sequence[str], brief: TermsBrief | None = None) -> None:
        self.offer_columns, self.deal_columns = (
            [f"{kind}_{t}" for t in terms] for kind in ("offer", "final")
        )
        self.private, self.required = [BRIEF_COLUMN, *points], [] if brief else [BRIEF_COLUMN]
        self.columns = [*self.private, *self.deal_columns]
        self.owners = {BRIEF_COLUMN: brief.as_json()} if brief else {}
        self._outline = brief.outline if brief else Outline((), ())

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
        tables = [brief.scenario(None)[0] if brief else None for brief in briefs]
        unknown = next((seat for seat, brief in enumerate(briefs) if not brief), NOBODY)
        if unknown != NOBODY:
            tables[unknown] = tables[1 - unknown]
        deal, other = (self._package(side, "final") for side in sides)
        if deal and other and deal != other:
            raise Unusable("its rows disagree on the deal")
        if (deal := deal or other) and not self._outline.is_whole(deal):
            raise Unusable("the deal lacks a term")
        return Setup(np.array(tables), deal or None, unknown)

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
        self._outline = self._outline if self._outline.terms else brief.outline
        if brief.outline != self._outline:
            raise Unusable("its terms differ from the first brief's")
        return brief

    def offer(self, cells: Facts, scenario: Array) -> Package | None:
        return self._package(cells, "offer") or None

    def _package(self, cells: Facts, kind: str) -> Package:
        named = ((term, cells.get(f"{kind}_{column_name(term.name)}")) for term in self._outline.terms)
        values = {term.name: _value_in(term, *cell) for term, cell in named if cell}
        return {name: value for name, value in values.items() if value is not None}

    def game(self, scenarios: Array) -> TermsGame:
        return TermsGame(outline=self._outline.text)

    def assemble(self, dialogues: list[Dialogue]) -> tuple[TermsGame, list[Dialogue]]:
        """An empty cell in an offer leaves its term as the offers before had it."""

        def filled(dialogue: Dialogue) -> Dialogue:
            messages, standing = list(dialogue.messages), Package()
            for at, message in enumerate(messages):
                if isinstance(message, Turn) and message.offer:
                    messages[at] = replace(message, offer=(standing := standing | message.offer))
            return replace(dialogue, messages=tuple(messages))

        return self.game(np.empty(0)), list(map(filled, dialogues))

    def infer(self, game: Any, logged: Mapping[str, Array], rng: np.random.Generator) -> Array:
        """Give each partner the points that the known side would guess at the end."""
        scenarios = logged["scenario"].copy()
        for rows in np.array_split(np.arange(len(scenarios)), len(scenarios) // _CHUNK + 1):
            state, partner = game.init(scenarios[rows]), logged["inferred"][rows].astype(int)
            for moves in logged["moves"][rows].T:
                state = game.step(state, moves)
            guess = game.menu(replace(state, turn=game.deadline // 2 * 2 - 1 - partner)).guess
            real = scenarios[rows, partner, 1:] != PADDING
            guess -= np.where(real, guess, np.inf).min(axis=2, keepdims=True)
            guess /= guess.max(axis=2, keepdims=True).sum(axis=1, keepdims=True).clip(min=1e-6)
            scenarios[rows, partner, 1:] = np.where(real, guess, PADDING)
        return scenarios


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
    """The value in a cell, bare or as people write it: "4 weeks" for 28 days."""
    readings = [cell, number if number is not None else value_in_words(cell, term)]
    value = next((each for each in map(term.offered, readings) if each is not None), None)
    if value is None and cell.lower() not in TermsLayout.words:
        raise Unusable(f"it has a value that the {term.label} cannot have")
    return value
