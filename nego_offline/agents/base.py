"""What the arena asks of a player."""

from typing import Protocol

import numpy as np

from ..games.base import Array
from ..games.view import View


class Player(Protocol):
    def act(self, view: View, rng: np.random.Generator) -> Array:
        """One legal action id for each game. The view is all that a player knows or remembers."""
