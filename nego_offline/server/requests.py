"""What the routes take, and its limits."""

import hashlib
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from ..core.turn import Move
from ..language.phrases import MAX_MESSAGE

MAX_BODY = 65_536  # bytes
MAX_TURNS = 200  # of a conversation, which reaches so many only while people talk
MOST_STOCK = 1_000_000_000
MOST_MINUTES = 525_600  # a year
_DEEPEST, _LARGEST = 4, 1e15


def _plain(value: Any, depth: int = 0) -> Any:
    """Refuse the JSON that Python reads, and that no brief or offer can hold."""
    if depth > _DEEPEST:
        raise ValueError("it is nested too deeply")
    if isinstance(value, dict | list):
        for part in (*value, *value.values()) if isinstance(value, dict) else value:
            _plain(part, depth + 1)
    elif isinstance(value, str):
        value.encode()  # raises on half a surrogate pair
    elif value is not None and not abs(value) < _LARGEST:
        raise ValueError(f"a number must be finite, and under {_LARGEST:g}")
    return value


def _plain_fields(brief: dict[str, Any]) -> dict[str, Any]:
    for name, value in brief.items():
        try:
            _plain({name: value})
        except ValueError as error:
            raise ValueError(f"{name!a}: {error}") from None
    return brief


Text = Annotated[str, Field(max_length=MAX_MESSAGE, pattern=r"\S")]
Offer = Annotated[Any, AfterValidator(_plain)]
Share = Annotated[float, Field(ge=0, le=1)]
Fields = Annotated[dict[str, Any], AfterValidator(_plain_fields)]
Id = Annotated[
    str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")
]  # a listing's or a customer's
Count = Annotated[int, Field(ge=0, le=MOST_STOCK)]
Minutes = Annotated[float, Field(gt=0, le=MOST_MINUTES)]
_LAMP: Any = {"role": "seller", "listing_price": 200, "title": "Lamp"}


class Request(BaseModel):
    # A mistyped "minimun" must not start a conversation without a floor.
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    @property
    def checksum(self) -> str:
        """What tells it from another request with the same idempotency key."""
        unsaid = {name for name, value in self if value is False}  # so a new flag changes no stored checksum
        return hashlib.sha256(self.model_dump_json(exclude=unsaid).encode()).hexdigest()[:16]


class Nothing(Request):
    """The body of a request that takes none."""


class Settings(Request):
    """How a conversation is played."""

    model: str | None = Field(None, description="The name of a served model.", examples=["price"])
    minimum: float | None = Field(None, description="Its worst price, or its fewest points.", examples=[140])
    firmness: Share | None = Field(None, description="How far above the minimum it holds out.")
    style: str | None = Field(None, description="conservative, neutral or aggressive.", examples=["neutral"])
    seed: int | None = Field(None, ge=0, lt=2**64, description="Fixes its threshold and its words.")
    deadline: int | None = Field(None, ge=2, le=MAX_TURNS // 2, description="In turns of both sides.")
    approval: bool = Field(False, description="Whether a deal waits for the owner's yes.")


class Start(Settings):
    """A model and a brief, or else a listing, which has those and the settings."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"model": "price", "brief": _LAMP, "minimum": 140}]}
    )

    brief: Fields | None = Field(None, description="The fields of the agent's brief.")
    listing: Id | None = None
    customer: Id | None = Field(None, description="Your own id for the partner.")
    metadata: Fields | None = Field(None, description="Anything of yours. It comes back in each event.")
    opens: bool = Field(False, description="Whether the agent speaks first, in a talk about no listing.")


class Draft(Request):
    """A brief that no conversation has begun with."""

    model: str
    brief: Fields
    minimum: float | None = None

    @property
    def settings(self) -> Settings:
        return Settings.model_validate({"minimum": self.minimum})


class BriefFile(Request):
    model: str = Field(description="The model that gets it, unless another has more of its fields.")
    name: str = Field(max_length=255, description="It is JSON if this ends in .json, and else TOML.")
    content: str = Field(description="In Base64.")


class Visit(Request):
    listing: Id


class ListingTerms(Settings):
    brief: Fields = Field(description="The fields of the agent's brief.", examples=[_LAMP])
    models: dict[str, Annotated[float, Field(ge=0, le=1e9)]] | None = Field(
        None, description="Weights by which models share the customers, in place of `model`."
    )
    public: bool = Field(False, description="Whether anybody may start a conversation about it.")
    hold_minutes: Minutes = Field(60, description="For how long a deal holds its unit.")
    idle_minutes: Minutes = Field(1440, description="After how long without a message a talk expires.")

    @model_validator(mode="after")
    def _has_a_model(self) -> Self:
        if not (self.model if self.models is None else any(self.models.values())):
            raise ValueError("give a model, or models with a weight above 0")
        return self

    @cached_property
    def shares(self) -> dict[str, float]:
        """Each model's share of the customers, if it has any."""
        weights = self.models or {self.model or "": 1}
        return {
            name: round(weights[name] / sum(weights.values()), 6) for name in sorted(weights) if weights[name]
        }


class PutListing(ListingTerms):
    """A listing. What GET gave may be put back: its `held` and `sold` then keep the count right."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"model": "price", "brief": _LAMP, "minimum": 140, "stock": 1}]}
    )

    stock: Count | None = Field(
        None,
        description="The units on hand, held ones included; null for no limit. Left out, the count stays.",
    )
    id: Id | None = None
    held: Count = 0
    sold: Count | None = None


class MoveFields(Request):
    act: Literal["propose", "final", "accept", "reject", "talk", "quit"]
    offer: Offer = Field(None, description="With accept it is optional, and must be the standing offer.")

    @property
    def move(self) -> Move:
        return Move(self.act, self.offer)


class Message(Request):
    text: Text | None = None
    move: MoveFields | None = None

    @property
    def is_words(self) -> bool:
        """Whether it has words, and names no move that they make."""
        return bool(self.text) and (not self.move or self.move.act == "talk")


class OwnersMessage(Message):
    """Words, a move, or words with the move that they make."""

    past_minimum: bool = Field(
        False, description="Whether this message may give more than the minimum allows."
    )


class PartnersMessage(Message):
    """Words or a move."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "Would you take 150?"}]})

    @model_validator(mode="after")
    def _not_both(self) -> Self:
        if self.text and self.move:
            raise ValueError("give text or a move, not both")
        return self


class Approval(Request):
    deal: Offer = Field(default=None, description="The deal that you saw. Any other is then refused.")


class Rating(Request):
    rating: int = Field(ge=1, le=5)
    comment: str = Field("", max_length=MAX_MESSAGE)
