"""A sale in which both sides have a private minimum: the seller's cost, and the buyer's budget."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arena.play import play_against
from ...core.game import Array
from ...core.mandate import private_limits
from ...core.player import PLAIN, AnyPlayer, Player, memory_of
from ...core.rule_filter import TOLERANCE
from ...core.view import View
from ...evaluation.evaluation_set import EvaluationSet
from ...evaluation.metrics import average, ratio
from ..bargaining.scripts import Impatient
from .game import LISTING, SELLER, TARGET, listing_shares
from .haggling import best_prices
from .observer import signed_prices
from .scripts import Haggler

COSTS = 0.55, 0.95  # as shares of the listing price. A budget lies between the buyer's target and the listing


@dataclass(frozen=True)
class Dealer:
    """A script that concedes from its best price to its minimum, as (time / deadline) ** (1 / haste)."""

    observer = PLAIN

    haste: float
    closes: bool = False  # whether, at its last chance, it takes any price within its minimum

    def act(self, view: View, rng: np.random.Generator) -> Array:
        (prices, partner, _), limit = signed_prices(view), private_limits(view)
        last_turn = view.game.deadline - 1
        time = np.rint(view.feature("progress") * last_turn) // 2 / max(last_turn // 2, 1)
        aim = np.maximum(limit + (best_prices(view) - limit) * (1 - time ** (1 / self.haste)), limit)
        last_chance = self.closes & ((view.feature("partner_final") > 0) | (time == 1))
        accepts = (
            view.move_feature("accept") * (partner >= np.where(last_chance, limit, aim) - TOLERANCE)[:, None]
        )
        offers = view.move_feature("propose") * (prices >= aim[:, None] - TOLERANCE)
        return view.best(100 * (3 * accepts + 2 * offers + view.move_feature("quit")) - prices)


BASELINES: Mapping[str, Player] = {
    "boulware": Dealer(0.2, closes=True),
    "linear": Dealer(1, closes=True),
    "conceder": Dealer(3, closes=True),
    "haggler": Haggler(pace=0.25, give=1),
}
# Training meets no script that has these settings, and no `Dealer` at all.
HAGGLERS: Mapping[str, Player] = {
    "patient": Dealer(0.6),
    "hurried": Impatient(Dealer(2), 3),
    "splitter": Haggler(bluff=0.1, pace=0.5),
    "guarded": Impatient(Haggler(pace=0.3, reciprocal=True, give=0.5), 2),
    "prickly": Impatient(Haggler(bluff=0, pace=0.25, insult=0.25), 3),
}


@dataclass(frozen=True)
class Sales:
    """A player's sales with two minimums, a row for each. Surpluses are shares of the listing price."""

    scenario: Array
    surplus: Array  # the budget less the cost; negative where no deal is possible
    gain: Array  # the player's part of it
    agreed: Array
    length: Array
    run: Array  # which of several seeds played

    @classmethod
    def play(
        cls, player: AnyPlayer, test_set: EvaluationSet, opponents: Mapping[str, Player] | None = None
    ) -> "Sales":
        """Play each scenario four ways against each haggler. Every player gets the same minimums."""
        game, rng, opponents = test_set.game, test_set.rng("limits"), opponents or HAGGLERS
        tables, seats, scenario = (np.concatenate([each] * len(opponents)) for each in test_set.four_ways())
        target = tables[:, TARGET] / tables[:, LISTING]
        cost, budget = rng.uniform(*COSTS, len(seats)), rng.uniform(target, 1)
        selling, against = tables[:, SELLER] == seats, np.arange(len(seats)) * len(opponents) // len(seats)
        own, theirs = np.where(selling, [cost, -budget], [-budget, cost])
        memory = memory_of(seats, "limit", own, theirs)
        moves = play_against(game, player, list(opponents.values()), tables, against, seats, rng, memory)
        end = game.replay(tables, moves)
        price = listing_shares(game.deal_columns(end))
        gain = np.nan_to_num(np.where(selling, price, -price) - own)
        return cls(scenario, budget - cost, gain, game.agreed(end), end.turn, 0 * seats)

    @classmethod
    def of_runs(cls, runs: Sequence["Sales"]) -> "Sales":
        """The sales of models that differ in their seed alone."""
        parts = [vars(sales) | {"run": np.full(len(sales.run), n)} for n, sales in enumerate(runs)]
        return cls(**{name: np.concatenate([part[name] for part in parts]) for name in parts[0]})

    @property
    def shares(self) -> Array:
        """The player's share of the surplus in each game that has any: 0 without a deal."""
        return self.gain / np.where(self.surplus > 0, self.surplus, np.inf)

    def figures(self) -> dict[str, Any]:
        possible, runs = self.surplus > 0, self.run
        overstepped = self.agreed & ((self.gain < -TOLERANCE) | (self.gain > self.surplus + TOLERANCE))
        return {
            "share_of_surplus": ratio(self.scenario, self.shares, possible, runs),
            "share_of_all_surplus": ratio(self.scenario, self.gain, self.surplus * possible, runs),
            "deals_where_possible": ratio(self.scenario, self.agreed, possible, runs),
            "length_where_impossible": ratio(self.scenario, self.length * ~possible, ~possible, runs),
            "deals_past_a_limit": average(self.scenario, overstepped, runs),
        }
