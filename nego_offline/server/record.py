"""A conversation as the store holds it."""

from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal, Self

from ..agents.saved_conversation import unpack
from ..agents.supervised import Supervised
from ..core.language import Brief
from ..core.registry import find_game
from ..core.turn import Turn

Status = Literal["open", "taken_over", "pending", "deal", "no_deal"]
FINISHED = "deal", "no_deal"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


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
    number: int | None = None
    code: str | None = None
    revision: int = 0
    study: bool = False
    status: Status = "open"
    created: str = field(default_factory=now)
    updated: str = field(default_factory=now)
    payoff: float | None = None
    partner_payoff: float | None = None
    rating: int | None = None

    def revised(self) -> Self:
        return replace(self, revision=self.revision + 1, updated=now())

    @property
    def done(self) -> bool:
        return self.status in FINISHED

    @property
    def brief(self) -> Brief:
        return self._talk["brief"]

    @property
    def turns(self) -> list[Turn]:
        return self._talk["turns"]

    @cached_property
    def partner(self) -> Brief | None:
        """The brief that a study dealt to its visitor."""
        language: Any = find_game(self.game).language
        return language.brief(**self.contents["partner"]) if self.study else None

    @cached_property
    def _talk(self) -> dict[str, Any]:
        return unpack(self.contents["talk"])


def status_of(talk: Supervised) -> Status:
    if talk.done:
        return "no_deal" if talk.deal is None else "deal"
    return "pending" if talk.pending else "taken_over" if talk.taken_over else "open"


def fields_of(instance: Any) -> dict[str, Any]:
    """A dataclass's fields, uncopied."""
    return {each.name: getattr(instance, each.name) for each in fields(instance)}
