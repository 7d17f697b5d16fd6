"""The observers of a division."""

from functools import cached_property, partial

import numpy as np

from ...core.bargaining import TURN_SCALE, Act
from ...core.game import Array
from ...core.observer import Features
from ...core.rule_filter import bargain_in_good_faith
from ...core.view import View
from ..bargaining.observer import BargainingObserver, History, observed_stakes
from . import belief
from .game import POINTS, DivisionGame, DivisionState

COUNT_SCALE = 4  # keeps the count features near 1
REMEMBERED_OFFERS = 3
PARTNERS = 10  # drawn from the belief, to try each move on
Side = tuple[History, Array]  # with each offer as the fraction of each kind that would go to the partner
Belief = tuple[Array, Features]


class PlainObserver(BargainingObserver[DivisionGame]):
    """The features that scripts and rules read. It omits the belief, the other observers' main cost."""

    name = "plain-division"

    def features(self, state: DivisionState) -> Features:
        counts, shares, (partner, asked), (own, given) = self.facts(state)
        by_item = {"count": counts / COUNT_SCALE, "own_share": shares, "partner_asks": partner.last(asked)}
        by_item["given_0_ago"] = own.last(given)
        return self.protocol_features(state, own, partner) | self.named(by_item)

    def facts(self, state: DivisionState) -> tuple[Array, Array, Side, Side]:
        """The counts, each kind's share of the mover's total, the partner's offers and the mover's."""
        own, partner = self.histories(state)
        counts = state.scenarios[:, 0]
        worth, units = counts * state.scenarios[np.arange(len(counts)), 1 + state.seat], np.maximum(counts, 1)
        given = (counts[:, None] - self.game.splits.take(own.offers, axis=0)) / units[:, None]
        asked = self.game.splits.take(partner.offers, axis=0) / units[:, None]
        return counts, worth / worth.sum(axis=1, keepdims=True), (partner, asked), (own, given)

    def named(self, by_item: Features) -> Features:
        """A feature for each column of these [games, kinds] blocks."""
        items = self.game.items
        return {f"{name}:{i}": block[:, k] for name, block in by_item.items() for k, i in enumerate(items)}

    def by_item(self, observations: Array, name: str) -> Array:
        """[kinds, games, 1]: a per-item feature. Kinds come first, as summing a short first axis is fast."""
        start = self.feature_names.index(f"{name}:{self.game.items[0]}")
        return np.ascontiguousarray(observations[:, start : start + len(self.game.items)].T)[:, :, None]

    def move_features(self, observations: Array, actions: Array) -> Features:
        acts, by_item = self.game.acts[actions], partial(self.by_item, observations)
        counts, shares, asked = by_item("count") * COUNT_SCALE, by_item("own_share"), by_item("partner_asks")
        splits = self.game.splits.T.take(self.game.offers[actions], axis=1)
        given = np.where(acts == Act.ACCEPT, asked, (counts - splits) / np.maximum(counts, 1))
        kept: Array = (counts > 0) - given
        was_offered = self.column(observations, "was_offered")
        plain = {
            "own_payoff": (kept * shares).sum(axis=0),
            "distance_to_partner": np.abs(given - asked).sum(axis=0) * was_offered / 2,
            "generosity": (given * counts).sum(axis=0) / counts.sum(axis=0),
            "hoarded": (kept * (shares == 0)).sum(axis=0),
        }
        return self.with_acts(acts, self.about_split(observations, given, plain))

    def rule_features(self, observations: Array, actions: Array) -> Features:
        counts, shares, asked = (
            self.by_item(observations, name)[..., 0].T for name in ("count", "own_share", "partner_asks")
        )
        places = actions + len(self.game.action_names) * np.arange(len(actions))[:, None]

        def kept(weights: Array) -> Array:
            """The sum of each kind's weight times the fraction that a move keeps, from a table by action."""
            table = weights / np.maximum(counts * COUNT_SCALE, 1) @ self._units_kept
            table[:, Act.ACCEPT] = (weights * ((counts > 0) - asked)).sum(axis=1)
            return table.take(places)

        return {"own_payoff": kept(shares), "hoarded": kept(self.kind_weight(observations) * (shares == 0))}

    @cached_property
    def _units_kept(self) -> Array:
        """[kinds, actions]."""
        return np.pad(np.tile(self.game.splits.T, 2), ((0, 0), (Act.PROPOSE, 0)))

    def kind_weight(self, observations: Array) -> Array:
        """[games, 1]: what each kind counts for, in the move features that add up over the kinds."""
        return np.ones((len(observations), 1), np.float32)

    def about_split(self, observations: Array, given: Array, plain: Features) -> Features:
        """The features of the moves that give the partner `given` [kinds, games, moves]."""
        change = np.abs(given - self.by_item(observations, "given_0_ago")).sum(axis=0)
        has_asked = self.column(observations, "has_asked")
        return plain | {
            "distance_to_own": change * has_asked / 2,
            "repeats_last": (change < 1e-6) * has_asked,
            "kinds_shared": ((given > 0) & (given < 1)).sum(axis=0, dtype=np.float32),
            "evenness": 1
            - np.abs(2 * given.sum(axis=0) / (self.by_item(observations, "count") > 0).sum(axis=0) - 1),
        }


