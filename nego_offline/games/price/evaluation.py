"""The evaluation of a sale, which adds the share of deals at prices that people seldom agree on."""

from functools import cached_property
from typing import Any

import numpy as np

from ...buffer.split import SELF_PLAY
from ...core.player import Players
from ...evaluation.evaluation import Evaluation
from ...evaluation.metrics import Results, ratio

USUAL_PERCENTILES = (5, 95)


class PriceEvaluation(Evaluation):
    @cached_property
    def usual_prices(self) -> list[float]:
        """The range of most logged training deals, as shares of the listing price; empty without any."""
        if self.buffer is None:
            return []
        dialogues = self.buffer.split("train").dialogues
        deals = dialogues["agreed"] & (dialogues["source"] != SELF_PLAY)
        shares = self.game.relative_prices(dialogues["scenario"][deals], dialogues["price"][deals])
        return np.percentile(shares, USUAL_PERCENTILES).tolist() if len(shares) else []

    def figures(self, results: Results) -> dict[str, Any]:
        if not (usual := self.usual_prices):
            return super().figures(results)
        outside = (results.price < usual[0] - 1e-9) | (results.price > usual[1] + 1e-9)
        return super().figures(results) | {"unusual_prices": ratio(results.scenario, outside, results.agreed)}

    def report(self, players: Players, opponents: Players) -> dict[str, Any]:
        report = super().report(players, opponents)
        return report | {"usual_prices": self.usual_prices} if self.usual_prices else report
