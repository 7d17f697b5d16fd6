"""A log-linear scorer of a message's candidate readings.

A reading has one or more derivations, such as a yes in the first clause or in the second. A derivation is a
few parts, and a part is a bag of features. Features are stored as hashes, not as anyone's words.
"""

import math
import zlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import repeat
from typing import Any, cast

import numpy as np

from ..core.game import Array

Weights = dict[int, float]  # by a feature's hash
Reading = tuple[str, Hashable]  # "accept", "reject", "quit" or "talk" with None, or "propose" with an offer
YES, NO, QUIT, TALK = (cast(Reading, (act, None)) for act in ("accept", "reject", "quit", "talk"))


def offering(offer: Any) -> Reading:
    return "propose", tuple(offer.items()) if isinstance(offer, Mapping) else offer


def offer_in(reading: Reading) -> Any:
    return dict(reading[1]) if isinstance(reading[1], tuple) else reading[1]


def encoded(features: Iterable[str]) -> list[bytes]:
    """Features in the form that `Candidates.part` takes. One that is named twice counts once."""
    return "\0".join(dict.fromkeys(features)).encode(errors="replace").split(b"\0")


def hashed(label: str, features: Iterable[bytes]) -> list[int]:
    """A part. A feature has a weight of its own under each label."""
    salt = zlib.crc32(label.encode())
    return [salt, *map(zlib.crc32, features, repeat(salt))]


class Candidates:
    """The readings that a message might have."""

    def __init__(self) -> None:
        self.parts: list[list[int]] = []
        self.derivations: list[tuple[Reading, tuple[int, ...]]] = []

    def part(self, label: str, features: Iterable[bytes]) -> int:
        return self.place(hashed(label, features))

    def place(self, part: list[int]) -> int:
        """Add a part, and return its number."""
        self.parts.append(part)
        return len(self.parts) - 1

    def add(self, reading: Reading, *parts: int) -> None:
        self.derivations.append((reading, parts))

    def chances(self, weights: Weights) -> dict[Reading, float]:
        of_part = [sum(map(weights.get, part, repeat(0.0))) for part in self.parts].__getitem__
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
