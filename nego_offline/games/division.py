"""Two sides divide a pool of items that each values privately."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import ClassVar

import numpy as np

from ..errors import NegoError
from .bargaining import TURN_SCALE, Act, BargainingGame, BargainingState
from .base import Array
from .belief import POINTS, hypotheses, infer_partner

COUNT_SCALE = 4  # keeps the count features near 1
REMEMBERED_OFFERS = 3


@dataclass(frozen=True)
class DivisionState(BargainingState):
    remarks: Array  # [games, seats, kinds]: what each seat has said of its values; see `infer_partner`


@dataclass(frozen=True)
class DivisionGame(BargainingGame):
    """A scenario is [3, kinds]: counts, seat 0's values, seat 1's. An offer is what its maker keeps."""

    name: ClassVar[str] = "division"

    items: tuple[str, ...] = ("book", "hat", "ball")
    max_counts: tuple[int, ...] = (4, 4, 4)
    ten_points: bool = True  # each side's values are whole and total ten, which the belief can lean on

    def __post_init__(self) -> None:
        if not isinstance(self.items, Sequence) or len(self.items) != len(self.max_counts):
            raise NegoError(f"A division's items are names, one for each of max_counts, not {self.items!r}.")

    @cached_property
    def splits(self) -> Array:
        """[offers, kinds]: how many of each kind the proposer keeps."""
        return np.array(list(product(*(range(most + 1) for most in self.max_counts))), np.float32)

    @cached_property
    def _masks(self) -> Array:
        """[pools + 1, actions]: the offers that each pool allows, and then none. Pools count as splits do."""
        fits = (self.splits[:, None] >= self.splits).all(axis=2)
        return np.pad(np.tile(fits, 2), ((0, 1), (Act.PROPOSE, 0)))

    @cached_property
    def offer_names(self) -> list[str]:
        return [" ".join(f"{i}={n:g}" for i, n in zip(self.items, kept, strict=True)) for kept in self.splits]

    def offer_of(self, kept: Sequence[int]) -> int:
        return int(np.ravel_multi_index(tuple(kept), [most + 1 for most in self.max_counts]))

    def share_of(self, offer: int) -> dict[str, int]:
        return {item: int(count) for item, count in zip(self.items, self.splits[offer], strict=True)}

    def draw_scenarios(self, count: int, rng: np.random.Generator) -> Array:
        """Small pools, with whole values that total ten for each side, and no item that nobody wants."""
        kinds = len(self.items)
        spreads = hypotheses(kinds)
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
        return DivisionState(
            **vars(super().init(scenarios)), remarks=np.zeros_like(scenarios[:, 1:], np.int8)
        )

    def hear(self, state: BargainingState, cares: Mapping[str, bool]) -> BargainingState:
        """Let the seat to move remark on its values. It is no move, and only shifts the other's belief."""
        assert isinstance(state, DivisionState)
        remarks = state.remarks.copy()
        for item, wanted in cares.items():
            remarks[np.arange(len(remarks)), state.seat, self.items.index(item)] = 1 if wanted else -1
        return replace(state, remarks=remarks)

    def swap_seats(self, scenarios: Array) -> Array:
        return scenarios[:, [0, 2, 1]]

    def _pools(self, scenarios: Array) -> Array:
        counts = tuple(scenarios[:, 0].astype(int).T)
        return np.ravel_multi_index(counts, [most + 1 for most in self.max_counts], mode="clip")

    def possible_offers(self, scenarios: Array) -> Array:
        return self._masks[self._pools(scenarios), -len(self.splits) :]

    def offer_masks(self, scenarios: Array, free: Array) -> Array:
        return self._masks.take(np.where(free, self._pools(scenarios), -1), axis=0)

    def offer_payoffs(self, scenarios: Array, offers: Array, proposer: Array) -> Array:
        values = scenarios[:, 1:].transpose(0, 2, 1)
        kept = self.splits[offers] @ values
        totals = scenarios[:, :1] @ values
        return np.where(proposer[:, None, None] == np.arange(2), kept, totals - kept) / totals

    def features(self, state: BargainingState) -> dict[str, Array]:
        assert isinstance(state, DivisionState)
        own, partner = self.histories(state)
        counts, rows = state.scenarios[:, 0], np.arange(len(state.turn))
        worth = counts * state.scenarios[rows, 1 + state.seat]
        remarks = state.remarks[rows, 1 - state.seat]
        shares = worth / worth.sum(axis=1, keepdims=True)

        # Both sides' offers, as the fraction of each kind that would go to the partner.
        units = np.maximum(counts, 1)[:, None]
        given = (counts[:, None] - self.splits[own.offers]) / units
        asked = self.splits[partner.offers] / units
        mean, covariance, unwanted = infer_partner(
            counts, shares, remarks, self.ten_points, asked, partner.novel, given, own.novel
        )
        given_worth, asked_worth = (np.einsum("gtk,gk->gt", side, mean) for side in (given, asked))

        by_item = {
            "count": counts / COUNT_SCALE,
            "own_share": shares,
            "partner_share": mean,
            "partner_ignores": unwanted,
            "partner_asks": partner.last(asked),
            "partner_asked_first": partner.first(asked),
            **{f"given_{back}_ago": own.last(given, back) for back in range(REMEMBERED_OFFERS)},
            **{f"covariance_{item}": covariance[:, kind] * POINTS for kind, item in enumerate(self.items)},
        }
        return {
            **self.protocol_features(state, own, partner),
            "partner_demand_first": partner.first(asked_worth),
            "partner_demand_last": partner.last(asked_worth),
            "partner_refused_best": own.best(given_worth),
            "partner_waits": own.turns_since_record(given_worth) / TURN_SCALE,
            **{
                f"{name}:{i}": block[:, k]
                for name, block in by_item.items()
                for k, i in enumerate(self.items)
            },
        }

    def move_features(self, observations: Array, actions: Array) -> dict[str, Array]:
        def scalar(name: str) -> Array:
            return observations[:, self.feature_names.index(name), None]

        def by_item(name: str) -> Array:
            start = self.feature_names.index(f"{name}:{self.items[0]}")
            return observations[:, start : start + len(self.items)].T[:, :, None]

        # Arrays below are [kinds, games, moves]: sums over a short first axis are the fast ones.
        acts = self.acts[actions]
        counts, shares, guess = by_item("count") * COUNT_SCALE, by_item("own_share"), by_item("partner_share")
        asked = by_item("partner_asks")
        proposed = (counts - self.splits.T.take(self.offers[actions], axis=1)) / np.maximum(counts, 1)
        given = np.where(acts == Act.ACCEPT, asked, proposed)
        kept: Array = (counts > 0) - given
        own_payoff, partner_payoff = (kept * shares).sum(axis=0), (given * guess).sum(axis=0)

        def doubt(fractions: Array) -> Array:
            """How unsure the worth of these fractions to the partner is."""
            rows = ((fractions * by_item(f"covariance_{item}")).sum(axis=0) for item in self.items)
            return np.sqrt(np.abs(sum(row * fraction for row, fraction in zip(rows, fractions, strict=True))))

        changes = [
            np.abs(given - by_item(f"given_{back}_ago")).sum(axis=0) for back in range(REMEMBERED_OFFERS)
        ]
        beyond_ask = given - asked
        distance = np.abs(beyond_ask).sum(axis=0)
        has_asked, was_offered = scalar("has_asked"), scalar("was_offered")
        about_split = {
            "own_payoff": own_payoff,
            "partner_payoff": partner_payoff,
            "partner_payoff_doubt": doubt(given),
            "payoff_product": own_payoff * partner_payoff,
            "gain_on_offered": (own_payoff - scalar("offered_last")) * was_offered,
            "gain_on_asked": (own_payoff - scalar("asked_last")) * has_asked,
            "partner_gain_on_demand": (partner_payoff - scalar("partner_demand_last")) * was_offered,
            "partner_gain_doubt": doubt(beyond_ask) * was_offered,
            "partner_gain_on_refused": (partner_payoff - scalar("partner_refused_best")) * has_asked,
            "distance_to_partner": distance * was_offered / 2,
            "distance_to_own": changes[0] * has_asked / 2,
            "meets_demand": (beyond_ask > -1e-6).all(axis=0) * was_offered,
            "repeats_last": (changes[0] < 1e-6) * has_asked,
            "repeats_earlier": (np.minimum.reduce(changes[1:]) < 1e-6) * has_asked,
            "generosity": (given * counts).sum(axis=0) / counts.sum(axis=0),
            "hoarded": (kept * (shares == 0)).sum(axis=0),
            "wasted": (given * (by_item("partner_ignores") * (shares > 0))).sum(axis=0),
            "kinds_shared": (given * kept > 0).sum(axis=0, dtype=np.float32),
        }
        return self.with_acts(acts, about_split)
