"""What a game needs to be played in text: a brief, a reader and a speaker. None of them chooses moves."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ..errors import BadField, NegoError
from .bargaining import NO_OFFER, Act, BargainingGame
from .context import Context
from .corpus import Facts, Layout
from .form import Form
from .game import Array
from .turn import Move, Reading, Turn

Templates = dict[str, dict[str, int]]  # by the occasion, such as "propose/counter": each wording's uses
Wordings = dict[str, list[str]]  # by the occasion, such as "hold" or "seller.hold"
Reader = Callable[[int, str, Any], Turn]  # (speaker, text, context) -> the message with its move
Speaker = Callable[[int, Move, Any, np.random.Generator], str]  # (speaker, move, context, rng) -> words


class FullReader(ABC):
    """A reader that returns a message's full `Reading`, not only its move."""

    @abstractmethod
    def read(self, speaker: int, text: str, context: Context) -> Reading: ...

    def __call__(self, speaker: int, text: str, context: Context) -> Turn:
        return self.read(speaker, text, context).turn


class Setting(NamedTuple):
    """What it takes to read the messages of a scenario."""

    context: Context  # before the first message, with seat 0 as speaker 0
    offer_id: Callable[[Any], int]
    game: Any  # with the names that the messages use


class Brief(ABC):
    """What one side knows before it negotiates, and how its offers map to a game's. It is a dataclass."""

    chat_terms: ClassVar[tuple[str, ...]]  # the keywords of `amended`
    offers_vary: ClassVar[bool] = False  # whether `offers` depends on the state

    @classmethod
    @abstractmethod
    def of_scenario(cls, game: Any, scenario: Array, title: str = "") -> tuple[Self, Self]:
        """The briefs of seat 0 and seat 1."""

    @classmethod
    def settings(cls, game: Any, scenarios: Array, titles: Iterable[str]) -> list[Setting]:
        """The setting of each scenario."""
        briefs = (cls.of_scenario(game, *pair)[0] for pair in zip(scenarios, titles, strict=True))
        return [
            Setting(brief.first_context(), partial(brief.offer_id, game), brief.fit(game)) for brief in briefs
        ]

    def fit(self, game: Any) -> Any:
        """Adapt a model's game to this brief's terms. A model with a portable observer can play it."""
        return game

    def lacks(self, game: Any) -> list[str]:
        """Name the inputs that a model of this game uses and this brief does not give."""
        return []

    @abstractmethod
    def game(self) -> BargainingGame:
        """A game that fits this brief, for a player that has none of its own."""

    @abstractmethod
    def scenario(self, game: Any) -> Array:
        """A scenario with this side in seat 0, and a stand-in for the partner's secrets."""

    @abstractmethod
    def first_context(self) -> Context:
        """The context before the first message, with this side as speaker 0."""

    @abstractmethod
    def worth(self, offer: Any) -> float:
        """A number that orders this side's offers, the best for it highest."""

    def minimum(self, given: float | None) -> float | None:
        """The minimum of a conversation: the given one, or else the brief's own, if it has one."""
        return given

    @abstractmethod
    def floor(self, minimum: float | None) -> float:
        """The least `worth` that this side may propose or accept."""

    @property
    def unit(self) -> float:
        """The `worth` that counts as 1 on the scale of the game's `Haggling`."""
        return 1.0

    def ceiling(self, asked: float, floor: float) -> float:
        """Return the most `worth` that this side may ask for after asking for `asked`; inf for no cap."""
        return math.inf

    @abstractmethod
    def checked_offer(self, offer: Any) -> Any:
        """The offer in the form of `Turn.offer`. Raises NegoError for one that cannot be made."""

    @abstractmethod
    def offer_id(self, game: Any, offer: Any) -> int:
        """The nearest of the game's offers."""

    def action(self, game: Any, move: Move | Turn) -> int:
        """The move as the game records it. An offer that is not yet whole, and so has no id, is talk."""
        if move.offer is None:
            return Act[move.act.upper()]
        offer = self.offer_id(game, move.offer)
        return Act.TALK if offer == NO_OFFER else game.action(Act[move.act.upper()], offer)

    def offers(self, game: Any, state: Any) -> list[Any]:
        """What each of the game's offers stands for in a state, or None for one that is of no use there."""
        return [self.offer_at(game, offer) for offer in range(len(game.offer_names))]

    def matched(self, offer: Any, theirs: Any, first: bool) -> Any:
        """Adjust the agent's offer, given the partner's last offer and whether this is the agent's first."""
        return offer

    def stated_offer(self, words: str) -> Any:
        """Parse words that state a complete offer and nothing else, from the writer's side; else None.

        This is the game's part of the closing grammar, so it never guesses. `words` are `closing.spaced`.
        """
        return None

    def overpays(self, offer: Any, asked: Any) -> bool:
        """Whether the partner would give all that was `asked`, and more. Both are from this side."""
        return self.worth(offer) > self.worth(asked)

    def hear(self, game: Any, state: Any, remarks: list[Any]) -> Any:
        """Return the state after recording the wishes that the partner, who is to move, has stated."""
        return state

    @abstractmethod
    def offer_at(self, game: Any, offer: int) -> Any: ...

    @abstractmethod
    def describe(self, offer: Any, subject: str = "") -> str:
        """An offer in words, from its maker's side. `subject`, such as "you ", goes before any verb."""

    @abstractmethod
    def cells(self, deal: Any) -> Facts:
        """This side's cells in a logs file."""

    @abstractmethod
    def amended(self, user: Self, **terms: Any) -> tuple[Self, Self]:
        """The agent's brief and the user's for a chat, with the terms that the user chose."""

    @abstractmethod
    def introduction(self) -> str:
        """What a chat tells the user who has this brief."""

    @abstractmethod
    def deal_text(self, user: Self, deal: Any) -> str:
        """Describe the deal at the end of a chat. `deal` is from the agent's side."""


