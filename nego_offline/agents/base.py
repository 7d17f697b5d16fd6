"""What the arena asks of a player."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ..games.base import Array
from ..games.view import View


@runtime_checkable
class Player(Protocol):
    def act(self, view: View, rng: np.random.Generator) -> Array:
        """One legal action id for each game. The view is all that a player knows or remembers."""


class Guest(ABC):
    """A player from outside, with a memory of its own and moves that need not be actions."""

    failures: Counter[str]  # the games that it has forfeited, by cause

    @abstractmethod
    def enter(self, game: Any, rng: np.random.Generator) -> Callable[[Any, Array], Array]:
        """Its play in one batch: from a state, and the numbers of that state's games, to a move in each."""


Contestant = Player | Guest
