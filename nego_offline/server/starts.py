"""The idempotency keys of requests that start a conversation. Other keys lie in their conversation."""

import hashlib
from typing import NamedTuple, Self

from .refusals import Invalid
from .requests import Request
from .responses import Summary
from .store import Store
from .tables import STARTS


class Started(NamedTuple):
    summary: Summary
    is_new: bool = True


class StartKey(NamedTuple):
    key: str
    asked: str

    @classmethod
    def of(cls, sender: str, once: str | None, body: Request) -> Self | None:
        """Each sender has keys of its own, or a visitor who guessed one would get another's link."""
        scoped = f"{sender} {type(body).__name__} {once}"
        return cls(hashlib.sha256(scoped.encode()).hexdigest(), body.checksum) if once else None


def earlier(store: Store, key: StartKey | None) -> Started | None:
    if not (key and (rows := store.select(STARTS.select().filter_by(key=key.key)))):
        return None
    if rows[0]["asked"] != key.asked:
        raise Invalid("This Idempotency-Key was used for another request.")
    return Started(Summary.model_validate_json(rows[0]["answer"]), rows[0]["is_new"])


def remember(store: Store, key: StartKey | None, started: Started) -> Started:
    """Store the answer, in the transaction that found no `earlier` one."""
    if key:
        answer = {"conversation": started.summary.id, "answer": started.summary.model_dump_json()}
        store.execute(STARTS.insert(), key._asdict() | answer | {"is_new": started.is_new})
    return started
