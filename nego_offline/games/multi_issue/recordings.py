"""Records multi-issue opponents to the deadline: each turn's bid, and the least that they would accept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arena.play import advance
from ...core.game import Array
from ...core.player import AnyPlayer, fresh_memory
from ...core.view import View
from .game import MultiIssueGame
from .scripts import Tactic


@dataclass(frozen=True)
class Recording:
    """Games in which nobody accepts. The opponents sit opposite `seat`."""

    game: MultiIssueGame
    seat: int
    scenarios: Array
    moves: Array
    least: Array  # [games, rounds]: the opponent's utility of the worst offer that it would have accepted


@dataclass(frozen=True)
class Unyielding:
    """A script that never accepts, and records the least that it would have accepted."""

    script: Tactic

    def act(self, view: View, rng: np.random.Generator) -> Array:
        assert view.memory is not None
        for notes, least in zip(view.memory, self.script.demands(view, rng)[1], strict=True):
            notes.setdefault("least", []).append(least)
        bids = view.allowed & (view.move_feature("accept") == 0)
        return self.script.act(replace(view, allowed=bids), rng)


def record(
    game: MultiIssueGame, scenarios: Array, seat: int, players: Sequence[AnyPlayer], rng: np.random.Generator
) -> Recording:
    """Play the first player against another on each scenario. The others record their "least"."""
    seating, memory = np.zeros((len(scenarios), 2), int), fresh_memory(len(scenarios), 2)
    seating[:, 1 - seat] = 1 + np.arange(len(scenarios))
    moves = advance(game, game.init(scenarios), players, seating, memory, rng).moves
    least = np.full((len(scenarios), game.rounds), np.inf)
    for row, notes in zip(least, memory[:, 1 - seat], strict=True):
        noted = (notes["side"].notes if "side" in notes else notes).get("least", [])
        row[: len(noted)] = noted
    return Recording(game, seat, scenarios, moves, least)
