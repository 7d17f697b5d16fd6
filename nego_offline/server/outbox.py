"""Events for the shop's own programs. Each is stored in the transaction of the change that it tells of."""

import json
import secrets
from collections.abc import Iterator, Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from ..core.turn import PERSON
from ..talk.events import PartnerSpoke, Reason
from ..talk.state import State
from .record import Record
from .store import Store
from .tables import EVENTS

Type = Literal["deal", "no_deal", "expired", "pending", "withdrawn", "person", "message", "sold", "released"]
News = tuple[Type, dict[str, Any]]
FOR_A_PERSON = "person", "message"
IMPERSONAL = "listing", "deal", "held_until"  # what an event keeps when its conversation is erased
CURSOR = r"^[0-9]{1,10}(-[0-9a-f]+)?$"


class Event(BaseModel):
    id: str
    type: Type
    timestamp: str
    conversation: str
    data: dict[str, Any]

    @classmethod
    def of(cls, row: Any) -> Self:
        id = f"{row['number']:010d}-{row['tag']}"  # a store that is restored gives its numbers out again
        return cls(**{**row, "id": id, "timestamp": row["time"], "data": json.loads(row["data"])})


class Events(BaseModel):
    events: list[Event]
    next: str = Field(description="Give it as `after` to get what follows. It is never null.")


def news(before: State, after: State) -> Iterator[News]:
    """What a change of a talk has to tell."""
    added = after.events[len(before.events) :]
    will_be_read = any(getattr(event, "reason", None) == Reason.WAITING for event in added)
    for event in added:
        if isinstance(event, PartnerSpoke) and event.turn.intent == PERSON:
            yield "person", {"text": event.turn.text}
        elif isinstance(event, PartnerSpoke) and (before.done or before.taken_over or will_be_read):
            yield "message", {"text": event.turn.text}
    if after.done and not before.done:
        status: Any = after.status
        yield status, {} if after.deal is None else {"deal": after.deal}
    elif after.pending is not None and after.were_pending != before.were_pending:
        yield "pending", {"deal": after.pending}
    elif after.pending is None and before.pending is not None:
        yield "withdrawn", {}


def append(store: Store, record: Record, time: str, told: Sequence[News]) -> None:
    """Add events, within a transaction: only there are they numbered in the order in which they commit."""
    about = {"listing": record.listing, "customer": record.customer, "metadata": record.metadata}
    for kind, data in told:
        held = {"held_until": record.due} if kind == "deal" and record.sale else {}
        row = {"tag": secrets.token_hex(6), "type": kind, "conversation": record.id, "time": time}
        store.execute(
            EVENTS.insert(), row | {"data": json.dumps(about | data | held), "attempts": 0, "due": 0}
        )


def read(store: Store, after: str, limit: int) -> Events:
    last = min(int(after.partition("-")[0]), 2**31 - 1)
    query = EVENTS.select().where(EVENTS.c.number > last).order_by(EVENTS.c.number).limit(limit)
    events = list(map(Event.of, store.select(query)))
    return Events(events=events, next=events[-1].id if events else after)
