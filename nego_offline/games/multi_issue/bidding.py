"""Turns a target utility into a bid: the one near it that a frequency model of the partner likes most."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from ...core.game import Array
from .domain import Profile, every_outcome

TARGETS = np.r_[np.arange(0, 20, 2), np.arange(20, 41)] / 40  # finer in the half where most deals are made
REACH = 0.15  # a bid is worth its target, or up to this much more
PER_BAND = 40  # outcomes kept between one target and the next
CONSIDERED = 160  # how many of the kept outcomes just above a target are considered
LISTED = 2**16  # a domain with more outcomes is sampled
REFUSALS_REMEMBERED = 8
TOLERANCE = 1e-6
AGEING = 2.0  # a partner's last bid counts for 1 / (1 + AGEING) of its first
REFUSED = 0.03  # subtracted from a bid's score for each recent refusal of it
NEAR = 0.05  # subtracted from a bid's score, times its distance from the target
SHOWN = 4  # how many of each side's latest bids are observed


@dataclass(frozen=True)
class Bids:
    """One side's bids, the latest first. There is room for at least SHOWN; unused places hold zeros."""

    choices: Array  # [games, places, issues]
    worth: Array  # [games, places]: to the side whose position this is
    made: Array  # [games, places]

    @cached_property
    def count(self) -> Array:
        return self.made.sum(axis=1)

    @property
    def first(self) -> Array:
        return self.worth[np.arange(len(self.worth)), np.maximum(self.count - 1, 0)]

    def mean(self, values: Array, latest: int | None = None) -> Array:
        made = self.made[:, :latest]
        return (values[:, :latest] * made).sum(axis=1) / np.maximum(made.sum(axis=1), 1)


@dataclass(frozen=True)
class Position:
    """A batch of games from the mover's side. It holds nothing of the partner's preferences."""

    turn: Array
    deadline: int
    reservation: Array
    discount: Array
    sent: Bids
    received: Bids
    values: int  # no issue has more
    sizes: Array  # [games, issues]: the number of values of each; 1 where a game has fewer issues
    preview: Callable[["Position"], tuple[Array, Array]]  # `Ladder.preview`, on the mover's ladder


def by_target(names: Iterable[str], blocks: Iterable[Array]) -> dict[str, Array]:
    """A feature for each column of some named blocks [games, targets]."""
    return {
        f"{name}:{target:.3f}": column
        for name, block in zip(names, blocks, strict=True)
        for target, column in zip(TARGETS, block.T, strict=True)
    }


def band(utility: Array) -> Array:
    """The highest target that a utility meets."""
    return np.searchsorted(TARGETS, utility + TOLERANCE, side="right") - 1


@dataclass(frozen=True)
class Ladder:
    """The bids that a side chooses from, by rising utility. `stack` adds an axis to the last three fields."""

    choices: Array  # [issues, rungs]
    worth: Array  # [rungs]
    starts: Array  # [targets]: the lowest rung that meets each
    spans: Array  # [targets]: how many rungs from there up are considered
    reachable: Array  # [targets]: whether a bid lies between it and the next

    @classmethod
    def of(cls, profile: Profile) -> Self:
        choices = candidates(profile)
        worth = profile.worth(choices)
        order = np.argsort(worth, kind="stable")
        edges = np.searchsorted(band(worth[order]), np.arange(len(TARGETS) + 1))
        counts = np.minimum(np.diff(edges), PER_BAND)
        spread = zip(edges[:-1], edges[1:] - 1, counts, strict=True)
        kept = order[np.concatenate([np.linspace(*ends) for ends in spread]).round().astype(int)]
        starts = counts.cumsum() - counts
        in_reach = (worth[kept] - TARGETS[:, None] <= REACH).sum(axis=1) - starts
        return cls(choices[kept].T, worth[kept], starts, in_reach.clip(1, CONSIDERED), counts > 0)

    @classmethod
    def stack(cls, ladders: Sequence[Self], issues: int) -> Self:
        """Join ladders end to end, with room for `issues`."""
        ends = np.cumsum([len(ladder.worth) for ladder in ladders])
        choices = np.zeros((issues, ends[-1]), np.int32)
        for ladder, end in zip(ladders, ends, strict=True):
            choices[: len(ladder.choices), end - len(ladder.worth) : end] = ladder.choices
        rows = zip(*((each.starts, each.spans, each.reachable) for each in ladders), strict=True)
        starts, spans, reachable = map(np.array, rows)
        worth = np.concatenate([ladder.worth for ladder in ladders])
        return cls(choices, worth, starts + np.r_[0, ends[:-1]][:, None], spans, reachable)

    def choose(self, ladders: Array, targets: Array, position: Position) -> Array:
        """[games, issues]: the bid for each reachable target, from a stack's `ladders`."""
        spans = self.spans[ladders, targets]
        rungs, firsts, liking = self._liking(self.starts[ladders, targets], spans, targets, position)
        liked_most = np.flatnonzero(liking == np.maximum.reduceat(liking, firsts).repeat(spans))
        chosen = rungs[liked_most[liked_most.searchsorted(firsts)]]
        return self._or_partners(chosen[:, None], targets[:, None], position.received)[0][:, 0]

    def preview(self, ladders: Array, position: Position) -> tuple[Array, Array]:
        """What `choose` would give for every target, [games, targets, issues], and each bid's worth.

        Changing the target shifts every bid's score equally, so one pass over a ladder serves all targets.
        """
        reachable, lowest = self.reachable[ladders], self.starts[ladders, 0]
        starts = (self.starts[ladders] - lowest[:, None]) * reachable
        ends = starts + np.where(reachable, self.spans[ladders], 1)
        rungs, firsts, liking = self._liking(lowest, ends.max(axis=1), 0 * lowest, position)
        # Pack each rung's number into the low bits of its key, so that a maximum also gives its position.
        keys = np.r_[(liking * 2**30).round().astype(np.int64) * 2**28 - np.arange(len(rungs)), 0]
        bounds = firsts[:, None, None] + np.stack([starts, ends], axis=2)
        chosen = rungs[-np.maximum.reduceat(keys, bounds.ravel())[::2] % 2**28].reshape(starts.shape)
        return self._or_partners(chosen, np.arange(len(TARGETS)), position.received)

    def _liking(
        self, starts: Array, spans: Array, targets: Array, position: Position
    ) -> tuple[Array, Array, Array]:
        """Return `spans` rungs from `starts` in each game, each game's first index, and the rungs' scores."""
        # The games' rungs lie end to end, because most games have few of them, and some have many.
        firsts = spans.cumsum() - spans
        rungs = (starts - firsts).repeat(spans) + np.arange(spans.sum())
        choices, worth = self.choices.take(rungs, axis=1), self.worth.take(rungs)
        surplus = worth - TARGETS[targets].repeat(spans)
        # All else equal, prefer a bid that is near its target and was not just refused.
        gaps = worth.astype(np.float32) - position.sent.worth.T[:REFUSALS_REMEMBERED].repeat(spans, axis=1)
        refusals = (np.abs(gaps, out=gaps) < TOLERANCE).view(np.uint8).sum(axis=0, dtype=np.uint8)
        return rungs, firsts, partner_liking(position, choices, spans) - NEAR * surplus - REFUSED * refusals

    def _or_partners(self, rungs: Array, targets: Array, received: Bids) -> tuple[Array, Array]:
        """Return the bids at `rungs` and their worth, or the partner's own best bid where it is in reach."""
        best = np.arange(len(rungs))[:, None], received.worth.argmax(axis=1)[:, None]
        surplus = received.worth[best] - TARGETS[targets]
        in_reach = (received.count > 0)[:, None] & (surplus > -TOLERANCE) & (surplus <= REACH)
        choices = np.where(in_reach[:, :, None], received.choices[best], self.choices.T[rungs])
        return choices, np.where(in_reach, received.worth[best], self.worth[rungs])


