"""A log-linear scorer of a message's candidate readings.

A reading has one or more derivations, such as a yes in the first clause or in the second. A derivation is a
few parts, and a part is a bag of features. Features are stored as hashes, not as anyone's words.
"""

import math
import struct
import zlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import accumulate, repeat
from typing import Any, cast

import numpy as np

from ..core.game import Array

Weights = dict[int, float]  # by a feature's hash
Part = bytes  # its features' hashes, packed: quick to join, to look up and to keep
Reading = tuple[str, Hashable]  # "accept", "reject", "quit" or "talk" with None, or "propose" with an offer
YES, NO, QUIT, TALK = (cast(Reading, (act, None)) for act in ("accept", "reject", "quit", "talk"))
_WIDTH = 4  # bytes in a hash
_LOW_BITS = 13


def offering(offer: Any) -> Reading:
    return "propose", tuple(offer.items()) if isinstance(offer, Mapping) else offer


def offer_in(reading: Reading) -> Any:
    return dict(reading[1]) if isinstance(reading[1], tuple) else reading[1]


def encoded(features: Iterable[str]) -> list[bytes]:
    """Features in the form that `Candidates.part` takes. One that is named twice counts once."""
    return "\0".join(dict.fromkeys(features)).encode(errors="replace").split(b"\0")


def hashed(label: str, features: Sequence[bytes]) -> Part:
    """A part: the label's own feature, and then the others, which have other weights under each label."""
    salt = zlib.crc32(label.encode())
    return struct.pack(f"{len(features) + 1}I", salt, *map(zlib.crc32, features, repeat(salt)))


def piece(label: str, features: Iterable[str]) -> bytes:
    """More features, to add to the end of a part with that label."""
    return hashed(label, encoded(features))[_WIDTH:]


def unpacked(parts: Sequence[Part]) -> tuple[Array, list[int]]:
    """All the parts' features, and where each part starts among them, and the last one ends."""
    return np.frombuffer(b"".join(parts), np.uint32), [0, *accumulate(len(part) // _WIDTH for part in parts)]


class HashIndex:
    """A faster `searchsorted`: hashes are spread evenly, so the high bits nearly always tell the place."""

    def __init__(self, ordered: Array) -> None:
        self._ordered = ordered
        sizes = np.bincount(ordered >> _LOW_BITS, minlength=2 ** (32 - _LOW_BITS))
        self._firsts = (sizes.cumsum() - sizes).astype(np.int32)

    def places(self, hashes: Array) -> Array:
        """Where each hash is or would be. None may be past the last."""
        at = self._firsts.take(hashes >> _LOW_BITS)
        (later,) = (self._ordered.take(at) < hashes).nonzero()
        at[later] = self._ordered.searchsorted(hashes[later])
        return at


class WeightTable:
    """Weights, arranged so that all of a message's features are looked up at once."""

    def __init__(self, weights: Weights) -> None:
        weights = {2**32 - 1: 0.0} | weights  # so that no hash is past the last
        order = (features := np.fromiter(weights, np.uint32)).argsort()
        self._features, self._weights = features[order], np.fromiter(weights.values(), float)[order]
        self._index = HashIndex(self._features)

    def scores(self, parts: Sequence[Part]) -> list[float]:
        features, starts = unpacked(parts)
        at = self._index.places(features)
        weights = np.where(self._features.take(at) == features, self._weights.take(at), 0.0)
        return np.add.reduceat(weights, starts[:-1]).tolist()


class Candidates:
    """The readings that a message might have."""

    def __init__(self) -> None:
        self.parts: list[Part] = []
        self.derivations: list[tuple[Reading, tuple[int, ...]]] = []

    def part(self, label: str, features: Sequence[bytes]) -> int:
        return self.place(hashed(label, features))

    def place(self, part: Part) -> int:
        """Add a part, and return its number."""
        self.parts.append(part)
        return len(self.parts) - 1

    def add(self, reading: Reading, *parts: int) -> None:
        self.derivations.append((reading, parts))

    def chances(self, weights: WeightTable) -> dict[Reading, float]:
        of_part = weights.scores(self.parts).__getitem__
        scores = [sum(map(of_part, parts)) for _, parts in self.derivations]
        best, odds = max(scores), defaultdict[Reading, float](float)
        for (reading, _), score in zip(self.derivations, scores, strict=True):
            odds[reading] += math.exp(score - best)
        total = sum(odds.values())
        return {reading: each / total for reading, each in odds.items()}


def as_arrays(weights: Weights) -> dict[str, Array]:
    """The stored form of weights."""
    features = sorted(weights)
    return {
        "features": np.array(features, np.uint32),
        "weights": np.array([weights[feature] for feature in features], np.float16),
    }


def from_arrays(arrays: Mapping[str, Array]) -> Weights:
    return dict(zip(arrays["features"].tolist(), arrays["weights"].tolist(), strict=True))
