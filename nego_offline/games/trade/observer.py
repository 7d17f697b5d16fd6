"""The observer of the trade game. Values and gains are shares of the highest value."""

import numpy as np

from ...core.game import Array
from ...core.observer import Features, Observer
from .belief import belief_of, chance_of_wanting
from .game import ACCEPT, FIRST_TRADE, PASS, STOCKS, TradeGame, TradeState

COVARIANCE_SCALE = 10  # brings the prior's variance near 1


class TradeObserver(Observer[TradeGame]):
    name = "trade"

    def features(self, state: TradeState) -> Features:
        game, belief = self.game, belief_of(self.game, state)
        rows, seat, other = np.arange(len(state.turn)), state.seat, 1 - state.seat
        values, guess = state.values[rows, seat] / game.max_value, belief.mean[rows, other]
        own_stock, their_stock = (state.stocks[rows, side] / game.max_stock for side in (seat, other))
        change = own_stock - state.scenarios[rows, seat, STOCKS] / game.max_stock
        can_accept, turns_left = state.proposer == other, game.deadline - 1 - state.turn
        offered = -game.trades[state.offer] * can_accept[:, None]

        their_turns = np.arange(game.deadline) % 2 == other[:, None]
        own, theirs, accepting = state.moves * ~their_turns, state.moves * their_turns, state.moves == ACCEPT
        their_accepts = (accepting & their_turns).sum(axis=1)
        own_proposals, their_proposals = ((moves >= FIRST_TRADE).sum(axis=1) for moves in (own, theirs))
        heard = belief.proposed[rows, other]
        ideas, worth_of_ideas = heard.sum(axis=1), heard * (values @ -game.trades[:-1].T)
        # A side with a purpose asks for the same items again, and a random one cancels itself out.
        leaning = heard @ game.trades[:-1]
        wavering = (heard @ np.abs(game.trades[:-1]) - np.abs(leaning)).sum(axis=1) / game.items
        last_trade = (accepting * np.arange(game.deadline)).max(axis=1)

        refusals = [name.replace("propose ", "refused:") for name in game.action_names[FIRST_TRADE:]]
        items, covariance = game.item_names, belief.covariance[rows, other] * COVARIANCE_SCALE
        by_item = {
            "value": values,
            "stock": own_stock,
            "partner_stock": their_stock,
            "partner_value": guess,
            "apparent_value": belief.mean[rows, seat],
            "offered": offered,
            **{f"covariance_{item}": covariance[:, n] for n, item in enumerate(items)},
        }
        return {
            "progress": state.turn / (game.deadline - 1),
            "lateness": 0.85**turns_left,
            "last_turn": turns_left == 0,
            "moved_first": seat == 0,
            "can_accept": can_accept,
            "own_offer_stands": state.proposer == seat,
            "offered_gain": (offered * values).sum(axis=1),
            "gained": (change * values).sum(axis=1),
            "partner_gained": -(change * guess).sum(axis=1),
            "worth_getting": ((values - guess).clip(min=0) * their_stock).sum(axis=1),
            "worth_giving": ((guess - values).clip(min=0) * own_stock).sum(axis=1),
            "stock_worth": (values * own_stock).sum(axis=1) / 2,
            "partner_stock_worth": (values * their_stock).sum(axis=1) / 2,
            "partner_drained": (values * _scarcity(game, their_stock)).sum(axis=1),
            "own_drained": (values * _scarcity(game, own_stock)).sum(axis=1),
            "own_empty": _scarcity(game, own_stock).sum(axis=1) / 2,
            "quiet": 1 - 0.85 ** (state.turn - last_trade),
            "own_accepts": (accepting.sum(axis=1) - their_accepts) / (their_proposals + 1),
            "partner_accepts": their_accepts / (own_proposals + 1),
            "partner_passes": (theirs == PASS).sum(axis=1) / (state.turn / 2 + 1),
            "partner_variety": ideas / (their_proposals + 1),
            "partner_surprise": 2 * belief.surprise[rows, other] / (ideas + their_accepts + 1),
            "partner_wavers": np.tanh(wavering / 3),
            "partner_wavers_each": 2 * wavering / (ideas + 1),
            "offered_best": worth_of_ideas.max(axis=1),
            "offered_mean": worth_of_ideas.sum(axis=1) / (ideas + 1),
            **{f"{name}:{i}": block[:, n] for name, block in by_item.items() for n, i in enumerate(items)},
            **dict(zip(refusals, belief.refused[rows, other, FIRST_TRADE:].T, strict=True)),
        }

    def move_features(self, observations: Array, actions: Array) -> Features:
        game = self.game

        def block(name: str, rows: int = 1) -> Array:
            start = self.feature_names.index(f"{name}:A")
            return observations[:, start : start + rows * game.items].reshape(-1, rows, game.items)

        accept, propose = actions == ACCEPT, actions >= FIRST_TRADE
        trade = game.trades.T.take(actions, axis=1).transpose(1, 0, 2)  # [games, items, moves]
        trade = trade + accept[:, None] * block("offered").mT
        values, guess, ones = block("value"), block("partner_value"), np.ones_like(block("value"))

        own_lack, their_lack = (_scarcity(game, block(name)) for name in ("stock", "partner_stock"))
        weights = np.hstack([ones / 2, values, guess, values * their_lack, values * own_lack, own_lack])
        taken, handed = ((weights @ np.maximum(units, 0)).transpose(1, 0, 2) for units in (trade, -trade))
        (got, worth_got, cost_to_partner), (given, cost, worth_to_partner) = taken[:3], handed[:3]
        gain, partner_gain = worth_got - cost, worth_to_partner - cost_to_partner
        covariance = block("covariance_A", game.items)
        variance = ((covariance @ trade) * trade).sum(axis=1).clip(min=0) / COVARIANCE_SCALE
        chance = chance_of_wanting(partner_gain, variance) * propose
        wavers = observations[:, self.feature_names.index("partner_wavers"), None]
        # The refusals are the last features, in the order of the actions.
        refused = np.take_along_axis(observations[:, -len(game.action_names) :], actions, axis=1) * propose
        # The change in each scarcity, which doubles with one unit less and halves with one more.
        drains_partner, empties_own = 2 * taken[3] - handed[3], handed[5] - taken[5] / 2
        return {
            "accept": accept,
            "pass": actions == PASS,
            "own_payoff": 2 * gain,
            "gains": gain > 1e-4,
            "certain_gain": 2 * gain * accept,
            "partner_gain": 2 * partner_gain,
            "doubt": 2 * np.sqrt(variance),
            "chance": chance,
            "likely_gain": 5 * gain * chance,
            "long_shot": 3 * gain * propose * wavers**2,
            "refused": refused,
            "got": got,
            "given": given,
            "cost": cost,
            "worth_to_partner": worth_to_partner,
            "drains_partner": drains_partner,
            "drains_own": 2 * handed[4] - taken[4],
            "empties_own": empties_own,
            "certainly_drains": 2 * drains_partner * accept,
            "certainly_empties": 2 * empties_own * accept,
        }


def _scarcity(game: TradeGame, stock: Array) -> Array:
    """How near each item is to running out. An item that has run out cannot be asked for in later offers."""
    return np.exp2(-stock * game.max_stock)
