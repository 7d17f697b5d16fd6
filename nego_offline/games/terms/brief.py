"""The brief of one side of a contract."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...core.bargaining import NO_OFFER
from ...core.corpus import Facts
from ...core.game import PADDING, Array
from ...core.language import Brief, checked_facts, plain
from ...display import markdown
from ...errors import NegoError, checking
from ...files import Place, read_fields
from ...logs.rows import column_name
from ..multi_issue.bidding import TARGETS, band
from ..multi_issue.domain import Profile, encode
from ..multi_issue.genius import load_domain
from .game import TermsGame
from .language.stated import stated_package
from .outline import Outline, Package, Term, TermsContext
from .points import AND, checked_tables, outline_of, points_by_issue

BRIEF_COLUMN = "terms_brief"  # in logs
SLIP = 5  # a number this many times past the best end of its range is treated as a typo
FULL_MARKS = 100  # the points of the best package, where a brief is made from utilities


@dataclass(frozen=True)
class TermsBrief(Brief):
    """What one side knows before it negotiates a contract. A package is worth the sum of its terms' points.

    Attributes:
        points: For each term, the points of each of its options. A term with a step is a number, and its
            points are linear between the stated values. Two terms whose points depend on each other have one
            table: `{("position", "company"): {("designer", "Acme"): 12, ...}}`, joined by " & " in a file.
        steps: The step of each term that is a number.
        units: Such as "$", "days" or "$/hour".
        reservation: The points of no deal, which are the agent's default `minimum`.
        facts: What the agent may say when it is asked. A message that contradicts a fact is conditional.
        title: What the contract is for, as the partner may be told.
        opening: The values that the agent first asks for, where those differ from a term's best.
        partner_role: What the other side is, such as "supplier", as its page tells it.
    """

    chat_terms = "brief", "facts"
    offers_vary = True
    points: Mapping[Any, Mapping[Any, float]]
    steps: Mapping[str, float] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    reservation: float | None = None
    facts: Mapping[str, str] = field(default_factory=dict)
    title: str = ""
    opening: Mapping[str, Any] = field(default_factory=dict)
    partner_role: str = ""

    def __post_init__(self) -> None:
        with checking("points"):
            tables = checked_tables(self.points, self.steps or {}, self.units or {})
            for name, value in zip(
                ("points", "steps", "units", "facts"), (*tables, checked_facts(self.facts)), strict=True
            ):
                object.__setattr__(self, name, value)
            if self._range[1] <= self._range[0]:
                raise NegoError(
                    f"Every package has the same points. Let those of {list(self.points)} differ."
                )
        for name in ("title", "partner_role"):
            object.__setattr__(self, name, " ".join(str(getattr(self, name) or "").split()))
        with checking("opening"):
            object.__setattr__(self, "opening", self.outline.checked_values(self.opening or {}))
            if self.unit <= 0:
                raise NegoError("The opening is the worst package, which leaves nothing to give.")
        with checking("reservation"):
            self.floor(None)

    @classmethod
    def load(cls, path: Place) -> Self:
        """The brief in a TOML or JSON file, or in a GENIUS profile that lies beside its domain's file."""
        if not (path := Path(path)).is_file():
            raise NegoError(f"There is no brief at {path}.")
        if path.suffix.lower() == ".xml":
            return cls.of_profile(load_domain(path.parent, [path.name] * 2).profiles[0])
        given, known = read_fields(path), [each.name for each in fields(cls)]
        if (odd := sorted(given.keys() - known)) or "points" not in given:
            raise NegoError(
                f"{path}: a brief has points, and may have {', '.join(known[1:])}. This has {odd or 'none'}."
            )
        try:
            return cls(**given)
        except NegoError as error:
            raise NegoError(f"{path}: {error}") from None

    @classmethod
    def of_profile(cls, profile: Profile) -> Self:
        """The brief of a multi-issue profile, in hundredths of its utility. Its discount is left out."""
        issues = [
            (i, adds) for i, adds in zip(profile.issues, profile.contributions, strict=True) if len(adds) > 1
        ]
        points = {
            i.name: dict(zip(i.values, (FULL_MARKS * adds).round(6).tolist(), strict=True))
            for i, adds in issues
        }
        steps = {issue.name: issue.values.step for issue, _ in issues if isinstance(issue.values, range)}
        return cls(points, steps, reservation=round(FULL_MARKS * profile.reservation, 6) or None)

    @classmethod
    def of_scenario(cls, game: Any, scenario: Array, title: str = "") -> tuple[Self, Self]:
        """The briefs of a scenario's two seats. A generated one gets made-up names."""
        outline = game.titled(title).outline_of(scenario)
        first, second = (cls._of_table(outline, table) for table in scenario)
        return first, second

    @classmethod
    def _of_table(cls, outline: Outline, table: Array) -> Self:
        points: dict[str, Any] = {t.name: dict.fromkeys(t.values, 0) for t in outline.terms}  # in their order
        for issue, row in zip(outline.issues, table[1:].astype(float), strict=False):
            first, *others = (outline.terms[at] for at in issue)
            values = (
                [f"{a}{AND}{b}" for a in first.values for b in others[0].values] if others else first.values
            )
            name = AND.join(term.name for term in (first, *others))
            points[name] = dict(zip(values, (FULL_MARKS * row).round(3).tolist(), strict=False))
        steps = {term.name: term.step for term in outline.terms if term.step}
        return cls(points, steps, {term.name: term.unit for term in outline.terms if term.unit})

    @cached_property
    def outline(self) -> Outline:
        """The terms and their values, without the points."""
        return outline_of(dict(self.points), self.steps, self.units)

    @cached_property
    def rows(self) -> list[Array]:
        """The points of each value of each issue."""
        return points_by_issue(dict(self.points), self.outline)

    @cached_property
    def _range(self) -> tuple[float, float]:
        return float(sum(row.min() for row in self.rows)), float(sum(row.max() for row in self.rows))

    @cached_property
    def _asked_rows(self) -> list[Array]:
        """The points that the agent optimises: no value counts for more than the opening's."""
        marks = {
            t.name: np.array([v != self.opening[t.name] for v in t.values], int)
            for t in self.outline.terms
            if t.name in self.opening
        }
        others = self.outline.by_issue(marks)
        return [row.clip(max=row[other == 0].max()) for row, other in zip(self.rows, others, strict=True)]

    def points_of(self, package: Package) -> float:
        """Return a package's points. A number gains nothing past its best end, and loses past its worst."""
        between = (self._between(term, package[term.name]) for term in self.outline.terms if term.step)
        return float(sum(self._by_issue(package, self.rows)) + sum(between))

    def _by_issue(self, package: Package, rows: list[Array]) -> Array:
        places = np.unravel_index(self.outline.number(package), [len(row) for row in rows])
        return np.array([row[at] for row, at in zip(rows, places, strict=True)])

    def _between(self, term: Term, value: float) -> float:
        """Return the points that a number adds to those of its nearest step."""
        if value == (nearest := term.values[term.place(value)]):
            return 0
        numbers, points = np.array(sorted(self.points[term.name].items()), float).T
        if self._is_past_worst(term, value):
            return -np.ptp(points) * abs(value - nearest) / np.ptp(numbers)
        return np.interp(value, numbers, points) - np.interp(nearest, numbers, points)

    def _is_past_worst(self, term: Term, value: Any) -> bool:
        if not term.step or term.values[0] <= value <= term.values[-1]:
            return False
        table = self.points[term.name]
        return not min(table.values()) < table[term.values[term.place(value)]] == max(table.values())

    def _is_far_past_best(self, term: Term, value: Any) -> bool:
        """Whether a number has a digit too many or too few, in this side's favour."""
        if not term.step or self._is_past_worst(term, value):
            return False
        return 0 < SLIP * value < term.values[0] or 0 < SLIP * term.values[-1] < value

    def game(self) -> TermsGame:
        """The terms game, with its default deadline."""
        return TermsGame()

    def scenario(self, game: Any) -> Array:
        """A scenario of the multi-issue game's form, with these points in both seats."""
        table = np.full((1 + len(self.rows), max(map(len, self.rows))), PADDING, np.float32)
        table[0, :2] = 0, 1
        for kept, row in zip(table[1:], self._asked_rows, strict=True):
            kept[: len(row)] = (row - row.min()) / self.unit
        return np.stack([table, table])

    def first_context(self) -> TermsContext:
        """The context before the first message."""
        return TermsContext(self.outline, self.title, self.partner_role, facts=self.facts)

    def worth(self, package: Package) -> float:
        """Return a package's points above the worst package's, or 0 if it lacks a term."""
        if not self.outline.is_whole(package):
            return 0
        if any(self._is_past_worst(term, package[term.name]) for term in self.outline.terms):
            return -self.unit  # under any minimum, whatever the other terms give
        return self.points_of(package) - self._range[0]

    @property
    def unit(self) -> float:
        """The points between the worst package and the best that the agent asks for."""
        return float(sum(row.max() for row in self._asked_rows)) - self._range[0]

    def minimum(self, given: float | None) -> float | None:
        """The given minimum, or else the reservation."""
        return plain(self.reservation) if given is None else given

    def floor(self, minimum: float | None) -> float:
        """Validate `minimum`, in points, and return its `worth`. The default is the reservation."""
        kind, least = "reservation" if minimum is None else "minimum", self.minimum(minimum)
        if least is None:
            return 0
        if not isinstance(least, Real) or isinstance(least, bool) or least != least:
            raise NegoError(f"The {kind} must be a number of points, not {least!r}.")
        if float(least) > self._range[1]:
            best = self.outline.package(
                encode(np.array([r.argmax() for r in self.rows]), np.array(list(map(len, self.rows))))
            )
            raise NegoError(
                f"No package meets the {kind} of {least:g} points. The best has {self._range[1]:g}: "
                f"{self.describe(best)}."
            )
        if float(least) > self._range[0] + self.unit + 1e-9:
            raise NegoError(
                f"The opening has {self._range[0] + self.unit:g} points, under the {kind} of {least:g}."
            )
        return max(float(least) - self._range[0], 0)

    def ceiling(self, asked: float, floor: float) -> float:
        """Return the last ask, since the agent never takes a concession back."""
        return asked

    def checked_offer(self, offer: Any) -> Package:
        """The offer as a whole package. Raises NegoError, with what is possible, for any other."""
        return self.outline.checked(offer)

    def offer_id(self, game: Any, package: Package) -> int:
        """A whole package's number, which follows those of the game's targets."""
        return len(TARGETS) + self.outline.number(package) if self.outline.is_whole(package) else NO_OFFER

    def offer_at(self, game: Any, offer: int) -> Package:
        """The package of a number that `offer_id` gave."""
        return self.outline.package(offer - len(TARGETS))

    def offers(self, game: Any, state: Any) -> list[Package | None]:
        """Return the package that each target stands for now, or None if it also meets a higher target."""
        menu = game.menu(state)
        numbers = enumerate(zip(encode(menu.choices[0], state.sizes[0]), band(menu.worth[0]), strict=True))
        return [self.outline.package(number) if met == target else None for target, (number, met) in numbers]

    def matched(self, offer: Package, theirs: Package | None, first: bool) -> Package:
        """Adjust a package: use the opening's values at first, and adopt the partner's where no worse."""
        offer = offer | dict(self.opening) if first else offer
        played = self._by_issue(offer, self._asked_rows)
        for name, value in (theirs or {}).items():
            other = offer | {name: value}
            if (self._by_issue(other, self._asked_rows) == played).all() and self.worth(other) >= self.worth(
                offer
            ):
                offer = other
        return offer

    def stated_offer(self, words: str) -> Package | None:
        """The package, in words that give each term its value."""
        return stated_package(words, self.outline)

    def overpays(self, offer: Package, asked: Package) -> bool:
        """Whether `offer` beats `asked` with no issue worse, or has a number that must be a typo."""
        if any(self._is_far_past_best(term, offer[term.name]) for term in self.outline.terms):
            return True
        gains = self._by_issue(offer, self._asked_rows) - self._by_issue(asked, self._asked_rows)
        return self.worth(offer) > self.worth(asked) and bool((gains >= 0).all() and gains.any())

    def hear(self, game: Any, state: Any, remarks: list[Any]) -> Any:
        """The state with the partner's remarks, which shift the guess of its points."""
        terms = self.outline.terms
        named, weights = {term.name: term for term in terms}, {name: n for name, *_, n in remarks}

        def marked(term: Term, values: list[Any]) -> Array:
            return np.isin(np.arange(len(term.values)), list(map(term.place, values))).astype(int)

        wishes = self.outline.by_issue(
            {
                name: marked(named[name], wanted) - marked(named[name], refused)
                for name, wanted, refused, _ in remarks
            }
        )
        cares = [sum(weights.get(terms[at].name, 0) for at in issue) for issue in self.outline.issues]
        return game.hear_wishes(state, wishes, np.sign(cares))

    def describe(self, offer: Package, subject: str = "") -> str:
        """A package in words, such as "price: $9,000; warranty: one year"."""
        return self.outline.describe(offer)

    def cells(self, deal: Package | None) -> Facts:
        """This side's cells in a logs file, by column."""
        final = {f"final_{column_name(term.name)}": deal and deal[term.name] for term in self.outline.terms}
        return {BRIEF_COLUMN: self.as_json()} | final

    def as_json(self) -> str:
        """Its points, steps and units, as a JSON file has them."""
        return json.dumps({"points": self.points, "steps": self.steps, "units": self.units})

    def amended(self, user: Self, **terms: Any) -> tuple[Self, Any]:
        """Return the agent's and the user's briefs for a chat. With a given brief, the user has no points."""
        if (given := terms.get("brief")) is not None:
            self = given if isinstance(given, TermsBrief) else self.load(given)  # type: ignore[assignment]
            user = _Unpriced(self.points, self.steps, self.units, title=self.title)  # type: ignore[assignment]
        return replace(self, facts={**self.facts, **terms.get("facts", {})}), user

    def introduction(self) -> str:
        """The text with which a chat opens, for the user who has this brief."""
        rows = []
        for name, table in self.points.items():
            term = next((term for term in self.outline.terms if term.name == name), Term(name, ()))
            shown = [term.values[0], term.values[-1]] if term.step and len(table) > 4 else table
            if any(table.values()):
                rows.append(
                    [
                        term.label,
                        ", ".join(f"{table[v]:.3g} for {term.show(v)}" for v in shown) + self._steps(term),
                    ]
                )
        shown_points = markdown(["term", "your points"], rows)
        return f"Settle these terms with the other side, which has points of its own.\n{shown_points}"

    @staticmethod
    def _steps(term: Term) -> str:
        return f", and evenly between, in steps of {term.show(term.step)}" if term.step else ""

    def deal_text(self, user: Self, deal: Package) -> str:
        """The text with which a chat reports a deal. This brief is the agent's."""
        sides = {"You": user, "The agent": self} if not isinstance(user, _Unpriced) else {"The agent": self}
        earned = (
            f"\n{name}: {side.points_of(deal):.4g} of {side._range[1]:.4g} points."
            for name, side in sides.items()
        )
        terms = self.describe(deal)
        return f"Deal. {terms[:1].upper()}{terms[1:]}." + "".join(earned)


class _Unpriced(TermsBrief):
    """The brief of a user who has only been told the terms."""

    def cells(self, deal: Package | None) -> Facts:
        return super().cells(deal) | {BRIEF_COLUMN: None}

    def introduction(self) -> str:
        rows = [[term.label, term.possible] for term in self.outline.terms]
        about = f" of {self.title}" * bool(self.title)
        return f"Settle these terms{about} with the agent.\n{markdown(['term', 'can be'], rows)}"
