"""Whether the store can be written."""

from threading import Lock

import anyio
import sqlalchemy as sql

from .refusals import Unavailable
from .store import Store
from .tables import CONVERSATIONS, SCHEMA

PATIENCE = 3  # seconds
_TRYING = Lock()  # so that checks of a stuck store hold one connection between them


async def require_writable(store: Store) -> None:
    """It takes a thread of its own, as those of the replies may all be waiting."""
    with anyio.move_on_after(PATIENCE):
        if await anyio.to_thread.run_sync(_write, store, abandon_on_cancel=True):
            return
    raise Unavailable(f"The store could not be written within {PATIENCE} seconds.")


def _write(store: Store) -> bool:
    if not _TRYING.acquire(timeout=PATIENCE):
        return False
    try:
        with store.transaction():
            store.execute(CONVERSATIONS.update().where(sql.false()).values(revision=0))
            for step in (1, -1):  # SQLite would not write an unchanged row
                store.execute(SCHEMA.update().values(version=SCHEMA.c.version + step))
    finally:
        _TRYING.release()
    return True
