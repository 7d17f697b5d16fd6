"""The moves that a trained model never makes, however strange a game is to it."""

from ...games.base import Array
from ...games.multi_issue.bidding import TOLERANCE
from ...games.view import View


def imprudent(view: View) -> Array:
    """[games, slots]: the moves that another is sure to match or beat."""
    propose, quits = (view.move_feature(name) > 0 for name in ("propose", "quit"))
    below_reservation = view.move_feature("over_reservation") < -TOLERANCE
    unanswerable = propose & (view.feature("last_turn") > 0)[:, None]
    offer_beats_quitting = view.feature("offered_1") > view.feature("reservation")
    nothing_to_lose = (view.feature("discount") == 1) | (view.feature("reservation") == 0)
    can_bid = (view.allowed & propose & ~below_reservation & ~unanswerable).any(axis=1)
    hasty = quits & (offer_beats_quitting | nothing_to_lose & can_bid)[:, None]
    return below_reservation | unanswerable | hasty
