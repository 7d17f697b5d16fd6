"""A conversation as a page shows it to one side: its messages, and the offers on the table."""

import re
from collections.abc import Callable
from typing import Any, Literal

from pydantic import BaseModel, Field

from ..core.form import FULL_SCORE, Control, Form
from ..core.turn import PENDING, Turn
from ..talk.events import AGENT, PARTNER, OwnerSpoke, Spoken
from ..talk.owner import RESTORE
from ..talk.state import State, is_handshake
from .record import form_of

Cells = dict[str, list[str]]
Appraiser = Callable[[Any], str]  # an offer -> what it is worth to the viewer


class Shown(BaseModel):
    """An offer, from the side of whoever is shown it."""

    offer: Any
    words: str
    cells: Cells = Field(description="Its values in words, by control.")
    worth: str = Field(description="To you, in words; empty where the server does not know your brief.")


class Standing(BaseModel):
    """The offer on the table: `your_offer` if it is yours, and else `their_offer`."""

    offer: Any
    words: str
    yours: bool


class Said(BaseModel):
    by: Literal["you", "partner", "agent", "owner"]
    text: str
    act: str
    offer: str = Field(description="In words, from your side; empty without one.")
    cells: Cells = Field(description="The offer, or else the deal that it closes.")
    restores: bool = Field(description="Whether it takes a slip back, so that an earlier offer stands again.")
    around: list[str] = Field(description="The text before and after a package that it spells out; or empty.")


class Board(BaseModel):
    heading: str
    revision: int = Field(description="Give it as `seen` to wait for a change.")
    controls: list[Control] = Field(description="The parts of an offer.")
    columns: list[str] = Field(description="Over an offer's cells, where each side gets a share.")
    standing: Standing | None = Field(description="With a deal, it is the deal.")
    your_offer: Shown | None = Field(description="Your side's last.")
    their_offer: Shown | None
    handshake: bool = Field(description="Whether the other side asks you to confirm the standing offer.")
    offer_schema: dict[str, Any]


def board(state: State, side: int, appraise: Appraiser) -> dict[str, Any]:
    """The fields of a `Board`, but for its revision."""
    table, form = state.context.settled, form_of(state)

    def of(offer: Any) -> Shown | None:
        return shown(offer, state, appraise)

    standing, last = of(table.standing(side)), table.last
    return {
        "heading": table.heading(side),
        "controls": form.controls(),
        "columns": form.columns,
        "standing": standing
        and Standing(offer=standing.offer, words=standing.words, yours=table.proposer == side),
        "your_offer": of(table.offers[side]),
        "their_offer": of(table.offered_to(side)),
        "handshake": bool(side == PARTNER and last and is_handshake(last) and not state.done),
        "offer_schema": table.offer_schema(),
    }


def shown(offer: Any, state: State, appraise: Appraiser) -> Shown | None:
    if offer is None:
        return None
    words = state.setup.brief.describe(offer, "you ")
    return Shown(offer=offer, words=words, cells=form_of(state).cells(offer), worth=appraise(offer))


def messages(state: State, side: int) -> list[Said]:
    brief, form, said, on_table = state.setup.brief, form_of(state), [], None
    for event in state.spoken:
        turn, offer = event.turn, offer_of(event.turn, state, side)
        on_table = on_table if offer is None else offer
        named = on_table if turn.act == "accept" or turn.intent == PENDING else offer
        cells = {} if named is None else form.cells(named)
        spelled = len(cells) > 1 and turn.speaker == AGENT and re.escape(brief.describe(named))
        around = re.split(rf"(?i){spelled}\.?", turn.text, maxsplit=1) if spelled else []
        said.append(
            Said(
                by=_writer(event, side),
                text=turn.text,
                act=turn.act,
                offer="" if offer is None else brief.describe(offer, "you "),
                cells=cells,
                restores=turn.intent == RESTORE,
                around=around if len(around) == 2 else [],
            )
        )
    return said


def offer_of(turn: Turn, state: State, side: int) -> Any:
    """A turn's offer as that side sees it, or None if it has none that counts."""
    if turn.offer is None or turn.in_doubt:
        return None
    return turn.offer if turn.speaker == side else state.context.mirror(turn.offer)


def against_limit(state: State) -> Appraiser:
    """How the owner is told an offer's worth."""
    form, minimum = form_of(state), state.setup.minimum

    def appraise(offer: Any) -> str:
        if (amount := form.amount(offer)) is None:
            return "not whole yet"
        margin = form.brief.worth(offer) - form.brief.floor(minimum)
        if abs(abs(margin) - abs(amount - form.limit(minimum))) > 1e-6:  # its points do not make up for that
            return "past your limit, as a term is outside your range"
        where = f"{form.in_words(abs(margin))} {'better than' if margin > 0 else 'past'}"
        points = f"{form.in_words(amount)}, " * (amount != offer)
        return f"{points}{where if round(margin, 2) else 'at'} your limit"

    return appraise


def as_score(form: Form | None) -> Appraiser:
    """How a study's visitor is told it. Another partner's values are unknown."""

    def appraise(offer: Any) -> str:
        if not form or form.amount(offer) is None:
            return ""
        return f"{round(form.score(offer), 1):g} of {FULL_SCORE} points"

    return appraise


def _writer(event: Spoken, side: int) -> Any:
    if event.turn.speaker == PARTNER:
        return "you" if side == PARTNER else "partner"
    return "agent" if not isinstance(event, OwnerSpoke) else "owner" if side == PARTNER else "you"
