"""Tells a market's logs from a laboratory's: by its limits, or by how often its partners go silent."""

import numpy as np

from ..core.bargaining import Act, BargainingGame
from ..core.game import Array

# Partners in a laboratory leave less often than this: of all threads, and of the offers made to them.
OF_THREADS, OF_OFFERS = 0.25, 0.15


def is_market(game: BargainingGame, moves: Array, owners: Array, limits: Array) -> bool:
    """Whether holding out costs the `owners`, a seat in each game, real money or many a deal."""
    if not np.isnan(limits[np.arange(len(owners)), owners]).all():
        return True
    acts, theirs = game.acts_and_offers(moves)[0], np.arange(moves.shape[1]) % 2 != owners[:, None]
    left, offered = theirs & (acts == Act.QUIT), ~theirs[:, :-1] & (acts[:, :-1] >= Act.PROPOSE)
    of_offers = (left[:, 1:] & offered).sum() / max(offered.sum(), 1)
    return bool(left.sum() >= OF_THREADS * max(len(moves), 1) or of_offers >= OF_OFFERS)
