"""The observer of firm traders, and the rule that keeps them from ending a game at a loss."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from ...core.game import Array
from ...core.observer import Features
from ...core.view import View
from .belief import belief_of
from .game import ACCEPT, FIRST_TRADE, TradeState
from .observer import TradeObserver

GUESSES = 2048  # at the partner's values
SLIP = np.float32(-4)  # the log-likelihood of an answer that goes against a side's own gain


class FirmObserver(TradeObserver):
    """An observer that adds a literal belief: the partner accepts every gain, and nothing else.

    The Gaussian belief allows for holding out, so it is slow to find the least that an eager partner takes.
    """

    name = "trade-firm"

    def features(self, state: TradeState) -> Features:
        rows, other, belief = np.arange(len(state.turn)), 1 - state.seat, belief_of(self.game, state)
        # A trade's mirror image has the reversed index, so reversing gives the partner's proposals as ours.
        wanted = belief.proposed[rows, other, : FIRST_TRADE - 1 : -1] | _accepted(state, self._trades)
        refused = belief.refused[rows, other, FIRST_TRADE:]
        slips = wanted.sum(axis=1, keepdims=True, dtype=np.float32)
        slips = slips + (np.float32(1) * refused - wanted) @ self._gains.T
        fewest = slips.min(axis=1, keepdims=True)
        weights = np.exp(SLIP * (slips - fewest))
        chances = weights @ self._gains / weights.sum(axis=1, keepdims=True)
        names = (name.replace("propose ", "plain_chance:") for name in self.game.action_names[FIRST_TRADE:])
        return {
            "partner_slips": np.tanh(fewest[:, 0] / 2),
            "partner_never_slips": fewest[:, 0] == 0,
            **dict(zip(names, chances.T, strict=True)),
            **super().features(state),
        }

    def move_features(self, observations: Array, actions: Array) -> Features:
        features, names = super().move_features(observations, actions), self.feature_names
        # Two features precede the chances, in place of accept and pass, so an action id is its column.
        chance = np.take_along_axis(observations, actions, axis=1) * (actions >= FIRST_TRADE)
        gain = features["own_payoff"] / 2
        gained = observations[:, names.index("gained"), None] * self.game.max_stock
        plain = observations[:, names.index("partner_never_slips"), None]
        # Early on, what the partner gains is lost to later trades, and a long shot costs only a turn.
        time_left = 1 - observations[:, names.index("progress"), None]
        net = features["own_payoff"] - time_left * features["partner_gain"].clip(min=0)
        odds = np.sqrt(chance) * (1 - features["refused"]) + features["accept"]
        return features | {
            "plain_chance": chance,
            "plain_likely_gain": 5 * gain * chance * plain,
            "bargain": 2 * net * odds * features["gains"] * plain,
            "leaves_loss": (gained + gain) * self.game.max_value < -0.5,  # payoffs are whole numbers
        }

    @property
    def _trades(self) -> Array:
        return self.game.trades[FIRST_TRADE:-1]

    @cached_property
    def _gains(self) -> Array:
        """[guesses, trades]: 1 where a partner with those values gains by accepting."""
        values = np.random.default_rng(0).integers(self.game.max_value, size=(GUESSES, self.game.items)) + 1
        return np.float32(1) * (values @ self._trades.T < 0)


def _accepted(state: TradeState, trades: Array) -> Array:
    """[games, trades]: the mover's proposals that the partner has accepted."""
    turns = np.arange(state.moves.shape[1])
    proposed_at = np.maximum.accumulate((state.moves >= FIRST_TRADE) * turns, axis=1)
    rows, at = np.nonzero((state.moves == ACCEPT) & (turns % 2 != state.seat[:, None]))
    accepted = np.zeros((len(state.turn), len(trades)), bool)
    accepted[rows, state.moves[rows, proposed_at[rows, at]] - FIRST_TRADE] = True
    return accepted


def conduct(view: View) -> View:
    """The view without the trades that would leave a firm trader's stock worth less than at the start.

    This covers offers left standing too, since no other trade can happen until such an offer is gone.
    """
    if not isinstance(view.observer, FirmObserver):
        return view
    safe = (view.move_feature("leaves_loss") == 0) | (view.move_feature("pass") > 0)
    return replace(view, allowed=view.allowed & safe, attended=view.allowed)
