"""Words a move with a retrieved template that parses back to that very move."""

from collections.abc import Iterator

import numpy as np

from .context import Context
from .parser import parse_message
from .templates import Templates
from .turn import Share, Turn
from .words import plural

RETRIEVED = 6  # mined wordings tried before the built-in one
BUILT_IN = {
    "propose": "I take {mine}, and you get {yours}.",
    "final": "This is my final offer: I take {mine}, and you get {yours}.",
    "accept": "Deal.",
    "reject": "No, I can't accept that.",
    "talk": "Which items do you want most?",
    "quit": "No deal. Goodbye.",
}
NOT_UNDERSTOOD = "Sorry, I didn't follow. Which items do you want, and how many of each?"


def word_move(
    speaker: int,
    act: str,
    offer: Share | None,
    context: Context,
    templates: Templates,
    rng: np.random.Generator,
) -> Turn:
    # A yes spells the deal out, so that the other side sees how its offer was read.
    share = context.acceptable(speaker) if act == "accept" else offer
    slots = {} if share is None else {"mine": list_items(share), "yours": list_items(context.rest(share))}
    for template in _candidates(speaker, act, offer, context, templates, rng):
        if act == "accept":
            template += " " + BUILT_IN["propose"]
        text = template.replace("{mine}", slots.get("mine", "")).replace("{yours}", slots.get("yours", ""))
        turn = parse_message(speaker, text, context)
        if (turn.act, turn.offer) == (act, offer):
            return turn
    raise RuntimeError(f"No wording of {act} {offer} parses back to it.")


def list_items(share: Share) -> str:
    named = [f"{count} {item if count == 1 else plural(item)}" for item, count in share.items() if count]
    return " and ".join(filter(None, [", ".join(named[:-1]), *named[-1:]])) or "nothing"


def _candidates(
    speaker: int,
    act: str,
    offer: Share | None,
    context: Context,
    templates: Templates,
    rng: np.random.Generator,
) -> Iterator[str]:
    """Wordings that people used at the same point of a talk, the commoner the likelier; then our own."""
    intents = {"accept": "agree", "reject": "refuse", "talk": "ask", "quit": "quit"}
    uses = templates.get(f"{act}/{intents[act] if offer is None else context.intent_of(speaker, offer)}", {})
    keys = np.log(list(uses.values())) / 2 + rng.gumbel(size=len(uses))
    wordings = list(uses)
    yield from (wordings[index] for index in np.argsort(-keys)[:RETRIEVED])
    yield BUILT_IN[act]
