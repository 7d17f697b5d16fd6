"""The observer of a sale. It sees prices only as shares of the listing price."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...core.bargaining import Act, BargainingState
from ...core.game import Array
from ...core.observer import Features
from ...core.rule_filter import bargain_in_good_faith
from ...core.view import View
from ..bargaining.observer import BargainingObserver, observed_stakes
from .brief import LOWEST_SALE
from .game import SHARES, STATED, PriceGame, relative_step, seller_payoff
from .shop import OUTLOOK

# The seller's guess at the buyer's target: the higher the likelier, with a mean of 0.73 of the listing.
_GUESSES = np.linspace(0.3, 0.95, 14)
_GUESS_WEIGHTS = (_GUESSES - 0.25) / (_GUESSES - 0.25).sum()
_CURVE = np.r_[_GUESSES, 1]  # the expected payoff is straight between these shares
_EXPECTED = seller_payoff(_CURVE[:, None], _GUESSES) @ _GUESS_WEIGHTS
GAP_SCALE = 5  # differences between shares are multiplied by this, to be near 1


def _worth(shares: Array, selling: Array, target: Array) -> Array:
    """The buyer's payoff, or the one that the seller can expect."""
    worth, sellers = np.empty(shares.shape), selling[:, 0]
    worth[sellers] = np.interp(shares[sellers], _CURVE, _EXPECTED)
    worth[~sellers] = 1 - seller_payoff(shares[~sellers], target[~sellers])
    return worth


def _rounded(offers: Array, step: Array) -> Array:
    """The shares of the listing price that `offers` come to, once they are round prices."""
    shares = SHARES[offers]
    rounded = np.rint(shares / step) * step
    rounded[shares == 1] = 1
    return rounded


def _discounts(prices: Array, selling: Array) -> Features:
    discounts = (1 - prices) * GAP_SCALE
    return {"discount_given": discounts * selling, "discount_asked": discounts * ~selling}


class PlainPriceObserver(BargainingObserver[PriceGame]):
    """The observer of all that scripts and rules read."""

    name = "plain-price"

    def offer_worth(self, state: BargainingState, offers: Array, proposer: Array) -> Array:
        listing, target, seller = state.scenarios.T[:STATED, :, None]
        shares = _rounded(offers, relative_step(state.scenarios))
        return _worth(shares, seller == state.seat[:, None], target / listing)

    def features(self, state: BargainingState) -> Features:
        own, partner = self.histories(state)
        listing, target, seller = state.scenarios.T[:STATED]
        selling, step = seller == state.seat, relative_step(state.scenarios)
        target = np.where(selling, 0, target / listing)
        asked, offered = _rounded(own.offers, step), _rounded(partner.offers, step)

        # Until it names a price, a seller stands at the listing, and a buyer at its target or unknown.
        own_last = np.where(own.offered.any(axis=1), own.last(asked), np.where(selling, 1, target))
        partner_last = np.where(partner.offered.any(axis=1), partner.last(offered), ~selling)
        direction = np.where(selling, GAP_SCALE, -GAP_SCALE)  # of a better price
        own_step = (own.last(asked, back=1) - own_last) * (own.offered.sum(axis=1) > 1)
        partner_step = (partner_last - partner.last(offered, back=1)) * (partner.offered.sum(axis=1) > 1)
        return {
            **self.protocol_features(state, own, partner),
            "selling": selling,
            "target": target,
            "price_step": step[:, 0],
            "own_price": own_last,
            "partner_price": partner_last,
            "room": (1 - target) * ~selling * GAP_SCALE,
            "own_discount": (1 - own_last) * GAP_SCALE,
            "partner_discount": (1 - partner_last) * (partner_last > 0) * GAP_SCALE,
            "partner_first_discount": partner.first(1 - offered) * GAP_SCALE,
            "gap": (own_last - partner_last) * (partner_last > 0) * direction,
            "own_concession": (own.first(asked) - own.last(asked)) * direction,
            "own_last_concession": own_step * direction,
            "partner_concession": (partner.last(offered) - partner.first(offered)) * direction,
            "partner_last_concession": partner_step * direction,
            **dict(zip(OUTLOOK, state.scenarios.T[STATED:], strict=False)),
        }

    def _prices(self, observations: Array, actions: Array) -> Array:
        seen = partial(self.column, observations)
        prices = _rounded(self.game.offers[actions], seen("price_step")).astype(np.float32)
        return np.where(actions == Act.ACCEPT, seen("partner_price"), prices)

    def rule_features(self, observations: Array, actions: Array) -> Features:
        prices = self._prices(observations, actions)
        prices[(actions > Act.ACCEPT) & (actions < Act.PROPOSE)] = 1
        return _discounts(prices, self.column(observations, "selling") > 0)

    def move_features(self, observations: Array, actions: Array) -> Features:
        seen, price = partial(self.column, observations), self._prices(observations, actions)
        acts, selling, partner = self.game.acts[actions], seen("selling") > 0, seen("partner_price")
        plain = {
            "own_payoff": _worth(price, selling, seen("target")).astype(np.float32),
            "generosity": np.where(selling, 1 - price, price),
            **_discounts(price, selling),
            "distance_to_partner": np.abs(price - partner) * GAP_SCALE * (partner > 0),
        }
        return self.with_acts(acts, self.about_price(observations, acts, price, plain))

    def about_price(self, observations: Array, acts: Array, price: Array, plain: Features) -> Features:
        return plain


