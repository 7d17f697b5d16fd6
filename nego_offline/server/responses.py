"""What the owner's routes give."""

from typing import Any, Self

from pydantic import BaseModel, Field

from ..core.form import Entry
from ..core.turn import Turn
from ..talk.events import AGENT, OwnerSpoke
from ..talk.state import Status
from .board import Board, Said, Shown, against_limit, board, messages, offer_of
from .listings import Listing
from .record import FINISHED, Record, Sale, fields_of, form_of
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
    standing_words: str = Field(description="The standing offer or the deal; empty without one.")
    needs_owner: bool = Field(description="Whether a message for a person waits for your answer.")

    @classmethod
    def of(cls, row: Any, **more: Any) -> Self:
        code = row["code"] if row["rating"] else None
        derived = {"link": f"/talk/{row['secret']}", "done": row["status"] in FINISHED, "code": code}
        derived |= {"standing_words": row["standing"] or ""}
        return cls(**{**row, **derived, **more})


class Page(BaseModel):
    conversations: list[Summary]
    next: int | None = Field(description="Give it as `before` for the next page; null on the last.")


class Point(BaseModel):
    """An offer on the scale of the limit."""

    turn: int
    yours: bool
    amount: float
    words: str


class Limit(BaseModel):
    label: str
    amount: float
    words: str
    is_default: bool


class Detail(Summary, Board):
    turns: list[Turn]
    messages: list[Said] = Field(description="The same, as the page shows them.")
    deal: Any
    brief: dict[str, Any]
    introduction: str = Field(description="The brief in words.")
    minimum: float | None
    limit: Limit
    turns_left: int
    approval: bool
    taken_over: bool
    offers: list[Point]
    owners_turns: list[int] = Field(description="Where in `turns` the owner spoke.")
    times: list[str | None] = Field(description="Of each turn; null where it was stored without one.")
    readings: list[str] = Field(description="The offer of each turn in words, from its speaker's side.")
    comment: str = Field(description="Of a study's visitor.")
    metadata: dict[str, Any]

    @classmethod
    def of_record(cls, record: Record) -> Self:
        state, brief = record.state, record.state.setup.brief
        form, minimum = form_of(state), brief.minimum(state.setup.minimum)
        limit = form.limit(minimum)
        offers = [
            Point(turn=at, yours=turn.speaker == AGENT, amount=amount, words=form.in_words(amount))
            for at, turn in enumerate(state.turns)
            if (offer := offer_of(turn, state, AGENT)) is not None
            if (amount := form.amount(offer)) is not None
        ]
        return cls.of(
            fields_of(record),
            **board(state, AGENT, against_limit(state)),
            turns=state.turns,
            messages=messages(state, AGENT),
            deal=state.deal,
            brief=fields_of(brief),
            introduction=brief.introduction(),
            minimum=minimum,
            limit=Limit(
                label=form.limit_label, amount=limit, words=form.in_words(limit), is_default=minimum is None
            ),
            turns_left=max(state.left, 0),
            approval=state.setup.approval,
            taken_over=state.taken_over,
            offers=offers,
            owners_turns=[at for at, event in enumerate(state.spoken) if isinstance(event, OwnerSpoke)],
            times=[event.time for event in state.spoken],
            readings=["" if turn.offer is None else brief.describe(turn.offer) for turn in state.turns],
            comment=record.contents.get("comment", ""),
            metadata=record.metadata,
        )


class Rehearsal(BaseModel):
    """The move that a message of the owner's would make."""

    turn: Turn
    offer: Shown | None = Field(description="What it offers or accepts.")
    past_minimum: bool


class OwnersListing(ListingTerms):
    id: str
    stock: int | None = Field(description="The units that are neither sold nor held; null for no limit.")
    held: int
    sold: int

    @classmethod
    def of(cls, listing: Listing) -> Self:
        counts = {name: getattr(listing, name) for name in ("id", "stock", "held", "sold")}
        return cls(**listing.terms.model_dump(), **counts)


class CatalogueRow(BaseModel):
    id: str
    title: str
    limit: str = Field(description="Its listing price, if it has one, and its limit, in words.")
    models: list[str]
    public: bool
    stock: int | None
    held: int
    sold: int


class Catalogue(BaseModel):
    listings: list[CatalogueRow]
    next: str | None = Field(description="Give it as `after` for the next page; null on the last.")


class ModelFacts(BaseModel):
    name: str
    game: str
    about: str = Field(description="What it negotiates.")
    side: str = Field(description="The one role that it plays; empty if it plays any.")
    deadline: int = Field(description="Its default, in turns.")
    script: bool
    simulated: bool = Field(description="Whether it was trained on simulated play alone.")
    examples: list[dict[str, Any]] = Field(description="The two sides' briefs in one scenario.")
    form: list[Entry] = Field(description="The fields by which a page asks for a brief.")
