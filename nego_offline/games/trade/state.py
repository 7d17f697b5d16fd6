"""A batch of trade games."""

from dataclasses import dataclass

from ..base import Array, State

ACCEPT, PASS, FIRST_TRADE = 0, 1, 2
STOCKS, VALUES = 0, 1  # a scenario is [2 seats, these two rows, items]


@dataclass(frozen=True)
class TradeState(State):
    stocks: Array  # [games, seats, items]
    offer: Array  # the standing proposal's action id, or PASS
    proposer: Array  # its seat, or -1
    # The rest is what the moves so far give away about each seat.
    mean: Array  # [games, seats, items]: of the belief about its values
    covariance: Array  # [games, seats, items, items]
    surprise: Array  # [games, seats]: how unlikely the trades that it wanted were, summed
    proposed: Array  # [games, seats, actions]
    refused: Array  # [games, seats, actions]: the other side's proposals that it let go by

    @property
    def values(self) -> Array:
        return self.scenarios[:, :, VALUES]
