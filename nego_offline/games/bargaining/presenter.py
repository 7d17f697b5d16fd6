"""How a bargaining game is shown to people."""

from typing import Any, ClassVar

import numpy as np

from ...core.bargaining import NO_OFFER, Act
from ...core.game import Array
from ...core.presenter import Presenter
from .observer import B

TACTICS = {
    "hardliner": "A script that never concedes.",
    "boulware": "A script that holds out, and concedes late.",
    "linear": "A script that concedes at a steady pace.",
    "conceder": "A script that concedes early.",
    "tit-for-tat": "A script that concedes as much as its partner does.",
    "random": "A script that moves at random.",
}


class BargainingPresenter(Presenter[B]):
    glossary: ClassVar[dict[str, str]] = TACTICS | {
        "talk": "A message with no offer and no answer to one.",
        "quit": "Walking away without a deal.",
        "final": "An offer that is said to be the last.",
    }
    league_note = (
        "As opponents, it and its snapshots refuse deals under a secret minimum, which makes them tougher."
    )

    def brief_of(self, scenario: Array, seat: int) -> Any:
        return self.game.spec.language.brief.of_scenario(self.game, scenario)[seat]

    def brief_columns(self, scenario: Array, seat: int) -> dict[str, Any]:
        """The brief under the column names of a logs file."""
        cells = self.brief_of(scenario, seat).cells(None)
        return {name: fact for name, fact in cells.items() if fact not in (None, "")}

    def moves(self, scenarios: Array, seats: Array, moves: Array) -> list[str]:
        offers, labels = self.game.offers[moves], [Act(act).label for act in self.game.acts[moves]]
        prices = self.prices(scenarios, offers)
        terms = map(self.terms, offers, prices)
        return [f"{label}: {said}" if said else label for label, said in zip(labels, terms, strict=True)]

    def prices(self, scenarios: Array, offers: Array) -> Array:
        return np.full(len(offers), np.nan)

    def offer_payoffs(self, scenarios: Array, seats: Array, moves: Array) -> Array:
        offers = self.game.acts_and_offers(moves)[1][:, None]
        return np.where(offers == NO_OFFER, np.nan, self.game.offer_payoffs(scenarios, offers, seats)[:, 0])
