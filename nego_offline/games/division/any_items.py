"""The observer whose networks play any items: they read sums over the items, and never one item's numbers."""

from functools import cached_property

import numpy as np

from ...core.game import Array
from ...core.observer import Features
from .game import DivisionState
from .observer import LookAheadObserver

USUAL_KINDS = 3  # move features that sum over item kinds are rescaled to this many kinds
_BY_KIND = "distance_to_partner", "distance_to_own", "hoarded", "wasted", "kinds_shared"


class AnyItemsObserver(LookAheadObserver):
    """An observer for any items. Per-item features come last, and only the move features use them."""

    name, version = "any-items", 1
    portable = True

    @cached_property
    def inputs(self) -> int:
        return self.feature_names.index(f"count:{self.game.items[0]}")

    def features(self, state: DivisionState) -> Features:
        features = super().features(state)
        del features["belief_sureness"]  # it depends on how many spreads there are
        by_item = {
            name: each for name, each in features.items() if ":" in name or name in self._partner_names
        }
        general = {name: each for name, each in features.items() if name not in by_item}
        return general | self._summary(state, features) | by_item

    def _summary(self, state: DivisionState, features: Features) -> Features:
        def block(name: str) -> Array:
            return np.stack([features[f"{name}:{item}"] for item in self.game.items], axis=1)

        own, theirs, units = block("own_share"), block("partner_share"), np.maximum(state.scenarios[:, 0], 1)
        variance = sum(features[f"covariance_{item}:{item}"] for item in self.game.items)
        # [games, splits]: what the mover would earn, and what it expects the partner to.
        kept = np.where(self.game.possible_offers(state.scenarios), own / units @ self.game.splits.T, 0)
        left = 1 - (theirs / units).astype(np.float32) @ self.game.splits.T
        demand, refused = features["partner_demand_last"][:, None], features["partner_refused_best"][:, None]
        levels: dict[str, Array | float] = {
            "3": 0.3,
            "5": 0.5,
            "7": 0.7,
            "demand": demand,
            "nearly": demand - 0.15,
            "more": refused + 0.05,
        }
        return {
            "conflict": np.minimum(own, theirs).sum(axis=1),
            "uncontested": (own * block("partner_ignores")).sum(axis=1),
            "free_to_give": (theirs * (own == 0)).sum(axis=1),
            "dearest_unit": (own / units).max(axis=1),
            "usual_unit": (own * own / units).sum(axis=1),
            "partner_usual_unit": (theirs * theirs / units).sum(axis=1),
            "belief_doubt": np.sqrt(np.abs(variance)),
            "partner_greed": (block("partner_asks") * block("count")).sum(axis=1)
            / block("count").sum(axis=1),
            **{
                f"best_leaving_{name}": (kept * (left >= at - 1e-4)).max(axis=1)
                for name, at in levels.items()
            },
        }

    def about_split(self, observations: Array, given: Array, plain: Features) -> Features:
        features, weight = super().about_split(observations, given, plain), self.kind_weight(observations)
        return features | {name: features[name] * weight for name in _BY_KIND}

    def kind_weight(self, observations: Array) -> Array:
        return USUAL_KINDS / (self.by_item(observations, "count") > 0).sum(axis=0, dtype=np.float32)
