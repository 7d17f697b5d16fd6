"""What the owner's routes give."""

from typing import Any, Self

from pydantic import BaseModel, Field

from ..core.turn import Turn
from ..talk.events import AGENT, OwnerSpoke
from ..talk.state import State, Status
from .listings import Listing
from .record import FINISHED, Record, Sale, fields_of
from .requests import ListingTerms


class Answer(BaseModel):
    turn: Turn | None = Field(description="The answer; null while that is left to the owner.")
    heard: Turn | None = Field(description="The partner's message as it was read; null without one.")
    done: bool
    deal: Any = Field(description="The price, the terms or the agent's share; null without a deal.")
    status: Status


class Summary(BaseModel):
    id: str
    link: str = Field(description="The path of the partner's page.")
    model: str
    game: str
    title: str
    status: Status
    done: bool
    created: str
    updated: str
    payoff: float | None = Field(description="The agent's, out of ten, once it is finished.")
    study: bool
    rating: int | None
    code: str | None = Field(description="A study's completion code, once it has been earned.")
    listing: str | None
    customer: str | None
    sale: Sale | None = Field(description="What has become of the unit of a deal about a listing.")
    due: str | None = Field(description="When it expires if nobody writes, or when its hold runs out.")
    needs_owner: bool = Field(description="Whether a message for a person waits for your answer.")

    @classmethod
    def of(cls, row: Any, **more: Any) -> Self:
        code = row["code"] if row["rating"] else None
        derived = {"link": f"/talk/{row['secret']}", "done": row["status"] in FINISHED, "code": code}
        return cls(**{**row, **derived, **more})


class Page(BaseModel):
    conversations: list[Summary]
    next: int | None = Field(description="Give it as `before` for the next page; null on the last.")


class Standing(BaseModel):
    """The offer on the table, from the side of whoever is shown it."""

    offer: Any
    words: str
    yours: bool

    @classmethod
    def of(cls, state: State, side: int) -> Self | None:
        table = state.context.settled
        if (offer := table.standing(side)) is None:
            return None
        return cls(offer=offer, words=state.setup.brief.describe(offer, "you "), yours=table.proposer == side)


class Detail(Summary):
    turns: list[Turn]
    deal: Any
    brief: dict[str, Any]
    minimum: float | None
    approval: bool
    taken_over: bool
    standing: Standing | None
    offer_schema: dict[str, Any]
    owners_turns: list[int] = Field(description="Where in `turns` the owner spoke.")
    times: list[str | None] = Field(description="Of each turn; null where it was stored without one.")
    readings: list[str] = Field(description="The offer of each turn in words, from its speaker's side.")
    comment: str = Field(description="Of a study's visitor.")
    metadata: dict[str, Any]

    @classmethod
    def of_record(cls, record: Record) -> Self:
        state, brief = record.state, record.state.setup.brief
        return cls.of(
            fields_of(record),
            turns=state.turns,
            deal=state.deal,
            brief=fields_of(brief),
            minimum=brief.minimum(state.setup.minimum),
            approval=state.setup.approval,
            taken_over=state.taken_over,
            standing=Standing.of(state, AGENT),
            offer_schema=state.context.offer_schema(),
            owners_turns=[at for at, event in enumerate(state.spoken) if isinstance(event, OwnerSpoke)],
            times=[event.time for event in state.spoken],
            readings=["" if turn.offer is None else brief.describe(turn.offer) for turn in state.turns],
            comment=record.contents.get("comment", ""),
            metadata=record.metadata,
        )


class OwnersListing(ListingTerms):
    id: str
    stock: int | None = Field(description="The units that are neither sold nor held; null for no limit.")
    held: int
    sold: int

    @classmethod
    def of(cls, listing: Listing) -> Self:
        counts = {name: getattr(listing, name) for name in ("id", "stock", "held", "sold")}
        return cls(**listing.terms.model_dump(), **counts)


class ModelFacts(BaseModel):
    name: str
    game: str
    script: bool
    simulated: bool = Field(description="Whether it was trained on simulated play alone.")
    examples: list[dict[str, Any]] = Field(description="The two sides' briefs in one scenario.")
