"""The money of the conversations outside studies: in total, and by day, model, category and listing."""

import heapq
from datetime import date, timedelta
from typing import Any

import sqlalchemy as sql
from pydantic import BaseModel, Field

from .results import MONEY, Estimate, Sums, mean, powers, sums
from .store import Store
from .tables import CONVERSATIONS

MOST_GROUPS = 20  # of a kind: those with the most revenue
_COLUMNS, _LEDGER, _GROUPS = CONVERSATIONS.c, ("currency", "role"), ("model", "category", "listing")


class Takings(BaseModel):
    name: str | None = Field(description="Null for the conversations without one.")
    conversations: int
    deals: int = Field(description="Without those whose unit was released.")
    revenue: float = Field(description="The sum of the deals' prices.")
    profit: float | None = Field(description="What they were better than the minimum, where there was one.")
    each: Estimate | None = Field(description="The revenue for each conversation.")


class Ledger(BaseModel):
    """The conversations in one currency and role. A buyer's revenue is what it spent."""

    currency: str
    role: str
    total: Takings
    day: list[Takings] = Field(description="By the day, in UTC, of the deal or else of the last message.")
    model: list[Takings]
    category: list[Takings]
    listing: list[Takings]


def sales(store: Store, today: date, days: int | None) -> list[Ledger]:
    recent = [_COLUMNS.day > str(today - timedelta(days))] if days else []
    where = [_COLUMNS.study == sql.false(), _COLUMNS.currency.is_not(None), *recent]
    deals = sql.func.count().filter(_COLUMNS.revenue > 0).label("deals")
    totals = sums(store, _LEDGER, MONEY, where, deals)
    by = {name: sums(store, [*_LEDGER, name], MONEY, where, deals) for name in ("day", *_GROUPS)}

    def ledger(total: Sums) -> Ledger:
        def own(name: str) -> list[Sums]:
            return [row for row in by[name] if all(row[key] == total[key] for key in _LEDGER)]

        most = {name: heapq.nlargest(MOST_GROUPS, own(name), _revenue) for name in _GROUPS}
        groups: dict[str, Any] = {
            name: [_takings(row, row[name]) for row in rows]
            for name, rows in (most | {"day": own("day")}).items()
        }
        return Ledger(
            currency=total["currency"], role=total["role"] or "", total=_takings(total, None), **groups
        )

    return list(map(ledger, sorted(totals, key=lambda total: -total["begun"])))


def _revenue(row: Sums) -> float:
    return powers(row, "revenue")[1] or 0


def _takings(row: Sums, name: str | None) -> Takings:
    return Takings(
        name=name,
        conversations=row["begun"],
        deals=row["deals"],
        revenue=_revenue(row),
        profit=powers(row, "profit")[1],
        each=mean(*powers(row, "revenue"), within=MONEY["revenue"]),
    )
