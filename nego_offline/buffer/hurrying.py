"""Logged episodes, moved up against the deadline.

People finish long before the game's last turn, so their logs never show that time runs out, and a learner
holds out to the end. But the rules say what a dialogue would have paid had it started later.
"""

import numpy as np

from ..games.bargaining import Act, BargainingGame
from .sampling import Sampler
from .split import Split, Table

SPARE_TURNS = 2  # of a side's own, at most, between a hurried episode's end and the deadline


class HurryingSampler(Sampler):
    """Starts a `share` of its episodes so late that they end near the deadline, or are cut off by it."""

    def __init__(self, game: BargainingGame, split: Split, share: float) -> None:
        super().__init__(split)
        self._game, self._share = game, share

    def draw(self, transitions: int, rng: np.random.Generator) -> Table:
        table, game = super().draw(transitions, rng), self._game
        observations, last_turn = table["observations"], game.deadline - 1
        lengths = np.diff(np.flatnonzero(table["terminals"]), prepend=-1)
        turn = np.rint(observations[:, game.feature_names.index("progress")] * last_turn).astype(int)
        # Whole rounds are skipped, so that each side keeps its seat.
        rounds = game.rounds - 1 - rng.integers(lengths + SPARE_TURNS)
        turn += 2 * np.repeat(rounds.clip(min=0) * (rng.random(len(lengths)) < self._share), lengths)
        for name, column in game.clock(turn.clip(max=last_turn)).items():
            observations[:, game.feature_names.index(name)] = column

        unanswered = (turn == last_turn) & (table["actions"] != Act.ACCEPT)
        cut_off = unanswered | ((turn == last_turn - 1) & ~table["terminals"])
        table["rewards"][cut_off], table["pareto_optimal"][cut_off] = 0, False
        table["terminals"][cut_off] = table["no_deal"][cut_off] = True
        return {name: column[turn <= last_turn] for name, column in table.items()}
