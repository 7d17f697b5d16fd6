"""Mines people's messages in sales for sentences that hold for any item."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ....core.context import PLAIN_INTENTS
from ....core.game import Array
from ....core.language import Templates
from ....language.templates import commonest
from ..game import SELLER
from .words import tag_words

# A sentence of these words alone cannot describe the item, promise a delivery or claim a limit.
_HAGGLING = frozenset(
    "{price} i i'll i'd i'm you you've we me my your that that's it a the to for of at with on about around "
    "can could would will can't cannot do does go come meet give take pay offer accept sell buy consider "
    "settle agree let let's how what is be have got am was willing able hoping thinking think sound sounds "
    "work works down up low high final too way much bit little just still not no "
    "sorry ok okay well deal fair price".split()
)
_SHOWS_ACT = {"accept": r"deal|accept|agree|that", "reject": r"too|can't|cannot", "quit": r"no deal"}


def mine_templates(game: Any, messages: Mapping[str, Array], scenarios: Array) -> Templates:
    """Templates from a buffer's messages, kept by their speaker's role."""
    roles = np.where(scenarios[:, SELLER] == messages["speaker"], "seller", "buyer")
    said = zip(messages["text"], messages["act"], messages["intent"], roles, messages["price"], strict=True)
    return commonest(
        (f"{role}/{act}/{intent}", template)
        for text, act, intent, role, price in said
        if act in ("propose", "final") or (act in _SHOWS_ACT and intent == PLAIN_INTENTS[act])
        for template in _templates(text, act, price)
    )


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
