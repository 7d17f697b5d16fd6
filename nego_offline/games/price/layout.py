"""The columns of a sale in users' logs."""

import re
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ...core.corpus import Facts, Layout, Unusable
from ...core.game import Array
from ...errors import NegoError
from ...logs.rows import read_number, shared_fact
from .brief import ROLES, PriceBrief
from .game import PriceGame

MAX_MARKUP = 10  # beyond it, a final price is in other units or mistyped


class SaleLayout(Layout):
    needs = "role, listing_price, target and final_price for a sale"
    columns = ("role", "listing_price", "target", "final_price")

    @classmethod
    def find(cls, columns: Sequence[str]) -> Self | None:
        return cls() if {"listing_price", "final_price"} & set(columns) else None

    def value(self, column: str, cell: str, decimal_commas: bool) -> Any:
        if column != "role":
            if decimal_commas and re.fullmatch(r"\D*[1-9]\d{0,2}\.\d{3}\D*", cell):
                raise ValueError("could have a decimal point or a thousands mark; write it without the mark")
            return read_number(
                re.sub(r"^(US|USD|EUR|GBP)? ?[$\u20ac\u00a3]?|([$\u20ac\u00a3]|USD|EUR|GBP)$", "", cell)
            )
        if cell.lower() not in ROLES:
            raise ValueError("is neither buyer nor seller")
        return cell.lower()

    def read(self, sides: Sequence[Facts]) -> tuple[Array, Any]:
        roles = [side.get("role") for side in sides]
        if set(roles) != set(ROLES):
            raise Unusable("the speakers are not a buyer and a seller")
        listing, deal = shared_fact(sides, "listing_price"), shared_fact(sides, "final_price")
        try:
            brief = PriceBrief("buyer", listing, sides[roles.index("buyer")].get("target"))
        except NegoError:
            raise Unusable("no listing price, or no buyer's target below it") from None
        if deal is not None and not 0 < deal <= MAX_MARKUP * listing:
            raise Unusable(f"a final price that is not above 0, or over {MAX_MARKUP} times the listing")
        return np.array([listing, brief.target, roles.index("seller")], float), deal

    def game(self, scenarios: Array) -> PriceGame:
        return PriceGame()
