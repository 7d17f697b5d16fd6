"""The table in a division."""

from collections.abc import Mapping
from dataclasses import dataclass

from ....core.context import Context
from ..game import Share


@dataclass(frozen=True)
class DivisionContext(Context[Share]):
    """An offer is what its maker keeps."""

    counts: Mapping[str, int]

    def mirror(self, offer: Share) -> Share:
        return {item: count - offer[item] for item, count in self.counts.items()}
