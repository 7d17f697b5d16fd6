"""Reads each message as an act and an offer, using the dialogue so far."""

from collections.abc import Iterable

from ..errors import NegoError
from ..games.brief import Brief, DivisionBrief, PriceBrief
from .context import Context
from .division.context import DivisionContext
from .division.parser import parse_division
from .price.context import PriceContext
from .price.parser import parse_price
from .turn import Turn


def parse_dialogue(messages: Iterable[tuple[int, str]], brief: Brief) -> list[Turn]:
    """One Turn for each (speaker, text), where a speaker is 0 or 1. The brief is speaker 0's."""
    context = open_context(brief)
    turns = []
    for speaker, text in messages:
        turns.append(parse_message(speaker, text, context))
        context = context.after(turns[-1])
    return turns


def open_context(brief: Brief) -> Context:
    if isinstance(brief, DivisionBrief):
        return DivisionContext({item: int(count) for item, count in brief.counts.items()})
    if isinstance(brief, PriceBrief):
        return PriceContext(float(brief.listing_price), int(not brief.selling), brief.title)
    raise NegoError(f"The brief must be a DivisionBrief or a PriceBrief, not a {type(brief).__name__}.")


def parse_message(speaker: int, text: str, context: Context) -> Turn:
    if speaker not in (0, 1) or not isinstance(text, str):
        raise NegoError(
            f"A message is a speaker (0 or 1) and a text, not {speaker!r} and {type(text).__name__}."
        )
    if isinstance(context, PriceContext):
        return parse_price(speaker, text, context)
    assert isinstance(context, DivisionContext)
    return parse_division(speaker, text, context)
