"""The observer of the terms game, and its conduct. It names no term, so that one model plays any brief."""

from dataclasses import replace

import numpy as np

from ...core.bargaining import TURN_SCALE, Act, BargainingState
from ...core.game import Array
from ...core.observer import Features
from ...core.rule_filter import bargain_in_good_faith
from ...core.view import View
from ..bargaining.haggling import ShareHaggling
from ..bargaining.observer import BargainingObserver, observed_stakes
from ..multi_issue.bidding import TARGETS, band, by_target
from .game import TermsGame, TermsState
from .menu import worth_of

SHORT_TALK = 8  # turns
BY_TARGET = "worth", "guess", "distance"


class TermsObserver(BargainingObserver[TermsGame]):
    """The terms game's observer. It ends with a block for each of `BY_TARGET`, with a column per target."""

    name = "terms"

    def clock(self, turn: Array) -> Features:
        """Return no features: talks differ in their deadline, so the turn alone does not tell the time."""
        return {}

    def _time(self, state: BargainingState) -> Features:
        """Time as a share of the talk's deadline, its last turns, and how short the talk is."""
        deadlines = self.game.deadlines(state.scenarios)
        left = deadlines - 1 - state.turn
        last = {"last_turn": left < 1, "last_offer": left < 3, "lateness": 0.7**left}
        return {"progress": state.turn / (deadlines - 1), "brevity": SHORT_TALK / deadlines, **last}

    def deadlines(self, observations: Array) -> Array:
        return np.rint(SHORT_TALK / observations[:, self.feature_names.index("brevity")])

    def features(self, state: TermsState) -> Features:
        (own, partner), menu = self.histories(state), self.game.menu(state)
        given, asked = (self.game.choices(state.sizes, side.offers) for side in (own, partner))
        given_worth, asked_worth = worth_of(menu.guess, given), worth_of(menu.guess, asked)
        issues = (state.sizes > 1).sum(axis=1)
        differences = (menu.choices != partner.last(asked).round()[:, None]).sum(axis=2) / issues[:, None]
        blocks = (
            menu.worth,
            worth_of(menu.guess, menu.choices),
            differences * partner.offered.any(axis=1, keepdims=True),
        )
        return {
            **self._time(state),
            **self.protocol_features(state, own, partner),
            "issues": issues / 6,
            "partner_ideas": np.tanh(partner.novel.sum(axis=1) / 4),
            "partner_demand_last": partner.last(asked_worth),
            "partner_demand_least": 1 - partner.best(1 - asked_worth),
            "partner_refused_best": own.best(given_worth),
            "partner_waits": own.turns_since_record(given_worth) / TURN_SCALE,
            **by_target(BY_TARGET, blocks),
        }

    def move_features(self, observations: Array, actions: Array) -> Features:
        def seen(name: str) -> Array:
            return observations[:, self.feature_names.index(name), None]

        acts, targets = self.game.acts_and_offers(actions)
        blocks = observations[:, -len(BY_TARGET) * len(TARGETS) :].reshape(-1, len(BY_TARGET), len(TARGETS))
        worth, guess, distance = np.take_along_axis(blocks, targets.clip(min=0)[:, None], axis=2).swapaxes(
            0, 1
        )
        accepts, has_asked, was_offered = acts == Act.ACCEPT, seen("has_asked"), seen("was_offered")
        worth, guess = (
            np.where(accepts, seen("offered_last"), worth),
            np.where(accepts, seen("partner_demand_last"), guess),
        )
        about_package = {
            "own_payoff": worth,
            "generosity": guess,
            "distance_to_partner": distance * ~accepts,
            "gain_on_offered": 2 * (worth - seen("offered_best")) * was_offered,
            "gain_on_asked": 4 * (worth - seen("asked_last")) * has_asked,
            "repeats_last": (np.abs(worth - seen("asked_last")) < 1e-5) * has_asked,
            "partner_gain_on_demand": 2 * (guess - seen("partner_demand_least")) * was_offered,
            "partner_gain_on_refused": 4 * (guess - seen("partner_refused_best")) * has_asked,
            "partners_own": np.abs(worth - seen("offered_best")) * was_offered + 1 - was_offered < 1e-5,
        }
        return self.with_acts(acts, about_package)


def conduct(view: View) -> View:
    """Keep the moves made in good faith. Of several targets for one package, keep only the highest."""
    worth, targets = view.move_feature("own_payoff"), view.game.offers[view.actions]
    view = replace(view, allowed=view.allowed & ((targets < 0) | (band(worth) == targets)))
    stakes = observed_stakes(view, worth, view.feature("offered_last"), view.feature("asked_last"))
    return bargain_in_good_faith(view, replace(stakes, ceiling=stakes.asked))


class TermsHaggling(ShareHaggling):
    lowest_threshold = 0.55
