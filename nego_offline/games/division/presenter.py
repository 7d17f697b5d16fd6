"""How a division is shown to people."""

from typing import Any

from ...core.bargaining import NO_OFFER
from ...core.game import Array
from ..bargaining.presenter import BargainingPresenter
from .game import DivisionGame


class DivisionPresenter(BargainingPresenter[DivisionGame]):
    def brief(self, scenario: Array, seat: int) -> dict[str, Any]:
        brief = self.brief_of(scenario, seat)
        return {"pool": dict(brief.counts), "values": dict(brief.values)}

    def terms(self, offer: int, price: float) -> str:
        return "" if offer == NO_OFFER else f"keep {self.game.offer_names[offer]}"
