"""The wordings of a division: built in, and mined from people's messages so that they fit any scenario."""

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
from .lexicon import counted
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
    """Yield ways to say a move: those that people used in this situation, then the built-in ones."""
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
    """Mine a buffer's messages for templates. An offer's has {mine}, and {yours} or a word for the rest."""
    wordings = []
    for text, act, intent in zip(messages["text"], messages["act"], messages["intent"], strict=True):
        key = f"{act}/{intent}"
        if _MINED & {act, key} and re.fullmatch(r"[A-Za-z][A-Za-z0-9 .,!?']{0,120}(?<![, ])", text):
            words = tag_words(text, game.items)
            if template := _with_slots(text, words) if act in _MINED else _as_it_is(text, words, act):
                wordings.append((key, template))
    return commonest(wordings)


def _as_it_is(text: str, words: list[Word], act: str) -> str | None:
    """The text, if it fits whatever was said before: not "neither can i" or "ok, no deal"."""
    tags = tags_of(words)
    if act == "talk":
        stands_alone = {"WH", "WANT", "QUESTION"} <= tags and "YES" not in tags
    elif act == "accept":
        stands_alone = "DEAL" in tags
    else:
        stands_alone = not re.search("ok|yes|yeah|agreed|neither", text, re.I)
    return text if stands_alone and not tags & _UNSAFE else None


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