class DivisionObserver(PlainObserver):
    """The observer of own values, both sides' offers, and a Bayesian belief about the partner's values."""

    name = "division"

    def features(self, state: DivisionState) -> Features:
        counts, shares, (partner, asked), (own, given) = self.facts(state)
        items, remarks = self.game.items, state.remarks[np.arange(len(counts)), 1 - state.seat]
        log_weight, more = self.weigh(
            state, shares, (partner, asked), (own, given), belief.of_remarks(remarks)
        )
        mean, covariance, unwanted = belief.moments(belief.normalised(log_weight), len(items))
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
            **self.named(by_item),
            **more,
        }

    def weigh(self, state: DivisionState, shares: Array, asks: Side, gifts: Side, said: Array) -> Belief:
        """The log weight of each spread of the partner's values, and any more features of that belief."""
        (partner, asked), (own, given), counts = asks, gifts, state.scenarios[:, 0]
        prior = belief.log_prior(counts, shares, self.game.ten_points)
        return belief.after_offers(prior, counts, (asked, partner.novel), (given, own.novel)) + said, {}

    def about_split(self, observations: Array, given: Array, plain: Features) -> Features:
        scalar, by_item = partial(self.column, observations), partial(self.by_item, observations)
        shares = by_item("own_share")
        kept: Array = (by_item("count") > 0) - given
        own_payoff, partner_payoff = plain["own_payoff"], (given * by_item("partner_share")).sum(axis=0)

        def doubt(fractions: Array) -> Array:
            """How unsure the worth of these fractions to the partner is."""
            rows = ((fractions * by_item(f"covariance_{item}")).sum(axis=0) for item in self.game.items)
            return np.sqrt(np.abs(sum(row * fraction for row, fraction in zip(rows, fractions, strict=True))))

        changes = [np.abs(given - by_item(f"given_{n}_ago")).sum(axis=0) for n in range(REMEMBERED_OFFERS)]
        beyond_ask = given - by_item("partner_asks")
        has_asked, was_offered = scalar("has_asked"), scalar("was_offered")
        return {
            "own_payoff": own_payoff,
            "partner_payoff": partner_payoff,
            "partner_payoff_doubt": doubt(given),
            "payoff_product": own_payoff * partner_payoff,
            "gain_on_offered": (own_payoff - scalar("offered_last")) * was_offered,
            "gain_on_asked": (own_payoff - scalar("asked_last")) * has_asked,
            "partner_gain_on_demand": (partner_payoff - scalar("partner_demand_last")) * was_offered,
            "partner_gain_doubt": doubt(beyond_ask) * was_offered,
            "partner_gain_on_refused": (partner_payoff - scalar("partner_refused_best")) * has_asked,
            "distance_to_partner": plain["distance_to_partner"],
            "distance_to_own": changes[0] * has_asked / 2,
            "meets_demand": (beyond_ask > -1e-6).all(axis=0) * was_offered,
            "repeats_last": (changes[0] < 1e-6) * has_asked,
            "repeats_earlier": (np.minimum.reduce(changes[1:]) < 1e-6) * has_asked,
            "generosity": plain["generosity"],
            "hoarded": plain["hoarded"],
            "wasted": (given * (by_item("partner_ignores") * (shares > 0))).sum(axis=0),
            "kinds_shared": (given * kept > 0).sum(axis=0, dtype=np.float32),
        }


