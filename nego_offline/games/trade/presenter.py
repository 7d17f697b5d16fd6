"""How the trade game is shown to people."""

from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar

import numpy as np

from ...core.game import Array
from ...core.presenter import Presenter
from ...display import markdown
from ...evaluation.metrics import with_margin
from .evaluation import BEST_CONSTANT
from .game import FIRST_TRADE, STOCKS, VALUES, TradeGame

_METRICS = {
    "points_per_game": "gain",
    "partner_points_per_game": "opponent's gain",
    "share_of_optimum": "of the optimum",
    "share_of_voluntary_optimum": "of the voluntary one",
}


class TradePresenter(Presenter[TradeGame]):
    about = "Two sides swap goods until the deadline. A game has a deal if any swap was made."
    points_are = "the change in the value of a side's inventory, which may be a loss"
    glossary: ClassVar = {
        "random": "A script that moves at random.",
        "greedy": "A script that proposes what gains it most, and takes any gain.",
        "trader": "A script that weighs its gain by the chance of a yes, and never takes a loss.",
        "inventory": "The goods that the side starts with.",
        "values": "What one of each good is worth to that side. The other side does not see this.",
    }
    hidden_metrics = ("score",)

    def brief(self, scenario: Array, seat: int) -> dict[str, Any]:
        stocks, values = scenario[seat, STOCKS], scenario[seat, VALUES]
        return {"inventory": self._by_item(stocks), "values": self._by_item(values)}

    def moves(self, scenarios: Array, seats: Array, moves: Array) -> list[str]:
        def words(move: int) -> str:
            trade, items = self.game.trades[move], list(self.game.item_names)
            given, got = ("+".join(np.compress(trade == n, items)) or "nothing" for n in (-1, 1))
            return f"offer {given} for {got}" if move >= FIRST_TRADE else self.game.action_names[move]

        return list(map(cache(words), moves.tolist()))

    def offer_payoffs(self, scenarios: Array, seats: Array, moves: Array) -> Array:
        worth = (scenarios[:, :, VALUES] * self.game.trades[moves, None]).sum(axis=2)
        gains = np.where(seats[:, None] == np.arange(2), worth, -worth)
        return np.where(moves[:, None] >= FIRST_TRADE, gains, np.nan)

    def inventories(self, state: Any) -> list[dict[str, int]]:
        return [self._by_item(stock) for stock in state.stocks[0]]

    def evaluation_text(self, report: Mapping[str, Any]) -> str:
        def row(opponent: str, player: str, figures: Mapping[str, Any]) -> list[str]:
            lead = "" if player == "agent" else with_margin(report["lead"][opponent][player])
            if player == BEST_CONSTANT:
                player += f" ({report['best_constant'][opponent]})"
            return [opponent, player, *(with_margin(figures[metric]) for metric in _METRICS), lead]

        rows = [row(name, *pair) for name, of in report["by_opponent"].items() for pair in of.items()]
        rows.append(row("itself", "agent", report["self_play"]))
        table = markdown(["opponent", "player", *_METRICS.values(), "agent's lead"], rows)
        return (
            f"{table}\n\nThe opponents are programs, not people. "
            "A gain is the change in the value of a side's inventory.\n"
            "The lead is the agent's gain less that player's, on the same scenarios.\n"
            "The shares are of both sides' gains together. With full information these are at most "
            f"{report['optimum']:.1f} a game,\nand {report['voluntary_optimum']:.1f} if neither side may "
            "lose, which is the voluntary optimum."
        )

    def _by_item(self, counts: Array) -> dict[str, int]:
        return dict(zip(self.game.item_names, counts.astype(int).tolist(), strict=True))
