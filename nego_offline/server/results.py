"""Each model's figures over the stored conversations, with 95% intervals. The database does the sums."""

import math
from typing import Any

import sqlalchemy as sql
from pydantic import BaseModel, Field

from .database import CONVERSATIONS
from .record import FINISHED
from .store import Store

_MEASURES = {"payoff": (0, 10), "partner_payoff": (0, 10), "rating": (1, 5)}  # with their ranges
_Z = 1.959964


class Estimate(BaseModel):
    """A mean and its 95% interval. One conversation gives no ends."""

    mean: float
    low: float | None = None
    high: float | None = None
    count: int


class Result(BaseModel):
    game: str
    model: str
    checksum: str = Field(description="Of the model's files: one that was trained again has its own row.")
    study: bool
    begun: int
    finished: int
    deal_rate: Estimate | None = Field(description="Of the finished conversations, as are the rest.")
    payoff: Estimate | None
    partner_payoff: Estimate | None
    rating: Estimate | None


def results(store: Store) -> list[Result]:
    columns, count, total = CONVERSATIONS.c, sql.func.count, sql.func.sum
    group = columns.study, columns.game, columns.model, columns.checksum
    sums: list[Any] = [
        count().label("begun"),
        count().filter(columns.status.in_(FINISHED)).label("finished"),
        count().filter(columns.status == "deal").label("deals"),
    ]
    for name in _MEASURES:
        cell = columns[name]
        sums += [count(cell).label(f"{name} 0"), total(cell).label(f"{name} 1")]
        sums.append(total(cell * cell).label(f"{name} 2"))
    found = []
    for row in store.select(sql.select(*group, *sums).group_by(*group).order_by(*group)):
        means = {
            name: mean(*(row[f"{name} {power}"] for power in range(3)), within=ends)
            for name, ends in _MEASURES.items()
        }
        found.append(Result(**{**row, **means, "deal_rate": share(row["deals"], row["finished"])}))
    return found


def share(hits: int, count: int) -> Estimate | None:
    """Wilson's interval, which holds for few conversations, and for all or none."""
    if not count:
        return None
    centre = (hits + _Z**2 / 2) / (count + _Z**2)
    arm = _Z * math.sqrt(hits * (count - hits) / count + _Z**2 / 4) / (count + _Z**2)
    return Estimate(mean=hits / count, low=max(centre - arm, 0), high=min(centre + arm, 1), count=count)


def mean(count: int, total: float, squares: float, *, within: tuple[float, float]) -> Estimate | None:
    """Student's interval, cut to the measure's range."""
    from scipy.special import stdtrit  # too slow to import before the first reply

    if count < 2:
        return Estimate(mean=total, count=1) if count else None
    centre = total / count
    arm = stdtrit(count - 1, 0.975) * math.sqrt(max(squares - total * centre, 0) / (count - 1) / count)
    return Estimate(
        mean=centre, low=max(centre - arm, within[0]), high=min(centre + arm, within[1]), count=count
    )
