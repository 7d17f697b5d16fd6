"""The rules of a division, and the context in which its messages are read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations, product
from typing import Any, ClassVar

import numpy as np

from ...core.bargaining import Act, BargainingGame, BargainingState
from ...core.context import Context
from ...core.game import Array
from ...core.language import is_amount
from ...errors import NegoError

Share = dict[str, int]  # how many of each item a side gets
MOST_KINDS, MOST_SPLITS = 8, 100_000
FEW_SPLITS = 1024  # with at most this many splits, a game caches a table of each pool's offers
NAMES_APART = ", "  # separates the item names in a title, for a game whose items are unnamed slots
EXACT_KINDS = 5
POINTS = 10  # each side's values add up to this, in generated scenarios


@cache
def value_spreads(kinds: int) -> Array:
    """[spreads, kinds]: every way to spread the points over the kinds of item, or for many kinds a sample.

    The sample also has spreads over only the first kinds, since the last may not be on the table.
    """
    if kinds <= EXACT_KINDS:
        return _every_spread(kinds)
    parts = [POINTS * np.eye(kinds, dtype=int)]
    for first in range(EXACT_KINDS - 1, kinds + 1):
        every, size = _every_spread(first), 800 if first == kinds else 150 if first >= EXACT_KINDS else None
        sample = every[np.argsort(np.arange(len(every)) * 5**0.5 % 1)[:size]]  # even, and deterministic
        parts.append(np.pad(sample, ((0, 0), (0, kinds - first))))
    return np.unique(np.concatenate(parts), axis=0)


def _every_spread(kinds: int) -> Array:
    bars = np.array(list(combinations(range(POINTS + kinds - 1), kinds - 1)), int)
    return np.diff(bars, axis=1, prepend=-1, append=POINTS + kinds - 1) - 1


def slot_names(kinds: int) -> tuple[str, ...]:
    return tuple(f"item {number + 1}" for number in range(kinds))


@dataclass(frozen=True)
class DivisionState(BargainingState):
    remarks: Array  # [games, seats, kinds]: 1 where a seat said that it cares, -1 that it does not, else 0


@dataclass(frozen=True)
class DivisionGame(BargainingGame):
    """The game of dividing items. A scenario is the counts and both sides' values."""

    name: ClassVar[str] = "division"

    items: tuple[str, ...] = ("book", "hat", "ball")
    max_counts: tuple[int, ...] = (4, 4, 4)
    ten_points: bool = True  # each side's values are whole and total ten, which the belief can lean on
    reservation: float = 0.0  # what no deal pays each side, as a share of its total

    def __post_init__(self) -> None:
        if not isinstance(self.items, Sequence) or len(self.items) != len(self.max_counts):
            raise NegoError(f"A division's items are names, one for each of max_counts, not {self.items!r}.")
        if not (is_amount(self.reservation) and self.reservation < 1):
            raise NegoError(
                f"A division's reservation is a share from 0 to under 1, not {self.reservation!r}."
            )

    @property
    def no_deal_payoff(self) -> float:
        return self.reservation

    def describe(self) -> dict[str, Any]:
        """Return the JSON form. A zero reservation is left out, to match earlier files."""
        return {name: value for name, value in super().describe().items() if name != "reservation" or value}

    @cached_property
    def splits(self) -> Array:
        """[offers, kinds]: how many of each kind the proposer keeps."""
        return (
            np.indices([most + 1 for most in self.max_counts], np.float32)
            .reshape(len(self.items), -1)
            .T.copy()
        )

    @cached_property
    def _masks(self) -> Array:
        """[pools + 1, actions]: the offers that each pool allows, then an empty row. Indexed like splits."""
        fits = (self.splits[:, None] >= self.splits).all(axis=2)
        return np.pad(np.tile(fits, 2), ((0, 1), (Act.PROPOSE, 0)))

    @cached_property
    def offer_names(self) -> list[str]:
        counted = (
            [f"{item}={n}" for n in range(most + 1)]
            for item, most in zip(self.items, self.max_counts, strict=True)
        )
        return list(map(" ".join, product(*counted)))

    @property
    def has_slots(self) -> bool:
        """Whether the items are unnamed slots, which each scenario's title names."""
        return self.items == slot_names(len(self.items))

    def offer_of(self, kept: Sequence[int]) -> int:
        return int(np.ravel_multi_index(tuple(kept), [most + 1 for most in self.max_counts]))

    def by_item(self, counts: Array) -> Share:
        return {item: int(count) for item, count in zip(self.items, counts, strict=True)}

    def draw_scenarios(self, count: int, rng: np.random.Generator) -> Array:
        """Small pools, with whole values that total ten for each side, and no item that nobody wants."""
        kinds = len(self.items)
        spreads = value_spreads(kinds)
        scenarios: list[Array] = []
        while len(scenarios) < count:
            counts = rng.integers(1, np.array(self.max_counts) + 1)
            whole = spreads[(spreads % counts == 0).all(axis=1)]
            if len(whole) and counts.sum() <= 2 * kinds + 1:
                values = rng.choice(whole, 2) // counts
                if values.any(axis=0).all() and values.all(axis=0).any():
                    scenarios.append(np.vstack([counts, values]))
        return np.array(scenarios, np.float32)

    def init(self, scenarios: Array) -> DivisionState:
        remarks = np.zeros_like(scenarios[:, 1:], np.int8)
        return DivisionState(**vars(super().init(scenarios)), remarks=remarks)

    def remarks_code(self, cares: Iterable[Any]) -> int:
        """A digit in base 3 for each item: 1 where the speaker cares for it, 2 where not, and else 0."""
        return sum(3 ** self.items.index(item) * (1 if wanted else 2) for item, wanted in dict(cares).items())

    def hear(self, state: BargainingState, remarks: Array) -> BargainingState:
        """Record the mover's remarks on its values. They are no move, and only shift the other's belief."""
        assert isinstance(state, DivisionState)
        digits = remarks[:, None] // 3 ** np.arange(len(self.items)) % 3
        known, movers = state.remarks.copy(), (np.arange(len(remarks)), state.seat)
        known[movers] = np.where(digits, 3 - 2 * digits, known[movers])
        return replace(state, remarks=known)

    def swap_seats(self, scenarios: Array) -> Array:
        return scenarios[:, [0, 2, 1]]

    def conceal(self, scenarios: Array, seats: Array) -> Array:
        known, own = scenarios.copy(), scenarios[np.arange(len(seats)), 1 + seats]
        known[:, 1:] = own[:, None]
        return known

    def _pools(self, scenarios: Array) -> Array:
        counts = tuple(scenarios[:, 0].astype(int).T)
        return np.ravel_multi_index(counts, [most + 1 for most in self.max_counts], mode="clip")

    def possible_offers(self, scenarios: Array) -> Array:
        if len(self.splits) > FEW_SPLITS:
            return np.logical_and.reduce(self.splits.T[:, None] <= scenarios[:, 0].T[:, :, None])
        return self._masks[self._pools(scenarios), -len(self.splits) :]

    def offer_masks(self, scenarios: Array, free: Array) -> Array:
        if len(self.splits) > FEW_SPLITS:
            return super().offer_masks(scenarios, free)
        return self._masks.take(np.where(free, self._pools(scenarios), -1), axis=0)

    def said_back(self, scenarios: Array, offers: Array) -> Array:
        return self._pools(scenarios)[:, None] - offers

    def offer_payoffs(self, scenarios: Array, offers: Array, proposer: Array) -> Array:
        values = scenarios[:, 1:].transpose(0, 2, 1)
        kept = self.splits[offers] @ values
        totals = scenarios[:, :1] @ values
        return np.where(proposer[:, None, None] == np.arange(2), kept, totals - kept) / totals


@dataclass(frozen=True)
class DivisionContext(Context[Share]):
    """The items of a division, and the offers so far. An offer is what its maker keeps."""

    counts: Mapping[str, int]

    def mirror(self, offer: Share) -> Share:
        return {item: count - offer[item] for item, count in self.counts.items()}

    def heading(self, speaker: int) -> str:
        items = ", ".join(f"{count}\u00d7\u00a0{item}" for item, count in self.counts.items())
        return f"You divide {items.replace('_', ' ')} with the other side."

    def setting(self, speaker: int) -> str:
        return f"Two sides divide {dict(self.counts)}. An offer is how many of each the writer keeps."

    def offer_schema(self) -> dict[str, Any]:
        counts = {item: {"enum": list(range(count + 1))} for item, count in self.counts.items()}
        return {
            "type": "object",
            "properties": counts,
            "required": list(counts),
            "additionalProperties": False,
        }
