"""The table in a sale."""

from dataclasses import dataclass

from ....core.context import Context


@dataclass(frozen=True)
class PriceContext(Context[float]):
    listing: float
    seller: int  # which speaker
    title: str = ""

    @property
    def asking(self) -> float:
        return self.offers[self.seller] or self.listing

    @property
    def bid(self) -> float | None:
        return self.offers[1 - self.seller]

    def role(self, speaker: int) -> str:
        return "seller" if speaker == self.seller else "buyer"
