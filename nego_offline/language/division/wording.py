"""Ways to say a move in a division."""

from collections.abc import Iterator

import numpy as np

from ...games.brief import Share
from ..templates import PLAIN_INTENTS, Templates, retrieve
from .context import DivisionContext
from .nouns import counted

BUILT_IN = {
    "propose": "I take {mine}, and you get {yours}.",
    "final": "This is my final offer: I take {mine}, and you get {yours}.",
    "accept": "Deal.",
    "reject": "No, I can't accept that.",
    "talk": "Which items do you want most?",
    "quit": "No deal. Goodbye.",
}
_WITHOUT_NOUNS = {
    "accept": "Agreed.",
    "talk": "What do you need?",
    "quit": "Goodbye.",
}  # for an item that is called "deal", say
NOT_UNDERSTOOD = "Sorry, I didn't follow. Which items do you want, and how many of each?"


def wordings(
    speaker: int,
    act: str,
    offer: Share | None,
    context: DivisionContext,
    templates: Templates,
    rng: np.random.Generator,
) -> Iterator[str]:
    """Wordings that people used at the same point of a talk, then our own."""
    share = context.acceptable(speaker) if act == "accept" else offer
    mine, yours = (list_items(share), list_items(context.mirror(share))) if share else ("", "")
    intent = PLAIN_INTENTS[act] if offer is None else context.intent_of(speaker, offer)
    for template in (
        *retrieve(templates, f"{act}/{intent}", rng),
        BUILT_IN[act],
        _WITHOUT_NOUNS.get(act, "No."),
    ):
        if act == "accept":  # it spells the deal out, so that the other side sees how its offer was read
            template += " " + BUILT_IN["propose"]
        yield template.replace("{mine}", mine).replace("{yours}", yours)


def list_items(share: Share) -> str:
    named = [counted(count, item) for item, count in share.items() if count]
    return " and ".join(filter(None, [", ".join(named[:-1]), *named[-1:]])) or "nothing"
