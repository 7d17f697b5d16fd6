"""The brief of one side in a division, and its forms in users' logs and in tables."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...core.bargaining import NO_OFFER
from ...core.corpus import Facts, Layout, Unusable
from ...core.game import Array
from ...core.language import Brief, plain, require_amount
from ...display import markdown
from ...errors import NegoError, require_whole
from ...logs.rows import column_name, shared_fact
from ..bargaining.presenter import BargainingPresenter
from .game import MOST_KINDS, MOST_SPLITS, DivisionContext, DivisionGame, Share
from .language.speaker import list_items

_PER_ITEM = ("count", "value", "got")


@dataclass(frozen=True)
class DivisionBrief(Brief):
    """What one side knows before a division of items.

    Attributes:
        counts: How many of each item are on the table.
        values: What one of each is worth to this side, on any scale.
    """

    chat_terms = "counts", "values", "agent_values"
    counts: Mapping[str, int]
    values: Mapping[str, float]

    def __post_init__(self) -> None:
        if not (isinstance(self.counts, Mapping) and isinstance(self.values, Mapping)):
            example = {"book": 1, "hat": 2}
            raise NegoError(f"A brief's counts and values must be dictionaries, such as {example}.")
        if set(self.counts) != set(self.values):
            counted, valued = list(self.counts), list(self.values)
            raise NegoError(f"The brief counts {counted} but values {valued}. Name the same items in both.")
        for item, count in self.counts.items():
            if not isinstance(item, str) or not item.strip():
                raise NegoError(f"An item needs a name, not {item!r}.")
            if not isinstance(count, Integral) or count < 0:
                raise NegoError(f"The count of {item!r} must be a whole number, 0 or more, not {count!r}.")
            require_amount(f"value of {item!r}", self.values[item])
        for name in ("counts", "values"):
            object.__setattr__(self, name, {k: plain(n) for k, n in getattr(self, name).items()})
        if not self.worth(self.counts):
            hint = "Give an item a count and a value above 0."
            raise NegoError(f"Nothing in the brief is worth anything. {hint}")
        if self.worth(self.counts) == math.inf:
            raise NegoError("The brief's values are too large to add up. Scale them down.")

    @classmethod
    def of_scenario(cls, game: Any, scenario: Array, title: str = "") -> tuple[Self, Self]:
        """The briefs of a scenario's two seats."""
        # Through text, so that a value stored as 0.1 in single precision is 0.1 again.
        values = [[float(str(value)) for value in side] for side in scenario[1:].astype(np.float32)]
        counts = game.by_item(scenario[0])
        first, second = (cls(counts, dict(zip(game.items, side, strict=True))) for side in values)
        return first, second

    def game(self) -> DivisionGame:
        """The smallest division game that holds these items."""
        counts = tuple(max(int(count), 1) for count in self.counts.values())
        if len(counts) > MOST_KINDS or math.prod(count + 1 for count in counts) > MOST_SPLITS:
            raise NegoError(f"A division has at most {MOST_KINDS} kinds of item, and {MOST_SPLITS:,} splits.")
        return DivisionGame(items=tuple(self.counts), max_counts=counts, ten_points=False)

    def context(self) -> DivisionContext:
        """The context before the first message."""
        return DivisionContext({item: int(count) for item, count in self.counts.items()})

    def worth(self, share: Mapping[str, int]) -> float:
        """The points that a share brings this side."""
        return sum(self.values[item] * count for item, count in share.items())

    @property
    def unit(self) -> float:
        """The points that everything is worth."""
        return self.worth(self.counts)

    def floor(self, minimum: float | None) -> float:
        """The fewest points to agree to: `minimum`, once it is checked, or else 0."""
        if minimum is None:
            return 0
        require_amount("minimum", minimum)
        if minimum > self.unit:
            raise NegoError(
                f"No deal can bring the minimum of {minimum:g} points: all is worth {self.unit:g}."
            )
        return minimum

    def scenario(self, game: Any) -> Array:
        """A scenario with these values in both seats. Raises NegoError if the items do not fit `game`."""
        if set(self.counts) != set(game.items):
            raise NegoError(f"This model divides {list(game.items)}, but the brief has {list(self.counts)}.")
        for item, most in zip(game.items, game.max_counts, strict=True):
            if self.counts[item] > most:
                raise NegoError(f"This model divides at most {most} of {item!r}, not {self.counts[item]}.")
        total = self.worth(self.counts)
        values = [self.values[item] / total for item in game.items]
        return np.array([[self.counts[item] for item in game.items], values, values], np.float32)

    def offer_id(self, game: Any, share: Mapping[str, int]) -> int:
        """The game's offer in which this side keeps `share`."""
        return game.offer_of([share[item] for item in game.items])

    def offer_at(self, game: Any, offer: int) -> Share:
        """The share that this side keeps in one of the game's offers."""
        return game.by_item(game.splits[offer])

    def checked_offer(self, offer: Any) -> Share:
        """The offer as a share. Raises NegoError for one that is not on the table."""
        if not isinstance(offer, Mapping) or offer.keys() != self.counts.keys():
            items = list(self.counts)
            raise NegoError(f"An offer says how many of each of {items} its maker keeps, not {offer!r}.")
        for item, count in self.counts.items():
            require_whole(f"The number of {item!r} in an offer", offer[item], 0, count)
        return {item: int(offer[item]) for item in self.counts}

    def describe(self, offer: Share, subject: str = "") -> str:
        """An offer in words, such as "keep 2 hats", after `subject`."""
        return f"{subject}keep {list_items(offer)}"

    def cells(self, deal: Share | None) -> Facts:
        """This side's cells in a logs file, by column."""
        kinds = {"count": self.counts, "value": self.values, "got": deal or {}}
        return {column_name(f"{k}_{item}"): of.get(item) for k, of in kinds.items() for item in self.counts}

    def amended(self, user: Self, **terms: Any) -> tuple[Self, Self]:
        """The agent's brief and the user's for a chat, with the terms that the user chose."""
        if set(counts := terms.get("counts", user.counts)) != set(user.counts):
            raise NegoError(f"This model divides {list(user.counts)}, but the counts name {list(counts)}.")
        agent_values, values = terms.get("agent_values", self.values), terms.get("values", user.values)
        return type(self)(counts, agent_values), type(self)(counts, values)

    def introduction(self) -> str:
        """The text with which a chat opens, for the user who has this brief."""
        rows = [[item, count, f"{self.values[item]:g}"] for item, count in self.counts.items()]
        table = markdown(["item", "count", "worth to you, each"], rows)
        return f"Divide these with the other side, which has values of its own.\n{table}"

    def deal_text(self, user: Self, deal: Share) -> str:
        """The text with which a chat reports a deal. This brief and `deal` are the agent's."""
        return f"Deal.\nYou: {user._gain(self.context().mirror(deal))}\nThe agent: {self._gain(deal)}"

    def _gain(self, share: Share) -> str:
        return f"{list_items(share)}, for {self.worth(share):g} of {self.worth(self.counts):g} points."


