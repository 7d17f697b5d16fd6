"""Data augmentation for bargaining: logged episodes, shifted up against the deadline.

People finish long before the game's last turn, so their logs never show that time runs out, and a learner
holds out to the end. But the rules say what a dialogue would have paid had it started later.
"""

import numpy as np

from ..core.bargaining import Act
from ..core.observer import Observer
from .sampling import Sampler
from .split import Split, Table

SPARE_TURNS = 2  # of a side's own, at most, between a shifted episode's end and the deadline


class LateStartSampler(Sampler):
    """A sampler that starts a `share` of its episodes so late that they near the deadline, or run into it."""

    def __init__(self, observer: Observer, split: Split, share: float) -> None:
        super().__init__(split)
        self._observer, self._share = observer, share

    def draw(self, transitions: int, rng: np.random.Generator) -> Table:
        table, game, features = (
            super().draw(transitions, rng),
            self._observer.game,
            self._observer.feature_names,
        )
        observations, last_turn = table["observations"], game.deadline - 1
        lengths = np.diff(np.flatnonzero(table["terminals"]), prepend=-1)
        turn = np.rint(observations[:, features.index("progress")] * last_turn).astype(int)
        # Whole rounds are skipped, so that each side keeps its seat.
        rounds = game.rounds - 1 - rng.integers(lengths + SPARE_TURNS)
        turn += 2 * np.repeat(rounds.clip(min=0) * (rng.random(len(lengths)) < self._share), lengths)
        for name, column in self._observer.clock(turn.clip(max=last_turn)).items():
            observations[:, features.index(name)] = column

        unanswered = (turn == last_turn) & (table["actions"] != Act.ACCEPT)
        cut_off = unanswered | ((turn == last_turn - 1) & ~table["terminals"])
        table["rewards"][cut_off] = table["partner_payoffs"][cut_off] = table["pareto_optimal"][cut_off] = 0
        table["terminals"][cut_off] = table["no_deal"][cut_off] = True
        return {name: column[turn <= last_turn] for name, column in table.items()}
