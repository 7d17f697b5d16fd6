"""Ways to say a move in a division."""

from collections.abc import Iterator

import numpy as np

from ....core.language import Templates
from ....core.turn import Move
from ....language.templates import retrieve
from ..game import Share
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
# For an item that is called "deal", say.
_WITHOUT_NOUNS = {"accept": "Agreed.", "talk": "What do you need?", "quit": "Goodbye."}
NOT_UNDERSTOOD = "Sorry, I didn't follow. Which items do you want, and how many of each?"


def wordings(
    speaker: int, move: Move, context: DivisionContext, templates: Templates, rng: np.random.Generator
) -> Iterator[str]:
    """Wordings that people used at the same point of a talk, then our own."""
    act, offer = move.act, move.offer
    share = context.acceptable(speaker) if act == "accept" else offer
    mine, yours = (list_items(share), list_items(context.mirror(share))) if share else ("", "")
    mined = retrieve(templates, f"{act}/{context.intent_of_move(speaker, move)}", rng)
    for template in (*mined, BUILT_IN[act], _WITHOUT_NOUNS.get(act, "No.")):
        if act == "accept":  # it spells the deal out, so that the other side sees how its offer was read
            template += " " + BUILT_IN["propose"]
        yield template.replace("{mine}", mine).replace("{yours}", yours)


def list_items(share: Share) -> str:
    named = [counted(count, item) for item, count in share.items() if count]
    return " and ".join(filter(None, [", ".join(named[:-1]), *named[-1:]])) or "nothing"
