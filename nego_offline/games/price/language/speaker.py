"""What the speaker needs to know of a sale, and the wordings that it mines from people's offers."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ....core.game import Array
from ....core.language import Templates
from ....language.currencies import money
from ....language.pipeline import parse
from ....language.reader import LearnedReader
from ....language.speaker import Voice, commonest
from ....language.wordings import built_in
from ..game import SELLER, PriceContext
from .analysis import VOCABULARY, SaleAnalysis

# A sentence of only these words cannot describe the item, promise a delivery or claim a minimum.
_HAGGLING = frozenset(
    "{price} i i'll i'd i'm you you've we me my your that that's it a the to for of at with on about around "
    "can could would will do does go come meet give take pay offer accept sell buy consider "
    "settle agree let let's how what is be have got am was willing able hoping thinking think sound sounds "
    "work works down up final well fair price".split()
)
_SPOKEN = {"$": "dollars", "\u20ac": "euros", "\u00a3": "pounds"}


def _slots(speaker: int, price: float | None, context: PriceContext) -> dict[str, str]:
    title = context.title.strip()  # a title with digits could be mistaken for a price
    about = f' in "{title}"' if re.fullmatch(r"[^\W\d](?:[^\W\d]|[ '&-]){1,40}", title) else ""
    return {
        "price": money(price or 0, context.currency),
        "currency": _SPOKEN.get(context.currency, context.currency),
        "title": title,
        "about": about,
    }


def _concedes(speaker: int, price: float, context: PriceContext) -> bool:
    if (own := context.position(speaker)) is None:
        return False
    return price < own if speaker == context.seller else price > own


VOICE = Voice(
    LearnedReader(SaleAnalysis),
    built_in(Path(__file__).with_name("wordings.toml")),
    _slots,
    ("price",),
    _concedes,
)


def mine_templates(game: Any, messages: Mapping[str, Array], scenarios: Array) -> Templates:
    """Mine a buffer's offers for sentences that hold for any item, by their speaker's role."""
    roles = np.where(scenarios[:, SELLER] == messages["speaker"], "seller", "buyer")
    said = zip(messages["text"], messages["act"], messages["intent"], roles, messages["price"], strict=True)
    return commonest(
        (f"{role}/{act}/{intent}", template)
        for text, act, intent, role, price in said
        if act in ("propose", "final") and intent in ("propose", "counter")
        for template in _templates(text, price)
    )


def _templates(text: str, price: float) -> Iterator[str]:
    for sentence in re.split(r"(?<=[.!?])\s+", text.strip().lower()):
        if len(said := [word for word in parse(sentence, VOCABULARY).words if word.number == price]) != 1:
            continue
        sentence = f"{sentence[: said[0].start]}{{price}}{sentence[said[0].end :]}"
        # "That's 50" answers something that the agent's partner may not have said.
        stands_alone = not re.match(r"that|it\b|\{", sentence) and sentence[-1] != ","
        if stands_alone and set(re.split(r"[ ,.!?]+", sentence)) <= {*_HAGGLING, ""}:
            asks = re.match(r"(how|what|would|will|can|could) (?!do)", sentence)
            yield sentence.rstrip(".!?") + "?" if asks else sentence
