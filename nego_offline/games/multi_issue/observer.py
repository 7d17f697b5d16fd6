"""The observer of the multi-issue game. It names no issue, so that one model plays any domain."""

from dataclasses import replace

import numpy as np

from ...core.game import Array
from ...core.observer import Features, Observer
from ...core.view import View
from .bidding import SHOWN, TARGETS, TOLERANCE, Position
from .game import ACCEPT, FIRST_TARGET, QUIT, MultiIssueGame, MultiIssueState


class MultiIssueObserver(Observer[MultiIssueGame]):
    name = "multi-issue"
    may_refuse = False  # whether its models may turn down a last offer that beats their reservation value

    def features(self, state: MultiIssueState) -> Features:
        return self.position_features(self.game.position(state))

    def position_features(self, position: Position) -> Features:
        """Return the features of a position, which is all that is known when another library referees."""
        turn, deadline, sent, received = position.turn, position.deadline, position.sent, position.received
        turns_left, mean = deadline - 1 - turn, received.mean(received.worth)
        return {
            "progress": turn / (deadline - 1),
            "lateness": 0.85**turns_left,
            "last_bid": turns_left <= 2,
            "last_turn": turns_left == 0,
            "moved_first": turn % 2 == 0,
            "reservation": position.reservation,
            "discount": position.discount,
            "value_left": position.discount ** (turn // 2 / (deadline // 2)),
            "can_accept": received.count > 0,
            "has_asked": sent.count > 0,
            **{f"asked_{n + 1}": sent.worth[:, n] for n in range(SHOWN)},
            "asked_least": np.where(sent.made, sent.worth, 1).min(axis=1),
            **{f"offered_{n + 1}": received.worth[:, n] for n in range(SHOWN)},
            "offered_first": received.first,
            "offered_best": received.worth.max(axis=1),
            "offered_mean": mean,
            "offered_lately": received.mean(received.worth, 2 * SHOWN),
            "offered_spread": np.sqrt(received.mean((received.worth - mean[:, None]) ** 2)),
            "partner_repeats": received.mean(np.abs(received.worth - received.worth[:, :1]) < 1e-6),
        }

    def move_features(self, observations: Array, actions: Array) -> Features:
        seen = dict(zip(self.feature_names, observations.T[:, :, None], strict=True))
        accept, quits, propose = actions == ACCEPT, actions == QUIT, actions >= FIRST_TARGET
        target = TARGETS[np.maximum(actions - FIRST_TARGET, 0)]
        payoff = np.select([accept, quits], [seen["offered_1"], seen["reservation"]], target)
        return {
            "accept": accept,
            "quit": quits,
            "propose": propose,
            "own_payoff": payoff,
            "certain_payoff": ~propose * payoff * seen["value_left"],
            "over_reservation": payoff - seen["reservation"],
            "over_best_offer": payoff - seen["offered_best"],
            "concession": propose * seen["has_asked"] * (seen["asked_least"] - payoff),
            "meets_partner": propose * seen["can_accept"] * (payoff <= seen["offered_best"] + TOLERANCE),
        }


def conduct(view: View) -> View:
    """Return the view without dominated moves: those that another move is sure to match or beat."""
    kinds = "accept", "propose", "quit"
    accept, propose, quits = (view.allowed & (view.move_feature(kind) > 0) for kind in kinds)
    below_reservation = view.move_feature("over_reservation") < -TOLERANCE
    unanswerable = propose & (view.feature("last_turn") > 0)[:, None]
    offer_beats_quitting = accept.any(axis=1) & (view.feature("offered_1") > view.feature("reservation"))
    nothing_to_lose = (view.feature("discount") == 1) | (view.feature("reservation") == 0)
    can_bid = (propose & ~below_reservation & ~unanswerable).any(axis=1)
    hasty = quits & (offer_beats_quitting | nothing_to_lose & can_bid)[:, None]
    if getattr(view.observer, "may_refuse", False):
        hasty &= (view.feature("last_turn") == 0)[:, None]
    dominated = below_reservation | unanswerable | hasty
    return replace(view, allowed=view.allowed & ~dominated, attended=view.allowed)
