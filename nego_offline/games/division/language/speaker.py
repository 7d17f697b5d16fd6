"""What the speaker needs to know of a division, and the wordings that it mines from people's offers."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ....core.game import Array
from ....core.language import Templates
from ....language.phrases import Word, listed, tags_of
from ....language.pipeline import parse
from ....language.reader import LearnedReader
from ....language.speaker import Voice, commonest
from ....language.wordings import built_in
from ..game import DivisionContext, Share
from .analysis import DivisionAnalysis
from .claims import SPEAKER, Basis, find_claims
from .lexicon import counted
from .words import as_spoken, vocabulary_of

# A mined wording must not reveal the agent's values, or name an item outside the slots.
_UNSAFE = set("ITEM NUMBER WORTH WORTHLESS EACH EVERYTHING THEM BECAUSE OR ALSO UNKNOWN".split())
_UNSAFE |= set("MEANT IRONY SAID YES NO NOT REFUSE LEAVE GREET DEAL PERSON".split())  # these answer something


def _slots(speaker: int, share: Share | None, context: DivisionContext) -> dict[str, str]:
    return {"mine": list_items(share), "yours": list_items(context.mirror(share))} if share else {}


def _concedes(speaker: int, share: Share, context: DivisionContext) -> bool:
    """Whether the offer only gives items up. A swap may be a concession too, but only its maker knows."""
    own = context.offers[speaker]
    return own is not None and own != share and all(share[item] <= own[item] for item in share)


VOICE = Voice(
    LearnedReader(DivisionAnalysis),
    built_in(Path(__file__).with_name("wordings.toml")),
    _slots,
    ("mine", "yours"),
    _concedes,
)


def list_items(share: Share) -> str:
    return listed(counted(count, item) for item, count in share.items() if count) or "nothing"


def mine_templates(game: Any, messages: Mapping[str, Array], scenarios: Array) -> Templates:
    """Mine a buffer's offers for templates. Each has {mine}, and {yours} or a word for the rest."""
    said = zip(messages["text"], messages["act"], messages["intent"], strict=True)
    return commonest(
        (f"{act}/{intent}", template)
        for text, act, intent in said
        if act in ("propose", "final") and intent in ("propose", "counter")
        if re.fullmatch(r"[A-Za-z][A-Za-z0-9 .,!?']{0,120}(?<![, ])", text)
        if (template := _with_slots(text, as_spoken(parse(text, vocabulary_of(game.items)).words)))
    )


def _with_slots(text: str, words: list[Word]) -> str | None:
    """The text with slots for its shares, if it gives both sides theirs and so leaves nothing to guess."""
    claims = find_claims(words)
    stated = all(claim.basis is Basis.STATED for claim in claims)
    if len(claims) != 2 or claims[0].owner == claims[1].owner or not stated:
        return None
    for claim in reversed(claims):
        first, last = claim.mentions[0].first, claim.mentions[-1].last
        names_rest = [mention.amount for mention in claim.mentions if not mention.item] == ["rest"]
        if claim.owner == SPEAKER or not names_rest:
            slot = "{mine}" if claim.owner == SPEAKER else "{yours}"
            text = text[: words[first].start] + slot + text[words[last].end :]
            words = words[:first] + words[last + 1 :]
    return None if tags_of(words) & _UNSAFE else text
