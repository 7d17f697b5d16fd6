"""Figures for Prometheus. Those of requests are this process's, and the rest are the whole store's."""

from collections.abc import Iterator
from time import perf_counter
from typing import get_args

import sqlalchemy as sql
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..talk.state import Status
from .inbox import count_waiting
from .store import Store
from .tables import CONVERSATIONS, EVENTS

METHODS = "GET", "HEAD", "POST", "PUT", "DELETE"


class StoreFigures(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[GaugeMetricFamily]:
        up = "nego_store_up", "Whether the store could be read."
        status, count = CONVERSATIONS.c.status, sql.func.count().label("count")
        try:
            counts = {
                row["status"]: row["count"]
                for row in self._store.select(sql.select(status, count).group_by(status))
            }
            (unsent,) = self._store.select(sql.select(count).where(EVENTS.c.due.is_not(None)))
            waiting = count_waiting(self._store)
        except sql.exc.SQLAlchemyError:  # the other figures are most wanted just then
            yield GaugeMetricFamily(*up, 0)
            return
        yield GaugeMetricFamily(*up, 1)
        by_status = GaugeMetricFamily("nego_conversations", "The stored conversations.", labels=["status"])
        for name in get_args(Status):
            by_status.add_metric([name], counts.get(name, 0))
        yield by_status
        yield GaugeMetricFamily("nego_conversations_waiting", "Those that need a person.", waiting)
        yield GaugeMetricFamily(
            "nego_events_undelivered", "Events that no webhook has taken.", unsent["count"]
        )


def registry_of(store: Store) -> CollectorRegistry:
    ProcessCollector(registry=(registry := CollectorRegistry()))
    registry.register(StoreFigures(store))
    return registry


class Measured:
    """Counts and times requests by their route's pattern, never their path, which may be a partner's key."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app, labels = app, ["method", "route"]
        self._requests = Counter("nego_requests", "Requests.", [*labels, "status"], registry=registry)
        self._seconds = Histogram("nego_request_seconds", "The time to answer.", labels, registry=registry)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            method = scope["method"] if scope["method"] in METHODS else "other"
            labels = method, getattr(scope.get("route"), "path", "other")
            self._requests.labels(*labels, status).inc()
            if b"seen=" not in scope["query_string"]:  # such a request waits on purpose
                self._seconds.labels(*labels).observe(perf_counter() - began)
