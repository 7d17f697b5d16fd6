"""A log-linear scorer for the choices made in reading a message.

A choice has outcomes, and an outcome one or more derivations, such as a yes in the first clause or in the
second. A derivation is a few parts, and a part is a label with a bag of features. Features are stored as
hashes, not as anyone's words.
"""

import math
import zlib
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from ..core.game import Array

Weights = dict[int, float]  # by the hash of a feature under a label
Features = bytes  # their hashes, packed: quick to join, to look up and to keep
Chances = dict[Any, dict[Any, float]]  # of each choice's outcomes
VERSION = 2  # the stored reader's version, which changes with the features and the shipped weights
_WIDTH = 4  # bytes in a hash
_LOW_BITS = 13


def hashed(features: Iterable[str]) -> Features:
    """Hash a part's features, and add a constant bias feature. Duplicates count once."""
    names = "\0".join(dict.fromkeys(features)).encode(errors="replace").split(b"\0")
    return array("I", [0, *map(zlib.crc32, names)]).tobytes()


@lru_cache(1024)
def salt(label: str) -> int:
    """Return the number added to a label's feature hashes, so that each label has its own weights."""
    return zlib.crc32(label.encode())


class Candidates:
    """The choices that a message leaves open."""

    def __init__(self) -> None:
        self.labels: list[str] = []
        self.features: list[Features] = []
        self.spans: dict[int, range] = {}  # the words that each part is about, for the encoder's head
        self.subjects: dict[int, str] = {}  # what a part's words are compared with, such as a term's name
        self.choices: dict[Any, list[tuple[Any, tuple[int, ...]]]] = defaultdict(list)

    def part(self, label: str, features: Features, span: range | None = None, subject: str = "") -> int:
        """Add a part, and return its number."""
        if span:
            self.spans[len(self.labels)] = span
        if subject:
            self.subjects[len(self.labels)] = subject
        self.labels.append(label)
        self.features.append(features)
        return len(self.labels) - 1

    def add(self, choice: Hashable, outcome: Hashable, *parts: int) -> None:
        self.choices[choice].append((outcome, parts))

    def unpacked(self) -> tuple[Array, Array]:
        """All the parts' features under their labels, and how many each part has."""
        sizes = np.fromiter(map(len, self.features), int) // _WIDTH
        salts = np.fromiter(map(salt, self.labels), np.uint32)
        return np.frombuffer(b"".join(self.features), np.uint32) + salts.repeat(sizes), sizes

    def chances(self, scores: Array) -> Chances:
        """The chances, given each part's score."""
        of_part, chances = scores.tolist().__getitem__, {}
        for choice, derivations in self.choices.items():
            sums = [sum(map(of_part, parts)) for _, parts in derivations]
            best, odds = max(sums), defaultdict[Any, float](float)
            for (outcome, _), score in zip(derivations, sums, strict=True):
                odds[outcome] += math.exp(score - best)
            total = sum(odds.values())
            chances[choice] = {outcome: each / total for outcome, each in odds.items()}
        return chances


class HashIndex:
    """A faster `searchsorted`: hashes are spread evenly, so the high bits nearly always tell the place."""

    def __init__(self, ordered: Array) -> None:
        self._ordered = ordered
        sizes = np.bincount(ordered >> _LOW_BITS, minlength=2 ** (32 - _LOW_BITS))
        self._firsts = (sizes.cumsum() - sizes).astype(np.int32)

    def places(self, hashes: Array) -> Array:
        """Return where each hash is or would be inserted. No hash may exceed the last stored one."""
        at = self._firsts.take(hashes >> _LOW_BITS)
        (later,) = (self._ordered.take(at) < hashes).nonzero()
        at[later] = self._ordered.searchsorted(hashes[later])
        return at


class WeightTable:
    """Stored weights, arranged so that all of a message's features are looked up at once."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        order = arrays["features"].argsort()
        self._features = np.append(arrays["features"][order], np.uint32(2**32 - 1))  # no hash is past that
        self._weights = np.append(arrays["weights"][order].astype(float), 0)
        self._index = HashIndex(self._features)

    def scores(self, features: Array, sizes: Array) -> Array:
        """The score of each part, as `Candidates.unpacked` gives them."""
        at = self._index.places(features)
        weights = np.where(self._features.take(at) == features, self._weights.take(at), 0.0)
        return np.add.reduceat(weights, sizes.cumsum() - sizes)


def as_arrays(weights: Weights) -> dict[str, Array]:
    """The stored form of weights."""
    features = sorted(weights)
    return {
        "features": np.array(features, np.uint32),
        "weights": np.array([weights[feature] for feature in features], np.float16),
        "version": np.array([VERSION], np.uint16),
    }


def from_arrays(arrays: Mapping[str, Array]) -> Weights:
    return dict(zip(arrays["features"].tolist(), arrays["weights"].tolist(), strict=True))


def is_current(arrays: Mapping[str, Array] | None) -> bool:
    """Whether stored weights are for the features that the reader now has."""
    return arrays is not None and "version" in arrays and arrays["version"].tolist() == [VERSION]