_LADDERS: WeakKeyDictionary[Profile, Ladder] = WeakKeyDictionary()


def ladder_of(profile: Profile) -> Ladder:
    """A profile's ladder, which is built once and kept for as long as the profile lives."""
    if profile not in _LADDERS:
        _LADDERS[profile] = Ladder.of(profile)
    return _LADDERS[profile]


def partner_liking(position: Position, choices: Array, spans: Array) -> Array:
    """Estimate the partner's utility of `choices` [issues, n], `spans` a game, from its bid frequencies.

    Early bids count most, since a partner starts from what it likes best. An issue on which it keeps to one
    value weighs more than one on which it moves.
    """
    counts, cells = value_counts(position)
    games, _, issues = cells.shape
    peak = counts[cells + position.received.choices].max(axis=1)
    importance = peak / np.maximum(peak.sum(axis=1, keepdims=True), TOLERANCE)
    scale = importance / np.sqrt(np.maximum(peak, TOLERANCE))
    adds = np.sqrt(counts).reshape(games, issues, -1) * scale[:, :, None]
    return adds.take(cells[:, 0].T.repeat(spans, axis=1) + choices).sum(axis=0)


def value_counts(position: Position) -> tuple[Array, Array]:
    """How often the partner bid each value, in one flat table, and [games, 1, issues]: where issues start."""
    received = position.received
    games, places, issues = received.choices.shape
    cells = (np.arange(games * issues) * position.values).reshape(games, 1, issues)
    earlier_bids = np.maximum(received.count[:, None] - 1 - np.arange(places), 0)
    weights = received.made / (1 + AGEING * earlier_bids / (position.deadline // 2))
    bid_cells = (cells + received.choices).ravel()
    return np.bincount(bid_cells, weights.ravel().repeat(issues), games * issues * position.values), cells


def candidates(profile: Profile) -> Array:
    """The outcomes that a side may bid: all, or in a large domain a fixed sample from worst to best."""
    if math.prod(profile.sizes) <= LISTED:
        return every_outcome(profile.sizes)
    rng = np.random.default_rng(0)
    # Each draw is skewed towards good or bad values. A uniform sample would bunch around the mean utility.
    lean = np.exp(rng.uniform(-2.5, 2, (LISTED, 1)))
    ranks = np.r_[rng.random((LISTED, len(profile.sizes))) ** lean, np.indices((2, len(profile.sizes)))[0]]
    by_worth = [np.argsort(adds, kind="stable") for adds in profile.contributions]
    positions = (ranks * profile.sizes).astype(int).clip(max=np.array(profile.sizes) - 1)
    return np.unique(np.column_stack([order[positions[:, n]] for n, order in enumerate(by_worth)]), axis=0)
