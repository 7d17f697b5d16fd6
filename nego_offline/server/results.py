"""Each model's figures over the stored conversations, with 95% intervals. The database does the sums."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sql
from pydantic import BaseModel, Field

from .record import FINISHED
from .store import Store
from .tables import AGENT, CONVERSATIONS

_MEASURES = {"payoff": (0, 10), "partner_payoff": (0, 10), "rating": (1, 5)}  # with their ranges
MONEY = {"revenue": (0, math.inf), "profit": (-math.inf, math.inf)}
_COLUMNS, _Z = CONVERSATIONS.c, 1.959964
Sums = dict[str, Any]


class Estimate(BaseModel):
    """A mean and its 95% interval. One conversation gives no ends."""

    mean: float
    low: float | None = None
    high: float | None = None
    count: int


class Money(BaseModel):
    """Money for each conversation that was begun. It is 0 without a deal, or once that is released."""

    currency: str
    shares: dict[str, float] | None = Field(description="Of the models that shared these customers.")
    conversations: int
    revenue: Estimate | None
    profit: Estimate | None = Field(description="Over the minimum, where there was one.")
    against: str | None = Field(None, description="The model with the largest share, if this is another.")
    revenue_gain: Estimate | None = Field(None, description="Over that model's, under the same shares.")
    profit_gain: Estimate | None = None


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
    money: list[Money]


def results(store: Store, listing: str | None = None) -> list[Result]:
    where = [] if listing is None else [_COLUMNS.listing == listing]
    counts = (
        sql.func.count().filter(_COLUMNS.status.in_(FINISHED)).label("finished"),
        sql.func.count().filter(_COLUMNS.status == "deal").label("deals"),
    )
    takings = sums(store, [*AGENT, "currency", "shares"], MONEY, [*where, _COLUMNS.currency.is_not(None)])
    found = []
    for row in sums(store, AGENT, _MEASURES, where, *counts):
        means = {name: mean(*powers(row, name), within=ends) for name, ends in _MEASURES.items()}
        money = [_money(own, takings) for own in takings if all(own[name] == row[name] for name in AGENT)]
        found.append(Result(**{**row, **means}, deal_rate=share(row["deals"], row["finished"]), money=money))
    return found


def sums(
    store: Store, by: Sequence[str], measures: Iterable[str], where: list[Any], *more: Any
) -> list[Sums]:
    """For each group, its conversations, and each measure's count, sum and sum of squares."""
    group, figures = [_COLUMNS[name] for name in by], [sql.func.count().label("begun"), *more]
    for name in measures:
        cell = _COLUMNS[name]
        summed = sql.func.count(cell), sql.func.sum(cell), sql.func.sum(cell * cell)
        figures += [each.label(f"{name} {power}") for power, each in enumerate(summed)]
    query = sql.select(*group, *figures).where(*where).group_by(*group).order_by(*group)
    return list(map(dict, store.select(query)))


def powers(row: Sums, name: str) -> tuple[int, float, float]:
    return row[f"{name} 0"], row[f"{name} 1"], row[f"{name} 2"]


def _money(own: Sums, everyone: list[Sums]) -> Money:
    figures: dict[str, Any] = {name: mean(*powers(own, name), within=ends) for name, ends in MONEY.items()}
    if shares := json.loads(own["shares"] or "null"):
        trial = [
            each
            for each in everyone
            if (each["currency"], each["shares"]) == (own["currency"], own["shares"])
        ]
        if (usual := max(trial, key=lambda each: shares[each["model"]])) is not own:
            figures["against"] = usual["model"]
            figures |= {f"{name}_gain": difference(powers(own, name), powers(usual, name)) for name in MONEY}
    return Money(currency=own["currency"], shares=shares, conversations=own["begun"], **figures)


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
    arm = stdtrit(count - 1, 0.975) * math.sqrt(_variance(count, total, squares))
    return Estimate(
        mean=centre, low=max(centre - arm, within[0]), high=min(centre + arm, within[1]), count=count
    )


def difference(own: tuple[int, float, float], other: tuple[int, float, float]) -> Estimate | None:
    """The first mean less the second, with Welch's interval. Each is given as for `mean`."""
    from scipy.special import stdtrit

    if not (own[0] and other[0]):
        return None
    centre = own[1] / own[0] - other[1] / other[0]
    if min(own[0], other[0]) < 2 or not (variance := _variance(*own) + _variance(*other)):
        return Estimate(mean=centre, count=own[0])
    freedom = variance**2 / sum(_variance(*each) ** 2 / (each[0] - 1) for each in (own, other))
    arm = stdtrit(freedom, 0.975) * math.sqrt(variance)
    return Estimate(mean=centre, low=centre - arm, high=centre + arm, count=own[0])


def _variance(count: int, total: float, squares: float) -> float:
    """Of the mean."""
    return max(squares - total**2 / count, 0) / (count - 1) / count
