"""Lets a page's request wait for a conversation to change, in this process or in any other."""

from collections import Counter
from time import monotonic

import anyio
import sqlalchemy as sql

from .store import Store
from .tables import CONVERSATIONS
from .web import work

# A browser has six connections to a site. A short wait leaves them free, and shows a lost one soon.
LONGEST_WAIT, LOOK_EVERY = 2, 0.1  # seconds
_COLUMNS = CONVERSATIONS.c
_REVISIONS = sql.select(*_COLUMNS["id", "revision"]).where(
    _COLUMNS.id.in_(sql.bindparam("ids", expanding=True))
)


class Watcher:
    """However many wait, it asks the store once in each round."""

    def __init__(self, store: Store) -> None:
        self._store, self._watched = store, Counter[str]()
        self._revisions, self._looked = dict[str, int](), 0.0

    async def until_changed(self, column: str, key: str, seen: int | None) -> None:
        """Wait while the conversation with that "id" or "secret" has the revision that was seen, if any."""
        if seen is None:
            return
        id = await work(self._store.id_of, column, key)
        self._watched[id] += 1
        try:
            with anyio.move_on_after(LONGEST_WAIT):
                while self._revisions.get(id, seen) <= seen:
                    await anyio.sleep(LOOK_EVERY / 2)
                    await self._look()
        finally:
            self._watched -= Counter([id])

    async def _look(self) -> None:
        if monotonic() - self._looked >= LOOK_EVERY:
            self._looked, ids = monotonic(), list(self._watched)
            rows = await work(lambda: self._store.select(_REVISIONS, ids=ids))
            self._revisions = {row["id"]: row["revision"] for row in rows}
