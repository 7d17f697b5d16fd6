"""How a sale is shown to people."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from ...core.bargaining import NO_OFFER
from ...core.game import Array
from ...core.presenter import Columns
from ...display import Table, cell
from ...evaluation.metrics import with_margin
from ..bargaining.presenter import BargainingPresenter
from .game import LISTING, SELLER, SHARES, TARGET, PriceGame, listing_shares


class PricePresenter(BargainingPresenter[PriceGame]):
    about = "A seller and a buyer haggle over the price of one listed item."
    points_are = (
        "out of 10, and not money: a seller gets 10 at the listing price and 0 at the buyer's target, or in "
        "a shop at its own cost. A buyer gets 10 at its target and 0 at the listing price"
    )
    glossary = BargainingPresenter.glossary | {
        "role": "Whether that side sells or buys.",
        "listing price": "The advertised price, which both sides know.",
        "target": "The price that the side hopes for. The seller does not see the buyer's.",
    }
    hidden_metrics = "pareto_optimal", "welfare"  # a price only divides the pie
    episode_columns: ClassVar = {"title": "title", "price": "price"}

    def brief(self, scenario: Array, seat: int) -> dict[str, Any]:
        brief = self.brief_of(scenario, seat)
        return {"role": brief.role, "listing price": brief.listing_price, "target": brief.target}

    def brief_table(self, scenarios: Array, seats: Array, titles: Array) -> Columns:
        selling, listing = scenarios[:, SELLER] == seats, scenarios[:, LISTING]
        roles = np.array(["buyer", "seller"], object)[selling.astype(int)]
        targets = np.where(selling, listing, scenarios[:, TARGET])
        return {"role": roles, "listing_price": listing, "target": targets}

    def prices(self, scenarios: Array, offers: Array) -> Array:
        prices = self.game.prices(scenarios)[np.arange(len(offers)), offers]
        return np.where(offers == NO_OFFER, np.nan, prices)

    def terms(self, offer: int, price: float) -> str:
        return cell(float(price)) if np.isfinite(price) else ""

    def demands(self, scenarios: Array, seats: Array, moves: Array) -> tuple[Array, str]:
        offers = self.game.offers[moves]
        return np.where(offers == NO_OFFER, np.nan, 100 * SHARES[offers]), "price, in % of the listing"

    def curves(self, scenarios: Array, seats: Array, agreed: Array) -> Columns:
        return self.roles(scenarios, seats)

    def roles(self, scenarios: Array, seats: Array) -> Columns:
        return {"seller": scenarios[:, SELLER] == seats, "buyer": scenarios[:, SELLER] != seats}

    def earnings(self, episodes: Columns) -> tuple[Array, str]:
        """A seller's price less its minimum, or a buyer's saving on its budget or else on the listing."""
        scenarios, seats = episodes["scenario"], episodes["seat"]
        selling, limits = scenarios[:, SELLER] == seats, episodes["limits"][np.arange(len(seats)), seats]
        limits = np.where(np.isnan(limits), np.where(selling, self.game.usual_cost, -1), limits)
        gains = np.where(selling, 1, -1) * episodes["price"] - limits * scenarios[:, LISTING]
        word = "saving" if not selling.all() else "profit" if limits.any() else "revenue"
        return np.where(episodes["agreed"], gains, 0), word

    def plot_deals(self, axes: Any, deals: Columns) -> str:
        shares = 100 * listing_shares(deals)
        axes.hist(shares.clip(0, 130), np.arange(-2.5, 135, 5).tolist(), rwidth=0.9)
        axes.set(xlabel="price, in % of the listing", ylabel="deals")
        axes.locator_params("y", integer=True)
        return "A bar counts the deals at about that share of the listing price. Any over 130% count at 130."

    def more_tables(self, report: Mapping[str, Any]) -> list[Table]:
        if not (players := report.get("two_limits")):
            return []
        header = ["player", *(name.replace("_", " ") for name in next(iter(players.values())))]
        rows = [[name, *map(with_margin, figures.values())] for name, figures in players.items()]
        note = "The surplus is the budget less the cost. Its share is the mean of each sale's, or of it all."
        return [Table("With a private cost and a private budget, against hagglers:", header, rows, note)]

    def legend(self, report: Mapping[str, Any]) -> str:
        if not (usual := report.get("usual_prices")):
            return ""
        prices = f"{usual[0]:.0%} to {usual[1]:.0%} of the listing price"
        source = "the 5th to 95th\npercentile of the training split's own deals"
        return f"Unusual prices: the share of deals outside {prices}, {source}."