class DivisionLayout(Layout):
    """The columns of a division in users' logs."""

    needs = "count_<item>, value_<item> and got_<item> for a division"

    def __init__(self, items: Sequence[str]) -> None:
        self._items = tuple(items)
        self.columns = [f"{kind}_{item}" for kind in _PER_ITEM for item in items]
        self._most = [1] * len(items)

    @classmethod
    def find(cls, columns: Sequence[str]) -> Self | None:
        named = (name.partition("_") for name in columns)
        items = list(dict.fromkeys(item for kind, _, item in named if kind in _PER_ITEM and item))
        return cls(items) if items else None

    def check(self, path: Path) -> None:
        if not 2 <= len(self._items) <= MOST_KINDS:
            raise NegoError(f"{path} has {len(self._items)} kinds of item, but a division takes two to five.")
        if wordless := [item for item in self._items if not re.search(r"[^\W\d_]", item)]:
            raise NegoError(f"{path}: the item {wordless[0]!r} needs a name with letters, as messages have.")

    def value(self, column: str, cell: str, read_number: Callable[[str], float]) -> Any:
        number = read_number(cell)
        kind, _, item = column.partition("_")
        if kind != "value" and not number.is_integer():
            raise ValueError("is not a whole number")
        if kind == "count" and number > self._most[at := self._items.index(item)]:
            self._most[at] = int(number)
            if (splits := math.prod(most + 1 for most in self._most)) > MOST_SPLITS:
                limit = f"over the limit of {MOST_SPLITS:,}"
                raise ValueError(f"makes at least {splits:,} possible splits, {limit}; count in larger units")
        return number

    def read(self, sides: Sequence[Facts]) -> tuple[Array, Any]:
        counts = [shared_fact(sides, f"count_{item}") for item in self._items]
        values = [[side.get(f"value_{item}") for item in self._items] for side in sides]
        if None in (*counts, *values[0], *values[1]):
            raise Unusable("a count or a value is missing")
        scenario = np.array([counts, *values])
        if scenario.min() < 0 or scenario.max() > 1e30:
            raise Unusable("a count or a value is negative, or beyond any real one")
        scenario = scenario.astype(np.float32)
        if not (scenario[1:] @ scenario[0]).all():
            raise Unusable("nothing is worth anything to one side")

        shares = [[side.get(f"got_{item}") for item in self._items] for side in sides]
        if all(got is None for share in shares for got in share):
            return scenario, None
        own, other = ([int(got or 0) for got in share] for share in shares)
        if min(own + other) < 0 or [a + b for a, b in zip(own, other, strict=True)] != counts:
            raise Unusable("the shares do not add up to the counts")
        return scenario, dict(zip(self._items, own, strict=True))

    def game(self, scenarios: Array) -> DivisionGame:
        values = scenarios[:, 1:]
        ten_points = (values % 1 == 0).all() and ((values * scenarios[:, :1]).sum(axis=2) == 10).all()
        most = tuple(scenarios[:, 0].max(axis=0).clip(min=1).astype(int).tolist())
        return DivisionGame(items=self._items, max_counts=most, ten_points=bool(ten_points))


class DivisionPresenter(BargainingPresenter[DivisionGame]):
    def brief(self, scenario: Array, seat: int) -> dict[str, Any]:
        brief = self.brief_of(scenario, seat)
        return {"pool": dict(brief.counts), "values": dict(brief.values)}

    def terms(self, offer: int, price: float) -> str:
        return "" if offer == NO_OFFER else f"keep {self.game.offer_names[offer]}"
