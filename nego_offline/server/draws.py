"""A customer's private draws. They follow from a secret key, so they repeat and cannot be guessed."""

import hmac
import json
import secrets
from bisect import bisect
from collections.abc import Mapping
from itertools import accumulate

from .store import Store
from .tables import KEY

_RANGE = 2**64


def key_of(store: Store) -> str:
    """The store's key, which is made on its first use."""
    with store.transaction():
        if not store.select(KEY.select()):
            store.execute(KEY.insert().values(key=secrets.token_hex(32)))
        return store.select(KEY.select())[0]["key"]


def draw(key: str, *about: str | None) -> int:
    return int.from_bytes(hmac.digest(key.encode(), json.dumps(about).encode(), "sha256")[:8])


def draw_model(key: str, customer: str | None, shares: Mapping[str, float]) -> str:
    """A model by its share. A customer gets the same one wherever the shares are the same."""
    place = secrets.randbelow(_RANGE) if customer is None else draw(key, customer)
    *ends, _ = accumulate(shares.values())
    return list(shares)[bisect(ends, place / _RANGE)]
