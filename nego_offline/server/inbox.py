"""The owner's list of conversations, with those that need a person on top."""

from typing import Any

import sqlalchemy as sql
from pydantic import BaseModel, Field

from ..talk.state import Status
from .responses import Summary
from .search import matching
from .store import SUMMARIES, Store
from .tables import CONVERSATIONS, KEPT

_COLUMNS = CONVERSATIONS.c
_NEEDS_A_PERSON = (_COLUMNS.needs_owner == sql.true()) | (_COLUMNS.status == "pending")


class Inbox(BaseModel):
    count: int = Field(description="Of all the conversations that need a person, whatever was searched.")
    waiting: list[Summary] = Field(description="Those that need a person, the longest waiting first.")
    others: list[Summary] = Field(description="The last changed first.")
    more: bool = Field(description="Whether a higher `limit` would give more.")


def inbox(store: Store, search: str, status: Status | None, limit: int) -> Inbox:
    wanted = matching(_COLUMNS.searched, search)
    query = SUMMARIES.where(KEPT, *wanted, *[_COLUMNS.status == status] * bool(status)).limit(limit + 1)
    needy = sql.select(_COLUMNS.number).where(_NEEDS_A_PERSON)

    def listed(condition: Any, *order: Any) -> list[Summary]:
        return list(map(Summary.of, store.select(query.where(condition).order_by(*order))))

    waiting = listed(_COLUMNS.number.in_(needy), _COLUMNS.updated, _COLUMNS.number)
    others = listed(~_NEEDS_A_PERSON, _COLUMNS.updated.desc(), _COLUMNS.number.desc())
    more = max(len(waiting), len(others)) > limit
    return Inbox(count=count_waiting(store), waiting=waiting[:limit], others=others[:limit], more=more)


def count_waiting(store: Store) -> int:
    return store.select(sql.select(sql.func.count().label("count")).where(_NEEDS_A_PERSON))[0]["count"]
