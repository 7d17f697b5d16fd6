"""Erases conversations. A row keeps its outcome, so that stock and results stay right, and nothing else."""

import json
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sql

from .outbox import IMPERSONAL
from .record import FINISHED, moment
from .refusals import NotFound
from .store import Store
from .tables import CONVERSATIONS, EVENTS, KEPT, STARTS

_COLUMNS = CONVERSATIONS.c
_ERASED = {
    **dict.fromkeys(("title", "created", "updated"), ""),
    **dict.fromkeys(("customer", "code", "standing", "searched")),
    "secret": _COLUMNS.id,
    "contents": "{}",
    "needs_owner": False,
    "revision": _COLUMNS.revision + 1,
    "status": sql.case((_COLUMNS.status.in_(FINISHED), _COLUMNS.status), else_="expired"),
    "payoff": sql.func.coalesce(_COLUMNS.payoff, 0),
    "due": sql.case((_COLUMNS.sale == "held", _COLUMNS.due)),
}
_SCRUB = EVENTS.update().where(EVENTS.c.number == sql.bindparam("which"))


def erase_conversation(store: Store, id: str) -> None:
    if not store.select(sql.select(_COLUMNS.id).filter_by(id=id)):
        raise NotFound("There is no such conversation.")
    _erase(store, _COLUMNS.id == id)


def erase_customer(store: Store, customer: str) -> None:
    _erase(store, _COLUMNS.customer == customer)


def erase_old(store: Store, now: datetime, days: float) -> None:
    """Erase what has not changed for so many days, unless it holds a unit."""
    is_old = sql.and_(_COLUMNS.updated > "", _COLUMNS.updated < moment(now - timedelta(days)))
    condition = is_old & _COLUMNS.sale.is_distinct_from("held")
    if store.select(sql.select(_COLUMNS.id).where(condition).limit(1)):
        _erase(store, condition)


def _erase(store: Store, condition: Any) -> None:
    """It compacts even if no row was left to erase, which completes an erasure that was cut off."""
    with store.transaction(at_length=True):
        ids = sql.select(_COLUMNS.id).where(condition, KEPT)
        events = store.select(sql.select(*EVENTS.c["number", "data"]).where(EVENTS.c.conversation.in_(ids)))
        store.execute(_SCRUB, [{"which": each["number"], "data": _scrubbed(each["data"])} for each in events])
        store.execute(STARTS.delete().where(STARTS.c.conversation.in_(ids)))
        store.execute(CONVERSATIONS.update().where(condition, KEPT).values(_ERASED))
    store.compact()


def _scrubbed(data: str) -> str:
    return json.dumps({name: value for name, value in json.loads(data).items() if name in IMPERSONAL})
