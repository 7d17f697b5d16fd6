"""How the server's pages ask for a game's brief, and show its offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

FULL_SCORE = 10


@dataclass(frozen=True)
class Entry:
    """One field of the form for a brief.

    Attributes:
        kind: Its control. "items" and "terms" are tables that fill several fields, and "limit" is a number.
        when: The values that other fields must have for it to show.
    """

    kind: Literal["text", "number", "choice", "pairs", "items", "terms", "limit"]
    name: str
    label: str
    hint: str = ""
    required: bool = False
    advanced: bool = False
    choices: tuple[str, ...] = ()
    when: Mapping[str, str] = field(default_factory=dict)


FACTS = Entry("pairs", "facts", "Facts", "What the agent may say when it is asked, by topic.", advanced=True)


@dataclass(frozen=True)
class Control:
    """One part of an offer: a choice among `options`, each with its words, or else a number.

    Attributes:
        name: Its key in the offer; empty where the offer is this one value.
    """

    name: str
    label: str
    options: tuple[tuple[Any, str], ...] = ()
    unit: str = ""
    step: float = 0


class Form(ABC):
    """A brief on a page. The partner may see `title`, `controls`, `columns` and `cells`, and nothing else."""

    about: ClassVar[str]  # what a model of the game negotiates
    entries: ClassVar[tuple[Entry, ...]]
    columns: ClassVar[
        tuple[str, ...]
    ] = ()  # the headings of `cells`, where an offer has a share for each side

    def __init__(self, brief: Any) -> None:
        self.brief = brief

    @property
    @abstractmethod
    def title(self) -> str:
        """What is negotiated, in a few words."""

    @abstractmethod
    def controls(self) -> list[Control]: ...

    @abstractmethod
    def cells(self, offer: Any) -> dict[str, list[str]]:
        """An offer in words, by the name of each control that it has a value for."""

    def amount(self, offer: Any) -> float | None:
        """An offer on the scale of the minimum, or None for one that is not whole."""
        return self.brief.worth(offer)

    def in_words(self, amount: float) -> str:
        number = f"{amount:,.2f}".rstrip("0").removesuffix(".")
        return f"{number} point{'s' * (number != '1')}"

    def limit(self, minimum: float | None) -> float:
        """Return the agent's minimum as an `amount`."""
        return self.brief.floor(minimum)

    @property
    def limit_label(self) -> str:
        """What the minimum is called for this brief's role."""
        limits = (entry for entry in self.entries if entry.kind == "limit")
        return next(each.label for each in limits if each.when.items() <= vars(self.brief).items())

    def terms_in_words(self, minimum: float | None) -> str:
        """Return the minimum with its label, as shown in a list of briefs."""
        return f"{self.limit_label}: {self.in_words(self.limit(minimum))}"

    def landmarks(self, minimum: float | None) -> dict[str, Any]:
        """Offers by which an owner can check the brief, by name."""
        return {}

    def score(self, offer: Any) -> float:
        """Score a deal for a study's visitor, out of FULL_SCORE, using only this brief."""
        return FULL_SCORE * min(max(self.brief.worth(offer) / self.brief.unit, 0), 1)

    @abstractmethod
    def goal(self) -> str:
        """What a study tells the visitor who has this brief, with points on the scale of `score`."""
