"""Minimums and concessions in a sale. Worth is the share of the listing price, negated for a buyer."""

from dataclasses import replace

import numpy as np

from ...core.game import Array
from ...core.mandate import HIGHEST, Haggling, Mandate, Positions, Standing, turns_of
from ...core.rule_filter import TOLERANCE, Stakes
from ...core.view import View
from ..bargaining.observer import surplus_share
from .brief import LOWEST_SALE
from .observer import GAP_SCALE, signed_prices
from .shop import EFFECTS, SCALES, UNSOLD, unsold_worth

LOWEST_BID = 0.5  # of the listing price, unless the buyer's target is lower
LEAST_FIRM = 0.3  # the share of its firmness that a shop's seller always keeps
LIMITED = 0.5  # the share of training games with a minimum
AS_LOGGED = 0.55  # the share with a minimum like those in the logs, if the logs have any


class PriceHaggling(Haggling):
    roles = 2
    # With two private minimums the surplus may be small, and a high threshold would lose it.
    lowest_threshold = 0.25
    matching = 0.25

    def best(self, view: View) -> Array:
        return best_prices(view)

    def adjusted(self, mandate: Mandate, view: View) -> Mandate:
        """Raise a shop seller's minimum by the unit's worth if unsold, and lower its firmness to match."""
        if not (shop := view.game.shop) or view.game.side != "seller":
            return mandate
        unsold, usual = np.column_stack(list(map(view.feature, UNSOLD))), view.game.usual_cost
        cost = np.where(np.isnan(mandate.limit), usual, mandate.limit)
        limit = cost + unsold_worth(unsold, np.broadcast_to(cost, len(unsold)))
        limit = np.where(np.isnan(mandate.limit) & (limit < LOWEST_SALE), np.nan, limit)
        # The seller holds out for its usual share of what buyers pay here. The unsold worth counts to that.
        # Firmness is computed from the usual cost, since the moves would otherwise reveal the true one.
        price = np.minimum(shop.usual_price + view.feature("opening") / SCALES[0], 1)
        kept, middle = (
            unsold_worth(unsold, np.full(len(unsold), usual)),
            (self.lowest_threshold + HIGHEST) / 2,
        )
        room = np.maximum(1 - usual - kept, 0.01)
        firmness = np.maximum(
            (mandate.firmness * (price - usual) - kept / middle) / room, LEAST_FIRM * mandate.firmness
        )
        # Coming down to what buyers pay here does not count as a concession.
        goodwill = np.minimum(mandate.goodwill + (1 - price) / room, 1)
        return replace(mandate, limit=limit, firmness=firmness, goodwill=goodwill)

    def standing(self, view: View, limit: Array, stakes: Stakes | None = None) -> Standing:
        selling, (prices, partner, own) = view.feature("selling") > 0, signed_prices(view)
        best, worst = best_prices(view), np.where(np.isnan(limit), usual_limits(view), limit)

        def share(price: Array) -> Array:
            return surplus_share(price, worst, best)

        def exactly(price: Array, said: float) -> Array:
            return price if np.isinf(said) else np.full(len(price), said)

        asked, offered = (
            (exactly(own, stakes.asked), exactly(partner, stakes.on_table)) if stakes else (own, partner)
        )
        first = np.where(selling, 1, -1) * (1 - view.feature("partner_first_discount") / GAP_SCALE)
        has_asked, was_offered = view.feature("has_asked") > 0, view.feature("was_offered") > 0
        return Standing(
            offers=share(prices),
            insulting=prices > np.where(selling, np.inf, np.maximum(best, -LOWEST_BID) + TOLERANCE)[:, None],
            opening=np.where(has_asked, share(own + view.feature("own_concession") / GAP_SCALE), 1),
            asked=np.where(has_asked, share(asked), 1),
            offered=share(offered) * was_offered,
            given=(share(partner) - share(first)).clip(min=0) * was_offered,
            stalls=turns_of(view, "partner_stalls"),
        )

    def positions(self, view: View) -> Positions:
        """Return positions in prices. Payoffs need the buyer's target, which logs infer from the ending."""
        (prices, partner, own), selling = signed_prices(view), view.feature("selling") > 0
        conceded, improved, given = (
            view.feature(name) / GAP_SCALE
            for name in ("own_concession", "partner_last_concession", "partner_concession")
        )
        known = view.game.side != "seller"
        beyond = (prices - best_prices(view)[:, None]) * known
        at_best = np.abs(beyond) < view.feature("price_step")[:, None] / 2
        own = own if known else np.where(view.feature("has_asked") > 0, own, -LOWEST_BID)
        effects = {name: view.feature(name)[:, None] for name in EFFECTS if view.game.shop}
        noticed = {name: np.broadcast_to(each, prices.shape) for name, each in effects.items()}
        if effects:
            noticed["price by opening"] = (np.abs(prices) - view.game.shop.usual_price) * effects["opening"]
        return Positions(
            offers=prices,
            asked=own,
            offered=np.where(view.feature("was_offered") > 0, partner, own),
            conceded=conceded,
            improved=improved,
            given=given,
            role=selling.astype(int),
            noticed={
                "beyond": beyond,
                "at_best": at_best,
                "payoff": view.move_feature("own_payoff") * known,
                **noticed,
            },
        )

    def draw_limits(self, view: View, draws: Array) -> Array:
        worst, best, logged = usual_limits(view), best_prices(view), view.game.limits
        limited = LIMITED * (1 - AS_LOGGED * bool(logged))
        limits = np.where(draws < limited, worst + 0.95 * draws / limited * (best - worst), np.nan)
        if logged:
            like = np.sign(worst) * np.interp(draws, np.linspace(1 - AS_LOGGED, 1, len(logged)), logged)
            limits = np.where(draws > 1 - AS_LOGGED, np.minimum(like, best), limits)
        return limits


def usual_limits(view: View) -> Array:
    """The default minimum: half the listing price for a seller, or all of it for a buyer."""
    return np.where(view.feature("selling") > 0, LOWEST_SALE, -1)


def best_prices(view: View) -> Array:
    """The worth at which the mover has all that it hoped for: the listing price, or the buyer's target."""
    return np.where(view.feature("selling") > 0, 1, -view.feature("target"))
