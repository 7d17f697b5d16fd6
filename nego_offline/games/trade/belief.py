"""A Gaussian belief about each side's values, fitted anew after each move (assumed density filtering).

Values are in units of the highest possible one. Moves are public, so both sides know both beliefs.
"""

from typing import NamedTuple

import numpy as np

from ...core.game import NO_MOVE, Array
from .game import ACCEPT, FIRST_TRADE, PASS, TradeGame, TradeState

_SLOPE = 1.7  # at which the logistic curve is closest to the normal distribution's
LEAST_GAIN = 0.05  # a side is taken to want the trades that gain it more than this
SURE, UNSURE = 0.07, 0.2  # the noise in a yes, and in a no, which may only be holding out


class Belief(NamedTuple):
    """The belief about each seat, from the moves so far. The first axis is the game."""

    moves: Array  # the moves that the belief has been updated with
    mean: Array  # [games, seats, items]
    covariance: Array  # [games, seats, items, items]
    surprise: Array  # [games, seats]: the summed improbability of the trades that a seat wanted
    proposed: Array  # [games, seats, actions]
    refused: Array  # [games, seats, actions]: the other side's proposals that a seat did not accept


def belief_of(game: TradeGame, state: TradeState) -> Belief:
    """The belief after a state's moves. It resumes from the state's memo, where that saw the same moves."""
    belief = _prior(game, len(state.turn))
    if state.memo.keys() >= set(Belief._fields):
        usable = ((state.memo["moves"] == state.moves) | (state.memo["moves"] == NO_MOVE)).all(axis=1)
        for name, column in belief._asdict().items():
            column[usable] = state.memo[name][usable]
    while len(rows := np.flatnonzero((belief.moves != state.moves).any(axis=1))):
        _take_in(game, belief, rows, state.moves[rows])
    state.memo.update(belief._asdict())
    return belief


def _prior(game: TradeGame, games: int) -> Belief:
    values = np.arange(1, game.max_value + 1) / game.max_value
    moves = np.full((games, game.deadline), NO_MOVE, np.int16)
    mean = np.full((games, 2, game.items), values.mean())
    covariance = np.tile(values.var() * np.eye(game.items), (games, 2, 1, 1))
    proposed, refused = np.zeros((2, games, 2, len(game.action_names)), bool)
    return Belief(moves, mean, covariance, np.zeros((games, 2)), proposed, refused)


def _take_in(game: TradeGame, belief: Belief, rows: Array, moves: Array) -> None:
    """Update `rows` of the belief with their next move. Saying the same again is no new evidence."""
    seen, each = belief.moves[rows], np.arange(len(rows))
    turn = (seen != NO_MOVE).sum(axis=1)
    seat, actions = turn & 1, moves[each, turn]
    made_at = (((seen != NO_MOVE) & (seen != PASS)) * np.arange(game.deadline)).argmax(axis=1)
    offer = seen[each, made_at]  # the standing proposal, if it is one
    accepts, answers = actions == ACCEPT, (offer >= FIRST_TRADE) & (made_at & 1 != seat)
    refuses = answers & ~accepts & ~belief.refused[rows, seat, offer]
    proposes = (actions >= FIRST_TRADE) & ~belief.proposed[rows, seat, actions]
    offered = -game.trades[offer]
    favoured = np.where(accepts[:, None], offered, game.trades[actions])
    for chosen, trades, wanted in ((refuses, offered, False), (accepts | proposes, favoured, True)):
        at = rows[chosen], seat[chosen]
        updated = _update(belief.mean[at], belief.covariance[at], trades[chosen], wanted)
        belief.mean[at], belief.covariance[at], unlikely = updated
        belief.surprise[at] += wanted * unlikely
    belief.refused[rows[answers], seat[answers], offer[answers]] = ~accepts[answers]
    belief.proposed[rows[proposes], seat[proposes], actions[proposes]] = True
    belief.moves[rows, turn] = actions


def chance_of_wanting(gain: Array, variance: Array, noise: Array | float = SURE) -> Array:
    """The chance that a side wants a trade, from the mean and variance of what it gains by it."""
    return 0.5 + 0.5 * np.tanh(_SLOPE / 2 * (gain - LEAST_GAIN) / np.sqrt(variance + noise**2))


def _update(mean: Array, covariance: Array, trades: Array, wanted: bool) -> tuple[Array, Array, Array]:
    """The beliefs once sides have wanted or refused `trades` [games, items], and how unlikely that was."""
    noise, along = SURE if wanted else UNSURE, np.einsum("gij,gj->gi", covariance, trades)
    variance = (along * trades).sum(axis=1, keepdims=True)
    chance = chance_of_wanting((mean * trades).sum(axis=1, keepdims=True), variance, noise)
    along = along * _SLOPE / np.sqrt(variance + noise**2)
    shrink = np.einsum("gi,gj->gij", along, along * chance * (1 - chance))
    return (mean + along * (wanted - chance)).clip(0, 1), covariance - shrink, np.abs(wanted - chance[:, 0])
