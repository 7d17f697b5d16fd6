"""Partners for the final measures alone: neither training nor tuning meets a script of their kind."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import nego_offline as nego
from nego_offline.core.game import Array


@dataclass(frozen=True)
class Conceder:
    """A partner whose demand follows a rule of its own. It may leave when offers stop getting better."""

    rule: Callable[[int, float, float], float]  # from its turn, its last demand and the last offer to it
    limit: float
    patience: int = 99

    def act(self, view: nego.View, rng: np.random.Generator) -> Array:
        assert view.memory is not None
        offered, demands, leaves = view.feature("offered_last"), [], []
        for notes, offer in zip(view.memory, offered, strict=True):
            turn, best = notes.get("turn", 0), notes.get("best", -1)
            demand = max(self.rule(turn, notes.get("demand", 1.0), offer), self.limit) if turn else 1.0
            waited = 0 if offer > best + 1e-6 else notes["waited"] + 1
            notes.update(turn=turn + 1, demand=demand, best=max(best, offer), waited=waited)
            demands.append(demand)
            leaves.append(waited >= self.patience)
        payoff, final = view.move_feature("own_payoff"), view.feature("partner_final") > 0
        enough = payoff >= np.array(demands)[:, None] - 1e-4
        accepts = np.where(final[:, None], payoff >= self.limit - 1e-4, enough) * view.move_feature("accept")
        quits = view.move_feature("quit") * np.where(leaves, 3, 1)[:, None]
        rank = 4 * accepts + 2 * enough * view.move_feature("propose") + quits
        return view.best(10 * rank - payoff + 0.01 * rng.random(payoff.shape))


CONCEDERS = {
    "geometric": Conceder(lambda turn, demand, offer: 0.9 * demand, 0.4),
    "stairs": Conceder(lambda turn, demand, offer: 1 - 0.2 * (turn // 3), 0.4),
    "meets halfway": Conceder(lambda turn, demand, offer: demand - (demand - offer) / 4, 0.5),
    "exacting": Conceder(lambda turn, demand, offer: demand - 0.1, 0.7, patience=3),
    "brisk": Conceder(lambda turn, demand, offer: demand - 0.15, 0.6, patience=2),
}
