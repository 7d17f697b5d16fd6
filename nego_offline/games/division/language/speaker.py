"""Ways to say a move in a division."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ....core.game import Array
from ....core.language import Templates
from ....core.turn import Move
from ....language.phrases import Word, tags_of
from ....language.speaker import commonest, retrieve
from ..game import DivisionContext, Share
from .claims import SPEAKER, Basis, find_claims
from .nouns import counted
from .words import tag_words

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
# The agent must state no fact about its values, and name no item outside the slots.
_UNSAFE = set("ITEM NUMBER WORTH WORTHLESS EACH EVERYTHING THEM BECAUSE OR ALSO UNKNOWN".split())
_MINED = {"propose", "final", "accept/agree", "reject/refuse", "quit/quit", "talk/ask"}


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


def mine_templates(game: Any, messages: Mapping[str, Array], scenarios: Array) -> Templates:
    """Templates from a buffer's messages. An offer's has {mine}, and {yours} or a word for the rest."""
    wordings = []
    for text, act, intent in zip(messages["text"], messages["act"], messages["intent"], strict=True):
        key = f"{act}/{intent}"
        if _MINED & {act, key} and re.fullmatch(r"[A-Za-z][A-Za-z0-9 .,!?']{0,120}(?<![, ])", text):
            words = tag_words(text, game.items)
            if template := _with_slots(text, words) if act in _MINED else _as_it_is(text, words, act):
                wordings.append((key, template))
    return commonest(wordings)


def _safe(words: list[Word]) -> bool:
    return not any(word.tag in _UNSAFE for word in words)


def _as_it_is(text: str, words: list[Word], act: str) -> str | None:
    """Only what fits whatever was said before: not "neither can i", "are you sure?" or "ok, no deal"."""
    tags = tags_of(words)
    if act == "talk":
        stands_alone = {"WH", "WANT", "QUESTION"} <= tags and "YES" not in tags
    else:
        stands_alone = (
            "DEAL" in tags if act == "accept" else not re.search("ok|yes|yeah|agreed|neither", text, re.I)
        )
    return text if stands_alone and _safe(words) else None


def _with_slots(text: str, words: list[Word]) -> str | None:
    """Only a message that gives both sides their share will do: a reader then has nothing to guess."""
    claims = find_claims(words)
    if (
        len(claims) != 2
        or claims[0].owner == claims[1].owner
        or any(c.basis is not Basis.STATED for c in claims)
    ):
        return None
    for claim in reversed(claims):
        first, last = claim.mentions[0].first, claim.mentions[-1].last
        if claim.owner == SPEAKER or [mention.amount for mention in claim.mentions if not mention.item] != [
            "rest"
        ]:
            slot = "{mine}" if claim.owner == SPEAKER else "{yours}"
            text = text[: words[first].start] + slot + text[words[last].end :]
            words = words[:first] + words[last + 1 :]
    return text if _safe(words) else None
