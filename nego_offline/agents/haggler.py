"""A scripted haggler, who thinks in prices and has a private limit."""

from dataclasses import dataclass

import numpy as np

from ..games.base import Array
from ..games.price import GAP_SCALE
from ..games.view import View

_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Haggler:
    """Closes part of the gap to the partner's price each turn, and never passes its limit.

    Prices and margins are shares of the listing price.
    """

    lowest_sale: float = 0.75  # its limit as a seller
    reach: float = 0.6  # its limit as a buyer: this much of the way from its target to the listing
    bluff: float = 0.05  # how far under its target it opens as a buyer
    pace: float = 0.35  # the part of the gap that it gives up
    reciprocal: bool = False  # it concedes only after the partner has
    slack: float = 0.02  # it accepts a price this near to its next one
    give: float = 0.7  # how far towards its limit a final offer, or the deadline, pushes it
    insult: float = np.inf  # it leaves on hearing a price this far past its limit

    def act(self, view: View, rng: np.random.Generator) -> Array:
        # Prices are signed here, so that higher is better in either role.
        selling, target = view.feature("selling") > 0, view.feature("target")
        sign, offered = np.where(selling, 1, -1), view.feature("was_offered") > 0
        limit = sign * np.where(selling, self.lowest_sale, target + self.reach * (1 - target))
        own, partner = sign * view.feature("own_price"), sign * view.feature("partner_price")

        has_asked = view.feature("has_asked") > 0
        moved = (view.feature("partner_stalls") == 0) | (not self.reciprocal)
        concedes = offered & moved & (has_asked | selling)
        aim = own + self.bluff * (~selling & ~has_asked) - self.pace * (own - partner) * concedes
        last_chance = (view.feature("partner_final") > 0) | (view.feature("lateness") > 0.6)
        aim = np.maximum(aim - self.give * (aim - limit) * last_chance, limit)

        discounts = view.move_feature("discount_given") + view.move_feature("discount_asked")
        price = sign[:, None] * (1 - discounts / GAP_SCALE)
        offers = view.move_feature("propose") * (price >= limit[:, None] - _TOLERANCE)
        accepts = partner >= np.maximum(aim - self.slack, limit) - _TOLERANCE
        insulted = offered & (partner < limit - self.insult)
        rank = 4 * view.move_feature("accept") * accepts[:, None] + 2 * offers
        rank += view.move_feature("quit") * np.where(insulted, 3, 1)[:, None]
        return view.best(100 * rank - np.abs(price - aim[:, None]))
