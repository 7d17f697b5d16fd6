"""The wordings of a sale, built in and mined. None states a fact about the item, or promises a favour."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ....core.context import PLAIN_INTENTS
from ....core.game import Array
from ....core.language import Templates
from ....core.turn import Move
from ....language.speaker import commonest, retrieve
from ..game import SELLER, PriceContext
from .words import tag_words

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
# A sentence of these words alone cannot describe the item, promise a delivery or claim a limit.
_HAGGLING = frozenset(
    "{price} i i'll i'd i'm you you've we me my your that that's it a the to for of at with on about around "
    "can could would will can't cannot do does go come meet give take pay offer accept sell buy consider "
    "settle agree let let's how what is be have got am was willing able hoping thinking think sound sounds "
    "work works down up low high final too way much bit little just still not no "
    "sorry ok okay well deal fair price".split()
)
_SHOWS_ACT = {"accept": r"deal|accept|agree|that", "reject": r"too|can't|cannot"}
# People who leave are curt, and an agent's customer may come back.
_FAREWELLS = (
    "Sorry, we are too far apart, so no deal this time. Thank you, and goodbye.",
    "Thank you for your time. I'm sorry, but no deal. Goodbye.",
)


def wordings(
    speaker: int, move: Move, context: PriceContext, templates: Templates, rng: np.random.Generator
) -> Iterator[str]:
    """Yield ways to say a move: those that people used in this role and situation, then the built-in one."""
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
    """A sentence to go before the move: a greeting, an answer to a question about the item, or nothing."""
    heard = context.last
    if heard is None or (heard.intent == "greet" and context.proposer is None):
        # A title with figures in it could be taken for a price.
        title = context.title.strip()
        about = f' in "{title}"' if re.fullmatch(r"[^\W\d](?:[^\W\d]|[ '&-]){1,40}", title) else ""
        return _GREETINGS[context.role(speaker)].replace("{about}", about)
    about_price = re.search(r"price|much|low|high|offer|negotia|deal|budge|less", heard.text, re.IGNORECASE)
    asks_seller = heard.intent == "ask" and speaker == context.seller
    return _ONLY_THE_LISTING if asks_seller and not about_price else ""


def mine_templates(game: Any, messages: Mapping[str, Array], scenarios: Array) -> Templates:
    """Mine a buffer's messages for sentences that hold for any item, by their speaker's role."""
    roles = np.where(scenarios[:, SELLER] == messages["speaker"], "seller", "buyer")
    said = zip(messages["text"], messages["act"], messages["intent"], roles, messages["price"], strict=True)
    mined = commonest(
        (f"{role}/{act}/{intent}", template)
        for text, act, intent, role, price in said
        if act in ("propose", "final") or (act in _SHOWS_ACT and intent == PLAIN_INTENTS[act])
        for template in _templates(text, act, price)
    )
    return mined | {f"{role}/quit/quit": dict.fromkeys(_FAREWELLS, 1) for role in BUILT_IN}


def _templates(text: str, act: str, price: float) -> Iterator[str]:
    for sentence in re.split(r"(?<=[.!?])\s+", text.strip().lower()):
        if act in _SHOWS_ACT:
            fits = re.search(_SHOWS_ACT[act], sentence) and "?" not in sentence
        else:
            said = [word for word in tag_words(sentence, price) if word.number == price]
            if len(said) != 1:
                continue
            sentence = f"{sentence[: said[0].start]}{{price}}{sentence[said[0].end :]}"
            # "Ok, 50" and "that's 50" answer something that the agent's partner may not have said.
            fits = not re.match(r"ok|no\b|sorry|that|it\b|\{", sentence)
        if fits and set(re.split(r"[ ,.!?]+", sentence)) <= {*_HAGGLING, ""} and sentence[-1] != ",":
            asks = re.match(r"(how|what|would|will|can|could) (?!do)", sentence)
            yield sentence.rstrip(".!?") + "?" if asks else sentence
