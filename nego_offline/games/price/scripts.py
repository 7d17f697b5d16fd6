"""The scripts of a sale: the bargainers, and hagglers who think in prices and have a private minimum."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...core.game import Array
from ...core.mandate import private_limits
from ...core.player import PLAIN, Player, sometimes
from ...core.rule_filter import TOLERANCE
from ...core.view import View
from ..bargaining.scripts import BargainingScripts, Impatient
from .observer import PlainPriceObserver, signed_prices

HAGGLER_SHARE = 0.6  # of the league's scripts


@dataclass(frozen=True)
class Haggler:
    """A script that closes part of the gap to the partner's price each turn, never past its minimum.

    Prices and margins are shares of the listing price. A minimum in its memory overrides its own.
    """

    observer = PLAIN

    lowest_sale: float = 0.75  # its minimum as a seller
    reach: float = 0.6  # its minimum as a buyer: this much of the way from its target to the listing
    bluff: float = 0.05  # how far under its target it opens as a buyer
    pace: float = 0.35  # the part of the gap that it gives up
    reciprocal: bool = False  # it concedes only after the partner has
    slack: float = 0.02  # it accepts a price this near to its next one
    give: float = 0.7  # how far towards its minimum a final offer, or the deadline, pushes it
    insult: float = np.inf  # it leaves on hearing a price this far past its minimum

    def act(self, view: View, rng: np.random.Generator) -> Array:
        price, partner, own = signed_prices(view)
        selling, target = view.feature("selling") > 0, view.feature("target")
        sign, offered = np.where(selling, 1, -1), view.feature("was_offered") > 0
        limit = sign * np.where(selling, self.lowest_sale, target + self.reach * (1 - target))
        limit = np.where(np.isnan(given := private_limits(view)), limit, given)
        has_asked = view.feature("has_asked") > 0
        moved = (view.feature("partner_stalls") == 0) | (not self.reciprocal)
        concedes = offered & moved & (has_asked | selling)
        aim = own + self.bluff * (~selling & ~has_asked) - self.pace * (own - partner) * concedes
        last_chance = (view.feature("partner_final") > 0) | (view.feature("lateness") > 0.6)
        aim = np.maximum(aim - self.give * (aim - limit) * last_chance, limit)

        offers = view.move_feature("propose") * (price >= limit[:, None] - TOLERANCE)
        accepts = partner >= np.maximum(aim - self.slack, limit) - TOLERANCE
        insulted = offered & (partner < limit - self.insult)
        rank = 4 * view.move_feature("accept") * accepts[:, None] + 2 * offers
        rank += view.move_feature("quit") * np.where(insulted, 3, 1)[:, None]
        return view.best(100 * rank - np.abs(price - aim[:, None]))


class PriceScripts(BargainingScripts):
    observer = PlainPriceObserver
    panel: Mapping[str, Player] = {
        **{name: BargainingScripts.panel[name] for name in ("steady", "mirror", "impatient")},
        "splitter": Haggler(lowest_sale=0.7, reach=0.75, bluff=0.1, pace=0.5),
        "guarded": Impatient(Haggler(lowest_sale=0.8, reach=0.5, pace=0.3, reciprocal=True, give=0.5), 2),
        "prickly": Impatient(Haggler(lowest_sale=0.85, reach=0.4, bluff=0, pace=0.25, insult=0.25), 3),
    }

    def draw(self, rng: np.random.Generator) -> Player:
        if rng.random() >= HAGGLER_SHARE:
            return super().draw(rng)
        haggler = Haggler(
            lowest_sale=rng.uniform(0.55, 0.95),
            reach=rng.uniform(0.2, 1),
            bluff=sometimes(rng, 0.7, 0, 0.2),
            pace=rng.uniform(0.1, 0.6),
            reciprocal=rng.random() < 0.4,
            slack=sometimes(rng, 0.7, 0, 0.05),
            give=rng.uniform(0, 1),
            insult=sometimes(rng, 0.4, 0.1, 0.4, otherwise=np.inf),
        )
        return self.vary_clone(haggler, rng)
