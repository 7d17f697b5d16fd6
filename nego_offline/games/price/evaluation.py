"""The evaluation of a sale, which adds deals at unusual prices, and sales with two private minimums."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from ...buffer.split import SELF_PLAY
from ...core.player import Players
from ...evaluation.evaluation import Evaluation
from ...evaluation.metrics import Results, ratio
from .game import listing_shares
from .limits import BASELINES, Sales
from .replay import SaleReplay

USUAL_PERCENTILES = (5, 95)


class PriceEvaluation(Evaluation):
    replay = SaleReplay

    @cached_property
    def usual_prices(self) -> list[float]:
        """The range of most logged training deals, as shares of the listing price; empty without any."""
        if self.buffer is None:
            return []
        dialogues = self.buffer.split("train").dialogues
        deals = dialogues["agreed"] & (dialogues["source"] != SELF_PLAY)
        shares = listing_shares(dialogues)[deals]
        return np.percentile(shares, USUAL_PERCENTILES).tolist() if len(shares) else []

    def figures(self, results: Results) -> dict[str, Any]:
        if not (usual := self.usual_prices):
            return super().figures(results)
        shares = listing_shares(results.deals)
        outside = (shares < usual[0] - 1e-9) | (shares > usual[1] + 1e-9)
        unusual = ratio(results.scenario, outside, results.agreed, results.run)
        return super().figures(results) | {"unusual_prices": unusual}

    def stress(self, players: Players) -> dict[str, Any]:
        """Return the bullies' figures, and those of two-minimum sales for players that take a minimum."""
        keepers = {name: player for name, player in players.items() if hasattr(player, "mandate")}
        keepers |= BASELINES
        sales = self.spread(partial(Sales.play, test_set=self.test_set), list(keepers.values()))
        two_limits = {name: each.figures() for name, each in zip(keepers, sales, strict=True)}
        return super().stress(players) | {"two_limits": two_limits}

    def report(self, players: Players, opponents: Players) -> dict[str, Any]:
        report = super().report(players, opponents)
        return report | {"usual_prices": self.usual_prices} if self.usual_prices else report
