"""The observer of a division."""

import numpy as np

from ...core.bargaining import Act
from ...core.game import Array
from ...core.observer import Features
from ...core.rule_filter import bargain_in_good_faith
from ...core.view import View
from ..bargaining.observer import TURN_SCALE, BargainingObserver, observed_stakes
from .belief import infer_partner
from .game import POINTS, DivisionGame, DivisionState

COUNT_SCALE = 4  # keeps the count features near 1
REMEMBERED_OFFERS = 3


class DivisionObserver(BargainingObserver[DivisionGame]):
    """The observer of own values, both sides' offers, and a Bayesian belief about the partner's values."""

    name = "division"

    def features(self, state: DivisionState) -> Features:
        own, partner = self.histories(state)
        items, counts, rows = self.game.items, state.scenarios[:, 0], np.arange(len(state.turn))
        worth = counts * state.scenarios[rows, 1 + state.seat]
        remarks = state.remarks[rows, 1 - state.seat]
        shares = worth / worth.sum(axis=1, keepdims=True)

        # Both sides' offers, as the fraction of each kind that would go to the partner.
        units = np.maximum(counts, 1)[:, None]
        given = (counts[:, None] - self.game.splits[own.offers]) / units
        asked = self.game.splits[partner.offers] / units
        evidence = (asked, partner.novel), (given, own.novel)
        mean, covariance, unwanted = infer_partner(counts, shares, remarks, self.game.ten_points, *evidence)
        given_worth, asked_worth = (np.einsum("gtk,gk->gt", side, mean) for side in (given, asked))

        by_item = {
            "count": counts / COUNT_SCALE,
            "own_share": shares,
            "partner_share": mean,
            "partner_ignores": unwanted,
            "partner_asks": partner.last(asked),
            "partner_asked_first": partner.first(asked),
            **{f"given_{back}_ago": own.last(given, back) for back in range(REMEMBERED_OFFERS)},
            **{f"covariance_{item}": covariance[:, k] * POINTS for k, item in enumerate(items)},
        }
        return {
            **self.protocol_features(state, own, partner),
            "partner_demand_first": partner.first(asked_worth),
            "partner_demand_last": partner.last(asked_worth),
            "partner_refused_best": own.best(given_worth),
            "partner_waits": own.turns_since_record(given_worth) / TURN_SCALE,
            **{f"{name}:{i}": block[:, k] for name, block in by_item.items() for k, i in enumerate(items)},
        }

    def move_features(self, observations: Array, actions: Array) -> Features:
        def scalar(name: str) -> Array:
            return observations[:, self.feature_names.index(name), None]

        def by_item(name: str) -> Array:
            start = self.feature_names.index(f"{name}:{self.game.items[0]}")
            return observations[:, start : start + len(self.game.items)].T[:, :, None]

        # Arrays below are [kinds, games, moves]: sums over a short first axis are the fast ones.
        acts = self.game.acts[actions]
        counts, shares, guess = by_item("count") * COUNT_SCALE, by_item("own_share"), by_item("partner_share")
        asked = by_item("partner_asks")
        splits = self.game.splits.T.take(self.game.offers[actions], axis=1)
        proposed = (counts - splits) / np.maximum(counts, 1)
        given = np.where(acts == Act.ACCEPT, asked, proposed)
        kept: Array = (counts > 0) - given
        own_payoff, partner_payoff = (kept * shares).sum(axis=0), (given * guess).sum(axis=0)

        def doubt(fractions: Array) -> Array:
            """How unsure the worth of these fractions to the partner is."""
            rows = ((fractions * by_item(f"covariance_{item}")).sum(axis=0) for item in self.game.items)
            return np.sqrt(np.abs(sum(row * fraction for row, fraction in zip(rows, fractions, strict=True))))

        changes = [np.abs(given - by_item(f"given_{n}_ago")).sum(axis=0) for n in range(REMEMBERED_OFFERS)]
        beyond_ask = given - asked
        distance = np.abs(beyond_ask).sum(axis=0)
        has_asked, was_offered = scalar("has_asked"), scalar("was_offered")
        about_split = {
            "own_payoff": own_payoff,
            "partner_payoff": partner_payoff,
            "partner_payoff_doubt": doubt(given),
            "payoff_product": own_payoff * partner_payoff,
            "gain_on_offered": (own_payoff - scalar("offered_last")) * was_offered,
            "gain_on_asked": (own_payoff - scalar("asked_last")) * has_asked,
            "partner_gain_on_demand": (partner_payoff - scalar("partner_demand_last")) * was_offered,
            "partner_gain_doubt": doubt(beyond_ask) * was_offered,
            "partner_gain_on_refused": (partner_payoff - scalar("partner_refused_best")) * has_asked,
            "distance_to_partner": distance * was_offered / 2,
            "distance_to_own": changes[0] * has_asked / 2,
            "meets_demand": (beyond_ask > -1e-6).all(axis=0) * was_offered,
            "repeats_last": (changes[0] < 1e-6) * has_asked,
            "repeats_earlier": (np.minimum.reduce(changes[1:]) < 1e-6) * has_asked,
            "generosity": (given * counts).sum(axis=0) / counts.sum(axis=0),
            "hoarded": (kept * (shares == 0)).sum(axis=0),
            "wasted": (given * (by_item("partner_ignores") * (shares > 0))).sum(axis=0),
            "kinds_shared": (given * kept > 0).sum(axis=0, dtype=np.float32),
        }
        return self.with_acts(acts, about_split)


def conduct(view: View) -> View:
    """Keep the moves that are made in good faith."""
    worths = view.move_feature("own_payoff"), view.feature("offered_last"), view.feature("asked_last")
    return bargain_in_good_faith(view, observed_stakes(view, *worths))
