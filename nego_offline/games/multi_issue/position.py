"""What a side knows in the middle of a game, and the observation made from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..base import Array

SHOWN = 4  # of each side's latest bids


@dataclass(frozen=True)
class Bids:
    """One side's bids, the latest first. There is room for at least SHOWN; unused places hold zeros."""

    choices: Array  # [games, places, issues]
    worth: Array  # [games, places]: to the side whose position this is
    made: Array  # [games, places]

    @cached_property
    def count(self) -> Array:
        return self.made.sum(axis=1)

    @property
    def first(self) -> Array:
        return self.worth[np.arange(len(self.worth)), np.maximum(self.count - 1, 0)]

    def mean(self, values: Array, latest: int | None = None) -> Array:
        made = self.made[:, :latest]
        return (values[:, :latest] * made).sum(axis=1) / np.maximum(made.sum(axis=1), 1)


@dataclass(frozen=True)
class Position:
    """A batch of games from the mover's side. It holds nothing of the partner's preferences."""

    turn: Array
    deadline: int
    reservation: Array
    discount: Array
    sent: Bids
    received: Bids
    values: int  # no issue has more

    def features(self) -> dict[str, Array]:
        sent, received, turns_left = self.sent, self.received, self.deadline - 1 - self.turn
        mean = received.mean(received.worth)
        return {
            "progress": self.turn / (self.deadline - 1),
            "lateness": 0.85**turns_left,
            "last_bid": turns_left <= 2,
            "last_turn": turns_left == 0,
            "moved_first": self.turn % 2 == 0,
            "reservation": self.reservation,
            "discount": self.discount,
            "value_left": self.discount ** (self.turn // 2 / (self.deadline // 2)),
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
