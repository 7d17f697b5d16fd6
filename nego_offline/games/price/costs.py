"""The cost that is assumed where a seller's logs state no minimum."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...buffer.split import AMOUNT
from ...core.game import Array
from ...display import plural
from .game import LISTING, PriceGame

MARGIN = 0.1  # the share of the seller's lowest accepted price that is assumed to be profit


def with_assumed_cost(game: PriceGame, logged: Mapping[str, Array]) -> PriceGame:
    """The game whose usual cost lies under every price that the seller took without a stated minimum."""
    shares = logged[AMOUNT] / logged["scenario"][:, LISTING]
    lowest = shares[_unknown(logged) & logged["agreed"]].min(initial=np.inf)
    if not game.for_profit or lowest > game.usual_cost:
        return game
    return replace(game, assumed_cost=float(f"{lowest * (1 - MARGIN):.3g}"))


def unknown_limit_notes(game: PriceGame, logged: Mapping[str, Array]) -> list[str]:
    """Say how many dialogues lack the minimum that others state, and what is assumed in its place."""
    if not (game.limits and (count := int(_unknown(logged).sum()))):
        return []
    whole = f"In {count:,} of {plural(len(logged['owner']), 'dialogue')}"
    if game.side == "buyer":
        return [f"{whole}, the buyer's budget is unknown. Their savings count from the listing price."]
    why = "under every price that the seller took in them" if game.assumed_cost else "the others' median"
    counted = f"Their profit counts from {game.usual_cost:.0%} of the listing price, which is {why}."
    return [f"{whole}, the seller's minimum is unknown. {counted}"]


def _unknown(logged: Mapping[str, Array]) -> Array:
    return np.isnan(logged["limits"][np.arange(len(logged["owner"])), logged["owner"]])
