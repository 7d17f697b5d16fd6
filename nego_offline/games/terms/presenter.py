"""How the terms game is shown to people."""

from typing import Any

import numpy as np

from ...core.bargaining import NO_OFFER, Act
from ...core.game import Array
from ..bargaining.presenter import BargainingPresenter
from ..multi_issue.bidding import TARGETS
from .game import TermsGame
from .outline import Outline


class TermsPresenter(BargainingPresenter[TermsGame]):
    scenario_noun = "brief"
    about = (
        "Two sides settle the terms of a contract, and neither knows what each option is worth to the other."
    )
    glossary = BargainingPresenter.glossary | {"best": "The package that is worth most to that side."}

    def title(self, stored: str) -> str:
        if stored and stored == self.game.outline:
            return ", ".join(term.label for term in Outline.of_text(stored).terms)
        return stored

    def brief(self, scenario: Array, seat: int) -> dict[str, Any]:
        outline, tables = self.game.outline_of(scenario), scenario[seat, 1:]
        number = np.ravel_multi_index(tables.argmax(axis=1), np.maximum((tables >= 0).sum(axis=1), 1))
        return {"best": outline.package(int(number))}

    def brief_columns(self, scenario: Array, seat: int) -> dict[str, Any]:
        return {f"best_{term}": value for term, value in self.brief(scenario, seat)["best"].items()}

    def moves(self, scenarios: Array, seats: Array, moves: Array) -> list[str]:
        said = []
        for scenario, act, offer in zip(scenarios, *self.game.acts_and_offers(moves), strict=True):
            outline = None if offer == NO_OFFER else self.game.outline_of(scenario)
            said.append(
                Act(act).label
                + (f": {outline.describe(outline.package(offer - len(TARGETS)))}" if outline else "")
            )
        return said

    def terms(self, offer: int, price: float) -> str:
        if offer == NO_OFFER:
            return ""
        if not self.game.outline:  # redaction has taken the dialogue's own terms
            return f"package {offer - len(TARGETS)}"
        outline = Outline.of_text(self.game.outline)
        return outline.describe(outline.package(offer - len(TARGETS)))
