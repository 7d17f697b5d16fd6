"""A contract on the server's pages."""

from dataclasses import replace

import numpy as np

from ...core.form import FACTS, FULL_SCORE, Control, Entry, Form
from ...core.game import Array
from ..multi_issue.domain import encode
from .brief import TermsBrief
from .outline import Package


class TermsForm(Form):
    brief: TermsBrief
    about = "It negotiates a contract with several terms."
    entries = (
        Entry("text", "title", "What the contract is for", "Such as 200 office chairs. The partner sees it."),
        Entry("text", "partner_role", "The other side is the", "Such as supplier. The partner sees it."),
        Entry("terms", "points", "Terms", "Give more points to what you prefer. A package is worth the sum."),
        Entry("limit", "reservation", "Walk-away points", "By default, those of the worst package."),
        FACTS,
    )

    @property
    def title(self) -> str:
        return self.brief.title or f"A contract: {', '.join(term.label for term in self.brief.outline.terms)}"

    def controls(self) -> list[Control]:
        return [
            Control(term.name, term.label, unit=term.unit, step=term.step)
            if term.step
            else Control(term.name, term.label, tuple((each, term.show(each)) for each in term.options))
            for term in self.brief.outline.terms
        ]

    def cells(self, offer: Package) -> dict[str, list[str]]:
        return {t.name: [t.show(offer[t.name])] for t in self.brief.outline.terms if t.name in offer}

    def amount(self, offer: Package) -> float | None:
        return self.brief.points_of(offer) if self.brief.outline.is_whole(offer) else None

    def limit(self, minimum: float | None) -> float:
        return self.brief.floor(minimum) + float(sum(row.min() for row in self.brief.rows))

    def landmarks(self, minimum: float | None) -> dict[str, Package]:
        places = {
            "Best": [row.argmax() for row in self.brief.rows],
            "Walk-away": self._just_above(self.limit(minimum)),
            "Worst": [row.argmin() for row in self.brief.rows],
        }
        sizes = np.array(list(map(len, self.brief.rows)))
        return {name: self.brief.outline.package(encode(np.array(at), sizes)) for name, at in places.items()}

    def goal(self) -> str:
        scale = FULL_SCORE / self.brief.unit
        points = {
            name: {value: round(scale * (n - min(table.values())), 2) for value, n in table.items()}
            for name, table in self.brief.points.items()
        }
        scaled = replace(self.brief, points=points, reservation=None)
        return f"Each term of the deal earns you points. Get as many as you can.\n{scaled.introduction()}"

    def _just_above(self, limit: float) -> list[np.intp]:
        """Find a package near the minimum, by conceding evenly on the issues until none can give more."""

        def lowest(row: Array, least: float) -> np.intp:
            return np.where(row >= least - 1e-9, row, np.inf).argmin()

        rows = self.brief.rows
        share = (limit - sum(row.min() for row in rows)) / sum(map(np.ptp, rows))
        places = [lowest(row, row.min() + share * np.ptp(row)) for row in rows]
        for issue in sorted(range(len(rows)), key=lambda issue: len(rows[issue])):  # the fine ones last
            spare = sum(row[at] for row, at in zip(rows, places, strict=True)) - limit
            places[issue] = lowest(rows[issue], rows[issue][places[issue]] - spare)
        return places
