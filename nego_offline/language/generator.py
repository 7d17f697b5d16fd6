"""Words a move with the first wording that parses back to that very move."""

from typing import Any

import numpy as np

from ..errors import NegoError
from .context import Context
from .division import wording as division
from .division.context import DivisionContext
from .parser import parse_message
from .price import wording as price
from .price.context import PriceContext
from .templates import Templates
from .turn import Turn


def word_move(
    speaker: int, act: str, offer: Any, context: Context, templates: Templates, rng: np.random.Generator
) -> Turn:
    if isinstance(context, PriceContext):
        wordings = price.wordings(speaker, act, offer, context, templates, rng)
    else:
        assert isinstance(context, DivisionContext)
        wordings = division.wordings(speaker, act, offer, context, templates, rng)
    for text in wordings:
        turn = parse_message(speaker, text, context)
        if (turn.act, turn.offer) == (act, offer):
            return turn
    raise NegoError(f"The agent has no words for its move ({act}). Is an item named like an everyday word?")


def ask_again(speaker: int, context: Context) -> Turn:
    language = price if isinstance(context, PriceContext) else division
    return parse_message(speaker, language.NOT_UNDERSTOOD, context)


def describe(offer: Any) -> str:
    """A price or a share, in words."""
    return division.list_items(offer) if isinstance(offer, dict) else price.money(offer)
