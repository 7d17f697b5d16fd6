"""One side of a division."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np

from ...core.corpus import Facts
from ...core.game import Array
from ...core.language import Brief, require_amount
from ...display import markdown
from ...errors import NegoError, require_whole
from ...logs.rows import column_name
from .game import MOST_KINDS, MOST_SPLITS, DivisionContext, DivisionGame, Share
from .language.speaker import list_items


@dataclass(frozen=True)
class DivisionBrief(Brief):
    """One side of a division.

    Attributes:
        counts: How many of each item are on the table.
        values: What one of each is worth to this side, on any scale.
    """

    chat_terms = "counts", "values", "agent_values"

    counts: Mapping[str, int]
    values: Mapping[str, float]

    def __post_init__(self) -> None:
        if not (isinstance(self.counts, Mapping) and isinstance(self.values, Mapping)):
            raise NegoError(
                "A brief's counts and values must be dictionaries, such as {'book': 1, 'hat': 2}."
            )
        if set(self.counts) != set(self.values):
            raise NegoError(
                f"The brief counts {list(self.counts)} but values {list(self.values)}. "
                "Name the same items in both."
            )
        for item, count in self.counts.items():
            if not isinstance(item, str) or not item.strip():
                raise NegoError(f"An item needs a name, not {item!r}.")
            if not isinstance(count, Integral) or count < 0:
                raise NegoError(f"The count of {item!r} must be a whole number, 0 or more, not {count!r}.")
            require_amount(f"value of {item!r}", self.values[item])
        if not self.worth(self.counts):
            raise NegoError(
                "Nothing in the brief is worth anything. Give an item a count and a value above 0."
            )
        if self.worth(self.counts) == math.inf:
            raise NegoError("The brief's values are too large to add up. Scale them down.")

    @classmethod
    def of_scenario(cls, game: Any, scenario: Array, title: str = "") -> tuple[Self, Self]:
        counts = dict(zip(game.items, scenario[0].astype(int).tolist(), strict=True))
        # Through text, so that a value stored as 0.1 in single precision is 0.1 again.
        first, second = (
            cls(counts, {item: float(str(v)) for item, v in zip(game.items, values, strict=True)})
            for values in scenario[1:].astype(np.float32)
        )
        return first, second

    def game(self) -> DivisionGame:
        counts = tuple(max(int(count), 1) for count in self.counts.values())
        if len(counts) > MOST_KINDS or math.prod(count + 1 for count in counts) > MOST_SPLITS:
            raise NegoError(f"A division has at most {MOST_KINDS} kinds of item, and {MOST_SPLITS:,} splits.")
        return DivisionGame(items=tuple(self.counts), max_counts=counts, ten_points=False)

    def context(self) -> DivisionContext:
        return DivisionContext({item: int(count) for item, count in self.counts.items()})

    def worth(self, share: Mapping[str, int]) -> float:
        """The points that a share brings this side."""
        return sum(self.values[item] * count for item, count in share.items())

    def floor(self, minimum: float | None) -> float:
        if minimum is None:
            return 0
        require_amount("minimum", minimum)
        if minimum > (total := self.worth(self.counts)):
            raise NegoError(f"No deal can bring the minimum of {minimum:g} points: all is worth {total:g}.")
        return minimum

    def scenario(self, game: Any) -> Array:

        if set(self.counts) != set(game.items):
            raise NegoError(f"This model divides {list(game.items)}, but the brief has {list(self.counts)}.")
        for item, most in zip(game.items, game.max_counts, strict=True):
            if self.counts[item] > most:
                raise NegoError(f"This model divides at most {most} of {item!r}, not {self.counts[item]}.")
        total = self.worth(self.counts)
        values = [self.values[item] / total for item in game.items]
        return np.array([[self.counts[item] for item in game.items], values, values], np.float32)

    def offer_id(self, game: Any, share: Mapping[str, int]) -> int:
        return game.offer_of([share[item] for item in game.items])

    def offer_at(self, game: Any, offer: int) -> Share:
        return game.share_of(offer)

    def checked_offer(self, offer: Any) -> Share:
        if not isinstance(offer, Mapping) or offer.keys() != self.counts.keys():
            raise NegoError(
                f"An offer says how many of each of {list(self.counts)} its maker keeps, not {offer!r}."
            )
        for item, count in self.counts.items():
            require_whole(f"The number of {item!r} in an offer", offer[item], 0, count)
        return {item: int(offer[item]) for item in self.counts}

    def describe(self, offer: Share, subject: str = "") -> str:
        return f"{subject}keep {list_items(offer)}"

    def cells(self, deal: Share | None) -> Facts:
        columns = {"count": self.counts, "value": self.values, "got": deal or {}}
        return {
            column_name(f"{kind}_{item}"): of.get(item)
            for kind, of in columns.items()
            for item in self.counts
        }

    def amended(self, user: Self, **terms: Any) -> tuple[Self, Self]:
        if set(counts := terms.get("counts", user.counts)) != set(user.counts):
            raise NegoError(f"This model divides {list(user.counts)}, but the counts name {list(counts)}.")
        agent_values, values = terms.get("agent_values", self.values), terms.get("values", user.values)
        return type(self)(counts, agent_values), type(self)(counts, values)

    def introduction(self) -> str:
        rows = [[item, count, f"{self.values[item]:g}"] for item, count in self.counts.items()]
        table = markdown(["item", "count", "worth to you, each"], rows)
        return f"Divide these with the agent, which has values of its own.\n{table}"

    def deal_text(self, user: Self, deal: Share) -> str:
        sides = {"You": (user, self.context().mirror(deal)), "The agent": (self, deal)}
        return "Deal." + "".join(
            f"\n{name}: {list_items(share)}, for {brief.worth(share):g} of {brief.worth(brief.counts):g} points."
            for name, (brief, share) in sides.items()
        )