@dataclass(frozen=True)
class Language:
    """The parts that let a bargaining game be played in text."""

    brief: type[Brief]
    reader: Reader
    speaker: Callable[[Templates, Wordings], Speaker]  # given mined wordings, and the owner's
    wordings: Callable[[], Wordings]  # gives the built-in ones
    mine_templates: Callable[[Any, Mapping[str, Array], Array], Templates]  # (game, messages, scenarios)
    layout: type[Layout]
    form: type[Form]
    remarks: Callable[[Any, list[Any]], int] = lambda game, wishes: 0  # encodes stated wishes for a buffer

    def reader_with(self, weights: Mapping[str, Array] | None) -> Reader:
        """The reader of a buffer or a model that stores these weights, if the game's reader learns."""
        return self.reader.with_weights(weights) if hasattr(self.reader, "with_weights") else self.reader


def plain(number: Any) -> Any:
    """A NumPy number as the Python number that it prints as, so that single-precision 19.99 is 19.99."""
    if isinstance(number, np.floating):
        return float(str(number))
    return int(number) if isinstance(number, np.integer) else number


def is_amount(number: object) -> bool:
    return isinstance(number, Real) and not isinstance(number, bool) and 0 <= float(number) < math.inf


def require_amount(name: str, number: object) -> None:
    if not is_amount(number):
        raise NegoError(f"The {name} must be a number, 0 or more, not {number!r}.")


def checked_facts(facts: object) -> dict[str, str]:
    """A brief's facts, as texts by topic."""
    if facts is None:
        return {}
    if not isinstance(facts, Mapping) or not all(
        isinstance(each, str | Real) for pair in facts.items() for each in pair
    ):
        example = {"colour": "green"}
        raise BadField(
            f"The facts must be a dictionary of texts, such as {example}, not {facts!r:.80}.", "facts"
        )
    return {str(topic): str(fact) for topic, fact in facts.items() if str(fact).strip()}
