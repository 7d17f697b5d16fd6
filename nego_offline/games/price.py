"""A buyer and a seller haggle over the price of one listed item."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from .bargaining import Act, BargainingGame, BargainingState
from .base import Array

LISTING, TARGET, SELLER = range(3)  # a scenario's columns: the target is the buyer's, SELLER is a seat

# The offers, as shares of the listing price. Both sides know that price, so an offer gives no target away.
SHARES = np.r_[10, 20, 30, 35, 40:101:2, 110, 125] / 100
# What people count in. Prices are multiples of the largest of these within a twentieth of the listing.
STEPS = np.r_[0.01, 0.05, 0.1, 0.25, 1, 5, np.outer(10.0 ** np.arange(1, 12), [1, 2.5, 5]).ravel()]
WHOLE_FROM = 8  # the listing price from which nobody haggles in cents

# The seller's guess at the buyer's target: the higher the likelier, with a mean of 0.73 of the listing.
_GUESSES = np.linspace(0.3, 0.95, 14)
_GUESS_WEIGHTS = (_GUESSES - 0.25) / (_GUESSES - 0.25).sum()
_CURVE = np.r_[_GUESSES, 1]  # the expected payoff is straight between these shares
GAP_SCALE = 5  # differences between shares are multiplied by this, to be near 1


def seller_payoff(price: Array, target: Array, listing: Array | float = 1.0) -> Array:
    """The buyer's is 1 less this."""
    return ((price - target) / np.maximum(listing - target, 1e-9)).clip(0, 1)


_EXPECTED = seller_payoff(_CURVE[:, None], _GUESSES) @ _GUESS_WEIGHTS


def _worth(shares: Array, selling: Array, target: Array) -> Array:
    """The buyer's payoff, or the one that the seller can expect."""
    return np.where(selling, np.interp(shares, _CURVE, _EXPECTED), 1 - seller_payoff(shares, target))


def _step(scenarios: Array) -> Array:
    listing = scenarios[:, LISTING, None]
    step = STEPS[np.maximum(np.searchsorted(STEPS, listing / 20, side="right") - 1, 0)]
    return np.where(listing >= WHOLE_FROM, np.maximum(step, 1), step)


def _relative_step(scenarios: Array) -> Array:
    """In an observation's precision, so that the rules and the move features round alike."""
    return (_step(scenarios) / scenarios[:, LISTING, None]).astype(np.float32)


def _rounded(offers: Array, relative_step: Array) -> Array:
    """The shares of the listing price that `offers` come to, once they are round prices."""
    shares = SHARES[offers]
    return np.where(shares == 1, 1, np.rint(shares / relative_step) * relative_step)


