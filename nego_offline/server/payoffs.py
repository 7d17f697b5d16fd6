"""What a conversation paid, in points and in money."""

from typing import Any

import numpy as np

from ..core.bargaining import BargainingGame
from ..core.language import Brief
from ..files import storable
from ..talk.state import State
from .record import Record


def payoffs(game: BargainingGame, brief: Brief, deal: Any, record: Record) -> tuple[float, float | None]:
    """The agent's points and the partner's. Only a study knows the partner's, and a buyer's target."""
    partner = record.partner
    scenario = np.array(record.contents["scenario"]) if partner else brief.scenario(game)
    if deal is None:
        own = theirs = game.no_deal_payoff
    elif (exact := game.deal_payoffs(scenario[None], np.array([deal]))) is not None:
        own, theirs = exact[0]
    else:
        own = brief.worth(deal) / brief.unit
        theirs = partner.worth(brief.first_context().mirror(deal)) / partner.unit if partner else 0
    return float(own * game.points), float(theirs * game.points) if partner else None


def takings(state: State) -> dict[str, Any]:
    """The currency, revenue and profit so far, for a brief whose deals are amounts of money."""
    brief, deal, minimum = state.setup.brief, state.deal, state.start.minimum
    if not (currency := getattr(brief, "currency", None)):
        return {}
    profit = None if minimum is None else 0.0 if deal is None else brief.worth(deal) - brief.floor(minimum)
    return {"currency": storable(currency), "revenue": deal or 0.0, "profit": profit}
