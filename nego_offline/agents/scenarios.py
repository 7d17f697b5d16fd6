"""The two briefs of a chat: what the user gave, and the rest from one of the model's scenarios."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ..errors import NegoError
from ..games.bargaining import BargainingGame
from ..games.brief import Brief, DivisionBrief, PriceBrief, briefs_of
from ..games.division import DivisionGame
from .model import Model


@dataclass(frozen=True)
class SaleTerms:
    role: str | None = None  # the user's
    listing_price: float | None = None
    target: float | None = None  # the buyer's
    title: str | None = None

    def complete(self, agent: PriceBrief, user: PriceBrief) -> tuple[Brief, Brief]:
        drawn: Any = user if agent.selling else agent
        listing, title = drawn.listing_price, drawn.title
        if self.listing_price is not None:
            listing, title = self.listing_price, ""
        seller = PriceBrief("seller", listing, listing, title if self.title is None else self.title)
        target = (
            round(listing * drawn.target / drawn.listing_price, 2) if self.target is None else self.target
        )
        buyer = PriceBrief("buyer", listing, target, seller.title)
        return (seller, buyer) if (self.role or user.role) == "buyer" else (buyer, seller)


@dataclass(frozen=True)
class DivisionTerms:
    counts: Mapping[str, int] | None = None
    values: Mapping[str, float] | None = None  # the user's
    agent_values: Mapping[str, float] | None = None

    def complete(self, agent: DivisionBrief, user: DivisionBrief) -> tuple[Brief, Brief]:
        counts = self.counts or user.counts
        if set(counts) != set(user.counts):
            raise NegoError(f"This model divides {list(user.counts)}, but the counts name {list(counts)}.")
        return DivisionBrief(counts, self.agent_values or agent.values), DivisionBrief(
            counts, self.values or user.values
        )


def chat_briefs(model: Model, given: dict[str, Any], rng: np.random.Generator) -> tuple[Brief, Brief]:
    """The agent's brief and the user's. `given` holds fields of SaleTerms or DivisionTerms."""
    if not isinstance(model.game, BargainingGame):
        raise NegoError(
            f"{model.name} plays the {model.game.name} game, which has no words to chat in. "
            "Watch it with `nego demo`, or play it from Python."
        )
    kind = DivisionTerms if isinstance(model.game, DivisionGame) else SaleTerms
    known = [field.name for field in fields(kind)]
    if unknown := sorted(given.keys() - known):
        raise NegoError(
            f"{model.path} plays the {model.game.name} game, which has no {unknown[0].replace('_', ' ')}. "
            f"Its scenario is set by --{', --'.join(known).replace('_', '-')}."
        )
    drawn = model.scenarios[rng.integers(len(model.scenarios))]
    briefs = briefs_of(model.game, np.array(drawn["scenario"]), drawn["title"])
    return kind(**given).complete(*briefs[:: rng.choice([1, -1])])
