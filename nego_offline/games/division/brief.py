"""The brief of one side in a division, and its forms in users' logs and in tables."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import cycle
from numbers import Integral
from typing import Any, Self

import numpy as np

from ...core.bargaining import NO_OFFER
from ...core.corpus import Facts
from ...core.game import Array
from ...core.language import Brief, plain, require_amount
from ...core.presenter import Columns
from ...display import markdown
from ...errors import BadField, NegoError, checking, require_whole
from ...logs.rows import column_name
from ..bargaining.presenter import BargainingPresenter
from .game import MOST_KINDS, MOST_SPLITS, NAMES_APART, POINTS, DivisionContext, DivisionGame, Share
from .language.speaker import list_items
from .language.stated import stated_share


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
        for name in ("counts", "values"):
            if not isinstance(getattr(self, name), Mapping):
                example = {"book": 1, "hat": 2}
                raise BadField(f"A brief's counts and values must be dictionaries, such as {example}.", name)
        if set(self.counts) != set(self.values):
            named = f"counts {list(self.counts)} but values {list(self.values)}"
            raise BadField(f"The brief {named}. Name the same items in both.", "counts")
        for item, count in self.counts.items():
            if not isinstance(item, str) or not item.strip():
                raise BadField(f"An item needs a name, not {item!r}.", "counts")
            if not isinstance(count, Integral) or count < 0:
                raise BadField(
                    f"The count of {item!r} must be a whole number, 0 or more, not {count!r}.", "counts"
                )
            with checking("values"):
                require_amount(f"value of {item!r}", self.values[item])
        for name in ("counts", "values"):
            object.__setattr__(self, name, {k: plain(n) for k, n in getattr(self, name).items()})
        if not self.worth(self.counts):
            hint = "Give an item a count and a value above 0."
            raise BadField(f"Nothing in the brief is worth anything. {hint}", "values")
        if self.worth(self.counts) == math.inf:
            raise BadField("The brief's values are too large to add up. Scale them down.", "values")

    @classmethod
    def of_scenario(cls, game: Any, scenario: Array, title: str = "") -> tuple[Self, Self]:
        """The briefs of a scenario's two seats."""
        # Through text, so that a value stored as 0.1 in single precision is 0.1 again.
        values = [[float(str(value)) for value in side] for side in scenario[1:].astype(np.float32)]
        items = title.split(NAMES_APART) if title and game.has_slots else game.items
        counts = {item: int(count) for item, count in zip(items, scenario[0], strict=False)}
        first, second = (cls(counts, dict(zip(items, side, strict=False))) for side in values)
        return first, second

    def game(self) -> DivisionGame:
        """The smallest division game that holds these items. Any that are not on the table come last."""
        items = tuple(sorted(self.counts, key=lambda item: not self.counts[item]))
        counts = tuple(max(int(self.counts[item]), 1) for item in items)
        if len(counts) > MOST_KINDS or math.prod(count + 1 for count in counts) > MOST_SPLITS:
            raise BadField(
                f"A division has at most {MOST_KINDS} kinds of item, and {MOST_SPLITS:,} splits.", "counts"
            )
        return DivisionGame(items=items, max_counts=counts, ten_points=False)

    def fit(self, game: Any) -> DivisionGame:
        """Return `game` if it can hold these items, or else a copy of it resized for them."""
        most = dict(zip(game.items, game.max_counts, strict=True))
        if most.keys() == self.counts.keys() and all(self.counts[item] <= most[item] for item in most):
            return game
        whole = self.unit == POINTS and not any(value % 1 for value in self.values.values())
        own = self.game()
        return replace(game, items=own.items, max_counts=own.max_counts, ten_points=game.ten_points and whole)

    def first_context(self) -> DivisionContext:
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
            raise BadField(
                f"This model divides {list(game.items)}, but the brief has {list(self.counts)}.", "counts"
            )
        for item, most in zip(game.items, game.max_counts, strict=True):
            if self.counts[item] > most:
                raise BadField(
                    f"This model divides at most {most} of {item!r}, not {self.counts[item]}.", "counts"
                )
        total = self.worth(self.counts)
        values = [self.values[item] / total for item in game.items]
        return np.array([[self.counts[item] for item in game.items], values, values], np.float32)

    def offer_id(self, game: Any, share: Mapping[str, int]) -> int:
        """The game's offer in which this side keeps `share`."""
        if share.keys() == set(game.items):
            return game.offer_of([share[item] for item in game.items])
        return game.offer_of([*(share[item] for item in self.counts), *[0] * (len(game.items) - len(share))])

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

    def stated_offer(self, words: str) -> Share | None:
        """The writer's share, in words that give both sides theirs."""
        return stated_share(words, self.counts)

    def overpays(self, offer: Share, asked: Share) -> bool:
        """Whether `offer` gives this side every item that it asked for and more, whatever they are worth."""
        return offer != asked and all(offer[item] >= asked[item] for item in asked)

    def hear(self, game: Any, state: Any, remarks: list[Any]) -> Any:
        """The state with the partner's remarks, which shift the belief about its values."""
        return game.hear(state, np.array([game.remarks_code(remarks)]))

    def describe(self, offer: Share, subject: str = "") -> str:
        """An offer in words, such as "keep 2 hats", after `subject`."""
        return f"{subject}keep {list_items(offer)}"

    def cells(self, deal: Share | None) -> Facts:
        """This side's cells in a logs file, by column."""
        kinds = {"count": self.counts, "value": self.values, "got": deal or {}}
        return {column_name(f"{k}_{item}"): of.get(item) for k, of in kinds.items() for item in self.counts}

    def amended(self, user: Self, **terms: Any) -> tuple[Self, Self]:
        """The agent's brief and the user's for a chat, with the terms that the user chose."""
        counts, own, theirs = terms.get("counts", user.counts), self.values, user.values
        if set(counts) != set(user.counts):  # other items take the drawn values in turn, none of them 0
            own, theirs = ({k: n + 1 for k, n in zip(counts, cycle(each.values()))} for each in (own, theirs))
        agent_values, values = terms.get("agent_values", own), terms.get("values", theirs)
        return type(self)(counts, agent_values), type(self)(counts, values)

    def introduction(self) -> str:
        """The text with which a chat opens, for the user who has this brief."""
        rows = [[item, count, f"{self.values[item]:g}"] for item, count in self.counts.items()]
        table = markdown(["item", "count", "worth to you, each"], rows)
        return f"Divide these with the other side, which has values of its own.\n{table}"

    def deal_text(self, user: Self, deal: Share) -> str:
        """The text with which a chat reports a deal. This brief and `deal` are the agent's."""
        return f"Deal.\nYou: {user._gain(self.first_context().mirror(deal))}\nThe agent: {self._gain(deal)}"

    def _gain(self, share: Share) -> str:
        return f"{list_items(share)}, for {self.worth(share):g} of {self.worth(self.counts):g} points."


class DivisionPresenter(BargainingPresenter[DivisionGame]):
    about = "Two sides divide a pool of items, and neither knows what the items are worth to the other."
    glossary = BargainingPresenter.glossary | {
        "different splits": "The two sides wrote down deals that did not match, so neither got anything.",
        "pool": "How many of each item there are to divide.",
        "values": "What one of each item is worth to that side. The other side does not see this.",
    }

    def brief(self, scenario: Array, seat: int) -> dict[str, Any]:
        brief = self.brief_of(scenario, seat)
        return {"pool": dict(brief.counts), "values": dict(brief.values)}

    def brief_table(self, scenarios: Array, seats: Array, titles: Array) -> Columns:
        values = scenarios[np.arange(len(seats)), 1 + seats].astype(np.float32)
        distinct, places = np.unique(values, return_inverse=True)
        kinds = {"count": scenarios[:, 0].astype(int), "value": np.array(list(map(plain, distinct)))[places]}
        items = list(enumerate(self.game.items))
        return {column_name(f"{kind}_{item}"): of[:, n] for kind, of in kinds.items() for n, item in items}

    def terms(self, offer: int, price: float) -> str:
        return "" if offer == NO_OFFER else f"keep {self.game.offer_names[offer]}"
