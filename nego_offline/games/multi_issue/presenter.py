"""How the multi-issue game is shown to people."""

from typing import Any, ClassVar

import numpy as np

from ...core.game import PADDING, Array
from ...core.presenter import Presenter
from .domain import decode
from .game import FIRST_BID, MultiIssueGame, issue_sizes, profile_of, read_bids


class MultiIssuePresenter(Presenter[MultiIssueGame]):
    scenario_noun = "domain"
    points_are = "ten times the utility, discounted"
    episode_columns: ClassVar = {"domain": "title"}
    frontier_note = "Payoffs are discounted, and the frontier is not."

    def brief(self, scenario: Array, seat: int) -> dict[str, Any]:
        profile = profile_of(scenario[seat])
        best = {f"issue{n}": int(adds.argmax()) for n, adds in enumerate(profile.contributions, 1)}
        reservation, discount = round(profile.reservation * self.game.points, 2), round(profile.discount, 2)
        return {"best bid": best, "reservation": reservation, "discount": discount}

    def moves(self, scenarios: Array, seats: Array, moves: Array) -> list[str]:
        names, issues = [*self.game.action_names, "forfeit"], (scenarios[:, 0, 1:, 0] != PADDING).sum(axis=1)
        bids = decode(moves - FIRST_BID, issue_sizes(scenarios)).tolist()
        return [
            f"bid {' '.join(map(str, bid[:count]))}" if move >= FIRST_BID else names[move]
            for move, bid, count in zip(moves, bids, issues, strict=True)
        ]

    def offer_payoffs(self, scenarios: Array, seats: Array, moves: Array) -> Array:
        worth = read_bids(scenarios, issue_sizes(scenarios), np.arange(len(moves)), moves)[1]
        return np.where(moves[:, None] >= FIRST_BID, worth, np.nan)
