"""How the terms game is shown to people."""

from typing import Any

import numpy as np

from ...core.bargaining import NO_OFFER, Act
from ...core.game import Array
from ..bargaining.presenter import BargainingPresenter
from ..multi_issue.bidding import TARGETS
from .game import TermsGame
from .generator import made_up_outline
from .outline import Outline


class TermsPresenter(BargainingPresenter[TermsGame]):
    scenario_noun = "brief"

    def _outline(self, scenario: Array) -> Outline:
        return Outline.of_text(self.game.outline) if self.game.outline else made_up_outline(scenario)

    def brief(self, scenario: Array, seat: int) -> dict[str, Any]:
        outline, tables = self._outline(scenario), scenario[seat, 1:]
        number = np.ravel_multi_index(tables.argmax(axis=1), np.maximum((tables >= 0).sum(axis=1), 1))
        return {"best": outline.package(int(number))}

    def brief_columns(self, scenario: Array, seat: int) -> dict[str, Any]:
        return {f"best_{term}": value for term, value in self.brief(scenario, seat)["best"].items()}

    def moves(self, scenarios: Array, seats: Array, moves: Array) -> list[str]:
        said = []
        for scenario, act, offer in zip(scenarios, *self.game.acts_and_offers(moves), strict=True):
            outline = None if offer == NO_OFFER else self._outline(scenario)
            said.append(
                Act(act).label
                + (f": {outline.describe(outline.package(offer - len(TARGETS)))}" if outline else "")
            )
        return said

    def terms(self, offer: int, price: float) -> str:
        if offer == NO_OFFER:
            return ""
        outline = Outline.of_text(self.game.outline)  # only logs have messages
        return outline.describe(outline.package(offer - len(TARGETS)))