@dataclass(frozen=True)
class PriceGame(BargainingGame):
    """A scenario is the listing price, the buyer's target and the seller's seat. An offer is a price."""

    name: ClassVar[str] = "price"

    @cached_property
    def offer_names(self) -> list[str]:
        return [f"{share:.0%}" for share in SHARES]

    def prices(self, scenarios: Array) -> Array:
        """[games, offers]: the round price that each offer stands for."""
        steps = np.rint(SHARES / _relative_step(scenarios))
        return np.where(SHARES == 1, scenarios[:, LISTING, None], (steps * _step(scenarios)).round(2))

    def possible_offers(self, scenarios: Array) -> Array:
        """Where several offers round to one price, only the nearest of them."""
        shares = self.prices(scenarios) / scenarios[:, LISTING, None]
        nearest = np.searchsorted((SHARES[1:] + SHARES[:-1]) / 2, shares)
        return (nearest == np.arange(len(SHARES))) & (shares > 0)

    def deal_prices(self, state: BargainingState) -> Array:
        standing = self.prices(state.scenarios)[np.arange(len(state.offer)), state.offer]
        return np.where(state.agreed, standing, np.nan)

    def draw_scenarios(self, count: int, rng: np.random.Generator) -> Array:
        listing = np.rint(rng.uniform(10, 100, count)) * 10.0 ** rng.integers(0, 3, count)
        target = np.floor(listing * rng.uniform(0.5, 0.93, count))
        return np.column_stack([listing, target, rng.integers(2, size=count)])

    def swap_seats(self, scenarios: Array) -> Array:
        return np.column_stack([scenarios[:, :SELLER], 1 - scenarios[:, SELLER]])

    def price_payoffs(self, scenarios: Array, prices: Array) -> Array:
        """[games, n, 2]: what each seat would earn at `prices` [games, n]."""
        listing, target, seller = scenarios.T[:, :, None]
        earned = seller_payoff(prices, target, listing)[:, :, None]
        return np.where(seller[:, :, None] == np.arange(2), earned, 1 - earned)

    def offer_payoffs(self, scenarios: Array, offers: Array, proposer: Array) -> Array:
        return self.price_payoffs(scenarios, np.take_along_axis(self.prices(scenarios), offers, axis=1))

    def offer_worth(self, state: BargainingState, offers: Array, proposer: Array) -> Array:
        listing, target, seller = state.scenarios.T[:, :, None]
        shares = _rounded(offers, _relative_step(state.scenarios))
        return _worth(shares, seller == state.seat[:, None], target / listing)

    def features(self, state: BargainingState) -> dict[str, Array]:
        own, partner = self.histories(state)
        listing, target, seller = state.scenarios.T
        selling, step = seller == state.seat, _relative_step(state.scenarios)
        target = np.where(selling, 0, target / listing)
        asked, offered = _rounded(own.offers, step), _rounded(partner.offers, step)

        # Until it names a price, a seller stands at the listing, and a buyer at its target or unknown.
        own_last = np.where(own.offered.any(axis=1), own.last(asked), np.where(selling, 1, target))
        partner_last = np.where(partner.offered.any(axis=1), partner.last(offered), ~selling)
        direction = np.where(selling, GAP_SCALE, -GAP_SCALE)  # of a better price
        has_both = own.offered.sum(axis=1) > 1, partner.offered.sum(axis=1) > 1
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
            "own_last_concession": (own.last(asked, back=1) - own_last) * has_both[0] * direction,
            "partner_concession": (partner.last(offered) - partner.first(offered)) * direction,
            "partner_last_concession": (partner_last - partner.last(offered, back=1))
            * has_both[1]
            * direction,
        }

    def move_features(self, observations: Array, actions: Array) -> dict[str, Array]:
        def seen(name: str) -> Array:
            return observations[:, self.feature_names.index(name), None]

        acts, selling = self.acts[actions], seen("selling") > 0
        own, partner, target = seen("own_price"), seen("partner_price"), seen("target")
        price = np.where(acts == Act.ACCEPT, partner, _rounded(self.offers[actions], seen("price_step")))
        price = price.astype(np.float32)
        direction = np.where(selling, GAP_SCALE, -GAP_SCALE).astype(np.float32)
        concession, beyond_partner = (own - price) * direction, (price - partner) * direction * (partner > 0)
        gap_closed = (concession / np.maximum(seen("gap"), 0.05)).clip(-1, 2) * (partner > 0)
        own_payoff = _worth(price, selling, target)
        about_price = {
            "own_payoff": own_payoff,
            "generosity": np.where(selling, 1 - price, price),
            "discount_given": (1 - price) * selling * GAP_SCALE,
            "discount_asked": (1 - price) * ~selling * GAP_SCALE,
            "under_target": np.maximum(target - price, 0) * GAP_SCALE,
            "at_target": (np.abs(price - target) < seen("price_step") / 2) & ~selling,
            "at_listing": price == 1,
            "over_listing": price > 1,
            "concession": concession,
            "retreats": (concession < -1e-4) & (selling | (seen("has_asked") > 0)) & (acts != Act.ACCEPT),
            "repeats_last": (np.abs(concession) < 1e-4) * seen("has_asked"),
            "distance_to_partner": np.abs(beyond_partner),
            "meets_demand": (np.abs(beyond_partner) < 1e-4) * seen("was_offered"),
            "outbids_partner": beyond_partner < -1e-4,
            "gap_closed": gap_closed,
            "near_midpoint": np.maximum(1 - 4 * np.abs(gap_closed - 0.5), 0),
        }
        return self.with_acts(acts, about_price)
