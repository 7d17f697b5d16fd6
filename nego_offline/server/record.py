"""A conversation as the store holds it."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

from ..core.language import Brief
from ..core.registry import find_game
from ..talk.saved import unpack
from ..talk.state import State, Status

FINISHED = "deal", "no_deal"


@dataclass(frozen=True, kw_only=True)
class Record:
    """One row of the store. It can be read and shown without the model.

    Attributes:
        secret: The unguessable part of the partner's link.
        code: A study's completion code.
        revision: How often it has changed. A change is stored only on top of the revision that it saw.
        checksum: Of the files of the model that began it.
        payoff: The agent's, in points, once it is finished. `partner_payoff` is known in a study alone.
        contents: `talk`, the saved conversation, and what docs/deploying.md lists beside it.
    """

    id: str
    secret: str
    game: str
    model: str
    checksum: str
    title: str
    contents: dict[str, Any]
    created: str
    updated: str
    number: int | None = None
    code: str | None = None
    revision: int = 0
    study: bool = False
    status: Status = "open"
    payoff: float | None = None
    partner_payoff: float | None = None
    rating: int | None = None

    def revised(self, time: str) -> Self:
        return replace(self, revision=self.revision + 1, updated=time)

    @property
    def done(self) -> bool:
        return self.status in FINISHED

    @cached_property
    def state(self) -> State:
        """How the talk stands, from its log."""
        return unpack(self.contents["talk"])

    @cached_property
    def partner(self) -> Brief | None:
        """The brief that a study dealt to its visitor."""
        language: Any = find_game(self.game).language
        return language.brief(**self.contents["partner"]) if self.study else None


def fields_of(instance: Any) -> dict[str, Any]:
    """A dataclass's fields, uncopied."""
    return {each.name: getattr(instance, each.name) for each in fields(instance)}