class PriceObserver(PlainPriceObserver):
    """The observer that also sets each price against both sides' positions."""

    name = "price"

    def about_price(self, observations: Array, acts: Array, price: Array, plain: Features) -> Features:
        seen = partial(self.column, observations)
        selling, own, partner, target = (
            seen("selling") > 0,
            *map(seen, ("own_price", "partner_price", "target")),
        )
        direction = np.where(selling, GAP_SCALE, -GAP_SCALE).astype(np.float32)
        concession, beyond_partner = (own - price) * direction, (price - partner) * direction * (partner > 0)
        gap_closed = (concession / np.maximum(seen("gap"), 0.05)).clip(-1, 2) * (partner > 0)
        return {
            **{
                name: plain[name] for name in ("own_payoff", "generosity", "discount_given", "discount_asked")
            },
            "under_target": np.maximum(target - price, 0) * GAP_SCALE,
            "at_target": (np.abs(price - target) < seen("price_step") / 2) & ~selling,
            "at_listing": price == 1,
            "over_listing": price > 1,
            "concession": concession,
            "retreats": (concession < -1e-4) & (selling | (seen("has_asked") > 0)) & (acts != Act.ACCEPT),
            "repeats_last": (np.abs(concession) < 1e-4) * seen("has_asked"),
            "distance_to_partner": plain["distance_to_partner"],
            "meets_demand": (np.abs(beyond_partner) < 1e-4) * seen("was_offered"),
            "outbids_partner": beyond_partner < -1e-4,
            "gap_closed": gap_closed,
            "near_midpoint": np.maximum(1 - 4 * np.abs(gap_closed - 0.5), 0),
        }


def signed_prices(view: View) -> tuple[Array, Array, Array]:
    """The price of each move, the partner's last and the mover's own, signed so that higher is better."""
    sign = np.where(view.feature("selling") > 0, 1, -1)
    discounts = view.move_feature("discount_given") + view.move_feature("discount_asked")
    prices = sign[:, None] * (1 - discounts / GAP_SCALE)
    return prices, sign * view.feature("partner_price"), sign * view.feature("own_price")


def conduct(view: View) -> View:
    """Keep the moves made in good faith, within the default minimum and ceiling of a `PriceBrief`."""
    selling = view.feature("selling")[:, None] > 0
    lowest = min((LOWEST_SALE, *view.game.limits))  # a conversation keeps to the minimum that it is given
    stakes = observed_stakes(view, *signed_prices(view), floor=np.where(selling, lowest, -1))
    ceiling = np.minimum(stakes.asked, np.where(selling, 1, np.inf))
    return bargain_in_good_faith(view, replace(stakes, ceiling=ceiling))
