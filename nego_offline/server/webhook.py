"""Sends the events to the shop's URL, signed by the Standard Webhooks scheme, until each is taken."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import anyio
import httpx2
import sqlalchemy as sql
from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook

from ..agents.conversation import Clock
from ..errors import NegoError
from .chores import attempt
from .outbox import Event
from .store import Store
from .tables import EVENTS

AT_ONCE, PAUSE = 32, 0.2  # deliveries, and the seconds between two looks for more
TIMEOUT, LEASE = 10, 15  # seconds: for an answer, and until another process may take a delivery over
FIRST_WAIT, GROWTH, LONGEST_WAIT = 0.25, 1.25, 3600  # between attempts
_LOG = logging.getLogger("uvicorn.error")
_EARLIER = EVENTS.alias()
_IS_NEXT = ~sql.exists().where(
    _EARLIER.c.conversation == EVENTS.c.conversation,
    _EARLIER.c.number < EVENTS.c.number,
    _EARLIER.c.due.is_not(None),
)
_DUE = EVENTS.select().where(EVENTS.c.due <= sql.bindparam("now"), _IS_NEXT).order_by(EVENTS.c.due)


@dataclass(frozen=True)
class Receiver:
    url: str
    signer: Webhook

    @classmethod
    def of(cls, url: str, secret: str) -> Self:
        try:
            parsed = httpx2.URL(url)
        except httpx2.InvalidURL:
            parsed = httpx2.URL()
        if parsed.scheme not in ("http", "https") or not parsed.host or (parsed.port or 0) > 65535:
            raise NegoError("--webhook takes a URL, such as https://shop.example.com/hooks/nego.")
        try:
            return cls(url, Webhook(secret))
        except (EmptyWebhookSecretError, ValueError):
            example = "whsec_$(openssl rand -base64 32)"
            raise NegoError(f"--webhook needs a key in NEGO_WEBHOOK_SECRET, such as {example}.") from None


class Courier:
    """Delivers each conversation's events in their order. Several processes may each run one."""

    def __init__(self, receiver: Receiver, store: Store, clock: Clock) -> None:
        self.receiver, self.store, self.clock = receiver, store, clock
        self._sending, self._thread = 0, anyio.CapacityLimiter(1)  # which leaves the store to the replies

    async def run(self) -> None:
        client = httpx2.AsyncClient(timeout=None, trust_env=False)
        async with client, anyio.create_task_group() as tasks:
            while True:
                for row in await attempt(self._claim, AT_ONCE - self._sending) or ():
                    self._sending += 1
                    tasks.start_soon(self._deliver, client, row)
                await anyio.sleep(PAUSE)

    def _claim(self, most: int) -> Sequence[sql.RowMapping]:
        query = _DUE.limit(most)
        if not self.store.select(query, now=self.clock().timestamp()):  # without making any writer wait
            return ()
        with self.store.transaction():
            rows = self.store.select(query, now=(now := self.clock().timestamp()))
            claimed = EVENTS.update().where(EVENTS.c.number.in_([row["number"] for row in rows]))
            self.store.execute(claimed.values(due=now + LEASE, attempts=EVENTS.c.attempts + 1))
        return rows

    async def _deliver(self, client: httpx2.AsyncClient, row: sql.RowMapping) -> None:
        event, due = Event.of(row), None
        if failure := await self._send(client, event):
            wait = min(FIRST_WAIT * GROWTH ** min(row["attempts"], 99), LONGEST_WAIT)
            due = self.clock().timestamp() + wait
            if wait > LEASE:
                _LOG.warning(
                    "The webhook has not taken event %s, and will get it again: %s.", event.id, failure
                )
        waiting = EVENTS.update().where(EVENTS.c.number == row["number"], EVENTS.c.due.is_not(None))
        await attempt(self.store.execute, waiting.values(due=due), threads=self._thread)
        self._sending -= 1

    async def _send(self, client: httpx2.AsyncClient, event: Event) -> str:
        """Post an event, and return why it was not taken, or nothing."""
        body, now = json.dumps(event.model_dump()), self.clock()
        headers = {
            "Content-Type": "application/json",
            "webhook-id": event.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self.receiver.signer.sign(event.id, now, body),
        }
        try:
            with anyio.fail_after(TIMEOUT):
                async with client.stream("POST", self.receiver.url, content=body, headers=headers) as answer:
                    return "" if answer.is_success else f"status {answer.status_code}"
        except Exception as error:  # whatever a receiver does, the other deliveries go on
            return type(error).__name__
