"""Reads what a message reveals about its speaker's values."""

from .claims import SPEAKER, Basis, find_claims
from .words import tag_words


def find_remarks(text: str, items: tuple[str, ...]) -> dict[str, bool]:
    """Whether the speaker cares for each item remarked on: "hats are useless", "i can't spare the ball"."""
    words = tag_words(text, items)
    return {
        mention.item: claim.owner == SPEAKER
        for claim in find_claims(words)
        for mention in claim.mentions
        if claim.basis is Basis.IMPLIED and mention.item
    }
