"""A sale on the server's pages."""

import numpy as np

from ...core.form import FACTS, FULL_SCORE, Control, Entry, Form
from .brief import PriceBrief
from .game import seller_payoff

_SELLER, _BUYER = {"role": "seller"}, {"role": "buyer"}


class PriceForm(Form):
    brief: PriceBrief
    about = "It haggles over one price, as the seller or the buyer."
    entries = (
        Entry("choice", "role", "Your side", choices=("seller", "buyer")),
        Entry("text", "title", "What is for sale"),
        Entry("number", "listing_price", "Listing price", required=True),
        Entry("text", "currency", "Currency", "A sign or a code. By default $."),
        Entry("number", "target", "Price that you hope to pay", required=True, when=_BUYER),
        Entry("limit", "minimum", "Lowest price", "By default, half the listing price.", when=_SELLER),
        Entry("limit", "minimum", "Highest price", "By default, the listing price.", when=_BUYER),
        FACTS,
        Entry("pairs", "context", "Context", "What your model goes by, such as category.", advanced=True),
        Entry("number", "stock", "Units left", "By default, no limit.", advanced=True, when=_SELLER),
    )

    @property
    def title(self) -> str:
        return self.brief.title or f"An item at {self.in_words(self.brief.listing_price)}"

    def controls(self) -> list[Control]:
        return [Control("", "Price", unit=self.brief.currency)]

    def cells(self, offer: float) -> dict[str, list[str]]:
        return {"": [self.in_words(offer)]}

    def amount(self, offer: float) -> float:
        return offer

    def in_words(self, amount: float) -> str:
        return self.brief.describe(amount)

    def limit(self, minimum: float | None) -> float:
        return abs(self.brief.floor(minimum))

    def terms_in_words(self, minimum: float | None) -> str:
        return f"Listed at {self.in_words(self.brief.listing_price)}. {super().terms_in_words(minimum)}"

    def score(self, offer: float) -> float:
        """Score a deal. A seller's scale starts at a price of 0, as it cannot know the buyer's target."""
        brief = self.brief
        target = 0 if brief.selling else brief.target or 0
        share = float(seller_payoff(np.array(offer), np.array(target), brief.listing_price))
        return FULL_SCORE * (share if brief.selling else 1 - share)

    def goal(self) -> str:
        brief, listed = self.brief, self.brief.listing_price
        aim, best, worst = "Sell for as much", listed, 0.0
        if not brief.selling:
            aim, best, worst = "Pay as little", brief.target or listed, listed
        prices = best, round((best + worst) / 2, 2), worst
        scale = ", ".join(f"{self.score(price):.0f} at {self.in_words(price)}" for price in prices)
        return f"{brief.introduction()}\n{aim} as you can. Your points follow the price: {scale}."
