"""How the multi-issue game is shown to people."""

from typing import Any, ClassVar

import numpy as np

from ...core.game import PADDING, Array
from ...core.presenter import Presenter
from ..bargaining.presenter import TACTICS
from .domain import decode
from .game import FIRST_BID, MultiIssueGame, issue_sizes, profile_of, read_bids


class MultiIssuePresenter(Presenter[MultiIssueGame]):
    scenario_noun = "domain"
    about = (
        "Two sides take turns to bid, and a bid picks one option for each issue. A domain is a set of "
        "issues, with what their options are worth to each side."
    )
    points_are = "ten times a side's utility, less any discount for the time taken"
    glossary: ClassVar = TACTICS | {
        "closer": "A script that holds out, and on its last move takes anything better than no deal.",
        "target": "A bid that is worth about that much to the bidder, from 0 to 1.",
        "best bid": "The option of each issue that is worth most to that side. A bid lists such numbers.",
        "reservation": "The points that the side gets without a deal.",
        "discount": "The share of its points that is left at the deadline. At 1, time costs nothing.",
    }
    episode_columns: ClassVar = {"domain": "title"}
    frontier_note = "Points are discounted for time, and the frontier is not."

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
