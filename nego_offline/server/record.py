"""A conversation as the store holds it."""

from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal, Self

from ..core.form import Form
from ..core.language import Brief
from ..core.registry import find_game
from ..talk.saved import unpack
from ..talk.state import State, Status

FINISHED = "deal", "no_deal", "expired"
Sale = Literal["held", "sold", "released"]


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
        shares: The models among which its listing shared customers, as JSON; None if it had one.
        sale: What has become of the unit of a deal about a listing.
        due: When it expires if nobody writes, or when its hold runs out.
        revenue: The deal's price, or else 0; None where deals are not in money.
        profit: The same less the minimum; None without one.
        needs_owner: Whether a message for a person has had no answer from one.
        standing: The standing offer in words, from the agent's side.
        searched: The words by which the inbox finds it.
        day: On which it ended, or else last changed.
        role: The agent's.
        category: That of the brief's context.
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
    listing: str | None = None
    customer: str | None = None
    shares: str | None = None
    sale: Sale | None = None
    due: str | None = None
    currency: str | None = None
    revenue: float | None = None
    profit: float | None = None
    needs_owner: bool = False
    standing: str | None = None
    searched: str | None = None
    day: str | None = None
    role: str | None = None
    category: str | None = None

    def revised(self, time: str) -> Self:
        return replace(self, revision=self.revision + 1, updated=time)

    @property
    def done(self) -> bool:
        return self.status in FINISHED

    @property
    def metadata(self) -> dict[str, Any]:
        return self.contents.get("metadata") or {}

    @cached_property
    def state(self) -> State:
        """How the talk stands, from its log."""
        return unpack(self.contents["talk"])

    @cached_property
    def partner(self) -> Brief | None:
        """The brief that a study dealt to its visitor."""
        language: Any = find_game(self.game).language
        return language.brief(**self.contents["partner"]) if self.study else None


def form_of(state: State, brief: Brief | None = None) -> Form:
    """The agent's brief, or another of its game, as the pages show it."""
    language: Any = find_game(state.setup.game).language
    return language.form(brief or state.setup.brief)


def moment(time: datetime) -> str:
    """A time as the store holds it, so that the order of the texts is that of the times."""
    return time.astimezone(UTC).isoformat(timespec="seconds")


def fields_of(instance: Any) -> dict[str, Any]:
    """A dataclass's fields, uncopied."""
    return {each.name: getattr(instance, each.name) for each in fields(instance)}
