"""What the owner's routes give."""

from typing import Any, Self

from pydantic import BaseModel, Field

from ..core.turn import Turn
from .record import FINISHED, Record, Status, fields_of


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
    def of(cls, record: Record, side: int) -> Self | None:
        if (proposer := record.contents["proposer"]) is None:
            return None
        offer = record.contents["standing"]
        offer = record.brief.context().mirror(offer) if side else offer
        return cls(offer=offer, words=record.brief.describe(offer, "you "), yours=proposer == side)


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
    readings: list[str] = Field(description="The offer of each turn in words, from its speaker's side.")
    comment: str = Field(description="Of a study's visitor.")

    @classmethod
    def of_record(cls, record: Record) -> Self:
        brief, contents = record.brief, record.contents
        return cls.of(
            fields_of(record),
            turns=record.turns,
            brief=fields_of(brief),
            standing=Standing.of(record, 0),
            offer_schema=brief.context().offer_schema(),
            readings=["" if turn.offer is None else brief.describe(turn.offer) for turn in record.turns],
            comment=contents.get("comment", ""),
            **{name: contents[name] for name in ("deal", "owners_turns")},
            **{name: contents["talk"][name] for name in ("minimum", "approval", "taken_over")},
        )


class ModelFacts(BaseModel):
    name: str
    game: str
    script: bool
    simulated: bool = Field(description="Whether it was trained on simulated play alone.")
    examples: list[dict[str, Any]] = Field(description="The two sides' briefs in one scenario.")
