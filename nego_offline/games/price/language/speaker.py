"""Ways to say a move in a sale. None states a fact about the item, or promises anything but the price."""

import re
from collections.abc import Iterator

import numpy as np

from ....core.language import Templates
from ....core.turn import Move
from ....language.templates import retrieve
from .context import PriceContext

_EITHER = {"final": "My final offer is {price}.", "accept": "Deal at {price}.", "quit": "No deal. Goodbye."}
_SELLER = {
    "propose": "Would you pay {price}?",
    "reject": "Sorry, that is too low for me.",
    "talk": "What price do you have in mind?",
}
_BUYER = {
    "propose": "Would you take {price}?",
    "reject": "Sorry, that is too high for me.",
    "talk": "What is the lowest price you would take?",
}
BUILT_IN = {"seller": _EITHER | _SELLER, "buyer": _EITHER | _BUYER}
NOT_UNDERSTOOD = "Sorry, I didn't follow. What price do you have in mind?"
_GREETINGS = {"seller": "Hello, thanks for your interest{about}.", "buyer": "Hello, I'm interested{about}."}
_ONLY_THE_LISTING = "All I can tell you is in the listing."


def wordings(
    speaker: int, move: Move, context: PriceContext, templates: Templates, rng: np.random.Generator
) -> Iterator[str]:
    """Wordings that people used in the same role at the same point of a talk, then our own."""
    role, act = context.role(speaker), move.act
    # A yes names the price, so that the other side sees how its offer was read.
    price = money((context.acceptable(speaker) if act == "accept" else move.offer) or 0)
    mined = retrieve(templates, f"{role}/{act}/{context.intent_of_move(speaker, move)}", rng)
    if act == "accept":
        mined = [f"{template} {{price}} it is." for template in mined]
    for lead in (_lead(speaker, context) if act in ("propose", "talk") else "", ""):
        for template in (*mined, BUILT_IN[role][act]):
            yield f"{lead} {template.replace('{price}', price)}".strip()


def money(price: float) -> str:
    return f"${price:,.2f}".removesuffix(".00")


def _lead(speaker: int, context: PriceContext) -> str:
    heard = context.last
    if heard is None or (heard.intent == "greet" and context.proposer is None):
        # A title with figures in it could be taken for a price.
        title = context.title.strip()
        about = f' in "{title}"' if re.fullmatch(r"[^\W\d](?:[^\W\d]|[ '&-]){1,40}", title) else ""
        return _GREETINGS[context.role(speaker)].replace("{about}", about)
    about_price = re.search(r"price|much|low|high|offer|negotia|deal|budge|less", heard.text, re.IGNORECASE)
    return (
        _ONLY_THE_LISTING if heard.intent == "ask" and speaker == context.seller and not about_price else ""
    )