class LookAheadObserver(DivisionObserver):
    """An observer that tells steady conceders from loose ones, and scores each move on likely partners."""

    version = 2

    def weigh(self, state: DivisionState, shares: Array, asks: Side, gifts: Side, said: Array) -> Belief:
        (partner, asked), (own, given), counts = asks, gifts, state.scenarios[:, 0]
        prior = belief.log_prior(counts, shares, self.game.ten_points)
        loose = belief.LOOSE * belief.after_offers(
            0 * said, counts, (asked, partner.novel), (given, own.novel)
        )
        loose = np.log(belief.normalised(prior + loose) + 1e-30)
        offers = (asked, partner.offered), partner.novel.sum(axis=1), (given, own.offered)
        steady = prior + belief.of_steady_conceder(*offers, state.seat == 0)
        either = np.logaddexp(loose, steady)
        log_weight = np.where(np.isfinite(prior), either, -np.inf) + said

        weight = belief.normalised(log_weight)
        values = belief.spread_shares(counts.shape[1])[belief.likely_partners(weight, PARTNERS)]
        demand = np.where(partner.offered.any(axis=1, keepdims=True), partner.last(asked @ values.mT), 1)
        refused = (given @ values.mT * own.offered[:, :, None]).max(axis=1)
        columns = np.concatenate([values.reshape(len(values), -1), demand, refused], axis=1)
        return log_weight, {
            "partner_steady": (weight * np.exp(steady - either)).sum(axis=1),
            "belief_sureness": np.square(weight).sum(axis=1),
            **dict(zip(self._partner_names, columns.T, strict=True)),
        }

    @cached_property
    def _partner_names(self) -> list[str]:
        values = [f"partner_{n}_share:{item}" for n in range(PARTNERS) for item in self.game.items]
        return values + [f"partner_{n}_{what}" for what in ("demand", "refused") for n in range(PARTNERS)]

    def about_split(self, observations: Array, given: Array, plain: Features) -> Features:
        start, kinds = self.feature_names.index(self._partner_names[0]), len(self.game.items)
        drawn = observations[:, start : start + len(self._partner_names)]
        values, demand, refused = np.split(drawn, [kinds * PARTNERS, (kinds + 1) * PARTNERS], axis=1)
        worth = np.empty((PARTNERS, *given.shape[1:]), np.float32)
        np.matmul(values.reshape(-1, PARTNERS, kinds), given.swapaxes(0, 1), worth.swapaxes(0, 1))
        demand, refused = demand.T[:, :, None], refused.T[:, :, None]

        def chance(least: Array) -> Array:
            """The share of the likely partners to whom each move is worth that much."""
            reached = (worth >= least - 1e-4).view(np.uint8)
            return reached.sum(axis=0, dtype=np.uint8) * np.float32(1 / PARTNERS)

        near_demand = chance(demand - 0.1)
        return super().about_split(observations, given, plain) | {
            "chance_of_meeting_demand": chance(demand),
            "chance_of_nearing_demand": near_demand,
            "chance_of_improving": chance(refused + 0.01),
            **{
                f"chance_of_{points}": chance(np.array(points / POINTS, np.float32))
                for points in (3, 4, 5, 6)
            },
            "likely_payoff": near_demand * plain["own_payoff"],
        }


def conduct(view: View) -> View:
    """Keep the moves that are made in good faith."""
    worths = view.move_feature("own_payoff"), view.feature("offered_last"), view.feature("asked_last")
    return bargain_in_good_faith(view, observed_stakes(view, *worths, floor=view.game.reservation))
