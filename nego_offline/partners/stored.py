"""A partner model as named arrays, for a model's folder.

Its weights follow the order of the terms in `Situation`, so a change there needs a new model format.
"""

from typing import Any

import numpy as np

from ..core.game import Array
from .model import Habits, PartnerModel
from .regression import Regression, Splines


def as_arrays(partner: PartnerModel) -> dict[str, Array]:
    arrays: dict[str, Any] = {
        "shares": partner.shares,
        "offsets": partner.offsets,
        "decisions": partner.decisions,
    }
    for stage, habits in enumerate(partner.habits):
        parts = {"splines": habits.splines, "offer_splines": habits.offer_splines, **habits.regressions}
        arrays[f"{stage}.waves"] = habits.waves
        arrays |= {
            f"{stage}.{part}.{name}": each for part in parts for name, each in vars(parts[part]).items()
        }
    return {name: np.asarray(each, order="C") for name, each in arrays.items()}


def from_arrays(arrays: dict[str, Array]) -> PartnerModel:
    tree: dict[str, Any] = {}
    for name, array in arrays.items():
        *folders, leaf = name.split(".")
        node = tree
        for folder in folders:
            node = node.setdefault(folder, {})
        node[leaf] = array if array.ndim else array.item()

    def habits(parts: dict[str, Any]) -> Habits:
        splines, waves, offer_splines = (parts.pop(name) for name in ("splines", "waves", "offer_splines"))
        regressions = {name: Regression(**each) for name, each in parts.items()}
        return Habits(Splines(**splines), waves, Splines(**offer_splines), regressions)

    return PartnerModel([habits(tree.pop(stage)) for stage in sorted(filter(str.isdigit, tree))], **tree)
